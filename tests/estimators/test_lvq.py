"""LVQClassifier, and what it shares with GLVQ and GMLVQ."""

import copy
import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import csom
from csom.estimators import GLVQ, GMLVQ, LVQClassifier

from ..lvq.reference import METHODS, blobs

DATA, LABELS = blobs()
NAMES = np.array(["ant", "bee", "cat"])[LABELS]
every_model = pytest.mark.parametrize("model", [LVQClassifier, GLVQ, GMLVQ])


@parametrize_with_checks(
    [LVQClassifier(), LVQClassifier(2, method="lvq3", p=1), GLVQ(), GLVQ(2), GMLVQ()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_has_the_parameters_and_the_defaults_of_lvq():
    parameters = inspect.signature(csom.LVQ).parameters.values()
    assert LVQClassifier().get_params() == {p.name: p.default for p in parameters}


@pytest.mark.parametrize("method", METHODS)
def test_it_gives_the_results_of_lvq(method):
    options = {"n_prototypes": 7, "method": method, "p": 1, "random_state": 0}
    estimator, lvq = LVQClassifier(**options), csom.LVQ(**options)
    for step in ("partial_fit", "partial_fit", "fit", "partial_fit"):
        for model in (estimator, lvq):
            getattr(model, step)(DATA, NAMES)
        assert_array_equal(estimator.prototypes_, lvq.prototypes_)
    for query in ("predict", "winners", "decision_function"):
        assert_array_equal(getattr(estimator, query)(DATA), getattr(lvq, query)(DATA))


def test_partial_fit_uses_a_rate_that_was_set_since():
    estimator = LVQClassifier(random_state=0).partial_fit(DATA, LABELS)
    estimator.set_params(learning_rate=1).partial_fit(
        DATA[:1], estimator.predict(DATA[:1])
    )
    assert estimator.decision_function(DATA[:1]).max() == pytest.approx(0, abs=1e-14)


@every_model
def test_in_a_pipeline_and_a_grid_search(model, iris, iris_labels):
    pipeline = make_pipeline(StandardScaler(), model(random_state=0))
    grid = {f"{model.__name__.lower()}__prototypes_per_class": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise")
    assert search.fit(iris, iris_labels).best_score_ > 0.92


@every_model
def test_column_names_are_kept_and_checked(model):
    frame = pd.DataFrame(DATA, columns=list("abcde"))
    estimator = model(random_state=0).fit(frame, pd.Categorical(NAMES))
    assert estimator.feature_names_in_.tolist() == list("abcde")
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(frame[list("edcba")])


@every_model
def test_clusters_are_the_rows_that_each_prototype_wins(model):
    estimator = model(2, random_state=0).fit(DATA, LABELS)
    winners = estimator.winners(DATA)
    found = [cluster.tolist() for cluster in estimator.clusters(DATA)]
    assert found == [np.flatnonzero(winners == k).tolist() for k in range(6)]


@every_model
def test_two_classes_have_one_score_whose_sign_is_the_prediction(model):
    estimator = model(2, random_state=0).fit(DATA, LABELS > 0)
    assert_array_equal(estimator.decision_function(DATA) > 0, estimator.predict(DATA))


@every_model
def test_a_failed_fit_leaves_the_model(model):
    estimator = model(random_state=0).fit(DATA, NAMES)
    before, narrow = copy.deepcopy(estimator), DATA[:, :3].copy()
    narrow[5, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 5, column 2"):
        estimator.fit(narrow, LABELS)
    assert_array_equal(estimator.predict(DATA), before.predict(DATA))


@every_model
def test_a_loaded_model_predicts_and_trains_on_as_the_original(model, tmp_path):
    frame = pd.DataFrame(DATA, columns=list("abcde"))
    estimator = model(2, random_state=np.random.RandomState(0)).fit(frame, NAMES)
    estimator.save(tmp_path / "model.npz")
    loaded = csom.load(tmp_path / "model.npz")
    assert type(loaded) is model
    assert_array_equal(loaded.predict(frame), estimator.predict(frame))
    for step in ("partial_fit", "fit"):
        assert_array_equal(
            loaded.decision_function(frame), estimator.decision_function(frame)
        )
        if hasattr(model, step):
            for each in (estimator, loaded):
                getattr(each, step)(frame, NAMES)
            assert_array_equal(loaded.prototypes_, estimator.prototypes_)
