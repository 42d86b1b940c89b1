"""What a trained map says about a part of the rows."""

import numpy as np

from csom import search
from csom.estimators.parts import Part
from csom.grid import Grid
from csom.som.measures import error_sums
from csom.validation import Data, Floats, Indices

#: What `winners` gives for no rows.
NO_WINNERS = np.empty(0, np.intp)


def winners(part: Part, units: Floats) -> Indices:
    """Return each row's unit."""
    return search.collect_winners(part.match(units), part.n_rows)


def look_up(part: Part, units: Floats, table: Data) -> Data:
    """Return ``table[winner]`` for each row."""
    return search.look_up(part.match(units), part.n_rows, table)


def closeness(part: Part, units: Floats) -> Floats:
    """Return minus the distance from each row to its unit."""
    out = np.empty(part.n_rows)
    for found in part.match(units, lengths=True):
        assert found.lengths is not None
        out[found.span] = -found.lengths
    return out


def imputed(part: Part, units: Floats, dtype: np.dtype) -> Data:
    """Return the rows, with the winner's value in each missing cell."""
    out = np.empty(part.rows.shape, dtype)
    for found in part.match(units, True):
        out[found.span] = np.where(
            np.isnan(found.rows), units[found.winners], found.rows
        )
    return out


def errors(
    part: Part, units: Floats, grid: Grid | None, missing: bool | None = None
) -> Floats:
    """Return the `error_sums` of the rows; without a grid, the second one is 0."""
    if not part.n_rows:
        return np.zeros(3)
    matches = part.match(units, missing, lengths=True, seconds=grid is not None)
    return error_sums(matches, part.weights, grid)
