"""Updating and scoring a tile of units."""

import numpy as np

from libc.math cimport fabs, sqrt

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
from csom.kernels.simd cimport larger, muladd
from csom.kernels.update cimport pulled

cdef extern from *:
    # The features whose weights fit in registers together.
    enum: DEPTH "(CSOM_VECTOR_BYTES == 64 ? 8 : CSOM_VECTOR_BYTES == 32 ? 3 : 1)"


cdef inline void pull_features(
    double* weights, Py_ssize_t first, Py_ssize_t depth, const Pending* pending
) noexcept nogil:
    cdef double[8][TILE] w
    cdef Py_ssize_t step, f, lane
    cdef const double* sample
    cdef const double* gains
    for f in range(depth):
        for lane in range(TILE):
            w[f][lane] = weights[(first + f) * TILE + lane]
    for step in range(pending.count):
        sample, gains = pending.samples[step] + first, pending.gains[step]
        for f in range(depth):
            for lane in range(TILE):
                w[f][lane] = pulled(w[f][lane], sample[f], gains[lane])
    for f in range(depth):
        for lane in range(TILE):
            weights[(first + f) * TILE + lane] = w[f][lane]


cdef void pull_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil:
    """Apply the pending steps in order, reading and writing each weight once."""
    cdef double[TILE] gains
    cdef double x
    cdef Py_ssize_t f, lane
    if pending.count == 1:
        for lane in range(TILE):
            gains[lane] = pending.gains[0][lane]
        for f in range(n_features):
            x = pending.samples[0][f]
            if x != x:  # a missing value; such data comes one step at a time
                continue
            for lane in range(TILE):
                tile[f * TILE + lane] = pulled(tile[f * TILE + lane], x, gains[lane])
    elif pending.count:
        for f in range(n_features // DEPTH):
            pull_features(tile, f * DEPTH, DEPTH, pending)
        for f in range(n_features // DEPTH * DEPTH, n_features):
            pull_features(tile, f, 1, pending)


cdef inline void score_with(
    Term* kind, const double* tile, Py_ssize_t n_features, const double* sample,
    double scale, float* scores,
) noexcept nogil:
    cdef double[TILE] total, squares
    cdef double x, w, norms
    cdef Py_ssize_t f, lane
    for lane in range(TILE):
        total[lane] = squares[lane] = 0.0
    for f in range(n_features):
        x = sample[f]
        if Term is ObservedSquare:
            if x != x:
                continue
        for lane in range(TILE):
            w = tile[f * TILE + lane]
            if Term is Absolute:
                total[lane] += fabs(x - w)
            elif Term is Largest:
                total[lane] = larger(total[lane], fabs(x - w))
            elif Term is Product:
                total[lane] = muladd(x, w, total[lane])
                squares[lane] = muladd(w, w, squares[lane])
            else:
                total[lane] = muladd(x - w, x - w, total[lane])
    for lane in range(TILE):
        if Term is Product:
            norms = sqrt(squares[lane]) * scale
            norms += COSINE_GUARD if norms >= COSINE_GUARDED_FROM else 0.0
            scores[lane] = <float> (1.0 - total[lane] / norms)
        else:
            scores[lane] = <float> (total[lane] * scale)


cdef void score_tile(
    const double* tile, Py_ssize_t n_features, Metric metric, const double* sample,
    double scale, float* scores,
) noexcept nogil:
    """Write `scale` times each unit's distance, squared if Euclidean, roughly.

    For a cosine, `scale` is the sample's norm instead.
    """
    if metric == MANHATTAN:
        score_with(<Absolute*> NULL, tile, n_features, sample, scale, scores)
    elif metric == CHEBYSHEV:
        score_with(<Largest*> NULL, tile, n_features, sample, scale, scores)
    elif metric == COSINE:
        score_with(<Product*> NULL, tile, n_features, sample, scale, scores)
    elif metric == MASKED:
        score_with(<ObservedSquare*> NULL, tile, n_features, sample, scale, scores)
    else:
        score_with(<Square*> NULL, tile, n_features, sample, scale, scores)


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


def unpack(const double[:, :, ::1] tiles, double[:, ::1] units):
    """Copy tiles back into rows."""
    cdef Py_ssize_t u, f
    require(tiles.shape[1] == units.shape[1] and tiles.shape[2] == TILE)
    require(units.shape[0] <= tiles.shape[0] * TILE)
    with nogil:
        for u in range(units.shape[0]):
            for f in range(units.shape[1]):
                units[u, f] = tiles[u // TILE, f, u % TILE]
