from csom.kernels.simd cimport Unaliased


cdef inline double pulled(double weight, double sample, double gain) noexcept nogil:
    # A fused multiply-add would round differently from minisom and flip near-ties.
    return weight + gain * (sample - weight)


cdef inline void pull_toward(
    Unaliased unit, const double* sample, double gain, Py_ssize_t n_features
) noexcept nogil:
    # The last four features are one vector, which may overlap the one before.
    cdef double[4] last
    cdef Py_ssize_t start = n_features - 4, f
    if start < 0:
        for f in range(n_features):
            unit[f] = pulled(unit[f], sample[f], gain)
        return
    for f in range(4):
        last[f] = pulled(unit[start + f], sample[start + f], gain)
    for f in range((n_features - 1) & ~3):
        unit[f] = pulled(unit[f], sample[f], gain)
    for f in range(4):
        unit[start + f] = last[f]
