"""The online loop's filters against single exact steps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from csom import MiniSom
from csom.grid import Grid
from csom.kernels import tiles
from csom.kernels.distance import Metric
from csom.kernels.neighborhood import Shape
from csom.kernels.online import Trainer
from csom.neighborhoods import Neighborhood
from csom.screening import scale_for
from tests.hard_data import hard_points


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.filterwarnings("ignore:the weights ran far")
@settings(max_examples=120)
@given(
    points=hard_points(99, 150, [2, 9, 60, 140]),
    neighborhood=st.sampled_from(["bubble", "triangle", "gaussian", "mexican_hat"]),
    rate=st.sampled_from([1.05, 1, 0.5, 0.02, 1e-9]),
)
def test_filters_never_lose_the_winner(distance, points, neighborhood, rate):
    units, rows = points
    # Sigma is small enough for no gain to be dropped, so the weights are equal.
    sigma, n_steps = (2, 150) if neighborhood == "bubble" else (1, 99)
    fast, stepped = (
        MiniSom(
            9,
            11,
            rows.shape[1],
            sigma,
            rate,
            neighborhood_function=neighborhood,
            activation_distance=distance,
        )
        for _ in range(2)
    )
    for som in (fast, stepped):
        som._weights = units.reshape(9, 11, -1).copy()

    fast.train(rows, n_steps)
    for t, row in enumerate(rows[:n_steps]):
        stepped.update(row, stepped.winner(row), t, n_steps)
    assert_array_equal(fast.get_weights(), stepped.get_weights())


def test_faint_pulls_still_tell_equal_units_apart():
    # Two copies of a row lie 9 and 29 units from the first winner. Dropping the
    # gain of 1e-18 at the nearer one would leave them tied, and it would win.
    som = MiniSom(1, 30, 2)
    weights = som.get_weights()
    weights[:] = 5
    weights[0, 0], weights[0, [9, 29]] = [1, 1], [0, 0]
    som.train(np.array([[1.0, 1.0], *[[0.0, 0.0]] * 9]), 10)
    assert weights[0, 28, 0] < 5
    assert weights[0, 10, 0] == 5


def merged_run(units, rows, overshoot, stretch, merges=True):
    packed = tiles.pack(units)
    spec = Neighborhood(Grid(9, 11), Shape.GAUSSIAN).spec
    scale = scale_for(np.ptp(rows, axis=0).max())
    trainer = Trainer(packed, spec, Metric.EUCLIDEAN, rows[0].copy(), scale, 1, merges)
    for start in range(0, len(rows), stretch):
        order = np.arange(start, min(start + stretch, len(rows)))
        rates, sigmas = np.full(len(order), 0.3), np.full(len(order), 2.0)
        assert trainer.run(rows, order, rates, sigmas, None, start, overshoot, True)
    return packed


@settings(max_examples=120)
@given(points=hard_points(99, 150, [2, 9, 61, 140]))
def test_merging_depends_on_neither_the_filter_nor_the_stretches(points):
    forecast = merged_run(*points, overshoot=0, stretch=160)
    assert_array_equal(forecast, merged_run(*points, overshoot=np.inf, stretch=32))
    stepped = merged_run(*points, overshoot=0, stretch=160, merges=False)
    size = max(np.abs(array).max() for array in points)
    assert np.abs(forecast - stepped).max() <= 1e-14 * size


@pytest.mark.parametrize(("offset", "merges"), [(0, True), (1e11, False)])
def test_merging_stops_where_rounding_could_pick_a_winner(offset, merges):
    units, rows = np.split(np.random.default_rng(0).random((299, 40)) + offset, [99])
    runs = [merged_run(units, rows, 0, 208, allowed) for allowed in (True, False)]
    assert np.array_equal(*runs) != merges


def test_merged_weights_stay_within_the_range_of_the_data():
    rng = np.random.default_rng(0)
    data = 255.0 * (rng.random((500, 40)) < np.linspace(0, 1, 40))
    data[:, 20] = 0.3
    som = MiniSom(12, 12, 40, sigma=3, random_seed=0)
    som.random_weights_init(data)
    som.train(data, 3000)
    assert (som.get_weights() >= data.min(axis=0)).all()
    assert (som.get_weights() <= data.max(axis=0)).all()
