"""The online trainer of the LVQ rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from csom import parallel, search
from csom.kernels import lvq
from csom.kernels.distance import Metric
from csom.kernels.lvq import Method
from csom.lvq.start import Start
from csom.schedules import Decay
from csom.search import Distance
from csom.validation import Data, Floats, as_plain

# The samples of a stretch of steps are copied, and should stay in the cache.
_CELLS_AT_ONCE = 2**17


class Rule(NamedTuple):
    """How a sample moves the prototypes."""

    method: Method
    distance: Distance
    rate: float
    decay: Decay
    window: float
    epsilon: float


class Extent(NamedTuple):
    """The box round the starting prototypes and all rows so far."""

    corners: Floats
    diagonal: float


def constant(start: float, t: Floats, n: int) -> Floats:
    """Return `start` for every step in `t`."""
    return np.full(len(t), start)


def enclose(points: list[Floats], distance: Distance) -> Extent:
    """Return the box round some points, if distances within it are safe."""
    stacked = np.vstack(points)
    corners = np.array([stacked.min(axis=0), stacked.max(axis=0)])
    diagonal = float(search.all_distances(corners[:1], corners[1:], distance)[0, 0])
    if not 1e-140 < diagonal < 1e140 and (corners[0] != corners[1]).any():
        fault = "overflow" if diagonal > 1 else "underflow"
        raise ValueError(f"the distances between the rows {fault}; rescale the data")
    return Extent(corners, diagonal)


def train(
    start: Start,
    own_rates: Floats,
    rule: Rule,
    extent: Extent,
    data: Data,
    n_steps: int,
    rng: np.random.Generator | None,
    progress: Callable[[int], object],
) -> None:
    """Train the prototypes of `start`, and OLVQ1's `own_rates`, in place.

    The rows are drawn by `rng`, or without one taken in order. No row pushes a
    prototype that is farther from it than the extent's diagonal.
    """
    n_prototypes, n_features = start.prototypes.shape
    step_cost = 50 + 0.5 * (n_prototypes + 16) * (n_features + 4)
    if rule.distance.metric == Metric.MINKOWSKI:
        step_cost *= 40
    stretch = min(int(parallel.RESPONSIVE / step_cost), _CELLS_AT_ONCE // n_features)
    stretch = max(stretch, 1)
    for first in range(0, n_steps, stretch):
        steps = np.arange(first, min(first + stretch, n_steps))
        rows = steps if rng is None else rng.integers(len(data), size=len(steps))
        lvq.train(
            start.prototypes,
            start.owners,
            own_rates,
            as_plain(data[rows]),
            start.codes[rows],
            rule.decay(rule.rate, steps, n_steps),
            rule.method,
            *rule.distance,
            rule.window,
            rule.epsilon,
            extent.corners[0],
            extent.diagonal,
        )
        progress(first + len(steps))
