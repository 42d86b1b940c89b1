"""Scoring packs of rows against blocks of points, in float32."""

cimport numpy as cnp
from libc.math cimport INFINITY, fabsf, sqrt

from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    MANHATTAN,
    MASKED,
    Absolute,
    Largest,
    ObservedSquare,
    Product,
    Term,
    merge,
    squared_distance,
    squared_norm,
)
from csom.kernels.rows cimport cell, read_row
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport (
    UnaliasedFloats,
    at_least_one,
    larger,
    muladd,
    prefetch,
    round_up,
    smaller,
)

cnp.import_array()

cdef enum:
    # Features are transposed this many at a time.
    RUN = 32
    # Products are summed in chains of this length, which shortens the error bound.
    CHAIN = 128


cdef inline bint uses_product(const Frame* frame) noexcept nogil:
    # |x - w|^2 = |x|^2 + |w|^2 - 2 x.w takes one operation per feature.
    return frame.metric not in (MANHATTAN, CHEBYSHEV, MASKED)


cdef double relative_error(const Frame* frame) noexcept nogil:
    """Return e such that |score - S| <= e (S + N), barring underflow.

    S is the true score, and N the row's score against the centre. A term is
    rounded, by 2^-24, once for each addition on its way and at most 5 times
    more. The terms add up to at most (|x| + |w|)^2 in size, which by
    |w| <= |x| + sqrt(S) is at most 5 (S + N). The other metrics are no worse. The
    exact distance's own rounding is far smaller, and fits in the last factor.
    """
    cdef Py_ssize_t n = frame.n_features
    return 5 * (min(n, CHAIN) + n // CHAIN + 5) * 2.0 ** -24 * 1.1


cdef float* pack_points(
    const Frame* frame, const double[:, ::1] points, const Py_ssize_t[::1] order,
    list owner,
) except NULL:
    """Lay points out as [block][1 + feature][BLOCK], led by where sums start."""
    cdef Py_ssize_t n = frame.n_features, count = order.shape[0], k, f
    cdef Py_ssize_t padded = round_up(count, BLOCK)
    cdef float* blocks = <float*> allocate(owner, padded * (n + 1), sizeof(float))
    cdef double factor = frame.scale * (-2 if uses_product(frame) else 1)
    cdef float* column
    cdef const double* point
    for k in range(padded):
        column = blocks + k // BLOCK * BLOCK * (n + 1) + k % BLOCK
        if k >= count:
            column[0] = INFINITY
            continue
        point = &points[order[k], 0]
        for f in range(n):
            column[(f + 1) * BLOCK] = <float> ((point[f] - frame.centre[f]) * factor)
        if uses_product(frame):
            column[0] = <float> (
                squared_distance(point, frame.centre, n) * frame.scale * frame.scale
            )
    return blocks


cdef inline void gather(
    cell* kind, const Frame* frame, const Rows* rows, const Py_ssize_t* numbers,
    const double* factors, float* cells,
) noexcept nogil:
    # The cells are transposed first and measured afterwards, in whole vectors.
    cdef cell[RUN][PACK] run
    cdef Py_ssize_t[PACK] offsets
    cdef Py_ssize_t start = 0, size = sizeof(cell), length, f, lane
    cdef const char* column
    cdef double centre, scale = frame.scale
    for lane in range(PACK):
        offsets[lane] = numbers[lane] * rows.row_stride
    while start < frame.n_features:
        length = min(RUN, frame.n_features - start)
        for f in range(length):
            column = rows.data + (start + f) * rows.feature_stride
            for lane in range(PACK):
                run[f][lane] = (<const cell*> (column + offsets[lane]))[0]
        if rows.feature_stride == size:
            for lane in range(PACK):
                column = rows.data + numbers[PACK + lane] * rows.row_stride
                for f in range((length * size + 63) // 64):
                    prefetch(column + start * size + 64 * f)
        for f in range(length):
            centre = frame.centre[start + f]
            for lane in range(PACK):
                cells[(start + f) * PACK + lane] = <float> (
                    (run[f][lane] * factors[lane] - centre) * scale
                )
        start += length


cdef void load_pack(
    const Frame* frame, const Rows* rows, const Py_ssize_t* numbers, double* scratch,
    Pack* pack,
) noexcept nogil:
    """Load the rows with the given numbers. An unusable row's norm is not finite.

    `numbers` goes on with those of the next pack, which are fetched ahead.
    """
    cdef double[PACK] factors, norms
    cdef float[PACK] counts
    cdef Py_ssize_t n = frame.n_features, f, lane
    cdef float* cells = pack.cells
    cdef float* observed = pack.observed
    cdef float x
    cdef double length
    for lane in range(PACK):
        factors[lane], norms[lane], counts[lane] = 1, 0, 0
    if frame.metric == COSINE:
        for lane in range(PACK):
            length = sqrt(squared_norm(read_row(rows, numbers[lane], scratch), n))
            factors[lane] = 1 / length if 1e-30 < length < 1e30 else INFINITY
            pack.lengths[lane] = <float> length

    if rows.type_num == cnp.NPY_DOUBLE:
        gather(<double*> NULL, frame, rows, numbers, factors, cells)
    elif rows.type_num == cnp.NPY_FLOAT:
        gather(<float*> NULL, frame, rows, numbers, factors, cells)
    else:
        gather(<unsigned char*> NULL, frame, rows, numbers, factors, cells)

    if frame.metric == MASKED:
        for f in range(n):
            for lane in range(PACK):
                x = cells[f * PACK + lane]
                observed[f * PACK + lane] = 1 if x == x else 0
                cells[f * PACK + lane] = x if x == x else 0
                counts[lane] += observed[f * PACK + lane]
        for lane in range(PACK):
            norms[lane] = 0 if counts[lane] else INFINITY
    if frame.metric == MANHATTAN or frame.metric == CHEBYSHEV:
        # The sum bounds the maximum, and unlike it cannot lose a NaN.
        for f in range(n):
            for lane in range(PACK):
                norms[lane] += fabsf(cells[f * PACK + lane])
    else:
        for f in range(n):
            for lane in range(PACK):
                norms[lane] += <double> cells[f * PACK + lane] * cells[f * PACK + lane]
    for lane in range(PACK):
        pack.norms[lane] = <float> norms[lane]


cdef void clear_leaders(Leaders* leaders) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(PACK):
        leaders.first[lane] = leaders.second[lane] = INFINITY
        leaders.block[lane] = 0


cdef inline int choose(bint condition, int a, int b) noexcept nogil:
    # Written as `a if condition else b`, GCC would branch on masked stores.
    return b ^ ((a ^ b) & -condition)


cdef inline float add_term(
    Term* kind, float total, float x, float w, float observed
) noexcept nogil:
    if Term is Product:
        return muladd(x, w, total)
    elif Term is ObservedSquare:
        x = muladd(-w, observed, x)
        return muladd(x, x, total)
    else:
        return merge(kind, total, fabsf(x - w))


cdef inline void sum_chain(
    Term* kind, bint is_first, const float* cells, const float* observed,
    const float* points, Py_ssize_t length, const float* point_starts,
    const float* row_starts, UnaliasedFloats out,
) noexcept nogil:
    # One block's terms for a run of features: written to `out` together with the
    # starts if `is_first`, and otherwise merged into it.
    cdef float[BLOCK][PACK] sums
    cdef Py_ssize_t f, k, lane
    for k in range(BLOCK):
        for lane in range(PACK):
            sums[k][lane] = point_starts[k] if is_first else 0
            if Term is Product:
                sums[k][lane] += row_starts[lane] if is_first else 0
    for f in range(at_least_one(length)):
        for k in range(BLOCK):
            for lane in range(PACK):
                sums[k][lane] = add_term(
                    kind, sums[k][lane], cells[f * PACK + lane], points[f * BLOCK + k],
                    observed[f * PACK + lane],
                )
    for k in range(BLOCK):
        for lane in range(PACK):
            if is_first:
                out[k * PACK + lane] = sums[k][lane]
            else:
                out[k * PACK + lane] = merge(kind, out[k * PACK + lane], sums[k][lane])


cdef void score_with(
    Term* kind, const Pack* pack, const float* blocks, Py_ssize_t n_features,
    Py_ssize_t start, Py_ssize_t stop, float* scores,
) noexcept nogil:
    cdef const float* block
    cdef float* out
    cdef Py_ssize_t b, f
    for b in range(start, stop):
        block, out = blocks + b * BLOCK * (n_features + 1), scores + b * BLOCK * PACK
        sum_chain(
            kind, True, pack.cells, pack.observed, block + BLOCK,
            min(CHAIN, n_features), block, pack.norms, out,
        )
        f = CHAIN
        while f < n_features:
            sum_chain(
                kind, False, pack.cells + f * PACK, pack.observed + f * PACK,
                block + (f + 1) * BLOCK, min(CHAIN, n_features - f), NULL, NULL, out,
            )
            f += CHAIN


cdef void rank_blocks(
    const float* scores, Py_ssize_t start, Py_ssize_t stop, Leaders* leaders
) noexcept nogil:
    cdef Leaders top = leaders[0]
    cdef const float* out
    cdef Py_ssize_t b, k, lane
    cdef float low
    for b in range(start, stop):
        out = scores + b * BLOCK * PACK
        for lane in range(PACK):
            low = out[lane]
            for k in range(1, BLOCK):
                low = smaller(low, out[k * PACK + lane])
            top.block[lane] = choose(low < top.first[lane], <int> b, top.block[lane])
            top.second[lane] = smaller(top.second[lane], larger(top.first[lane], low))
            top.first[lane] = smaller(top.first[lane], low)
    leaders[0] = top


cdef void score_blocks(
    const Frame* frame, const Pack* pack, const float* blocks,
    Py_ssize_t start, Py_ssize_t stop, float* scores, Leaders* leaders,
) noexcept nogil:
    """Write `scores[position][lane]` for a range of blocks, and rank the blocks."""
    cdef Py_ssize_t n = frame.n_features
    if frame.metric == MANHATTAN:
        score_with(<Absolute*> NULL, pack, blocks, n, start, stop, scores)
    elif frame.metric == CHEBYSHEV:
        score_with(<Largest*> NULL, pack, blocks, n, start, stop, scores)
    elif frame.metric == MASKED:
        score_with(<ObservedSquare*> NULL, pack, blocks, n, start, stop, scores)
    else:
        score_with(<Product*> NULL, pack, blocks, n, start, stop, scores)
    rank_blocks(scores, start, stop, leaders)


cdef void open_best_blocks(const float* scores, Leaders* leaders) noexcept nogil:
    """Find each lane's lowest position, and count its block's other scores."""
    cdef float[BLOCK][PACK] best
    cdef Py_ssize_t k, lane
    cdef const float* column
    cdef float lowest, second
    cdef int place
    for lane in range(PACK):
        column = scores + <Py_ssize_t> leaders.block[lane] * BLOCK * PACK + lane
        for k in range(BLOCK):
            best[k][lane] = column[k * PACK]
    for lane in range(PACK):
        lowest, second, place = best[0][lane], leaders.second[lane], 0
        for k in range(1, BLOCK):
            place = choose(best[k][lane] < lowest, <int> k, place)
            second = smaller(second, larger(lowest, best[k][lane]))
            lowest = smaller(lowest, best[k][lane])
        leaders.second[lane] = second
        leaders.position[lane] = leaders.block[lane] * BLOCK + place
