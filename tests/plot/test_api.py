"""What holds for every plot."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline

from csom import LVQ, plot
from csom.estimators import GLVQ, GMLVQ, SOM
from tests.plot.drawn import assert_in_view, trained, values

MAP_PLOTS = {
    "u_matrix": lambda som, X, y, **ax: plot.u_matrix(som, X, y, **ax),
    "hits": lambda som, X, y, **ax: plot.hits(som, X, **ax),
    "labels": lambda som, X, y, **ax: plot.labels(som, X, y, pies=True, **ax),
    "clusters": lambda som, X, y, **ax: plot.clusters(
        som, som.activate(X[0]) > 1, **ax
    ),
    "codebook": lambda som, X, y, **ax: plot.codebook(som, **ax),
    "planes": lambda som, X, y, **ax: plot.component_planes(som, 0, **ax)[0],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MAP_PLOTS)
@pytest.mark.parametrize(("shape", "width"), [((1, 1), 4), ((1, 9), 1), ((30, 1), 4)])
def test_odd_maps_stay_in_view(name, shape, width, iris, iris_labels):
    data = iris[:, :width]
    assert_in_view(MAP_PLOTS[name](trained(data, shape), data, iris_labels).figure)


@pytest.mark.parametrize("name", MAP_PLOTS)
def test_a_given_axes_is_drawn_on_and_returned(name, iris, iris_labels):
    ax = plt.Figure().subfigures(1, 2)[1].add_subplot()
    assert MAP_PLOTS[name](trained(iris, (3, 3)), iris, iris_labels, ax=ax) is ax
    assert ax.collections
    assert not plt.get_fignums()


@pytest.mark.parametrize("hold", [pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_data_in_any_form_that_the_model_takes(hold, iris):
    som = SOM((3, 3)).fit(hold(iris))
    drawn = values(plot.hits(som, hold(iris))).filled(0)
    np.testing.assert_array_equal(drawn, som.hits_.ravel())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda som, X: plot.u_matrix(SOM()), "needs a fitted SOM"),
        (lambda som, X: plot.u_matrix(make_pipeline(SOM()).fit(X)), "last step"),
        (lambda som, X: plot.history(SOM()), "needs a fitted SOM"),
        (lambda som, X: plot.history(som), "keeps no history"),
        (lambda som, X: plot.history({"error": []}), "a value for each epoch"),
        (lambda som, X: plot.prototypes(LVQ(), X), "needs a fitted LVQ"),
        (lambda som, X: plot.relevances(GMLVQ()), "needs a fitted GMLVQ"),
        (lambda som, X: plot.relevances(GLVQ()), "GLVQ from csom has no relevance"),
        (lambda som, X: plot.hits(som), "data is needed"),
        (lambda som, X: plot.hits(som, X[:, :2]), "2 features, expected 4"),
        (lambda som, X: plot.labels(som, X), "labels are needed"),
        (lambda som, X: plot.labels(som, X, [1, 2]), "got 150 and 2"),
        (lambda som, X: plot.labels(som, X, X), "one label for each row"),
        (lambda som, X: plot.clusters(som, np.zeros((2, 3))), "the 3x2 map"),
        (lambda som, X: plot.codebook(som, (8, 8)), "holds 64 values"),
        (lambda som, X: plot.codebook(som, 4), r"must be \(height, width\)"),
        (lambda som, X: plot.codebook(som, feature_names=["a"]), "1 feature names"),
        (lambda som, X: plot.component_planes(som, "age"), "no feature 'age'"),
        (lambda som, X: plot.component_planes(som, [4]), "no feature 4"),
        (lambda som, X: plot.component_planes(som, []), "features is empty"),
    ],
)
def test_bad_input_names_its_cause_and_opens_no_figure(call, message, iris):
    with pytest.raises((ValueError, TypeError), match=message):
        call(trained(iris, (3, 2)), iris)
    assert not plt.get_fignums()


def run_without(module, code):
    command = [
        sys.executable,
        "-c",
        f"import sys; sys.modules[{module!r}] = None; {code}",
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_scikit_learn_is_not_needed():
    code = "from csom import MiniSom, plot; plot.u_matrix(MiniSom(2, 2, 1))"
    result = run_without("sklearn", f"import matplotlib as m; m.use('agg'); {code}")
    assert result.returncode == 0, result.stderr


def test_missing_matplotlib_says_what_to_install():
    assert (
        "pip install matplotlib" in run_without("matplotlib", "import csom.plot").stderr
    )
