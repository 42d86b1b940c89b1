from csom.kernels.simd cimport Unaliased


cdef inline double pulled(double weight, double sample, double gain) noexcept nogil:
    # A fused multiply-add would round differently from minisom and flip near-ties.
    return weight + gain * (sample - weight)


cdef inline void pull_toward(
    Unaliased unit, const double* sample, double gain, Py_ssize_t n_features
) noexcept nogil:
    cdef Py_ssize_t f
    for f in range(n_features):
        unit[f] = pulled(unit[f], sample[f], gain)
