import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from csom import plot
from csom.plot.categories import encode
from tests.plot.drawn import assert_in_view, legend_names, trained


@pytest.mark.parametrize(
    ("labels", "names", "codes"),
    [
        ([10, 9, 10], ["9", "10"], [1, 0, 1]),
        (["b", 1, "b"], ["b", "1"], [0, 1, 0]),
        (np.array([np.nan, 1, np.nan]), ["1.0", "(missing)"], [1, 0, 1]),
        (pd.Series(["a", None, "a"], dtype="string"), ["a", "(missing)"], [0, 1, 0]),
        (pd.Series([True, False, True], index=[7, 0, 3]), ["False", "True"], [1, 0, 1]),
        (pd.DataFrame({"y": ["b", "a", "b"]}), ["a", "b"], [1, 0, 1]),
        (
            pd.Series(pd.Categorical(["high", "low", None], ["low", "mid", "high"])),
            ["low", "high", "(missing)"],
            [1, 0, 2],
        ),
    ],
)
def test_labels_as_users_hold_them(labels, names, codes):
    found_codes, found_names = encode(labels, 3)
    assert (found_names, found_codes.tolist()) == (names, codes)


@pytest.mark.parametrize("draw", [plot.labels, plot.u_matrix])
def test_labels_show_as_typed(draw, iris, iris_labels):
    names = np.array(["$5 to $9", r"$\nonsense{$", "_other"])
    ax = draw(trained(iris, (4, 4)), iris, names[iris_labels])
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    for name in names:
        assert f">{name}</text>" in svg.getvalue()


def test_more_classes_than_colours_stay_distinct(iris):
    som, labels = trained(iris, (8, 8)), np.arange(150) % 60
    patches = plot.labels(som, iris, labels).get_legend().legend_handles
    assert len({(patch.get_facecolor(), patch.get_hatch()) for patch in patches}) == 60
    marks = plot.u_matrix(som, iris, labels).collections[1:]
    looks = {
        (*m.get_facecolor()[0], m.get_paths()[0].vertices.tobytes()) for m in marks
    }
    assert len(looks) == 60


def test_the_rarest_of_very_many_classes_are_pooled(iris):
    labels = np.minimum(np.arange(150), 99)
    ax = plot.labels(trained(iris, (8, 8)), iris, labels, pies=True)
    assert len(legend_names(ax)) == 60
    assert legend_names(ax)[-2:] == ["99", "41 others"]
    assert_in_view(ax.figure)


def test_a_legend_keeps_off_the_next_subplot(som, iris, iris_labels):
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
    plot.labels(
        som, iris, np.array(["setosa", "versicolor", "x"])[iris_labels], ax=left
    )
    figure.canvas.draw()
    assert not left.get_legend().get_window_extent().overlaps(right.get_tightbbox())
