"""Updating and scoring a tile of units."""

import numpy as np

from libc.math cimport INFINITY, fabs, sqrt

from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    COSINE_GUARD,
    COSINE_GUARDED_FROM,
    MANHATTAN,
    MASKED,
    Absolute,
    Largest,
    ObservedSquare,
    Product,
    Square,
    Term,
)
from csom.kernels.rows cimport require
from csom.kernels.simd cimport (
    TILE,
    VECTOR_BYTES,
    Unaliased,
    UnaliasedFloats,
    at_least_one,
    larger,
    muladd,
    smaller,
)
from csom.kernels.update cimport pulled

cdef enum:
    # This many features of a tile stay in the nearest cache.
    RUN = 64

# A variable, so that the compiler cannot fold it away.
cdef double minus_one = -1


cdef inline double difference(double x, double w) noexcept nogil:
    # x - w to the last bit, but on the multipliers, while the adders are busy.
    return x - w if VECTOR_BYTES == 16 else muladd(minus_one, w, x)


cdef inline void fold_in_four(const double* gains, Unaliased out) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(4):
        out[lane] = (
            (fabs(gains[lane]) + fabs(gains[lane + 4]))
            + (fabs(gains[lane + 8]) + fabs(gains[lane + 12]))
        )


cdef void add_up_gains(
    const double* gains, Span tiles, Unaliased strengths
) noexcept nogil:
    """Write each tile's strength: the sum of the sizes of its gains."""
    # Summing a vector's own lanes is slow, so that is left to a loop across tiles.
    cdef double[64 * 4] quarters
    cdef Py_ssize_t start, count, t
    for start in range(tiles.start, tiles.stop, 64):
        count = min(64, tiles.stop - start)
        for t in range(count):
            fold_in_four(gains + (start + t) * TILE, quarters + 4 * t)
        for t in range(count):
            strengths[start + t] = (
                (quarters[4 * t] + quarters[4 * t + 1])
                + (quarters[4 * t + 2] + quarters[4 * t + 3])
            )


cdef inline void pull_once(
    Unaliased weights, Py_ssize_t n_features, const double* sample, const double* gains
) noexcept nogil:
    cdef Py_ssize_t f, lane
    cdef double x
    for f in range(n_features):
        x = sample[f]
        if x == x:  # else missing; such data comes one step at a time
            for lane in range(TILE):
                weights[lane] = pulled(weights[lane], x, gains[lane])
        weights += TILE


cdef inline void pull_twice(
    Unaliased weights, Py_ssize_t n_features, const double* first, const double* second,
    const double* first_gains, const double* second_gains,
) noexcept nogil:
    cdef Py_ssize_t f, lane
    cdef double w
    for f in range(n_features):
        for lane in range(TILE):
            w = pulled(weights[lane], first[f], first_gains[lane])
            weights[lane] = w + second_gains[lane] * difference(second[f], w)
        weights += TILE


cdef void pull_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil:
    """Apply the pending steps in order."""
    cdef Py_ssize_t start = 0, length, k, last = pending.count - 1
    while start < n_features and pending.count:
        length = min(RUN, n_features - start)
        for k in range(0, last, 2):
            pull_twice(
                tile + start * TILE, length,
                pending.samples[k] + start, pending.samples[k + 1] + start,
                pending.gains[k], pending.gains[k + 1],
            )
        if pending.count % 2:
            pull_once(
                tile + start * TILE, length, pending.samples[last] + start,
                pending.gains[last],
            )
        start += length


cdef inline void take_share(
    const double* gains, Unaliased kept, Unaliased shares
) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(TILE):
        shares[lane] = kept[lane] * gains[lane]
        kept[lane] *= 1 - gains[lane]


cdef inline void mix_features(
    Py_ssize_t gap, Unaliased weights, Py_ssize_t first_feature,
    const Pending* pending, const double* kept, const double* shares,
) noexcept nogil:
    # Two features of a tile, 1 or 0 apart, whose sums stay in registers.
    cdef double[2][TILE] sums
    cdef Py_ssize_t k, f, lane
    cdef const double* x
    for f in range(2):
        for lane in range(TILE):
            sums[f][lane] = kept[lane] * weights[f * gap * TILE + lane]
    for k in range(at_least_one(pending.count)):
        x = pending.samples[k] + first_feature
        for f in range(2):
            for lane in range(TILE):
                sums[f][lane] += shares[k * TILE + lane] * x[f * gap]
    for f in range(2):
        for lane in range(TILE):
            weights[f * gap * TILE + lane] = sums[f][lane]


cdef void merge_into_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil:
    """Do what `pull_tile` does, but for rounding, in two operations a term.

    With gains in [0, 1], the steps leave a unit at a weighted mean of its old place
    and the samples. A sample's share is its gain, times what the later steps keep.
    """
    cdef double[MAX_PENDING * TILE] shares
    cdef double[TILE] kept
    cdef Py_ssize_t k, f, lane
    if pending.count == 0:
        return
    for lane in range(TILE):
        kept[lane] = 1
    for k in reversed(range(pending.count)):
        take_share(pending.gains[k], kept, shares + k * TILE)
    for f in range(0, n_features - 1, 2):
        mix_features(1, tile + f * TILE, f, pending, kept, shares)
    if n_features % 2:
        f = n_features - 1
        mix_features(0, tile + f * TILE, f, pending, kept, shares)


