"""Foretelling a block of Euclidean winners before the weights have moved.

One float32 matrix product gives the squared distance D from each unit to each
sample of the block. After w' = w + g (x - w), that to a later sample y is

    D'(y) = (1 - g) D(y) + g |y - x|^2 - g (1 - g) D(x),

which costs nothing per feature. The updates themselves wait for the end of the
block, and are then applied with the weights in registers.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, fabsf, sqrt

from csom.kernels.distance cimport squared_distance, squared_norm
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport TILE, UnaliasedFloats, at_least_one, larger, muladd
from csom.kernels.tiles cimport MAX_PENDING

cnp.import_array()

cdef extern from *:
    # The samples whose sums with a tile fit in registers together.
    enum: BUNDLE "(CSOM_VECTOR_BYTES / 8)"
    const double ROUNDOFF "5.9604644775390625e-8"  # 2 ** -24, of float32

cdef enum:
    # Features are summed in runs of this length, which shortens the error bound.
    RUN = 64


cdef Forecast new_forecast(
    const double* centre, double scale, Py_ssize_t n_features, list owner
) except *:
    cdef Forecast forecast
    cdef Py_ssize_t f
    forecast.n_features, forecast.n_steps = n_features, 0
    forecast.centre, forecast.scale = centre, scale
    forecast.centre_norm = sqrt(squared_norm(centre, n_features)) * scale
    forecast.shifts = <double*> allocate(owner, n_features, sizeof(double))
    for f in range(n_features):
        forecast.shifts[f] = -centre[f] * scale
    forecast.samples = <float*> allocate(owner, n_features * MAX_PENDING, sizeof(float))
    forecast.sample_norms = <float*> allocate(owner, MAX_PENDING, sizeof(float))
    forecast.between = <float*> allocate(owner, MAX_PENDING ** 2, sizeof(float))
    forecast.tops = <float*> allocate(owner, TILE, sizeof(float))
    return forecast


cdef void open_block(
    Forecast* forecast, const double** samples, Py_ssize_t n_steps
) noexcept nogil:
    """Take in the block's samples."""
    cdef Py_ssize_t n = forecast.n_features, step, f
    cdef double scale = forecast.scale
    cdef const double* centre = forecast.centre
    cdef const double* x
    cdef float* out
    forecast.n_steps = n_steps
    for f in range(TILE):
        forecast.tops[f] = 0
    for step in range(n_steps):
        x, out = samples[step], forecast.samples + step * n
        for f in range(n):
            out[f] = <float> ((centre[f] - x[f]) * (2 * scale))
        forecast.sample_norms[step] = <float> (
            squared_distance(x, forecast.centre, n) * scale * scale
        )


cdef void measure_between(Forecast* forecast, const double** samples) noexcept nogil:
    """Prepare the open block for `follow_step`."""
    cdef Py_ssize_t n = forecast.n_features, step, later
    cdef double scale = forecast.scale
    for step in range(forecast.n_steps):
        for later in range(step + 1, forecast.n_steps):
            forecast.between[step * MAX_PENDING + later] = <float> (
                squared_distance(samples[step], samples[later], n) * scale * scale
            )


cdef inline void add_run(
    bint is_first, const float* units, const float* norms, const float* samples,
    const float* sample_norms, Py_ssize_t length, Py_ssize_t n_features,
    UnaliasedFloats scores, Py_ssize_t stride,
) noexcept nogil:
    # The terms of a run of features, for a tile and a bundle of samples.
    cdef float[BUNDLE][TILE] sums
    cdef Py_ssize_t f, k, lane
    for k in range(BUNDLE):
        for lane in range(TILE):
            sums[k][lane] = norms[lane]
    for f in range(at_least_one(length)):
        for k in range(BUNDLE):
            for lane in range(TILE):
                sums[k][lane] = muladd(
                    samples[k * n_features + f], units[f * TILE + lane], sums[k][lane]
                )
    for k in range(BUNDLE):
        for lane in range(TILE):
            scores[k * stride + lane] = sums[k][lane] + (
                sample_norms[k] if is_first else scores[k * stride + lane]
            )


