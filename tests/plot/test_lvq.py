import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from csom import LVQ, plot
from csom.estimators import GLVQ, GMLVQ, LVQClassifier
from csom.plot.style import COLORS
from tests.plot.drawn import assert_in_view, legend_names

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["$5 to $9", r"$\nonsense{$", "_width", "height"]


def marks(ax):
    """Return the rows' points by colour, and the prototypes' points."""
    *rows, stars = (c.get_offsets() for c in ax.collections if c.zorder >= 3)
    return rows, stars


def regions(ax):
    """Return the places of the coloured pixels, and which colour each has."""
    tints = np.asarray(ax.images[0].get_array())[..., :3]
    left, right, bottom, top = ax.images[0].get_extent()
    x, y = np.linspace([left, bottom], [right, top], len(tints)).T
    points, coloured = np.dstack(np.meshgrid(x, y)), tints.min(axis=2) < 1
    palette = 0.22 * plt.matplotlib.colors.to_rgba_array(COLORS)[:, :3] + 0.78
    gaps = np.abs(tints[coloured][::7, None] - palette).sum(axis=2)
    return points[coloured][::7], gaps.argmin(axis=1)


@pytest.mark.parametrize(
    "model",
    [LVQ(2, p=1, random_state=0), LVQClassifier(2, random_state=0), GLVQ(), GMLVQ()],
    ids=lambda model: type(model).__name__,
)
def test_rows_and_regions_follow_the_models_own_distance(model, iris, iris_labels):
    data = iris[:, [0, 3]]
    ax = plot.prototypes(model.fit(data, iris_labels), data)
    rows, stars = marks(ax)
    np.testing.assert_array_equal(stars, model.prototypes_)
    for points, members in zip(rows, model.clusters(data), strict=True):
        np.testing.assert_array_equal(points, data[members])
    points, colours = regions(ax)
    np.testing.assert_array_equal(colours, model.winners(points))


def test_chosen_features_are_cut_through_the_mean(iris, iris_labels):
    frame = pd.DataFrame(iris, columns=NAMES)
    model = GLVQ().fit(frame, np.array(NAMES)[iris_labels])
    ax = plot.prototypes(model, frame, features=["_width", 1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("_width", NAMES[1])
    assert legend_names(ax)[:3] == NAMES[:3]
    points, colours = regions(ax)
    rows = np.tile(iris.mean(axis=0), (len(points), 1))
    rows[:, [2, 1]] = points
    expected = model.winners(pd.DataFrame(rows, columns=NAMES))
    np.testing.assert_array_equal(colours, expected)
    assert_in_view(ax.figure)


def test_many_features_and_prototypes_give_classes_on_pca(digits, digits_labels):
    model = LVQ(3, random_state=0).fit(digits, digits_labels)
    ax = plot.prototypes(model, digits)
    assert legend_names(ax) == [*map(str, range(10)), "prototype"]
    _, stars = marks(ax)
    expected = PCA(2).fit(digits).transform(model.prototypes_)
    np.testing.assert_allclose(abs(stars - stars[0]), abs(expected - expected[0]))


@pytest.mark.parametrize("rank", [1, 2])
def test_a_low_rank_gmlvq_has_every_row_in_its_region(rank, iris, iris_labels):
    model = GMLVQ(n_components=rank, random_state=0).fit(iris, iris_labels)
    ax = plot.prototypes(model, iris)
    points, colours = regions(ax)
    for colour, rows in enumerate(marks(ax)[0]):
        nearest = [np.abs(points - row).sum(axis=1).argmin() for row in rows.data]
        assert (colours[nearest] == colour).all()


def test_one_feature(iris, iris_labels):
    model = LVQ(2, random_state=0).fit(iris[:, 2:3], iris_labels)
    ax = plot.prototypes(model, iris[:, 2:3])
    assert legend_names(ax)[:3] == ["0 (0)", "1 (0)", "2 (1)"]
    points, colours = regions(ax)
    np.testing.assert_array_equal(colours, model.winners(points[:, :1]))


@pytest.mark.parametrize("features", [[0], [1, 1], [0, 1, 2]])
def test_features_must_be_a_pair(features, iris, iris_labels):
    with pytest.raises(ValueError, match="two different"):
        plot.prototypes(LVQ().fit(iris, iris_labels), iris, features=features)


def test_relevances_are_the_diagonal_in_order(iris, iris_labels):
    model = GMLVQ().fit(pd.DataFrame(iris, columns=NAMES), iris_labels)
    bars, matrix = plot.relevances(model), plot.relevances(model, matrix=True)
    order = [NAMES.index(label.get_text()) for label in bars.get_yticklabels()]
    table = model.relevance_matrix_[np.ix_(order, order)]
    widths = [bar.get_width() for bar in bars.patches]
    assert widths == table.diagonal().tolist() == sorted(widths, reverse=True)
    np.testing.assert_array_equal(matrix.images[0].get_array(), table)
    assert_in_view(bars.figure)
    assert_in_view(matrix.figure)


def test_relevances_of_many_features_are_the_highest(digits, digits_labels):
    model = GMLVQ(n_components=2, tol=0.1).fit(digits[:200], digits_labels[:200])
    ax = plot.relevances(model)
    highest = sorted(model.relevance_matrix_.diagonal(), reverse=True)[:30]
    assert [bar.get_width() for bar in ax.patches] == highest
    assert ax.get_title() == "The 30 most relevant of 64 features"
