"""Grids, neighbourhoods and smoothing against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csom.grid import Grid
from csom.kernels.neighborhood import Shape
from csom.neighborhoods import Neighborhood, smooth

GRIDS = [
    Grid(nx, ny, hexagonal, toroidal)
    for nx, ny in [(1, 1), (1, 40), (2, 2), (5, 4), (4, 7)]
    for hexagonal in (False, True)
    for toroidal in (False, True)
    if not (hexagonal and toroidal and ny % 2)
]
ON_THE_PLANE = {
    Shape.GAUSSIAN: lambda r: np.exp(-(r**2) / 2),
    Shape.MEXICAN_HAT: lambda r: np.exp(-(r**2) / 2) * (1 - r**2),
    Shape.DISC: lambda r: 1.0 * (r < 1 - 1e-9),
    Shape.CONE: lambda r: np.maximum(0, 1 - r),
}


def plane_distances(grid):
    periods = grid.nx, grid.ny * (grid.row_height if grid.hexagonal else 1)
    offsets = []
    for axis, period in zip(grid.coordinates(), periods, strict=True):
        offset = np.abs(axis.reshape(-1, 1) - axis.ravel())
        offsets.append(np.minimum(offset, period - offset) if grid.toroidal else offset)
    return np.hypot(*offsets)


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_neighbours_are_the_units_that_touch(grid):
    touching = plane_distances(grid) < (1.01 if grid.hexagonal else 1.42)
    assert_array_equal(grid.neighbor_pairs(), np.nonzero(np.triu(touching, 1)))


@pytest.mark.parametrize("grid", GRIDS, ids=str)
@pytest.mark.parametrize("sigma", [0.4, 2])
def test_shapes_follow_the_distance_on_the_plane(grid, sigma):
    for shape, formula in ON_THE_PLANE.items():
        actual = Neighborhood(grid, shape)(np.arange(grid.n_units), sigma)
        assert_allclose(actual, formula(plane_distances(grid) / sigma), atol=1e-14)


@pytest.mark.parametrize("grid", GRIDS, ids=str)
@pytest.mark.parametrize("width", [1, 16, 35])
def test_smoothing_is_a_product_with_the_influences(grid, width):
    totals = np.random.default_rng(0).normal(size=(grid.n_units, width))
    totals[::3] = 0
    for shape in Shape:
        neighborhood = Neighborhood(grid, shape)
        expected = neighborhood(np.arange(grid.n_units), 1.7).T @ totals
        assert_allclose(smooth(totals.copy(), neighborhood, 1.7), expected, atol=1e-13)
