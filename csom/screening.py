"""Preparing units for the float32 filter, and choosing whether to prune them.

Costs here are rough counts of cycles for one row. They steer speed, never results.
"""

import math
from collections.abc import Callable

import numpy as np

from csom.kernels import groups
from csom.kernels.distance import Metric
from csom.kernels.groups import TILE_WIDTH
from csom.kernels.rows import bounds, middle
from csom.kernels.screen import NARROW, Screen
from csom.validation import Data, Floats, Indices, as_plain, evenly_spaced

_MAX_FEATURES = 100_000
_MAX_UNITS = 2**23
#: Units with more features are grouped by a sketch of this many.
_SKETCH = 64
_N_PROBES = 16


def scale_for(spread: float) -> float:
    """Return a power of two that brings `spread` near 1, within safe limits."""
    return 2.0 ** -max(-300, min(300, math.frexp(spread)[1]))


def build_screen(
    units: Floats,
    data: Data,
    metric: Metric,
    nearest: Callable[[Floats, Floats], Indices],
) -> Screen | None:
    """Return a filter that suits rows like `data`, or None if there is none.

    ``nearest(seeds, points)`` gives each point's nearest seed.
    """
    n_units, n_features = units.shape
    if n_units > _MAX_UNITS or n_features > _MAX_FEATURES or metric == Metric.MINKOWSKI:
        return None
    # float32 cannot hold units that are too large, too small or too alike.
    points, shortest = units, 0.0
    if metric == Metric.COSINE:
        norms = _norms(units)
        shortest = norms.min()
        if not 1e-30 < shortest <= norms.max() < 1e30:
            return None
        points = units / norms[:, np.newaxis]
    centre, spread = middle(*bounds(points)[:2])
    if not 1e-80 < spread < 1e80:
        return None
    frame = centre, scale_for(spread), shortest

    n_groups = TILE_WIDTH * math.ceil(1.2 * math.sqrt(n_units) / TILE_WIDTH)
    whole = _whole_cost(n_units, n_features, metric)
    least = _pruned_cost(n_groups, n_units / n_groups / TILE_WIDTH + 0.5, n_features)
    # Grouping costs as much as a fixed sum and a few hundred whole rows.
    if len(data) * (whole - least) > 1e6 + 300 * whole:
        order, edges, centres, radii = _group(points, n_groups, metric, nearest)
        n_visited = groups.tiles_visited(*_probes(data, metric), edges, centres, radii)
        if _pruned_cost(n_groups, n_visited, n_features) < whole:
            return Screen(units, metric, points, *frame, order, (edges, centres, radii))
    order = np.arange(n_units + -n_units % TILE_WIDTH, dtype=np.intp)
    order[n_units:] = -1
    return Screen(units, metric, points, *frame, order, None)


def _norms(points: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", points, points))


def _whole_cost(n_units: int, n_features: int, metric: Metric) -> float:
    if metric != Metric.MASKED and n_features <= NARROW:
        return n_units / TILE_WIDTH * (n_features + 3) + 25
    return math.ceil(n_units / TILE_WIDTH) * (n_features + 9) + 50


def _pruned_cost(n_groups: int, n_tiles: float, n_features: int) -> float:
    return (n_groups / TILE_WIDTH + n_tiles) * 1.15 * (n_features + 9) + 140


def _group(
    points: Floats,
    n_groups: int,
    metric: Metric,
    nearest: Callable[[Floats, Floats], Indices],
) -> tuple[Indices, Indices, Floats, Floats]:
    rough = groups.sketch(points, _SKETCH) if points.shape[1] > _SKETCH else points
    homes = nearest(groups.seeds(evenly_spaced(rough, 6 * n_groups), n_groups), rough)
    # A masked distance is at most the Euclidean one.
    radial = Metric.EUCLIDEAN if metric in (Metric.COSINE, Metric.MASKED) else metric
    return groups.arrange(points, homes, n_groups, radial)


def _probes(data: Data, metric: Metric) -> tuple[Floats, Metric]:
    """Return a few rows, and the metric between them and the groups' centres."""
    rows = as_plain(evenly_spaced(data, _N_PROBES))
    if metric != Metric.COSINE:
        return rows, metric
    with np.errstate(all="ignore"):
        return rows / _norms(rows)[:, np.newaxis], Metric.EUCLIDEAN
