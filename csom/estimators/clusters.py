"""Clustering the units of a map."""

import heapq
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone

from csom.grid import Grid
from csom.validation import Floats, Indices


def cluster_units(
    units: Floats, grid: Grid, clusterer: Any, connected: bool
) -> Indices:
    """Return the (nx, ny) clusters of the units; see `SOM.cluster_units`."""
    if not hasattr(clusterer, "fit_predict"):
        raise TypeError(
            f"clusterer must have fit_predict, as KMeans(3) has; got {clusterer!r}"
        )
    clusterer = clone(clusterer)
    first, second = grid.neighbor_pairs()
    touching = _graph(first, second, len(units))
    if connected and "connectivity" in clusterer.get_params():
        clusterer.set_params(connectivity=touching)
    labels = np.array(clusterer.fit_predict(units), np.intp)
    if connected:
        same = labels[first] == labels[second]
        _, regions = connected_components(_graph(first[same], second[same], len(units)))
        _adopt(labels, _strays(labels, regions), units, touching)
    return labels.reshape(grid.nx, grid.ny)


def _graph(first: Indices, second: Indices, n_units: int) -> Any:
    ends = np.array([first, second], np.int32)
    graph = csr_array((np.ones(len(first)), tuple(ends)), (n_units, n_units))
    return graph + graph.T


def _strays(labels: Indices, regions: Indices) -> Any:
    """Return which units lie outside the largest region of their cluster."""
    order = np.lexsort((regions, -np.bincount(regions)[regions]))
    _, firsts = np.unique(labels[order], return_index=True)
    return ~np.isin(regions, regions[order[firsts]]) & (labels >= 0)


def _adopt(labels: Indices, strays: Any, units: Floats, touching: Any) -> None:
    """Grow the clusters over the strays, by the shortest step between weights first.

    Strays that noise cuts off from every cluster become noise.
    """
    labels[strays] = -1
    steps: list[tuple[float, int, int]] = []

    def offer(unit: int) -> None:
        others = touching.indices[touching.indptr[unit] : touching.indptr[unit + 1]]
        for other in others[strays[others]]:
            length = np.square(units[other] - units[unit]).sum()
            heapq.heappush(steps, (length, other, labels[unit]))

    for unit in np.flatnonzero((labels >= 0) & (touching @ strays > 0)).tolist():
        offer(unit)
    while steps:
        _, unit, label = heapq.heappop(steps)
        if strays[unit]:
            strays[unit], labels[unit] = False, label
            offer(unit)
