"""Reading a plot back, mostly from its pixels."""

import numpy as np
from matplotlib.colors import to_rgb

from csom import MiniSom


def trained(data, shape, topology="hexagonal"):
    som = MiniSom(*shape, data.shape[1], topology=topology, random_seed=0)
    som.random_weights_init(data)
    som.train_epochs(data, 3)
    return som


def places(som):
    return np.stack(som.get_euclidean_coordinates(), axis=-1).reshape(-1, 2)


def colors_at(ax, points):
    """Return the rendered RGB at points in data coordinates."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = ax.transData.transform(points).astype(int).T
    return pixels[y, x]


def assert_colors(found, expected):
    expected = [to_rgb(color) for color in expected]
    np.testing.assert_allclose(found, expected, atol=1.01 / 255)


def values(ax):
    return ax.collections[0].get_array()


def legend_names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def legend_colors(ax):
    colors = [patch.get_facecolor() for patch in ax.get_legend().legend_handles]
    return dict(zip(legend_names(ax), colors, strict=True))


def assert_in_view(figure):
    figure.canvas.draw()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)
