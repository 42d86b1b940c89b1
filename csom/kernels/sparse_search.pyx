"""The search for rows in CSR form.

It ranks units by |w|^2 - 2 x.w, which needs only a row's stored cells: all of
them in float32, and then those within the error bound in float64. For the first, the
units less unit 0 are laid out as [tile][feature][LANES units], so that a stored cell
meets a whole tile in one read, and a tile stays in cache while the rows go by.
"""

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt

from csom.kernels.bmu cimport Podium, Results, as_results, empty_podium, enter
from csom.kernels.csr cimport index, value
from csom.kernels.distance cimport squared_distance, squared_norm
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport allocate, reserve
from csom.kernels.simd cimport larger, muladd, round_up, smaller

cnp.import_array()

cdef enum:
    LANES = 32
    RUN = 64  # the features that are transposed at a time

# The largest of the units' |w|^2, of its gap to unit 0's, and of their distance to it.
cdef struct Extent:
    double norm, gap, radius


@cython.final
cdef class Tiles:
    """Room for `units` in float32. `pack` every tile, from any threads, before use."""

    cdef const double[:, ::1] units
    cdef readonly Py_ssize_t count
    cdef float* cells
    cdef float* starts  # by lane, |w|^2 less that of unit 0
    cdef double* norms
    cdef double* radii
    cdef list owner

    def __cinit__(self, const double[:, ::1] units not None):
        cdef Py_ssize_t n_lanes = round_up(units.shape[0], LANES)
        require(n_lanes > 0 and units.shape[1] > 0)
        self.units, self.count, self.owner = units, n_lanes // LANES, []
        self.cells = <float*> reserve(
            self.owner, n_lanes * units.shape[1], sizeof(float)
        )
        self.starts = <float*> allocate(self.owner, n_lanes, sizeof(float))
        self.norms = <double*> allocate(self.owner, 2 * n_lanes, sizeof(double))
        self.radii = self.norms + n_lanes

    def pack(self, Py_ssize_t tile):
        """Write a tile. Its spare lanes repeat the last unit."""
        cdef Py_ssize_t n = self.units.shape[1], last = self.units.shape[0] - 1
        cdef Py_ssize_t start = 0, length, unit, lane, f
        require(0 <= tile < self.count)
        cdef const double* origin = &self.units[0, 0]
        cdef const double* w
        cdef float* out = self.cells + tile * n * LANES
        cdef float[LANES][RUN] run
        cdef double gap, first_norm = squared_norm(origin, n)
        with nogil:
            while start < n:
                length = min(RUN, n - start)
                for lane in range(LANES):
                    unit = tile * LANES + lane
                    w = &self.units[min(unit, last), start]
                    self.norms[unit] += squared_norm(w, length)
                    self.radii[unit] += squared_distance(w, origin + start, length)
                    for f in range(length):
                        gap = 2 * (origin[start + f] - w[f])
                        # Subnormal numbers are slow.
                        run[lane][f] = <float> (0.0 if fabs(gap) < 1e-30 else gap)
                for f in range(length):
                    for lane in range(LANES):
                        out[(start + f) * LANES + lane] = run[lane][f]
                start += length
            for unit in range(tile * LANES, (tile + 1) * LANES):
                self.starts[unit] = <float> (self.norms[unit] - first_norm)

    cdef Extent extent(self) noexcept nogil:
        cdef Extent most = Extent(0, 0, 0)
        cdef Py_ssize_t unit
        for unit in range(self.units.shape[0]):
            most.norm = larger(self.norms[unit], most.norm)
            most.gap = larger(fabs(self.starts[unit]), most.gap)
            most.radius = larger(sqrt(self.radii[unit]), most.radius)
        return most


cdef inline void score_tile(
    const value* values, const index* columns, Py_ssize_t n_cells, const float* tile,
    const float* starts, float* out,
) noexcept nogil:
    cdef float[LANES] sums
    cdef Py_ssize_t cell, lane
    cdef const float* weights
    cdef float x
    for lane in range(LANES):
        sums[lane] = starts[lane]
    for cell in range(n_cells):
        x, weights = <float> values[cell], tile + <Py_ssize_t> columns[cell] * LANES
        for lane in range(LANES):
            sums[lane] = muladd(x, weights[lane], sums[lane])
    for lane in range(LANES):
        out[lane] = sums[lane]


