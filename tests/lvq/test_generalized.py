"""The GLVQ cost and its gradient."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from csom.lvq.generalized import Cost, canonical

from .reference import blobs, glvq_cost


def problem(n_rows, n_features, count, rank):
    rng = np.random.default_rng(count)
    data, labels = blobs(n_rows, n_features, spread=0.5)
    owners = rng.permutation(count) % 3
    arguments = [rng.normal(size=(count, n_features))]
    if rank:
        arguments.append(rng.normal(size=(rank, n_features)))
    return data, labels, owners, arguments


@given(st.integers(1, 200), st.integers(1, 40), st.integers(3, 80), st.integers(0, 5))
def test_the_cost_is_numpys(n_rows, n_features, count, rank):
    data, labels, owners, (prototypes, *omega) = problem(
        n_rows, n_features, count, rank
    )
    value, _ = Cost(data, labels, owners, 4)(prototypes, *omega)
    expected = glvq_cost(data, labels, prototypes, owners, 4, *omega)
    assert value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rank", [0, 2, 5])
@pytest.mark.parametrize("count", [3, 14])
@pytest.mark.parametrize("beta", [1, 10])
def test_the_gradient_matches_finite_differences(rank, count, beta):
    data, labels, owners, arguments = problem(60, 5, count, rank)
    cost = Cost(data, labels, owners, beta)
    for array, gradient in zip(arguments, cost(*arguments)[1], strict=True):
        slopes = np.empty_like(array)
        for place, value in np.ndenumerate(array.copy()):
            array[place] = value + 1e-6
            above, _ = cost(*arguments)
            array[place] = value - 1e-6
            slopes[place] = (above - cost(*arguments)[0]) / 2e-6
            array[place] = value
        assert np.abs(slopes).max() > 1e-3
        assert_allclose(gradient, slopes, rtol=0, atol=1e-8)


def test_many_parts_add_up_to_the_whole(monkeypatch):
    data, labels, owners, arguments = problem(200, 5, 14, 3)
    cost = Cost(data, labels, owners, 10)
    value, gradients = cost(*arguments)
    monkeypatch.setattr("csom.parallel.RESPONSIVE", 1000)
    in_parts, by_parts = cost(*arguments)
    assert in_parts == pytest.approx(value, abs=1e-14)
    for found, expected in zip(by_parts, gradients, strict=True):
        assert_allclose(found, expected, rtol=0, atol=1e-14)


def test_a_row_on_both_prototypes_costs_a_half():
    cost = Cost(np.zeros((4, 2)), np.array([0, 1, 0, 1]), np.array([0, 1]), 10)
    value, (gradient,) = cost(np.zeros((2, 2)))
    assert value == 0.5
    assert not gradient.any()


def test_the_canonical_form_keeps_the_metric_of_columns_of_any_size():
    omega = np.random.default_rng(0).normal(size=(4, 4)) * [1e-12, 1, 1e12, 1]
    rows, metric = canonical(omega), omega.T @ omega
    assert_allclose(rows.T @ rows, metric / np.trace(metric), rtol=1e-12)
