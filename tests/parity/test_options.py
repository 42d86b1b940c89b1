"""The same seed gives minisom's map, whatever the options and the shape."""

from itertools import product

import minisom
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import csom

from .twins import (
    DISTANCES,
    ERRORS,
    NEIGHBORHOODS,
    RATE_DECAYS,
    SIGMA_DECAYS,
    TOPOLOGIES,
    Twins,
    ignore_advice,
    noise,
    tolerance,
)

pytestmark = ignore_advice

# Just off a tile of 16 units, in the count of units and along each axis.
MAPS = [(1, 1), (1, 2), (2, 1), (3, 5), (4, 4), (1, 17), (17, 1), (31, 1), (2, 16)]
MAPS += [(3, 11), (7, 9), (5, 13), (1, 80), (15, 17), (17, 16), (2, 33)]
# NumPy's summation changes its order at 8 and at 128 terms.
FEATURES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 127, 128, 129, 135, 136, 137]
FEATURES += [255, 256, 257, 300, 784, 1000]
# Just off packs of 8, 16 and 32 rows.
ROWS = [1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 257, 1025]


@pytest.fixture(params=product(NEIGHBORHOODS, DISTANCES, TOPOLOGIES), ids="-".join)
def options(request):
    names = ["neighborhood_function", "activation_distance", "topology"]
    return dict(zip(names, request.param, strict=True), sigma=3, learning_rate=0.1)


def check_everything(twins, data):
    for som in twins:  # No two units alike: topographic_error is undefined on ties.
        weights = som.get_weights()
        weights.flat = noise(weights.size, 1, seed=1)
    twins.train("train_random", data, len(data) + 30)
    twins.assert_same_winners(data)
    twins.train("train_batch_offline", data, 2)
    for method in ["quantization", "activation_response", *ERRORS]:
        twins.assert_same_measure(method, data)


@pytest.mark.parametrize("rate_decay", RATE_DECAYS)
@pytest.mark.parametrize("sigma_decay", SIGMA_DECAYS)
def test_training(options, rate_decay, sigma_decay):
    data = noise(20, 5)
    twins = Twins(
        6, 7, 5, decay_function=rate_decay, sigma_decay_function=sigma_decay, **options
    )
    twins.train("train_random", data, 70)
    twins.train("train", data, 2, use_epochs=True)
    twins.train("train_batch_offline", data, 2)


def test_single_steps(options):
    twins = Twins(5, 6, 9, **options)
    for t, x in enumerate(noise(20, 9)):
        expected, actual = twins.call("activate", x)
        assert_allclose(actual, expected, rtol=0, atol=tolerance(x))
        expected, actual = twins.call("winner", x)
        assert actual == expected
        twins.train("update", x, expected, t, 20)


def test_measures(options):
    check_everything(Twins(6, 5, 7, **options), noise(40, 7))


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("random_order", [False, True])
@pytest.mark.parametrize("fixed_points", [None, {}, {0: (4, 3), 7: (0, 0)}])
@pytest.mark.parametrize(
    ("steps", "use_epochs"),
    [(1, False), (9, False), (23, False), (100, False), (1, True), (4, True)],
)
def test_train_arguments(neighborhood, random_order, fixed_points, steps, use_epochs):
    twins = Twins(5, 4, 3, sigma=2, neighborhood_function=neighborhood)
    for _ in range(2):
        twins.train(
            "train", noise(23, 3), steps, random_order, False, use_epochs, fixed_points
        )


@pytest.mark.parametrize("neighborhood", NEIGHBORHOODS)
@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("sigma", [0.05, 0.5, 1, 1.5, 2, 40])
def test_sigma(neighborhood, topology, sigma):
    rate = 0.2 / max(1, sigma**2) if neighborhood == "triangle" else 0.2
    twins = Twins(9, 20, 3, sigma, rate, "asymptotic_decay", neighborhood, topology)
    twins.exact = neighborhood in ("bubble", "triangle")
    twins.train("train_batch", noise(30, 3), 60)
    twins.train("train_batch_offline", noise(30, 3), 2)


