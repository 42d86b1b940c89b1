import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from csom.estimators import SOM


def map_of(values, **options):
    som = SOM(np.shape(values), **options).fit([[0.0], [1.0]])
    som.weights_ = np.array(values, float)[..., np.newaxis]
    return som


def test_clusters_of_units_are_clusters_of_rows(iris, iris_labels):
    som, clusterer = SOM().fit(iris), KMeans(3, n_init=5, random_state=0)
    clusters = som.cluster_units(clusterer)
    assert clusters.shape == (8, 8) and not hasattr(clusterer, "labels_")
    assert adjusted_rand_score(iris_labels, clusters.ravel()[som.labels_]) > 0.65


@pytest.mark.parametrize(
    "clusterer",
    [
        KMeans(4, random_state=0),
        AgglomerativeClustering(4),
        GaussianMixture(4, random_state=0),
    ],
    ids=repr,
)
def test_connected_clusters_are_one_region_each(clusterer):
    som = map_of(np.random.default_rng(0).normal(size=(9, 12)))

    def regions(clusters):
        return [ndimage.label(clusters == k, np.ones((3, 3)))[1] for k in range(4)]

    assert max(regions(som.cluster_units(clusterer))) > 1
    clusters = som.cluster_units(clusterer, connected=True)
    assert regions(clusters) == [1] * 4 and clusters.min() == 0


def test_a_stray_joins_the_cluster_that_it_is_more_like():
    som = map_of([[0, 0, 0, 5, 5, 0, 9, 9]])
    clusters = som.cluster_units(DBSCAN(1, min_samples=2), connected=True)
    assert_array_equal(clusters, [[0, 0, 0, 1, 1, 1, 2, 2]])


@pytest.mark.parametrize(("toroidal", "last"), [(False, -1), (True, 0)])
def test_noise_cuts_a_cluster_unless_the_map_wraps(toroidal, last):
    som = map_of([[0, 0, 50, 0]], toroidal=toroidal)
    clusters = som.cluster_units(DBSCAN(1, min_samples=2), connected=True)
    assert_array_equal(clusters, [[0, 0, -1, last]])


def test_a_number_is_no_clusterer():
    with pytest.raises(TypeError, match="fit_predict"):
        map_of([[0, 1]]).cluster_units(3)
