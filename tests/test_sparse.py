import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csom import search, sparse
from csom.estimators import SOM
from tests.estimators.reference import blobs
from tests.hard_data import hard_points


def mostly_zero(n_rows, n_features, density=0.2):
    kept = np.random.default_rng(1).random((n_rows, n_features)) < density
    return np.round(10 * blobs(n_rows, n_features)) * kept


@given(
    n_units=st.integers(1, 80),
    n_features=st.integers(1, 60),
    density=st.sampled_from([0, 0.05, 0.5]),
    offset=st.sampled_from([0, 1e3, 1e9]),
    dtype=st.sampled_from([np.float32, np.float64]),
    copies=st.booleans(),
)
def test_the_search_finds_what_the_dense_one_does(
    n_units, n_features, density, offset, dtype, copies
):
    X = mostly_zero(100, n_features, density)
    units = X[:n_units].copy() if copies else blobs(n_units, n_features)
    X[:, 0] += offset
    units[:, 0] += offset
    check_against_dense(units, X.astype(dtype))


@given(points=hard_points(45, 100, [1, 3, 33, 140]), zeros=st.booleans())
def test_the_filter_never_loses_the_nearest_two(points, zeros):
    units, X = points
    check_against_dense(units, X * (mostly_zero(*X.shape) != 0) if zeros else X)


def check_against_dense(units, X):
    matrix = sparse.check_matrix(scipy.sparse.csr_array(X))
    (exact,) = search.match(units, X, search.Distance(), seconds=True, lengths=True)
    (found,) = sparse.Search(units)(matrix, seconds=True, lengths=True)
    assert_array_equal(next(sparse.Search(units)(matrix)).winners, exact.winners)
    assert_array_equal(found.winners, exact.winners)
    assert_array_equal(found.seconds, exact.seconds)
    assert_allclose(found.lengths, exact.lengths, rtol=1e-10)


def with_long_indices(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices = matrix.indices.astype(np.int64)
    matrix.indptr = matrix.indptr.astype(np.int64)
    return matrix


def with_duplicates(X):
    half = scipy.sparse.csr_array(X / 2)
    arrays = half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr
    return scipy.sparse.csr_array(arrays, X.shape)


@pytest.mark.parametrize(
    "convert",
    [
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        lambda X: scipy.sparse.coo_array(X, dtype=np.float32),
        lambda X: scipy.sparse.csr_array(X, dtype=np.int16),
        with_long_indices,
        with_duplicates,
    ],
)
@pytest.mark.parametrize(
    "options", [{}, {"init": "random"}, {"algorithm": "online"}], ids=str
)
def test_a_fit_equals_that_on_the_dense_rows(convert, options):
    X = mostly_zero(300, 40)
    weights = np.random.default_rng(0).random(300)
    matrix = convert(X)
    n_stored = matrix.nnz
    dense, found = (
        SOM(n_epochs=5, random_state=0, **options).fit(data, sample_weight=weights)
        for data in (X, matrix)
    )
    assert_allclose(found.weights_, dense.weights_, atol=1e-9)
    assert_allclose(list(found.history_.values()), list(dense.history_.values()))
    assert_array_equal(found.transform(matrix), dense.transform(X))
    assert_allclose(found.score_samples(matrix), dense.score_samples(X))
    assert matrix.nnz == n_stored


def test_the_matrix_is_never_made_dense():
    rng = np.random.default_rng(0)
    places = rng.integers(20_000, size=(2, 200_000))
    matrix = scipy.sparse.csr_array((rng.random(200_000), places), (20_000, 20_000))
    tracemalloc.start()
    SOM((3, 3), n_epochs=3).fit(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4


def test_a_stored_nan_is_located():
    X = mostly_zero(20, 5)
    X[7, 3] = np.nan
    with pytest.raises(ValueError, match="NaN at row 7, column 3"):
        SOM().fit(scipy.sparse.csr_array(X))


@pytest.mark.parametrize(
    ("columns", "edges"),
    [([0, 99], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 9, 2])],
)
def test_a_malformed_matrix_is_refused(columns, edges):
    matrix = scipy.sparse.csr_array(np.eye(2))
    matrix.indices[:], matrix.indptr[:] = columns, edges
    with pytest.raises(ValueError, match=r"indices|index|indptr"):
        SOM().fit(matrix)