@pytest.mark.parametrize("shape", MAPS, ids=str)
@pytest.mark.parametrize("neighborhood", NEIGHBORHOODS)
@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_map_shapes(shape, neighborhood, topology):
    twins = Twins(
        *shape, 3, 2, 0.1, neighborhood_function=neighborhood, topology=topology
    )
    check_everything(twins, noise(21, 3))


@pytest.mark.parametrize("n_features", FEATURES)
@pytest.mark.parametrize("distance", DISTANCES)
def test_feature_counts(n_features, distance):
    options = {"neighborhood_function": "triangle", "activation_distance": distance}
    twins = Twins(3, 6, n_features, 2, 0.1, **options)
    data = noise(11, n_features)
    twins.init("random_weights_init", noise(500, n_features, seed=1))
    twins.train("train_random", data, 30)
    twins.assert_same_winners(data)
    if twins.exact:
        expected, actual = twins.call("activate", data[0])
        assert_array_equal(actual, expected)
    twins.train("train_batch_offline", data, 2)
    twins.assert_same_measure("quantization_error", data)
    twins.assert_same_measure("distortion_measure", data)


@pytest.mark.parametrize("n_rows", ROWS)
def test_row_counts(n_rows):
    check_everything(Twins(5, 7, 6, sigma=1.5), noise(n_rows, 6))


@pytest.mark.parametrize("scale", [1e-100, 1e-30, 1e-6, 1e6, 1e30, 1e100])
def test_scales_beyond_float32(scale):
    data = noise(300, 10) * scale
    twins = Twins(7, 7, 10, sigma=2)
    twins.init("random_weights_init", data)
    twins.train("train_random", data, 300)
    twins.assert_same_winners(data)
    twins.train("train_batch_offline", data, 2)
    twins.assert_same_measure("quantization_error", data)


@pytest.mark.parametrize("method", ["random_weights_init", "pca_weights_init"])
@pytest.mark.parametrize("dataset", ["iris", "digits", "photo"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (8, 5)], ids=str)
def test_initialisation_is_exact(request, method, dataset, shape):
    data = request.getfixturevalue(dataset)
    Twins(*shape, data.shape[1]).init(method, data)


def test_batch_training_moves_units_far_in_the_gaussian_tail():
    twins = Twins(1, 30, 2, sigma=1)
    for som in twins:
        som.get_weights()[0] = np.arange(60.0).reshape(30, 2)
    twins.train("train_batch_offline", np.array([[0.0, 0.5], [0.5, 0.0]]), 1)
    assert_allclose(twins.som.get_weights()[0, -1], [29.125, 29.625])


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("dataset", ["iris", "digits", "photo"])
def test_whole_program_against_unchanged_minisom(request, dataset, topology):
    data = request.getfixturevalue(dataset)[:600]
    classes = (minisom.MiniSom, csom.MiniSom)
    twins = Twins(8, 7, data.shape[1], sigma=2, topology=topology, classes=classes)
    twins.call("pca_weights_init", data)
    twins.call("train", data, 1000, random_order=True)
    twins.call("train_batch_offline", data, 2)
    twins.assert_same_state(tolerance(data))
    for method in ["quantization", "activation_response", *ERRORS]:
        twins.assert_same_measure(method, data)


@pytest.mark.parametrize("shape", MAPS[1:], ids=str)
@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_geometry(shape, topology):
    twins = Twins(*shape, 9, topology=topology)
    expected, actual = twins.call("get_euclidean_coordinates")
    assert_array_equal(actual, expected, strict=True)
    for unit in [(0, 0), (shape[0] - 1, shape[1] // 2)]:
        expected, actual = twins.call("convert_map_to_euclidean", unit)
        assert actual == expected
    if topology == "rectangular" or shape[1] % 2:
        for scaling in ["sum", "mean"]:
            expected, actual = twins.call("distance_map", scaling)
            assert_allclose(actual, expected, rtol=0, atol=1e-9)
