"""A stretch of a Fisher-Yates shuffle, so that a long one can be interrupted."""

from csom.kernels.rows cimport require
from csom.kernels.simd cimport prefetch


def swap_down(Py_ssize_t[::1] values, Py_ssize_t top, const Py_ssize_t[::1] partners):
    """Swap `values[top - k]` with `values[partners[k]]`, for each k in turn."""
    cdef Py_ssize_t k, other
    require(partners.shape[0] <= top + 1 <= values.shape[0])
    with nogil:
        for k in range(partners.shape[0]):
            if k + 16 < partners.shape[0]:
                prefetch(&values[0] + min(<size_t> partners[k + 16], <size_t> top))
            other = partners[k]
            require(0 <= other <= top)
            values[top - k], values[other] = values[other], values[top - k]
