from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from csom import plot
from csom.estimators import SOM, SOMClassifier
from csom.grid import Grid
from csom.plot import cells
from csom.plot.style import EMPTY
from tests.plot.drawn import (
    assert_colors,
    colors_at,
    legend_colors,
    legend_names,
    places,
    trained,
    values,
)


def test_u_matrix_paints_the_distance_map_at_the_units_places(som):
    ax = plot.u_matrix(som)
    heights = som.distance_map("mean").ravel()
    np.testing.assert_allclose(values(ax) / values(ax).max(), heights)
    expected = plt.get_cmap("viridis")(plt.Normalize()(heights))
    assert_colors(colors_at(ax, places(som)), expected)
    assert ax.collections[0].colorbar is not None


def test_u_matrix_of_a_torus_wraps(iris):
    som = SOM((5, 4), toroidal=True).fit(iris)
    w = som.weights_
    steps = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    total = sum(np.linalg.norm(w - np.roll(w, s, (0, 1)), axis=2) for s in steps)
    np.testing.assert_allclose(values(plot.u_matrix(som)), total.ravel() / 8)


def test_u_matrix_marks_each_class_in_the_units_it_reaches(som, iris, iris_labels):
    ax = plot.u_matrix(som, iris, iris_labels)
    assert legend_names(ax) == ["0", "1", "2"]
    winners = som.winners(iris) @ (5, 1)
    for label, marks in enumerate(ax.collections[1:]):
        gaps = np.linalg.norm(marks.get_offsets()[:, None] - places(som), axis=2)
        assert sorted(gaps.argmin(axis=1)) == sorted(set(winners[iris_labels == label]))


def test_hexagons_are_regular_and_fill_their_cells(iris):
    som = trained(iris, (3, 3))
    ax = plot.u_matrix(som)
    corners = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(np.hypot(*np.diff(corners, axis=0).T), [3**-0.5] * 6)
    assert ax.get_aspect() == 1
    inside = colors_at(ax, places(som)[4] + np.r_[[[0, 0]], 0.85 * corners])
    assert_colors(inside, inside[[0] * len(inside)])


def test_hits_are_the_activation_response(som, iris):
    ax = plot.hits(som, iris[:60])
    counts = som.activation_response(iris[:60]).ravel()
    np.testing.assert_array_equal(values(ax).filled(0), counts)
    written = {text.get_position(): int(text.get_text()) for text in ax.texts}
    assert written == {
        tuple(p): n for p, n in zip(places(som), counts, strict=True) if n
    }
    empty = places(som)[counts == 0]
    assert_colors(colors_at(ax, empty), [EMPTY] * len(empty))


def test_hits_of_an_estimator_need_no_data(iris):
    som = SOM((4, 3)).fit(iris)
    counts = np.bincount(som.predict(iris), minlength=12)
    for data in None, iris:
        np.testing.assert_array_equal(values(plot.hits(som, data)).filled(0), counts)


def test_one_crowded_unit_does_not_flatten_the_hits(som, iris):
    ax = plot.hits(som, np.r_[iris, iris[[0] * 5000]])
    assert np.ptp(np.sort(ax.collections[0].norm(values(ax)).compressed())[:-1]) > 0.2


def test_labels_paint_the_vote_that_classify_takes(som, iris):
    labels = np.random.default_rng(0).choice(list("abcd"), 150)  # Many ties.
    ax = plot.labels(som, iris, labels)
    votes, key = som.labels_map(iris, labels), legend_colors(ax)
    expected = [
        key[votes[cell].most_common(1)[0][0]] if cell in votes else EMPTY
        for cell in np.ndindex(6, 5)
    ]
    assert_colors(colors_at(ax, places(som)), expected)


def test_pies_show_each_share(iris):
    som = trained(iris, (2, 2))
    labels = np.random.default_rng(0).choice(list("abc"), 150, p=[0.6, 0.3, 0.1])
    ax = plot.labels(som, iris, labels, pies=True)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ring = 0.35 * np.column_stack([np.cos(angles), np.sin(angles)])
    for cell, votes in som.labels_map(iris, labels).items():
        seen = colors_at(ax, ring + som.convert_map_to_euclidean(cell))
        for name, color in legend_colors(ax).items():
            share = np.isclose(seen, color[:3], atol=0.01).all(axis=1).mean()
            assert share == pytest.approx(votes[name] / votes.total(), abs=0.02)


def test_a_classifier_shows_its_own_predictions(iris, iris_labels):
    model = SOMClassifier((5, 4)).fit(iris, np.array(["x", "y", "z"])[iris_labels])
    ax = plot.labels(model)
    units = model.weights_.reshape(-1, 4)
    expected = map(legend_colors(ax).get, model.predict(units))
    assert_colors(colors_at(ax, model.transform(units)), expected)


def test_clusters_paint_each_unit(som):
    regions = np.random.default_rng(0).integers(-1, 4, (6, 5))
    ax = plot.clusters(som, regions)
    expected = map(legend_colors(ax).get, regions.ravel().astype(str))
    assert_colors(colors_at(ax, places(som)), expected)


def test_clusters_fit_a_copy_of_a_clusterer(som):
    clusterer = KMeans(3, random_state=0)
    assert legend_names(plot.clusters(som, clusterer)) == ["0", "1", "2"]
    assert not hasattr(clusterer, "labels_")


@given(st.integers(1, 5), st.integers(1, 3), st.booleans(), st.booleans(), st.randoms())
def test_borders_are_the_sides_between_regions(nx, half_ny, hexagonal, toroidal, rng):
    grid = Grid(nx, 2 * half_ny, hexagonal, toroidal)
    regions = np.array([rng.randrange(3) for _ in range(grid.n_units)])

    def key(side):
        return frozenset(map(tuple, np.round(side, 6)))

    owners = {}
    for outline, region in zip(cells.outlines(grid), regions, strict=True):
        for side in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            owners.setdefault(key(side), set()).add(region)
    expected = Counter(side for side, found in owners.items() if len(found) == 2)
    assert Counter(map(key, cells.borders(grid, regions))) == expected
