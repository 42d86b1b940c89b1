import numpy as np

from csom import plot
from csom.estimators import SOM
from tests.plot.drawn import assert_in_view, legend_names


def test_each_error_has_an_axis(iris):
    som = SOM((4, 4)).fit(iris)
    ax = plot.history(som)
    for side, name in zip(ax.figure.axes, som.history_, strict=True):
        epochs, errors = side.lines[0].get_data()
        np.testing.assert_array_equal(epochs, np.arange(som.n_iter_) + 1)
        np.testing.assert_array_equal(errors, som.history_[name])
        assert side.get_ylabel().lower() == name.replace("_", " ")
    assert_in_view(ax.figure)


def test_a_dict_of_ones_own():
    ax = plot.history({"_train": [3, 2], r"$\nonsense{$": [4]})
    assert legend_names(ax) == ["_train", r"$\nonsense{$"]
    assert [line.get_ydata().tolist() for line in ax.lines] == [[3, 2], [4]]
    assert_in_view(ax.figure)
