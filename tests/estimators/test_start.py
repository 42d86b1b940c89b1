import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from csom.estimators import SOM, start
from csom.estimators.parts import Part
from csom.grid import Grid
from tests.estimators.reference import blobs


def plane(X, shape):
    part = Part(X)
    units = start.principal_plane(part, start.survey(part), Grid(*shape))
    return units.reshape(*shape, -1)


@pytest.mark.parametrize("n_features", [2, 30, 300])
@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_the_start_spans_the_principal_axes(n_features, shape):
    X = blobs(400, n_features) + 1e6
    units, pca = plane(X, shape), PCA(2, svd_solver="full").fit(X)
    axes = np.array([units[-1, 0] - units[0, 0], units[0, -1] - units[0, 0]]) / 2
    longest_first = axes if shape[0] > shape[1] else axes[::-1]
    assert_allclose(units.mean(axis=(0, 1)), X.mean(axis=0), rtol=1e-12)
    along = abs((longest_first * pca.components_).sum(axis=1))
    assert_allclose(along, np.sqrt(pca.explained_variance_), rtol=0.01)


@pytest.mark.parametrize(
    "X",
    [
        PCA(whiten=True).fit_transform(blobs(300, 5)),
        PCA(whiten=True).fit_transform(blobs(300, 20)),
        np.outer(blobs(300, 1), [1, 2, 3]),
        blobs(300, 1),
    ],
    ids=["white", "wide and white", "a line", "one feature"],
)
def test_rounding_does_not_choose_the_start(X):
    units = plane(X, (4, 4))
    assert_allclose(plane(X[::-1], (4, 4)), units, atol=1e-10)
    assert len(np.unique(units.reshape(16, -1), axis=0)) == 16


@pytest.mark.parametrize("scale", [2.0**-200, 2.0**200])
def test_the_map_scales_with_the_data(iris, scale):
    assert_allclose(SOM().fit(iris * scale).weights_ / scale, SOM().fit(iris).weights_)


def test_wide_data_builds_no_square_matrix():
    X = blobs(20, 5000)
    tracemalloc.start()
    SOM((2, 2), n_epochs=2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2


def test_a_random_start_is_rows_with_their_gaps_filled():
    part = Part(np.array([[0, 1.0], [2, np.nan], [4, 5]]))
    units = start.random_rows(part, start.survey(part), Grid(1, 3), seed=0)
    assert sorted(units.tolist()) == [[0, 1], [2, 3], [4, 5]]
