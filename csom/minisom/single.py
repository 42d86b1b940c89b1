"""Calls on one sample, when their arguments are not plain float64 already."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from csom.kernels.distance import Metric, activation
from csom.kernels.update import pull
from csom.minisom import state
from csom.som.guard import divergence_error
from csom.validation import (
    Floats,
    as_plain,
    as_real,
    check_finite_weights,
    check_sample,
    reject_row,
)

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom


def activate(som: MiniSom, x: Any, metric: Metric | None) -> Any:
    """Return the distances from `x` to every unit."""
    weights = state.weights_of(som, finite=False)
    if metric is None:
        # The program's distance may be there for NaN, or for part of a sample.
        return som._activation_distance(check_sample(x, None), weights)
    return _activation(check_sample(x, weights.shape[2]), weights, metric)


def distances(x: Any, w: Any, metric: Metric) -> Any:
    """Return the distances along the last axis of `w`, against which `x` broadcasts."""
    result = activation(x, w, metric)
    if result is not None:
        return result
    sample, units = as_plain(as_real(x, "x")), as_plain(as_real(w, "w"))
    if sample.size != units.shape[-1] and metric != Metric.COSINE:
        units = sample - units
        sample = np.zeros(units.shape[-1])
    sample = check_sample(sample, units.shape[-1])
    result = _activation(sample, as_plain(units.reshape(1, -1, len(sample))), metric)
    return result.reshape(units.shape[:-1])[()]


def _activation(sample: Floats, weights: Floats, metric: Metric) -> Floats:
    result = activation(sample, weights, metric)
    if result is None:
        check_finite_weights(weights)
        reject_row(sample, None)
    return result


def update(som: MiniSom, x: Any, influence: Any, rate: Any) -> None:
    """Move the units toward `x` by ``influence * rate``."""
    weights = state.weights_of(som, finite=False)
    sample = check_sample(x, weights.shape[2])
    if not isinstance(rate, float):  # It may be an array, with a rate for each unit.
        influence, rate = influence * as_real(rate, "the learning rate"), 1.0
    influence = state.check_influence(influence, weights)
    with state.writing(som, weights) as live:
        if not pull(live, sample, influence, rate):
            check_finite_weights(weights)
            if not np.isfinite(sample).all():
                reject_row(sample, None)
            raise divergence_error()
