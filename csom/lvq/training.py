"""The online trainer of the LVQ rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from csom import parallel, search
from csom.kernels import lvq
from csom.kernels.distance import Metric
from csom.kernels.lvq import Method
from csom.schedules import Decay
from csom.search import Distance
from csom.validation import Data, Floats, Indices, as_plain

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


class Codebook(NamedTuple):
    """What training changes in place, and the class number of each prototype."""

    prototypes: Floats
    owners: Indices
    own_rates: Floats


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
    codebook: Codebook,
    rule: Rule,
    extent: Extent,
    data: Data,
    codes: Indices,
    choose: Callable[[Indices], Indices],
    n_steps: int,
    progress: Callable[[int], object],
) -> None:
    """Take `n_steps` steps, of which those numbered `t` learn the rows ``choose(t)``.

    No row pushes a prototype that is farther from it than the extent's diagonal.
    """
    n_prototypes, n_features = codebook.prototypes.shape
    step_cost = 50 + 0.5 * (n_prototypes + 16) * (n_features + 4)
    if rule.distance.metric == Metric.MINKOWSKI:
        step_cost *= 40
    stretch = min(int(parallel.RESPONSIVE / step_cost), _CELLS_AT_ONCE // n_features)
    stretch = max(stretch, 1)
    for start in range(0, n_steps, stretch):
        steps = np.arange(start, min(start + stretch, n_steps))
        rows = choose(steps)
        lvq.train(
            *codebook,
            as_plain(data[rows]),
            codes[rows],
            rule.decay(rule.rate, steps, n_steps),
            rule.method,
            *rule.distance,
            rule.window,
            rule.epsilon,
            extent.corners[0],
            extent.diagonal,
        )
        progress(start + len(steps))
