"""What GLVQ and GMLVQ learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import csom
from csom.estimators import GLVQ, GMLVQ

from ..lvq.reference import blobs, diagonal, distances, glvq_cost

pytestmark = pytest.mark.filterwarnings("error")

DATA, LABELS = blobs(300, spread=0.8)
both = pytest.mark.parametrize("model", [GLVQ, GMLVQ])


@both
def test_the_defaults_classify_unseen_digits(model, digits, digits_labels):
    estimator = model(5, random_state=0).fit(digits[::2], digits_labels[::2])
    assert estimator.score(digits[1::2], digits_labels[1::2]) > 0.96


@both
def test_the_fitted_attributes_have_the_cost_that_was_reached(model):
    owners = np.array([2, 0, 1, 0, 2])
    start = DATA[[2, 0, 1, 3, 5]], owners
    estimator = model(initial_prototypes=start, beta=4).fit(DATA, LABELS)
    omega = getattr(estimator, "components_", None)
    reached = glvq_cost(DATA, LABELS, estimator.prototypes_, owners, 4, omega)
    assert_array_equal(estimator.prototype_labels_, owners)
    assert estimator.cost_ == pytest.approx(reached, abs=1e-12)
    assert reached < glvq_cost(DATA, LABELS, *start, 4) - 0.05


@both
@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e8)])
def test_the_datas_units_change_no_prediction(model, scale, offset):
    moved = DATA * scale + offset
    expected = model().fit(DATA, LABELS).predict(DATA)
    assert_array_equal(model().fit(moved, LABELS).predict(moved), expected)


def test_gmlvq_is_indifferent_to_each_features_units():
    moved = DATA * [1e-9, 1, 1e9, 3, 1e-3]
    expected = GMLVQ().fit(DATA, LABELS).predict(DATA)
    assert_array_equal(GMLVQ().fit(moved, LABELS).predict(moved), expected)


@both
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_any_dtype_and_layout_give_the_float64_result(model, dtype):
    data = np.round(DATA * 10 + 100)
    held = np.asfortranarray(data, dtype)
    expected = model(2, random_state=0).fit(data, LABELS).decision_function(data)
    found = model(2, random_state=0).fit(held, LABELS).decision_function(held)
    assert_array_equal(found, expected)


@both
def test_no_result_depends_on_the_threads(model):
    data, labels = blobs(4000, 40, spread=0.2)
    found = []
    try:
        for n_threads in (1, 3):
            csom.set_num_threads(n_threads)
            found.append(model(5, random_state=0).fit(data, labels).prototypes_)
    finally:
        csom.set_num_threads(None)
    assert_array_equal(*found)


@both
@pytest.mark.parametrize("n_classes", [2, 10])
def test_overlapping_classes_push_no_prototype_far(model, n_classes):
    data, labels = blobs(1000, 4, n_classes, spread=0.1)
    estimator = model(2, random_state=0).fit(data, labels)
    assert np.linalg.norm(estimator.prototypes_, axis=1).max() < diagonal(data)


@both
def test_identical_rows_give_no_nan(model):
    data = np.full((6, 3), 0.1)
    estimator = model().fit(data, [0, 1] * 3)
    assert_array_equal(estimator.prototypes_, data[:2])
    assert np.isfinite(estimator.decision_function(data)).all()


@both
def test_running_out_of_iterations_warns(model):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert model(max_iter=2).fit(DATA, LABELS).n_iter_ == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("beta", 0),
        ("tol", -1),
        ("max_iter", 0),
        ("n_components", 6),
        ("n_prototypes", 2),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        GMLVQ(**{name: value}).fit(DATA, LABELS)


@pytest.mark.parametrize("rank", [None, 1, 2, 4])
def test_relevance_goes_to_the_feature_that_decides(rank):
    data = np.random.default_rng(0).normal(size=(400, 5))
    data[:, 4] = 0.1
    labels = data[:, 2] > 0
    gmlvq = GMLVQ(n_components=rank, random_state=0).fit(data, labels)
    relevances = np.diag(gmlvq.relevance_matrix_)
    assert relevances.sum() == pytest.approx(1)
    assert relevances[2] > 0.9
    assert relevances[4] < 1e-20
    assert gmlvq.score(data, labels) > 0.98


@pytest.mark.parametrize("rank", [None, 2])
def test_transform_makes_the_learned_distance_euclidean(rank):
    gmlvq = GMLVQ(2, n_components=rank, random_state=0).fit(DATA, LABELS)
    gaps = DATA[:, np.newaxis] - gmlvq.prototypes_
    squares = np.einsum("rpi,ij,rpj->rp", gaps, gmlvq.relevance_matrix_, gaps)
    found = distances(gmlvq.transform(DATA), gmlvq.transform(gmlvq.prototypes_))
    assert_allclose(found**2, squares, rtol=0, atol=1e-12)
    assert_array_equal(gmlvq.winners(DATA), squares.argmin(axis=1))
    eigenvalues = np.linalg.eigvalsh(gmlvq.relevance_matrix_)[::-1][:rank]
    products = gmlvq.components_ @ gmlvq.components_.T
    assert_allclose(products, np.diag(eigenvalues), rtol=0, atol=1e-12)


def test_transform_can_give_a_data_frame():
    frame = pd.DataFrame(DATA, columns=list("abcde"))
    gmlvq = GMLVQ(n_components=2).set_output(transform="pandas")
    assert list(gmlvq.fit_transform(frame, LABELS)) == ["gmlvq0", "gmlvq1"]
    assert gmlvq.score(frame, LABELS) > 0.7


def test_a_full_matrix_that_cannot_fit_in_memory_is_refused():
    data = np.eye(2, 200_000)
    with pytest.raises(MemoryError, match="n_components=200,000"):
        GMLVQ().fit(data, [0, 1])
    assert GMLVQ(n_components=1).fit(data, [0, 1]).score(data, [0, 1]) == 1
