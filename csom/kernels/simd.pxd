# What differs between the builds. Loops over a constant number of lanes, into
# small local arrays, are what compilers turn into vector registers.

from libc.math cimport fma, fmaf

cdef extern from *:
    enum: VECTOR_BYTES "CSOM_VECTOR_BYTES"
    # No other pointer in the function reaches the same memory.
    ctypedef double* Unaliased "double* __restrict"
    ctypedef float* UnaliasedFloats "float* __restrict"

# Without the empty asm, GCC deletes every call of a function that only prefetches.
cdef extern from *:
    """
    #ifdef _MSC_VER
    #define csom_prefetch __noop
    #else
    #define csom_prefetch(p) ({ __builtin_prefetch(p); __asm__ __volatile__(""); })
    #endif
    """
    void prefetch "csom_prefetch"(const void* address) nogil

cdef enum:
    TILE = 16  # the units that lie side by side, for vectors to run across

ctypedef fused real:
    float
    double


cdef inline real muladd(real a, real b, real c) noexcept nogil:
    # Rounds differently from build to build, so only filters may use it.
    if VECTOR_BYTES == 16:
        return a * b + c
    elif real is float:
        return fmaf(a, b, c)
    else:
        return fma(a, b, c)


cdef inline real smaller(real a, real b) noexcept nogil:
    # Gives b if either is NaN, as the vector instruction does.
    return a if a < b else b


cdef inline real larger(real a, real b) noexcept nogil:
    return a if a > b else b


cdef inline Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple


cdef inline Py_ssize_t at_least_one(Py_ssize_t count) noexcept nogil:
    # Unless GCC knows that a loop runs, it also keeps the loop's sums in memory.
    return count if count > 1 else 1
