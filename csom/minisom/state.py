"""Reading a MiniSom's attributes, which a program may have changed since last time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from csom.grid import TOPOLOGIES, Grid
from csom.kernels import neighborhood as kernel
from csom.kernels.distance import Metric
from csom.kernels.neighborhood import Shape
from csom.minisom.hooks import compiled
from csom.neighborhoods import Influences, Neighborhood
from csom.validation import (
    Floats,
    Indices,
    as_plain,
    as_real,
    check_choice,
    check_finite_weights,
)

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom

_ON_THE_PLANE = (Shape.GAUSSIAN, Shape.MEXICAN_HAT)
_last_stencils: dict[Shape, kernel.Stencil] = {}


def weights_of(som: MiniSom, finite: bool = True) -> Floats:
    """Return the weights as plain (x, y, features) float64: live if they are that."""
    weights = as_real(som._weights, "_weights")
    if weights.ndim == 2 and som._input_len == 1:
        weights = weights[:, :, np.newaxis]
    if weights.ndim != 3 or weights.size == 0:
        raise ValueError(
            f"_weights has shape {weights.shape}, but (x, y, input_len) was expected"
        )
    weights = as_plain(weights)
    if finite:
        check_finite_weights(weights)
    return weights


@contextmanager
def writing(som: MiniSom, weights: Floats) -> Iterator[Floats]:
    """Give a writable form of ``weights_of(som)``, and make it the map's weights.

    A float64 array of any layout stays the live one. An error changes nothing.
    """
    assigned = som._weights
    in_place = weights is assigned and weights.flags.writeable
    som._weights = working = weights if in_place else weights.copy()
    try:
        yield working
    except Exception:
        som._weights = assigned
        raise
    finally:
        if (
            not in_place
            and som._weights is working
            and isinstance(assigned, np.ndarray)
            and (assigned.dtype, assigned.shape) == (np.float64, working.shape)
            and assigned.flags.writeable
        ):
            assigned[...] = working
            som._weights = assigned


def flat(weights: Floats) -> Floats:
    """Return a (units, features) view of plain weights."""
    return weights.reshape(-1, weights.shape[2])


def grid_of(weights: Floats, topology: str) -> Grid:
    """Return the grid on which `weights` lie."""
    hexagonal = check_choice(topology, "topology", TOPOLOGIES)
    return Grid(weights.shape[0], weights.shape[1], hexagonal)


@lru_cache(maxsize=16)
def _stencil(
    shape: Shape, nx: int, ny: int, topology: str, row_height: float
) -> tuple[Neighborhood, kernel.Stencil]:
    hexagonal = check_choice(topology, "topology", TOPOLOGIES)
    neighborhood = Neighborhood(Grid(nx, ny, hexagonal, False, row_height), shape)
    x, y = neighborhood.grid.coordinates()
    return neighborhood, kernel.Stencil(neighborhood.spec, x.T.tobytes(), y.T.tobytes())


def _stencil_of(som: MiniSom, shape: Shape) -> tuple[Neighborhood, kernel.Stencil]:
    return _stencil(
        shape, len(som._neigx), len(som._neigy), som.topology, som.Y_HEX_CONV_FACTOR
    )


def influence(som: MiniSom, shape: Shape, centre: Any, sigma: float) -> Floats:
    """Return the (x, y) neighbourhood of the unit at `centre`."""
    # A stencil on the plane knows its map by the coordinates, so the last one used
    # can be tried without looking it up.
    stencil = _last_stencils.get(shape)
    result = None
    if stencil is not None:
        result = stencil.around(centre, sigma, som._xx, som._yy)
    if result is None:
        stencil = _stencil_of(som, shape)[1]
        if shape in _ON_THE_PLANE:
            _last_stencils[shape] = stencil
        result = stencil.around(centre, sigma, som._xx, som._yy)
    if result is None:  # The program has moved the units.
        x, y = (as_plain(as_real(axis, "_xx or _yy").T) for axis in (som._xx, som._yy))
        cell = tuple(centre)
        return kernel.influence_of_offsets(shape, x - x[cell], y - y[cell], sigma)
    return result


def check_influence(values: Any, weights: Floats) -> Floats:
    """Return what a neighbourhood function gave, as a plain (x, y) array."""
    array = as_real(values, "the neighbourhood")
    _check_covers(array.shape, weights)
    return as_plain(array)


def _check_covers(shape: tuple[int, ...], weights: Floats) -> None:
    if shape != weights.shape[:2]:
        raise ValueError(
            f"the neighbourhood has shape {shape}, but _weights has {weights.shape}"
        )


def neighborhood_of(som: MiniSom, weights: Floats) -> Influences:
    """Return a `Neighborhood`, unless only the program's own function will do."""
    method: Any = som.neighborhood
    shape = compiled(method, Shape)
    if shape is not None:
        owner = method.__self__
        neighborhood, stencil = _stencil_of(owner, shape)
        if stencil.fits(owner._xx, owner._yy):
            _check_covers(neighborhood.grid[:2], weights)
            return neighborhood
    return partial(_call_neighborhood, method, weights)


def _call_neighborhood(
    method: Any, weights: Floats, winners: Indices, sigma: float
) -> Floats:
    cells = zip(*np.divmod(winners, weights.shape[1]), strict=True)
    rows = [check_influence(method(cell, sigma), weights).ravel() for cell in cells]
    return np.array(rows)


def metric_of(som: MiniSom) -> Metric | None:
    """Return the metric by which `winner` picks, or None if the program decides."""
    if compiled(som.winner) and compiled(som._activate):
        return compiled(som._activation_distance, Metric)
    return None