cdef inline void advance_tile(
    Term* kind, bint moves, Unaliased weights, Py_ssize_t n_features,
    const double* previous, const double* gains, const double* sample, double scale,
    UnaliasedFloats scores,
) noexcept nogil:
    cdef double[TILE] total, squares
    cdef double x, w, norms
    cdef Py_ssize_t f, lane
    for lane in range(TILE):
        total[lane] = squares[lane] = 0.0
    for f in range(at_least_one(n_features)):
        x = sample[f]
        if Term is ObservedSquare:
            if moves:
                pull_once(weights + f * TILE, 1, previous + f, gains)
            if x != x:
                continue
        for lane in range(TILE):
            w = weights[f * TILE + lane]
            if Term is not ObservedSquare:
                if moves:
                    w = pulled(w, previous[f], gains[lane])
                    weights[f * TILE + lane] = w
            if Term is Absolute:
                total[lane] += fabs(difference(x, w))
            elif Term is Largest:
                total[lane] = larger(total[lane], fabs(difference(x, w)))
            elif Term is Product:
                total[lane] = muladd(x, w, total[lane])
                squares[lane] = muladd(w, w, squares[lane])
            else:
                total[lane] = muladd(x - w, x - w, total[lane])
    for lane in range(TILE):
        if Term is Product:
            norms = sqrt(squares[lane]) * scale
            norms += COSINE_GUARD if norms >= COSINE_GUARDED_FROM else 0.0
            # With a zero vector this is NaN; -inf makes every unit a candidate.
            scores[lane] = <float> larger(1.0 - total[lane] / norms, -INFINITY)
        else:
            scores[lane] = <float> (total[lane] * scale)


cdef void advance_with(Term* kind, const Advance* step, Span tiles) noexcept nogil:
    cdef Py_ssize_t n = step.n_features, t
    cdef const double* gains
    for t in range(tiles.start, tiles.stop):
        gains = step.gains + t * TILE
        if step.moved.start <= t < step.moved.stop and step.strengths[t] != 0:
            advance_tile(
                kind, True, step.tiles + t * n * TILE, n, step.previous, gains,
                step.sample, step.scale, step.scores + t * TILE,
            )
        else:
            advance_tile(
                kind, False, step.tiles + t * n * TILE, n, NULL, NULL,
                step.sample, step.scale, step.scores + t * TILE,
            )


cdef void advance(const Advance* step, Span tiles) noexcept nogil:
    """Apply one step, and score the next sample in the same pass."""
    if step.metric == MANHATTAN:
        advance_with(<Absolute*> NULL, step, tiles)
    elif step.metric == CHEBYSHEV:
        advance_with(<Largest*> NULL, step, tiles)
    elif step.metric == COSINE:
        advance_with(<Product*> NULL, step, tiles)
    elif step.metric == MASKED:
        advance_with(<ObservedSquare*> NULL, step, tiles)
    else:
        advance_with(<Square*> NULL, step, tiles)


def pack(const double[:, ::1] units):
    """Return the units as aligned tiles, filled up with copies of the last unit."""
    cdef Py_ssize_t n_units = units.shape[0], n_features = units.shape[1]
    cdef Py_ssize_t n_tiles = (n_units + TILE - 1) // TILE, t, f, lane, skip
    cdef Py_ssize_t size = n_tiles * n_features * TILE
    block = np.empty(size + 8)
    cdef double[::1] cells = block
    skip = -(<size_t> &cells[0]) % 64 // sizeof(double)
    result = block[skip : skip + size].reshape(n_tiles, n_features, TILE)
    cdef double[:, :, ::1] tiles = result
    with nogil:
        for t in range(n_tiles):
            for f in range(n_features):
                for lane in range(TILE):
                    tiles[t, f, lane] = units[min(t * TILE + lane, n_units - 1), f]
    return result


def unpack(
    const double[:, :, ::1] tiles, double[:, ::1] units, const double[::1] low,
    const double[::1] high,
):
    """Copy tiles back into rows, and return whether all weights are finite.

    Unless `low` is None, no weight leaves the range from `low` to `high` for its
    feature, or gets farther from it than its row was.
    """
    cdef Py_ssize_t u, f
    cdef bint clips = low is not None, finite = True
    cdef double w
    require(not clips or low.shape[0] == high.shape[0] == units.shape[1])
    require(tiles.shape[1] == units.shape[1] and tiles.shape[2] == TILE)
    require(units.shape[0] <= tiles.shape[0] * TILE)
    with nogil:
        for u in range(units.shape[0]):
            for f in range(units.shape[1]):
                w = tiles[u // TILE, f, u % TILE]
                finite &= w - w == 0
                if clips:
                    w = larger(smaller(low[f], units[u, f]), w)
                    w = smaller(larger(high[f], units[u, f]), w)
                units[u, f] = w
    return finite
