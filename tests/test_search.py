"""The filtered search against every exact distance, and those against NumPy."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csom import screening
from csom.kernels import groups
from csom.kernels.distance import Metric
from csom.search import Distance, all_distances, collect_winners, match, rows_by_winner
from tests.hard_data import hard_points

SCREENED = [metric for metric in Metric if metric != Metric.MINKOWSKI]


def with_holes(rows):
    rows = rows.copy()
    rows[:, 1:][np.random.default_rng(0).random(rows[:, 1:].shape) < 0.2] = np.nan
    return rows


@pytest.mark.parametrize("n_features", [*range(1, 35), 127, 128, 129, 300, 9000])
def test_exact_distances_are_numpys_to_the_last_bit(n_features):
    rng = np.random.default_rng(n_features)
    units, rows = rng.normal(size=(37, n_features)), rng.normal(size=(3, n_features))
    gaps = rows[:, None] - units
    holes = with_holes(rows)
    observed = np.nan_to_num(holes[:, None] - units)
    for metric, data, expected in [
        (Metric.EUCLIDEAN, rows, np.linalg.norm(gaps, axis=2)),
        (Metric.MANHATTAN, rows, np.abs(gaps).sum(axis=2)),
        (Metric.CHEBYSHEV, rows, np.abs(gaps).max(axis=2)),
        (Metric.MASKED, holes, np.linalg.norm(observed, axis=2)),
    ]:
        actual = all_distances(units, data, Distance(metric))
        if n_features <= 8192:
            assert_array_equal(actual, expected)
        else:  # Older NumPy sums a row in buffers of 8,192 terms.
            assert_allclose(actual, expected, rtol=1e-14)


@pytest.mark.parametrize("metric", SCREENED, ids=lambda metric: metric.name)
@pytest.mark.parametrize(("n_units", "n_rows"), [(7, 701), (47, 333), (263, 601)])
@pytest.mark.parametrize("prunes", [False, True])
@settings(max_examples=30)
@given(data=st.data())
def test_filters_never_lose_the_nearest_two(metric, n_units, n_rows, prunes, data):
    units, rows = data.draw(hard_points(n_units, n_rows, [1, 2, 3, 9, 33, 140]))
    with mock.patch.object(screening, "_whole_cost", lambda *shape: 1e9 * prunes):
        check_nearest_two(units, rows, metric)


def check_nearest_two(units, rows, metric):
    if metric == Metric.MASKED:
        rows = with_holes(rows)
    distance = Distance(metric)
    ranking = all_distances(units, rows, distance).argsort(axis=1, kind="stable")

    winners = collect_winners(match(units, rows, distance), len(rows))
    assert_array_equal(winners, ranking[:, 0])
    (found,) = match(units, rows, distance, seconds=True, lengths=True)
    assert_array_equal(found.winners, ranking[:, 0])
    assert_array_equal(found.seconds, ranking[:, 1])
    gaps = np.nan_to_num(rows - units[found.winners])
    assert_array_equal(found.lengths, np.linalg.norm(gaps, axis=1))


@pytest.mark.parametrize("metric", [Metric.EUCLIDEAN, Metric.MANHATTAN])
@settings(max_examples=100)
@given(seed=st.integers(0, 2**32))
def test_pruning_keeps_a_wide_ball_that_only_just_reaches_a_row(metric, seed):
    # On a line the triangle inequality has no slack, so only the margin for rounding
    # keeps the ball of units 1 and 2. Units 0 and 3 have balls of their own.
    direction = np.random.default_rng(seed).normal(size=9)
    units = np.outer([-1.001e-6, 1e-6, 1, -1], direction)
    rows = np.zeros((2000, 9))
    balls = groups.arrange(units, np.array([0, 1, 1, 2], np.intp), 3, metric)
    with (
        mock.patch.object(screening, "_whole_cost", return_value=1e9),
        mock.patch.object(screening, "_group", return_value=balls) as grouping,
    ):
        winners = collect_winners(match(units, rows, Distance(metric)), len(rows))
    grouping.assert_called_once()
    assert_array_equal(winners, 1)


@pytest.mark.parametrize("metric", SCREENED, ids=lambda metric: metric.name)
@pytest.mark.parametrize("n_units", [5, 300])
def test_a_bad_row_is_named_whichever_search_meets_it(metric, n_units):
    rng = np.random.default_rng(0)
    units, rows = rng.normal(size=(n_units, 6)), rng.normal(size=(900, 6))
    rows[[700, 800], 4] = -np.inf
    with pytest.raises(ValueError, match="-inf at row 700, column 4"):
        list(match(units, rows, Distance(metric)))


def test_rows_by_winner_come_in_order_of_first_appearance():
    groups = rows_by_winner(np.array([70_000, 3, 70_000, 4_464, 3]))
    assert [(unit, rows.tolist()) for unit, rows in groups] == [
        (70_000, [0, 2]),
        (3, [1, 4]),
        (4_464, [3]),
    ]
