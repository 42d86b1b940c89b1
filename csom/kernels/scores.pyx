"""Scoring rows against tiles of points, in float32."""

cimport numpy as cnp
from libc.math cimport INFINITY

from csom.kernels.distance cimport (
    CHEBYSHEV,
    MANHATTAN,
    MASKED,
    Absolute,
    Largest,
    ObservedSquare,
    Product,
    Term,
    merge,
    squared_norm,
)
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport allocate, reserve
from csom.kernels.simd cimport at_least_one, round_up

cnp.import_array()

cdef enum:
    # Terms are summed in chains of this length, which shortens the error bound.
    CHAIN = 128
    # This many features of tiles stay in the nearest cache while the rows go by.
    PANEL = 256


cdef Tiles pack_points(
    const Frame* frame, const double[:, ::1] points, const Py_ssize_t[::1] order,
    list owner,
) except *:
    """Lay out the point that `order` names for each lane, or none for -1.

    Barring underflow, a score is within e (S + N) of the truth S, where e is the
    `error` and N the row's norm, and so |w| <= sqrt(S) + sqrt(N). A term is rounded,
    by 2^-24, once for each addition on its way. Within the chains, the terms
    2 |x| |w| add up to at most 2.5 (S + N) in size. With both squares they make
    5.3 (S + N), which counts once for each chain and three times more. The other
    metrics are no worse. The exact distance's own rounding is far smaller, and fits
    in the last factor. The error in N itself, the same for all units, is extra.
    """
    cdef Py_ssize_t n = frame.n_features, count = order.shape[0] // TILE
    require(0 < count * TILE == order.shape[0] <= 1 << 24 and points.shape[1] == n)
    cdef float* tiles = <float*> reserve(owner, count * TILE * (n + 1), sizeof(float))
    cdef float* cells = <float*> allocate(owner, TILE * n, sizeof(float))
    cdef double* moved = <double*> reserve(owner, n, sizeof(double))
    # |x - w|^2 = |x|^2 + |w|^2 - 2 x.w takes one operation per feature.
    cdef bint uses_product = frame.squared and frame.metric != MASKED
    cdef double factor = -2 if uses_product else 1
    cdef Py_ssize_t t, f, lane, point
    cdef float* tile
    with nogil:
        for t in range(count):
            tile = tiles + t * (n + 1) * TILE
            for lane in range(TILE):
                point, tile[lane] = order[t * TILE + lane], INFINITY
                require(point < points.shape[0])
                if point >= 0:
                    for f in range(n):
                        moved[f] = points[point, f] * frame.scale + frame.shifts[f]
                        cells[lane * n + f] = <float> (factor * moved[f])
                    tile[lane] = <float> squared_norm(moved, n) if uses_product else 0
            for f in range(n):
                for lane in range(TILE):
                    tile[(f + 1) * TILE + lane] = cells[lane * n + f]
    cdef int mask = 0
    while mask < count - 1:
        mask = 2 * mask + 1
    cdef double roundings = 2.5 * min(n, CHAIN) + 5.3 * (n // CHAIN + 4)
    return Tiles(tiles, count, mask, <float> (roundings * 2.0 ** -24 * 1.1))


cdef Board new_board(
    const Pack* pack, bint wants_two, const unsigned char* cancelled, list owner
) except *:
    cdef Py_ssize_t n = pack.capacity
    cdef int* keys = <int*> reserve(owner, 4 * n, sizeof(int))
    cdef int* next_keys = keys + 2 * n if wants_two else keys
    return Board(
        <Standing*> allocate(owner, n + 1, sizeof(Standing)), keys, keys + n,
        next_keys, next_keys + n, cancelled,
    )


cdef void clear_board(const Pack* pack, const Board* board) noexcept nogil:
    cdef int* keys = <int*> board.standings
    cdef Py_ssize_t k
    for k in range(pack.n_rows * 2 * TILE):
        keys[k] = NO_KEY


cdef inline void add_chain(
    Term* kind, const float** rows, const float* tile, Py_ssize_t start,
    Py_ssize_t n_features, const float* earlier, Py_ssize_t step, float* totals,
) noexcept nogil:
    # A bundle's terms for a run of features, merged with `earlier[row * step]`.
    cdef float[BUNDLE][TILE] sums
    cdef const float* cells = tile + (start + 1) * TILE
    cdef float[TILE] w
    cdef float x, observed = 1
    cdef Py_ssize_t f, k, lane
    for k in range(BUNDLE):
        for lane in range(TILE):
            sums[k][lane] = 0
    for f in range(at_least_one(min(CHAIN, n_features - start))):
        for lane in range(TILE):
            w[lane] = cells[f * TILE + lane]
        for k in range(BUNDLE):
            x = rows[k][start + f]
            if Term is ObservedSquare:
                observed = rows[k][n_features + start + f]
            for lane in range(TILE):
                sums[k][lane] = add_term(kind, sums[k][lane], x, w[lane], observed)
    for k in range(BUNDLE):
        for lane in range(TILE):
            sums[k][lane] = merge(kind, earlier[k * step + lane], sums[k][lane])
    for k in range(BUNDLE):
        for lane in range(TILE):
            totals[k * TILE + lane] = sums[k][lane]


cdef inline void enter(
    Standing* standing, const float* totals, float norm, int mask, int tile
) noexcept nogil:
    # Keys below 0 are in reverse order, but all of them are within any limit.
    cdef Py_ssize_t lane
    cdef int key, first
    for lane in range(TILE):
        key, first = as_key(totals[lane] + norm) & ~mask | tile, standing.first[lane]
        standing.second[lane] = min(standing.second[lane], max(first, key))
        standing.first[lane] = min(first, key)


cdef void score_bundle(
    Term* kind, const Pack* pack, const int* rows, Py_ssize_t n_features,
    const Tiles* tiles, Span span, Standing* standings, float* table,
) noexcept nogil:
    cdef float[BUNDLE * TILE] totals
    cdef const float* cells[BUNDLE]
    cdef const float* tile
    cdef float* out
    cdef Py_ssize_t t, k, start, lane
    cdef int mask = tiles.mask
    cdef float norm
    for k in range(BUNDLE):
        cells[k] = pack.cells + rows[k] * pack.stride
    for t in range(span.start, span.stop):
        tile, start = tiles.cells + t * (n_features + 1) * TILE, CHAIN
        add_chain(kind, cells, tile, 0, n_features, tile, 0, totals)
        while start < n_features:
            add_chain(kind, cells, tile, start, n_features, totals, TILE, totals)
            start += CHAIN
        if table:
            for k in range(BUNDLE):
                norm = pack.norms[rows[k]] if Term is Product else 0
                out = table + (rows[k] * tiles.count + t) * TILE
                for lane in range(TILE):
                    out[lane] = totals[k * TILE + lane] + norm
        else:
            for k in range(BUNDLE):
                norm = pack.norms[rows[k]] if Term is Product else 0
                enter(standings + rows[k], totals + k * TILE, norm, mask, <int> t)


cdef inline void score_with(
    Term* kind, const Pack* pack, const int* rows, Py_ssize_t n_rows, Py_ssize_t n,
    const Tiles* tiles, Span span, const Board* board, float* table,
) noexcept nogil:
    cdef Span panel = Span(0, span.start)
    cdef Py_ssize_t k
    while panel.stop < span.stop and not board.cancelled[0]:
        panel = Span(panel.stop, min(panel.stop + 1 + PANEL // n, span.stop))
        for k in range(n_rows // BUNDLE):
            score_bundle(
                kind, pack, rows + k * BUNDLE, n, tiles, panel, board.standings, table
            )


cdef void score_rows(
    const Frame* frame, const Pack* pack, int* rows, Py_ssize_t n_rows,
    const Tiles* tiles, Span span, const Board* board, float* table,
) noexcept nogil:
    """Score some of a pack's rows against a span of tiles, each pair only once.

    The scores go to `table[row][tile][lane]`, or if that is NULL to the standings.
    `rows` is filled up to whole bundles with the blank row.
    """
    cdef Py_ssize_t n = frame.n_features, count = round_up(n_rows, BUNDLE), k
    for k in range(n_rows, count):
        rows[k] = <int> pack.capacity
    if frame.metric == MANHATTAN:
        score_with(<Absolute*> NULL, pack, rows, count, n, tiles, span, board, table)
    elif frame.metric == CHEBYSHEV:
        score_with(<Largest*> NULL, pack, rows, count, n, tiles, span, board, table)
    elif frame.metric == MASKED:
        score_with(
            <ObservedSquare*> NULL, pack, rows, count, n, tiles, span, board, table
        )
    else:
        score_with(<Product*> NULL, pack, rows, count, n, tiles, span, board, table)


cdef inline void widen(
    const Pack* pack, const Tiles* tiles, const int* keys, int* limits
) noexcept nogil:
    cdef const float* norms = pack.norms
    cdef const float* guards = pack.guards
    cdef int mask = tiles.mask
    cdef float error = tiles.error, score
    cdef Py_ssize_t row
    for row in range(pack.n_rows):
        score = as_score(min(max(keys[row], 0) | mask, as_key(INFINITY)))
        score += guards[row] + doubt(score, norms[row], error)
        limits[row] = as_key(score) | mask


cdef void set_limits(
    const Pack* pack, const Tiles* tiles, const Board* board
) noexcept nogil:
    """Set the rows' best keys and limits from their standings."""
    cdef const Standing* standings = board.standings
    cdef int* bests = board.bests
    cdef Py_ssize_t n_rows = pack.n_rows, row, lane
    cdef int lowest, first, second
    for row in range(n_rows):
        lowest = NO_KEY
        for lane in range(TILE):
            lowest = min(lowest, standings[row].first[lane])
        bests[row] = lowest
    widen(pack, tiles, bests, board.limits)
    if board.next_bests == bests:
        return
    for row in range(n_rows):
        lowest = NO_KEY
        for lane in range(TILE):
            first, second = standings[row].first[lane], standings[row].second[lane]
            lowest = min(lowest, second if first == bests[row] else first)
        board.next_bests[row] = lowest
    widen(pack, tiles, board.next_bests, board.last_limits)
