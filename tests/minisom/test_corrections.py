"""The wrong answers of minisom that csom does not repeat."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csom import MiniSom

from ..parity.twins import TOPOLOGIES, Twins, noise


def map_with(weights, **options):
    som = MiniSom(*np.shape(weights), **options)
    som.get_weights()[...] = weights
    return som


def test_chebyshev_takes_the_absolute_value():
    som = map_with([[[9, 9], [0, 0]]], activation_distance="chebyshev")
    assert_array_equal(som.activate([0, 0]), [[9, 0]])
    assert som.winner([0, 0]) == (0, 1)
    assert_array_equal(som.winners([[0, 0]]), [[0, 1]])


def test_hexagonal_distance_map_of_one_raised_unit():
    som = map_with([[[1], [0]], [[0], [0]]], topology="hexagonal")
    assert_allclose(som.distance_map(), [[1, 1 / 3], [1 / 3, 1 / 3]])


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (5, 4), (4, 5), (3, 18)], ids=str)
@pytest.mark.parametrize("scaling", ["sum", "mean"])
def test_hexagonal_neighbours_are_the_units_at_distance_one(shape, scaling):
    som = MiniSom(*shape, 3, topology="hexagonal", random_seed=0)
    places = np.stack(som.get_euclidean_coordinates(), axis=-1).reshape(-1, 2)
    units = som.get_weights().reshape(-1, 3)
    adjacent = np.isclose(np.linalg.norm(places[:, None] - places, axis=-1), 1)
    lengths = np.linalg.norm(units[:, None] - units, axis=-1)
    expected = getattr(np, scaling)(lengths, axis=1, where=adjacent).reshape(shape)
    assert_allclose(som.distance_map(scaling), expected / expected.max(), 1e-12)


def test_measures_pick_units_as_winner_does():
    units = [[10, 10], [20, 19], [-5, 0], [1, 0]]
    som = map_with([units], activation_distance="cosine")
    assert_array_equal(som.quantization([[1, 1]]), [[10, 10]])
    assert som.quantization_error([[1, 1]]) == pytest.approx(9 * np.sqrt(2))
    assert som.topographic_error([[1, 1]]) == 0
    som.get_weights()[0, [1, 2]] = [[1, 0.1], [20, 19]]
    assert som.topographic_error([[1, 1]]) == 1


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        (np.uint8, 120, 0),
        (np.int16, 1e4, 0),
        (np.int32, 1e9, 0),
        (np.float64, 1, 1e8),
        (np.float32, 1, 1e4),
    ],
)
def test_measures_neither_overflow_nor_cancel(dtype, scale, offset):
    data = (noise(200, 5) * scale + offset).astype(dtype)
    values = data.astype(np.float64)
    reference, som = twins = Twins(6, 7, 5)
    for each in twins:
        each._weights = noise(42, 5, seed=1).reshape(6, 7, 5) * scale + offset
    assert_array_equal(som.quantization(data), reference.quantization(values))
    for method in ["quantization_error", "topographic_error"]:
        expected = getattr(reference, method)(values)
        assert getattr(som, method)(data) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-2, 1e-4, 1e-8, 1e-30])
def test_cosine_winner_on_small_data(scale):
    data, units = noise(200, 5), noise(42, 5, seed=1)
    cosines = data @ (units / np.linalg.norm(units, axis=1, keepdims=True)).T
    expected = np.column_stack(np.unravel_index(cosines.argmax(axis=1), (6, 7)))
    som = map_with(units.reshape(6, 7, 5) * scale, activation_distance="cosine")
    assert_array_equal(som.winners(data * scale), expected)
    assert_array_equal([som.winner(x) for x in data * scale], expected)


@pytest.mark.parametrize("norm", [0.0101, 0.1, 1, 1e4])
def test_cosine_keeps_minisoms_values_on_larger_data(norm):
    x = noise(1, 5)[0]
    twins = Twins(6, 7, 5, activation_distance="cosine")  # Its units have length 1.
    expected, actual = twins.call("activate", x * norm / np.linalg.norm(x))
    assert_allclose(actual, expected, rtol=0, atol=1e-15)


def test_cosine_distance_to_a_zero_vector_is_one():
    som = map_with([[[0, 0], [1, 2]]], activation_distance="cosine")
    assert_array_equal(som.activate([0, 0]), [[1, 1]])
    assert som.activate([2, 4])[0, 0] == 1
    assert_array_equal(som.winners([[0, 0], [2, 4]]), [[0, 0], [0, 1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (3, 4)], ids=str)
@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("scaling", ["sum", "mean"])
def test_distance_map_of_a_flat_map_is_zero(shape, topology, scaling):
    som = map_with(np.ones((*shape, 2)), topology=topology)
    assert_array_equal(som.distance_map(scaling), np.zeros(shape), strict=True)


def test_winner_refuses_many_rows_but_takes_one(iris):
    som = MiniSom(5, 5, 4, random_seed=0)
    with pytest.raises(ValueError, match="winners"):
        som.winner(iris[:5])
    assert som.winner(iris[:1]) == som.winner(iris[0])