cdef inline void project_run(
    bint is_first, const Forecast* forecast, const double* tile, Py_ssize_t start,
    float* norms, float* scores, Py_ssize_t stride,
) noexcept nogil:
    cdef float[RUN * TILE] units
    cdef float[TILE] run_norms
    cdef Py_ssize_t n = forecast.n_features, length = min(RUN, n - start), f, k, lane
    cdef double shift, scale = forecast.scale
    cdef float w
    for lane in range(TILE):
        run_norms[lane] = 0
    for f in range(at_least_one(length)):
        shift = forecast.shifts[start + f]
        for lane in range(TILE):
            w = <float> muladd(tile[(start + f) * TILE + lane], scale, shift)
            units[f * TILE + lane] = w
            run_norms[lane] = muladd(w, w, run_norms[lane])
    for lane in range(TILE):
        norms[lane] += run_norms[lane]
    for k in range(MAX_PENDING // BUNDLE):
        add_run(
            is_first, units, run_norms, forecast.samples + k * BUNDLE * n + start,
            forecast.sample_norms + k * BUNDLE, length, n, scores + k * BUNDLE * stride,
            stride,
        )


cdef void project_tile(
    const Forecast* forecast, const double* tile, float* scores, Py_ssize_t stride
) noexcept nogil:
    """Write D for a tile into `scores[step * stride + lane]`."""
    cdef float[TILE] norms
    cdef Py_ssize_t start = RUN, lane
    for lane in range(TILE):
        norms[lane] = 0
    project_run(True, forecast, tile, 0, norms, scores, stride)
    while start < forecast.n_features:
        project_run(False, forecast, tile, start, norms, scores, stride)
        start += RUN
    for lane in range(TILE):
        forecast.tops[lane] = larger(norms[lane], forecast.tops[lane])


cdef double error_bound(
    const Forecast* forecast, double top, double overshoot
) noexcept nogil:
    """Bound the error of every D in the block.

    `top` is the units' largest squared norm. No gain may lie more than `overshoot`
    outside [0, 1].
    """
    cdef Py_ssize_t k
    for k in range(forecast.n_steps):
        top = larger(<double> forecast.sample_norms[k], top)
    if top > 1e30:
        return INFINITY

    # With gains in [0, 1], units move only toward samples, so all stay within R of
    # the centre, where R^2 = top, and no term or partial sum exceeds 4 R^2. In
    # units of ROUNDOFF * 4 R^2, the product errs by the length of its longest
    # chain of additions, plus 6 for conversions and the last sums. A step scales
    # the old errors by |1 - g| + |g (1 - g)| <= 1, and adds at most 8 of its own;
    # that also covers skipping a gain under ROUNDOFF.
    cdef Py_ssize_t n = forecast.n_features, n_steps = forecast.n_steps
    cdef double roundings = min(n, RUN) + n // RUN + 6 + 8 * n_steps
    # With an overshoot of h, a step scales R by 1 + 2 h and the errors by (1 + h)^2.
    cdef double radius = sqrt(top), growth = 1
    for _ in range(n_steps):
        radius *= 1 + 2 * overshoot
        growth *= (1 + overshoot) * (1 + overshoot)
    # The real updates round too, relative to the uncentred weights, and so
    # drift from the formula by a distance of at most:
    cdef double drift = growth * n_steps * 2.3e-16 * (forecast.centre_norm + 3 * radius)
    cdef double rounding = 4.04 * radius * radius * growth * roundings * ROUNDOFF
    return rounding + drift * (4 * radius + drift) + 1e-30  # which covers underflow


cdef void follow_step(
    const Forecast* forecast, Py_ssize_t step, const double* gains,
    const double* strengths, Span tiles, float* scores, Py_ssize_t stride,
) noexcept nogil:
    """Bring D for the later samples up to date with one step's gains."""
    cdef float[TILE] g, keep, loss
    cdef Py_ssize_t t, later, lane
    cdef float gap, gain, zero = 0, faint = ROUNDOFF
    cdef float* row
    for t in range(tiles.start, tiles.stop):
        if strengths[t] < ROUNDOFF:
            continue
        for lane in range(TILE):
            # Flushing tiny gains avoids slow subnormal arithmetic.
            gain = <float> gains[t * TILE + lane]
            g[lane] = zero if fabsf(gain) < faint else gain
            keep[lane] = 1 - g[lane]
            loss[lane] = -g[lane] * keep[lane] * scores[step * stride + t * TILE + lane]
        for later in range(step + 1, forecast.n_steps):
            gap = forecast.between[step * MAX_PENDING + later]
            row = scores + later * stride + t * TILE
            for lane in range(TILE):
                row[lane] = muladd(
                    keep[lane], row[lane], muladd(g[lane], gap, loss[lane])
                )
