cimport cython
from libc.stdint cimport int64_t

from csom.kernels.neighborhood cimport Span


@cython.final
cdef class Deal:
    cdef int64_t next_row
    cdef Py_ssize_t n_rows, n_threads
    cdef const unsigned char[::1] flag
    cdef const unsigned char* cancelled

    cdef Span take(self, Py_ssize_t most) noexcept nogil
