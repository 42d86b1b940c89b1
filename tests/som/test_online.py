"""The online loop's filters against single exact steps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from csom import MiniSom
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
