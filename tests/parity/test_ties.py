"""Ties and near-ties fall as they do in minisom: one flip gives another map."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from .twins import DISTANCES, Twins, ignore_advice, noise

pytestmark = ignore_advice


def twins_with(weights, distance):
    twins = Twins(*weights.shape, activation_distance=distance)
    for som in twins:
        som.get_weights()[...] = weights
    return twins


@pytest.mark.parametrize(
    ("dataset", "n_seeds", "neighborhood", "distance", "sigma"),
    [
        ("iris", 100, "bubble", "euclidean", 1),
        ("iris", 30, "bubble", "manhattan", 1),
        ("iris", 10, "triangle", "euclidean", 1),
        ("iris", 10, "triangle", "manhattan", 2),
        ("iris", 20, "gaussian", "euclidean", 0.3),
        ("iris", 10, "gaussian", "manhattan", 0.5),
        ("iris", 10, "bubble", "chebyshev", 1),
        ("iris", 10, "bubble", "cosine", 1),
        ("digits", 5, "bubble", "euclidean", 2),
        ("digits", 5, "bubble", "manhattan", 1),
        ("photo", 10, "bubble", "euclidean", 1),
        ("photo", 10, "bubble", "manhattan", 3),
        ("photo", 10, "gaussian", "euclidean", 0.5),
    ],
)
def test_training_from_duplicate_units(
    request, dataset, n_seeds, neighborhood, distance, sigma
):
    data = request.getfixturevalue(dataset)[:300]
    options = {"neighborhood_function": neighborhood, "activation_distance": distance}
    for seed in range(n_seeds):
        twins = Twins(10, 10, data.shape[1], sigma, random_seed=seed, **options)
        twins.init("random_weights_init", data)
        twins.train("train_random", data, 300)


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble", "triangle"])
@pytest.mark.parametrize("dataset", ["iris", "digits", "photo"])
def test_batch_training_from_duplicate_units(request, dataset, neighborhood):
    data = request.getfixturevalue(dataset)[:150]
    for seed in range(4):
        twins = Twins(
            9, 9, data.shape[1], 2, neighborhood_function=neighborhood, random_seed=seed
        )
        twins.init("random_weights_init", data)
        twins.train("train_batch_offline", data, 4)


@pytest.mark.parametrize(
    ("neighborhood", "seed"), [("bubble", 6), ("bubble", 9), ("triangle", 1)]
)
def test_batch_training_where_manhattan_distances_tie(iris, neighborhood, seed):
    """Distinct units tie over whole regions, so the rounding of a mean picks one."""
    options = {"neighborhood_function": neighborhood, "random_seed": seed}
    twins = Twins(10, 10, 4, 2, activation_distance="manhattan", **options)
    twins.init("random_weights_init", iris)
    twins.train("train_batch_offline", iris, 5)


def test_long_run_in_which_wide_bubbles_merge_units(iris):
    twins = Twins(10, 10, 4, sigma=5, neighborhood_function="bubble")
    twins.train("train_random", iris, 20_000)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("dataset", ["iris", "digits", "photo"])
def test_winners_among_rows_of_the_data(request, dataset, distance):
    data = request.getfixturevalue(dataset)[:500]
    twins = Twins(13, 11, data.shape[1], activation_distance=distance)
    twins.init("random_weights_init", data[::2])
    twins.assert_same_winners(data)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("n_features", [3, 7, 8, 9, 23, 128, 129, 300, 1000])
def test_units_that_only_rounding_tells_apart(distance, n_features):
    """Each unit is a shuffle of one vector, so a constant row is as near to all."""
    units = np.tile(noise(1, n_features), (5, 7, 1))
    twins = twins_with(np.random.default_rng(0).permuted(units, axis=2), distance)
    twins.assert_same_winners(noise(40, 1, seed=1) * np.ones(n_features))


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("gap", [1e-16, 1e-15, 1e-12, 1e-8, 1e-7, 1e-6])
def test_units_closer_together_than_float32_resolves(distance, gap):
    centres = noise(3, 20)[np.arange(54) % 3]
    weights = centres + gap * noise(54, 20, seed=1)
    twins = twins_with(weights.reshape(6, 9, 20), distance)
    twins.assert_same_winners(noise(100, 20, seed=2))


def test_distances_are_compared_after_the_square_root():
    weights = np.array([[[1, 2**-26], [1, 0]]])
    assert (weights[0, 0] ** 2).sum() > (weights[0, 1] ** 2).sum()
    twins = twins_with(weights, "euclidean")
    twins.assert_same_winners(np.zeros((40, 2)))
    assert twins.som.winner([0, 0]) == (0, 0)


@given(st.data(), st.sampled_from(["euclidean", "manhattan", "chebyshev"]))
def test_winners_for_any_weights(source, distance):
    values = st.integers(-3, 3).map(lambda n: n / 10) | st.floats(-1e100, 1e100)
    shape = source.draw(st.tuples(*[st.integers(1, n) for n in (6, 6, 12)]))
    twins = twins_with(source.draw(arrays(float, shape, elements=values)), distance)
    twins.assert_same_winners(
        source.draw(arrays(float, (9, shape[2]), elements=values))
    )


COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 0, 0], [1, 1, 1.0]])


def test_online_training_where_units_converge_on_a_few_rows():
    twins = Twins(30, 30, 3, 2)
    twins.init("random_weights_init", COLOURS)
    twins.train("train_random", COLOURS, 4000)


@pytest.mark.parametrize("n_rows", [3, 50])
def test_online_training_of_a_wide_map_on_binary_rows(n_rows):
    # Merged steps would move the columns on which rows agree by their last bit.
    rows = (np.random.default_rng(0).random((n_rows, 40)) < 0.4) * 1.0
    twins = Twins(16, 16, 40, 4)
    twins.init("random_weights_init", rows)
    twins.train("train_random", rows, 3000)


@pytest.mark.parametrize("seed", range(8))
def test_batch_training_where_units_converge_on_a_few_rows(seed):
    twins = Twins(12, 12, 3, random_seed=seed)
    twins.init("random_weights_init", COLOURS)
    twins.train("train_batch_offline", COLOURS, 30)


@pytest.mark.parametrize("seed", range(10))
def test_batch_training_where_means_of_a_lattice_tie(iris, seed):
    twins = Twins(12, 12, 4, 2, 1, neighborhood_function="bubble", random_seed=seed)
    twins.init("random_weights_init", iris)
    twins.train("train_batch_offline", iris, 8)
