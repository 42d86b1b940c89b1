from csom.kernels.neighborhood cimport Span

cdef struct Forecast:
    Py_ssize_t n_features, n_steps
    # Points are measured as (point - centre) * scale, to suit float32.
    const double* centre
    double scale
    double* shifts  # -centre * scale, which is exact for a power of two
    double centre_norm
    float* samples  # [step][feature], times -2
    float* sample_norms  # [step], squared
    float* between  # [step][later step], squared distances
    float* tops  # [lane], the largest squared norms of the units projected

cdef Forecast new_forecast(
    const double* centre, double scale, Py_ssize_t n_features, list owner
) except *
cdef void open_block(
    Forecast* forecast, const double** samples, Py_ssize_t n_steps
) noexcept nogil
cdef void measure_between(Forecast* forecast, const double** samples) noexcept nogil
cdef void project_tile(
    const Forecast* forecast, const double* tile, float* scores, Py_ssize_t stride
) noexcept nogil
cdef double error_bound(
    const Forecast* forecast, double top, double overshoot
) noexcept nogil
cdef void follow_step(
    const Forecast* forecast, Py_ssize_t step, const double* gains,
    const double* strengths, Span tiles, float* scores, Py_ssize_t stride,
) noexcept nogil
