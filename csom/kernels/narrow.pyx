"""The filter for small maps of few features, with a row in each lane.

With units in the lanes, each row ends with a search across a vector, which on such
maps costs more than its scores. Here nothing crosses lanes, and no score is kept:
only the lowest of each tile, and of each place within the tiles. Any two units
differ in one or the other, so those give the winner and the second lowest score.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, sqrt

from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    MANHATTAN,
    Absolute,
    Largest,
    Product,
    Term,
)
from csom.kernels.packs cimport LARGEST_NORM, add_size, cosine_guard, unit_factor
from csom.kernels.rows cimport cell
from csom.kernels.scores cimport add_term, doubt
from csom.kernels.simd cimport (
    TILE,
    UnaliasedFloats,
    at_least_one,
    larger,
    muladd,
    smaller,
)

cnp.import_array()

cdef enum:
    BLOCK = 4  # the units whose sums fit in registers together

# Each lane's two lowest scores so far, and the number that came with the lowest.
cdef struct Leaders:
    float first[LANES]
    float second[LANES]
    int number[LANES]


cdef inline void transpose(
    const Frame* frame, const Rows* rows, const cell* first, UnaliasedFloats cells,
    UnaliasedFloats guards,
) noexcept nogil:
    cdef cell[MAX_FEATURES][LANES] columns
    cdef double[LANES] scales, squares
    cdef Py_ssize_t n = frame.n_features, stride = rows.row_stride, f, lane
    cdef const char* column
    for f in range(n):
        column = <const char*> first + f * rows.feature_stride
        for lane in range(LANES):
            columns[f][lane] = (<const cell*> (column + lane * stride))[0]
    for lane in range(LANES):
        scales[lane], squares[lane], guards[lane] = frame.scale, 0, 0
    if frame.metric == COSINE:
        for f in range(at_least_one(n)):
            for lane in range(LANES):
                squares[lane] += <double> columns[f][lane] * columns[f][lane]
        for lane in range(LANES):
            scales[lane] *= unit_factor(sqrt(squares[lane]))
            guards[lane] = cosine_guard(frame, sqrt(squares[lane]))
    for f in range(n):
        for lane in range(LANES):
            cells[f * LANES + lane] = <float> muladd(
                <double> columns[f][lane], scales[lane], frame.shifts[f]
            )


cdef inline void clear(Leaders* leaders) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        leaders.first[lane] = leaders.second[lane] = INFINITY
        leaders.number[lane] = 0


cdef inline void enter(Leaders* top, const float* scores, int number) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        # Numbers rise. Written as a choice, this would branch on masked stores.
        top.number[lane] = max(
            top.number[lane], number & -<int> (scores[lane] < top.first[lane])
        )
        top.second[lane] = smaller(
            top.second[lane], larger(top.first[lane], scores[lane])
        )
        top.first[lane] = smaller(top.first[lane], scores[lane])


cdef inline void score_block(
    Term* kind, const float* cells, Py_ssize_t n_features, const float* block,
    UnaliasedFloats place_lows, UnaliasedFloats tile_lows,
) noexcept nogil:
    cdef float[BLOCK][LANES] sums
    cdef Py_ssize_t f, k, lane
    for k in range(BLOCK):
        for lane in range(LANES):
            sums[k][lane] = block[k]
    for f in range(at_least_one(n_features)):
        for k in range(BLOCK):
            for lane in range(LANES):
                sums[k][lane] = add_term(
                    kind, sums[k][lane], cells[f * LANES + lane],
                    block[(f + 1) * TILE + k], 1,
                )
    for k in range(BLOCK):
        for lane in range(LANES):
            place_lows[k * LANES + lane] = smaller(
                sums[k][lane], place_lows[k * LANES + lane]
            )
    for lane in range(LANES):
        tile_lows[lane] = smaller(
            smaller(
                smaller(sums[0][lane], sums[1][lane]),
                smaller(sums[2][lane], sums[3][lane]),
            ),
            tile_lows[lane],
        )


cdef inline void race(
    Term* kind, const Tiles* tiles, Py_ssize_t n_units, Py_ssize_t n_features,
    const float* cells, const float* guards, Py_ssize_t* winners,
) noexcept nogil:
    cdef float[TILE * LANES] place_lows
    cdef float[LANES] norms, tile_lows
    cdef Leaders by_tile, by_place
    cdef Py_ssize_t t, k, f, lane
    cdef bint squared = Term is Product
    clear(&by_tile)
    for k in range(TILE):
        for lane in range(LANES):
            place_lows[k * LANES + lane] = INFINITY
    for t in range(tiles.count):
        for lane in range(LANES):
            tile_lows[lane] = INFINITY
        for k in range((min(TILE, n_units - t * TILE) + BLOCK - 1) // BLOCK):
            score_block(
                kind, cells, n_features,
                tiles.cells + t * (n_features + 1) * TILE + k * BLOCK,
                place_lows + k * BLOCK * LANES, tile_lows,
            )
        enter(&by_tile, tile_lows, <int> t)
    clear(&by_place)
    for k in range(min(TILE, n_units)):
        enter(&by_place, place_lows + k * LANES, <int> k)

    for lane in range(LANES):
        norms[lane] = 0
    for f in range(at_least_one(n_features)):
        for lane in range(LANES):
            norms[lane] = add_size(squared, norms[lane], cells[f * LANES + lane])
    # Products leave out |x|^2. They start from |w|^2, so that a chain's terms add up
    # to 4.3 (S + N) in size, for 2.5.
    cdef float error = <float> 1.72 * tiles.error, best, score, second
    cdef int is_clear, unit
    for lane in range(LANES):
        best = by_tile.first[lane]
        score = best + norms[lane] if squared else best
        second = smaller(by_tile.second[lane], by_place.second[lane])
        is_clear = (norms[lane] < LARGEST_NORM) & (
            second > best + (guards[lane] + doubt(score, norms[lane], error))
        )
        unit = by_tile.number[lane] * TILE + by_place.number[lane]
        winners[lane] = unit | (is_clear - 1)


cdef void race_rows(
    const Frame* frame, const Tiles* tiles, Py_ssize_t n_units, const Rows* rows,
    Py_ssize_t start, Py_ssize_t* winners,
) noexcept nogil:
    """Write the winners of LANES rows from row `start`, or -1 where there is doubt.

    The tiles hold the units in order, and the metric is not MASKED.
    """
    cdef float[MAX_FEATURES * LANES] cells
    cdef float[LANES] guards
    cdef Py_ssize_t n = frame.n_features
    cdef const char* first = rows.data + start * rows.row_stride
    if rows.type_num == cnp.NPY_DOUBLE:
        transpose(frame, rows, <const double*> first, cells, guards)
    elif rows.type_num == cnp.NPY_FLOAT:
        transpose(frame, rows, <const float*> first, cells, guards)
    else:
        transpose(frame, rows, <const unsigned char*> first, cells, guards)
    if frame.metric == MANHATTAN:
        race(<Absolute*> NULL, tiles, n_units, n, cells, guards, winners)
    elif frame.metric == CHEBYSHEV:
        race(<Largest*> NULL, tiles, n_units, n, cells, guards, winners)
    else:
        race(<Product*> NULL, tiles, n_units, n, cells, guards, winners)