cdef inline float lowest_score(
    const float* scores, Py_ssize_t n_units, bint wants_second
) noexcept nogil:
    cdef float first = INFINITY, second = INFINITY
    cdef Py_ssize_t unit
    for unit in range(n_units):
        if scores[unit] < second:
            first, second = smaller(first, scores[unit]), larger(first, scores[unit])
    return second if wants_second else first


cdef inline void decide(
    const value* values, const index* columns, Py_ssize_t n_cells, const float* scores,
    Tiles tiles, Extent most, Results* results, Py_ssize_t row,
) noexcept nogil:
    cdef Py_ssize_t n_units = tiles.units.shape[0], count = 0, found = 0, unit, cell
    cdef double own = 0
    for cell in range(n_cells):
        own += <double> values[cell] * values[cell]
    # Two float64 scores within `slack` may be in either order for the exact distance.
    # A float32 term is rounded once for each cell and four times more, and the terms
    # add up to at most `size`. The constant covers underflow.
    cdef double slack = 8 * (tiles.units.shape[1] + 4) * DBL_EPSILON * (own + most.norm)
    cdef double size = most.gap + 2 * sqrt(own) * most.radius, limit = INFINITY
    slack += 1e-290
    if own < 1e30 and most.norm < 1e30 and n_cells < 1 << 20:
        limit = lowest_score(scores, n_units, results.seconds != NULL) + 2 * slack
        limit += 2.2 * (n_cells + 4) * 2.0 ** -24 * size + 1e-25 * (1 + sqrt(own))
    for unit in range(n_units):
        count += not scores[unit] > limit
        found += unit & -<Py_ssize_t> (not scores[unit] > limit)
    if count == 1 and limit < INFINITY and not results.lengths:
        results.winners[row] = found
        return

    cdef Podium podium = empty_podium()
    cdef double third = INFINITY, score
    for unit in range(n_units):
        if not scores[unit] > limit:
            score = 0
            for cell in range(n_cells):
                score += values[cell] * tiles.units[unit, columns[cell]]
            score = tiles.norms[unit] - 2 * score
            third = smaller(larger(score, podium.second_distance), third)
            enter(&podium, unit, score)
    score = own + podium.first_distance
    cdef bint sure = podium.second_distance - podium.first_distance > slack
    if results.seconds:
        sure &= third - podium.second_distance > slack
        results.seconds[row] = podium.second
    if results.lengths and sure:
        # A short distance is what is left when large terms cancel.
        sure = score > 1e-4 * (own + tiles.norms[podium.first])
        results.lengths[row] = sqrt(score)
    results.winners[row] = podium.first if sure else -1


def search(
    const value[::1] values, const index[::1] columns, const index[::1] edges,
    Tiles tiles not None, Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds,
    double[::1] lengths,
):
    """Write each row's winner, or -1 where only the exact distance can tell.

    Row r holds the cells from edges[r] to edges[r + 1], whose columns the caller has
    checked. `seconds` and `lengths` are as in `csom.kernels.bmu.search`.
    """
    cdef Py_ssize_t n_rows = edges.shape[0] - 1, width = tiles.count * LANES, t, row
    cdef Py_ssize_t size = tiles.units.shape[1] * LANES
    cdef Results results = as_results(n_rows, winners, seconds, lengths)
    cdef list owner = []
    cdef float* scores = <float*> reserve(owner, n_rows * width, sizeof(float))
    cdef const value* cells = &values[0] if values.shape[0] else NULL
    cdef const index* places = &columns[0] if columns.shape[0] else NULL
    cdef Extent most = tiles.extent()
    with nogil:
        for t in range(tiles.count):
            for row in range(n_rows):
                score_tile(
                    cells + edges[row], places + edges[row],
                    edges[row + 1] - edges[row],
                    tiles.cells + t * size, tiles.starts + t * LANES,
                    scores + row * width + t * LANES,
                )
        for row in range(n_rows):
            decide(
                cells + edges[row], places + edges[row], edges[row + 1] - edges[row],
                scores + row * width, tiles, most, &results, row,
            )
