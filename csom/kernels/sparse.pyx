"""The search and the sums for rows in CSR form.

The search ranks units by |w|^2 - 2 x.w, which needs only a row's stored cells.
The units are laid out as [tile][feature][LANES units], so that a stored cell meets
a whole tile in one read, and a tile stays in cache while the rows go by.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from csom.kernels.rows cimport require

ctypedef fused index:
    int32_t
    int64_t

ctypedef fused value:
    double
    float

cdef enum:
    LANES = 32
    RANKS = 3

#: How many units share a tile.
TILE_WIDTH = LANES


def pack_tile(const double[:, ::1] units, double[:, ::1] tile, double[::1] norms):
    """Write up to `TILE_WIDTH` units as the columns of `tile`, and their |w|^2.

    Spare lanes get zeros and an infinite norm.
    """
    cdef Py_ssize_t count = units.shape[0], f, lane
    cdef double[LANES] squares
    require(count <= LANES == tile.shape[1] == norms.shape[0])
    require(tile.shape[0] == units.shape[1])
    with nogil:
        for lane in range(LANES):
            squares[lane] = 0 if lane < count else INFINITY
        for f in range(tile.shape[0]):
            for lane in range(LANES):
                tile[f, lane] = units[lane, f] if lane < count else 0
            for lane in range(LANES):
                squares[lane] += tile[f, lane] * tile[f, lane]
        for lane in range(LANES):
            norms[lane] = squares[lane]


cdef void enter(
    double* scores, Py_ssize_t* units, const double* ranking, Py_ssize_t first_unit
) noexcept nogil:
    # Merge the scores of a tile into a row's sorted ranks.
    cdef Py_ssize_t lane, rank
    for lane in range(LANES):
        if not ranking[lane] < scores[RANKS - 1]:
            continue
        rank = RANKS - 1
        while rank > 0 and ranking[lane] < scores[rank - 1]:
            scores[rank], units[rank] = scores[rank - 1], units[rank - 1]
            rank -= 1
        scores[rank], units[rank] = ranking[lane], first_unit + lane


def rank_units(
    const value[::1] values, const index[::1] columns, const index[::1] edges,
    const double[:, :, ::1] tiles, const double[:, ::1] norms,
    double[:, ::1] scores, Py_ssize_t[:, ::1] units,
):
    """Write each row's three lowest scores, and the units that have them.

    Row r holds the cells from edges[r] to edges[r + 1], whose columns the caller has
    checked. A rank that no unit takes is left with an infinite score.
    """
    cdef Py_ssize_t n_rows = edges.shape[0] - 1, tile, row, cell, lane
    require(scores.shape[0] == units.shape[0] == n_rows)
    require(scores.shape[1] == units.shape[1] == RANKS)
    require(tiles.shape[2] == norms.shape[1] == LANES)
    require(tiles.shape[0] == norms.shape[0])
    cdef double[LANES] products, ranking
    cdef const double* weights
    cdef double x
    scores[...] = INFINITY
    units[...] = -1
    with nogil:
        for tile in range(tiles.shape[0]):
            for row in range(n_rows):
                for lane in range(LANES):
                    products[lane] = 0
                for cell in range(edges[row], edges[row + 1]):
                    x, weights = values[cell], &tiles[tile, columns[cell], 0]
                    if x == 0:  # This also keeps compilers from merging two cells.
                        continue
                    for lane in range(LANES):
                        products[lane] += x * weights[lane]
                for lane in range(LANES):
                    ranking[lane] = norms[tile, lane] - 2 * products[lane]
                enter(&scores[row, 0], &units[row, 0], ranking, tile * LANES)


def squared_norms(const value[::1] values, const index[::1] edges, double[::1] out):
    """Write each row's |x|^2."""
    cdef Py_ssize_t row, cell
    require(out.shape[0] == edges.shape[0] - 1)
    with nogil:
        for row in range(out.shape[0]):
            out[row] = 0
            for cell in range(edges[row], edges[row + 1]):
                out[row] += <double> values[cell] * values[cell]


def accumulate(
    const value[::1] values, const index[::1] columns, const index[::1] edges,
    const Py_ssize_t[::1] order, const Py_ssize_t[::1] winners,
    const double[::1] row_weights, double[:, ::1] totals,
):
    """Add the rows numbered in `order` to their winners' `totals`.

    The last column of `totals` gets the rows' weights; `row_weights` may be None.
    """
    cdef Py_ssize_t last = totals.shape[1] - 1, k, row, cell
    cdef bint weighted = row_weights is not None
    require(winners.shape[0] == edges.shape[0] - 1)
    require(not weighted or row_weights.shape[0] == winners.shape[0])
    cdef double* total
    cdef double weight
    with nogil:
        for k in range(order.shape[0]):
            row = order[k]
            require(0 <= row < winners.shape[0] and 0 <= winners[row] < totals.shape[0])
            total = &totals[winners[row], 0]
            weight = row_weights[row] if weighted else 1.0
            for cell in range(edges[row], edges[row + 1]):
                total[columns[cell]] += weight * values[cell]
            total[last] += weight
