"""Classifying rows by their nearest prototype."""

import math
from typing import Any

import numpy as np

from csom import parallel, search
from csom.kernels.distance import Metric
from csom.lvq.labels import Labels, owners_of
from csom.search import Distance
from csom.validation import (
    Data,
    Floats,
    Indices,
    as_plain,
    check_cells,
    check_data,
    check_finite_weights,
    check_memory,
    check_real,
    reject_row,
)

_FAST_ORDERS = {
    1.0: Metric.MANHATTAN,
    2.0: Metric.EUCLIDEAN,
    math.inf: Metric.CHEBYSHEV,
}
_DISTANCES_AT_ONCE = 2**20


def minkowski(p: Any) -> Distance:
    """Return the distance of order `p`, on a fast path if there is one."""
    order = math.inf if np.isscalar(p) and p == math.inf else check_real(p, "p")
    if order < 1:
        raise ValueError(f"p must be at least 1, or inf, got {p}")
    return Distance(_FAST_ORDERS.get(order, Metric.MINKOWSKI), order)


def check_prototypes(prototypes: Any) -> Floats:
    """Check fitted prototypes, which a program may have assigned or written into."""
    matrix = as_plain(check_data(prototypes, None, "prototypes_"))
    check_finite_weights(matrix)
    return matrix


def winners(prototypes: Floats, data: Data, distance: Distance) -> Indices:
    """Return the index of each row's nearest prototype."""
    return search.collect_winners(search.match(prototypes, data, distance), len(data))


def clusters(winners: Indices, n_prototypes: int) -> list[Indices]:
    """Return the indices of the rows that each prototype wins."""
    members = dict(search.rows_by_winner(winners))
    return [members.get(k, np.empty(0, np.intp)) for k in range(n_prototypes)]


def class_scores(
    prototypes: Floats, data: Data, distance: Distance, labels: Labels, classes: Labels
) -> Floats:
    """Return minus the distance from each row to each class's nearest prototype.

    Where classes tie, the winner's is raised by the last bit, so it is the maximum.
    """
    check_cells(data)
    owners = owners_of(labels, len(prototypes), classes)
    order = np.argsort(owners, kind="stable")
    edges = np.flatnonzero(np.diff(owners[order], prepend=-1))
    check_memory(8 * len(data) * len(edges), "a score for each row and class")
    scores = np.empty((len(data), len(edges)))
    for span in parallel.slices(len(data), _DISTANCES_AT_ONCE // len(prototypes)):
        distances = search.all_distances(prototypes, data[span], distance)
        block = scores[span]
        np.negative(np.minimum.reduceat(distances[:, order], edges, axis=1), out=block)
        best = block.max(axis=1)
        if np.isinf(best).any():
            row = span.start + int(best.argmin())
            reject_row(data[row], row)
        tied = np.flatnonzero((block == best[:, np.newaxis]).sum(axis=1) > 1)
        block[tied, owners[distances[tied].argmin(axis=1)]] = np.nextafter(
            best[tied], 1
        )
    return scores
