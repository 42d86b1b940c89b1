import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from csom import plot
from csom.estimators import SOM
from csom.plot import weights
from tests.plot.drawn import (
    assert_colors,
    assert_in_view,
    colors_at,
    legend_names,
    places,
    trained,
    values,
)

NAMES = ["$5 to $9", r"$\nonsense{$", "_width", "height"]


def titles(axes):
    return [ax.get_title() for ax in axes]


def test_planes_show_each_feature(som):
    axes = plot.component_planes(som)
    assert titles(axes) == [f"feature {k}" for k in range(4)]
    drawn = np.column_stack([values(ax) for ax in axes])
    np.testing.assert_array_equal(drawn, som.get_weights().reshape(-1, 4))
    assert_in_view(axes[0].figure)


def test_planes_and_curves_take_a_dataframes_names(iris):
    som = SOM((3, 3)).fit(pd.DataFrame(iris, columns=NAMES))
    axes = plot.component_planes(som, ["height", 1])
    assert titles(axes) == ["height", NAMES[1]]
    np.testing.assert_array_equal(values(axes[0]), som.weights_[..., 3].ravel())
    assert_in_view(axes[0].figure)
    ax = plot.codebook(som)
    assert legend_names(ax)[0].splitlines()[-4:] == NAMES
    assert_in_view(ax.figure)


def test_planes_of_many_features_are_those_that_vary_most(iris, monkeypatch):
    monkeypatch.setattr(weights, "_MAX_PLANES", 2)
    axes = plot.component_planes(trained(iris * [1, 100, 1, 100], (3, 3)))
    assert titles(axes) == ["feature 1", "feature 3"]
    assert axes[0].figure.get_suptitle() == "The 2 of 4 features that vary most"


def test_planes_use_or_divide_the_given_axes(iris):
    som = trained(iris, (3, 3))
    figure, axes = plt.subplots(2, 3)
    assert list(plot.component_planes(som, ax=axes)) == list(axes.flat[:4])
    assert list(plot.component_planes(som, 0, ax=axes[1, 1])) == [axes[1, 1]]
    panels = plot.component_planes(som, ax=axes[1, 2])
    space = axes[1, 2].get_position().padded(1e-9)
    assert len(panels) == 4
    assert all(space.contains(*panel.get_position().min) for panel in panels)
    assert plt.get_fignums() == [figure.number]
    with pytest.raises(ValueError, match="4 planes need 4 Axes, got 3"):
        plot.component_planes(som, ax=axes[0])


def test_curves_are_the_weights_on_one_scale(som):
    curves = np.array(plot.codebook(som).collections[1].get_segments())
    offsets = curves - places(som)[:, None]
    assert np.abs(offsets).max() < 0.5
    assert (np.diff(offsets[..., 0]) > 0).all()
    fit = np.corrcoef(offsets[..., 1].ravel(), som.get_weights().ravel())
    assert fit[0, 1] == pytest.approx(1)


def test_curves_average_features_that_would_not_show(monkeypatch):
    monkeypatch.setattr(weights, "_MAX_CURVE_POINTS", 40)
    data = np.random.default_rng(0).random((20, 300))
    som = trained(data, (2, 2), "rectangular")
    curves = np.array(plot.codebook(som).collections[1].get_segments())
    heights = curves[..., 1] - places(som)[:, 1:]
    means = som.get_weights().reshape(4, 10, 30).mean(axis=2)
    assert np.corrcoef(heights.ravel(), means.ravel())[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 3)])
def test_images_lie_upright_on_their_units(topology, shape):
    data = np.random.default_rng(0).random((30, np.prod(shape)))
    som = trained(data, (4, 3), topology)
    ax = plot.codebook(som, shape, cmap="viridis")
    quarters = 0.17 * np.array([[-1, 1], [1, 1], [-1, -1], [1, -1]])
    seen = colors_at(ax, (places(som)[:, None] + quarters).reshape(-1, 2))
    pixels = som.get_weights().reshape(48, *shape[2:])
    assert_colors(seen, ax.images[0].to_rgba(pixels) if len(shape) == 2 else pixels)


@pytest.mark.parametrize("white", [1, 255])
def test_one_pixel_fills_its_unit(photo, white):
    som = trained(photo * white / 255, (4, 3))
    seen = colors_at(plot.codebook(som, (1, 1, 3)), np.add(places(som), [0.43, 0]))
    assert_colors(seen, som.get_weights().reshape(-1, 3) / white)
