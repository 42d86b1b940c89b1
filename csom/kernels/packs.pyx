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
    squared_distance,
    squared_norm,
)
from csom.kernels.rows cimport cell, read_row
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport larger, muladd, round_up, smaller

cnp.import_array()


cdef inline bint uses_product(const Frame* frame) noexcept nogil:
    # |x - w|^2 = |x|^2 + |w|^2 - 2 x.w takes one operation per feature.
    return frame.metric not in (MANHATTAN, CHEBYSHEV, MASKED)


cdef double relative_error(const Frame* frame) noexcept nogil:
    """Return e such that |score - S| <= e (S + N), barring underflow.

    S is the true score and N the row's score against the centre. No value
    passes through more than n + 4 roundings of 2^-24, and the terms add up to
    at most (|x| + |w|)^2 in size. By |w| <= |x| + sqrt(S), that is at most
    5 (S + N). The other sums are no worse. The exact distance's own rounding is
    2^29 times smaller, and fits in the last factor.
    """
    return 5 * (frame.n_features + 4) * 2.0 ** -24 * 1.1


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
    cdef Py_ssize_t[PACK] offsets
    cdef Py_ssize_t f, lane
    cdef const char* column
    cdef double centre
    for lane in range(PACK):
        offsets[lane] = numbers[lane] * rows.row_stride
    for f in range(frame.n_features):
        column, centre = rows.data + f * rows.feature_stride, frame.centre[f]
        for lane in range(PACK):
            cells[f * PACK + lane] = <float> (
                ((<const cell*> (column + offsets[lane]))[0] * factors[lane] - centre)
                * frame.scale
            )


cdef void load_pack(
    const Frame* frame, const Rows* rows, const Py_ssize_t* numbers, double* scratch,
    Pack* pack,
) noexcept nogil:
    """Load the rows with the given numbers. An unusable row's norm is not finite."""
    cdef double[PACK] factors
    cdef float[PACK] norms, counts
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
                x = cells[f * PACK + lane]
                norms[lane] = muladd(x, x, norms[lane])
    for lane in range(PACK):
        pack.norms[lane] = norms[lane]


cdef void clear_leaders(Leaders* leaders) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(PACK):
        leaders.first[lane] = leaders.second[lane] = INFINITY
        leaders.position[lane] = 0


cdef inline void score_block(
    Term* kind, const Pack* pack, const float* block, Py_ssize_t n_features,
    float* scores,
) noexcept nogil:
    cdef float[BLOCK][PACK] sums
    cdef const float* cells = pack.cells
    cdef const float* observed = pack.observed
    cdef Py_ssize_t f, k, lane
    cdef float x, w
    for k in range(BLOCK):
        for lane in range(PACK):
            sums[k][lane] = block[k] + pack.norms[lane] if Term is Product else block[k]
    for f in range(n_features):
        for k in range(BLOCK):
            w = block[(f + 1) * BLOCK + k]
            for lane in range(PACK):
                x = cells[f * PACK + lane]
                if Term is Product:
                    sums[k][lane] = muladd(x, w, sums[k][lane])
                elif Term is Absolute:
                    sums[k][lane] += fabsf(x - w)
                elif Term is Largest:
                    sums[k][lane] = larger(sums[k][lane], fabsf(x - w))
                else:
                    x = muladd(-w, observed[f * PACK + lane], x)
                    sums[k][lane] = muladd(x, x, sums[k][lane])
    for k in range(BLOCK):
        for lane in range(PACK):
            scores[k * PACK + lane] = sums[k][lane]


cdef inline void score_with(
    Term* kind, const Pack* pack, const float* blocks, Py_ssize_t n_features,
    Py_ssize_t start, Py_ssize_t stop, float* scores,
) noexcept nogil:
    cdef Py_ssize_t b
    for b in range(start, stop):
        score_block(
            kind, pack, blocks + b * BLOCK * (n_features + 1), n_features,
            scores + b * BLOCK * PACK,
        )


cdef void rank(
    const float* scores, Py_ssize_t start, Py_ssize_t stop, Leaders* leaders
) noexcept nogil:
    cdef float[PACK] first, second
    cdef int[PACK] position
    cdef Py_ssize_t k, lane
    cdef float score
    for lane in range(PACK):
        first[lane], second[lane] = leaders.first[lane], leaders.second[lane]
        position[lane] = leaders.position[lane]
    for k in range(start, stop):
        for lane in range(PACK):
            score = scores[k * PACK + lane]
            position[lane] = <int> k if first[lane] > score else position[lane]
            second[lane] = smaller(second[lane], larger(first[lane], score))
            first[lane] = smaller(first[lane], score)
    for lane in range(PACK):
        leaders.first[lane], leaders.second[lane] = first[lane], second[lane]
        leaders.position[lane] = position[lane]


cdef void score_blocks(
    const Frame* frame, const Pack* pack, const float* blocks,
    Py_ssize_t start, Py_ssize_t stop, float* scores, Leaders* leaders,
) noexcept nogil:
    """Write `scores[position][lane]` for a range of blocks, and rank them."""
    cdef Py_ssize_t n = frame.n_features
    if frame.metric == MANHATTAN:
        score_with(<Absolute*> NULL, pack, blocks, n, start, stop, scores)
    elif frame.metric == CHEBYSHEV:
        score_with(<Largest*> NULL, pack, blocks, n, start, stop, scores)
    elif frame.metric == MASKED:
        score_with(<ObservedSquare*> NULL, pack, blocks, n, start, stop, scores)
    else:
        score_with(<Product*> NULL, pack, blocks, n, start, stop, scores)
    rank(scores, start * BLOCK, stop * BLOCK, leaders)
