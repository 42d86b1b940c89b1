"""minisom's choices that csom keeps, each stated without minisom."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csom import MiniSom

from ..parity.twins import TOPOLOGIES, assert_same_state, ignore_advice, noise

DATA = noise(12, 3)


def new_map(**options):
    return MiniSom(5, 4, 3, sigma=2, random_seed=0, **options)


def replay(som, rows, times, max_iteration):
    for x, t in zip(DATA[rows], times, strict=True):
        som.update(x, som.winner(x), t, max_iteration)


def test_train_batch_is_online_in_row_order_and_each_call_restarts_the_decay():
    som, expected = new_map(), new_map()
    for _ in range(2):
        som.train_batch(DATA, 30)
        replay(expected, np.arange(30) % 12, range(30), 30)
    assert_same_state(som, expected, 1e-12)


def test_few_steps_use_only_the_first_rows_and_warn_in_random_order():
    som, expected = new_map(), new_map()
    with pytest.warns(UserWarning, match="train_epochs") as caught:
        som.train_random(DATA, 5)
    assert [warning.filename for warning in caught] == [__file__]
    expected.train_random(DATA[:5], 5)
    assert_same_state(som, expected)


def test_use_epochs_reuses_one_shuffle_and_holds_the_rates():
    som, expected = new_map(), new_map()
    som.train(DATA, 3, random_order=True, use_epochs=True)
    order = expected._random_generator.permutation(12)
    replay(expected, np.tile(order, 3), np.arange(36) // 12, 3)
    assert_same_state(som, expected, 1e-12)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_pca_weights_span_one_whatever_the_scale(scale):
    som = new_map()
    som.pca_weights_init(DATA * scale)
    weights = som.get_weights()
    spans = [weights[-1, 0] - weights[0, 0], weights[0, -1] - weights[0, 0]]
    assert_allclose(np.linalg.norm(spans, axis=1), 2)


@ignore_advice
@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize(
    ("neighborhood", "along_x", "along_y"),
    [
        ("bubble", [0, 1, 1, 1, 0], [1, 1, 1, 0]),
        ("triangle", [0, 1, 2, 1, 0], [1, 2, 1, 0]),
    ],
)
def test_box_neighborhoods(topology, neighborhood, along_x, along_y):
    som = new_map(neighborhood_function=neighborhood, topology=topology)
    expected = np.outer(along_x, along_y)
    assert_array_equal(som.neighborhood((2, 1), 2), expected)
    som.get_weights()[...] = 0
    som.update([2, 2, 2], (2, 1), 0, 10)
    assert_array_equal(som.get_weights()[:, :, 0], expected)


@pytest.mark.parametrize(("second", "error"), [((0, 1), 0), ((1, 1), 0), ((0, 2), 1)])
def test_diagonal_units_are_adjacent(second, error):
    som = new_map()
    som.get_weights()[0, 0] = 10
    som.get_weights()[second] = 9
    assert som.topographic_error([[10, 10, 10]]) == error


def test_distortion_sums_distances_and_not_their_squares():
    som = MiniSom(1, 2, 2, sigma=2, neighborhood_function="bubble")
    som.get_weights()[0] = [[3, 4], [6, 8]]
    assert som.distortion_measure([[0, 0]]) == 15
