"""Handing out rows to threads as they ask for them, so that all finish together."""

cimport cython

from csom.kernels.crew cimport atomic_load, swap_if
from csom.kernels.rows cimport require


@cython.final
cdef class Deal:
    """`n_rows` rows for `n_threads` threads, until `cancelled[0]` is set."""

    def __cinit__(
        self, Py_ssize_t n_rows, Py_ssize_t n_threads,
        const unsigned char[::1] cancelled not None,
    ):
        require(n_rows >= 0 and n_threads > 0 and cancelled.shape[0] > 0)
        self.n_rows, self.n_threads = n_rows, n_threads
        self.flag, self.cancelled = cancelled, &cancelled[0]

    cdef Span take(self, Py_ssize_t most) noexcept nogil:
        """Return up to `most` rows, fewer toward the end, and none after it."""
        cdef Py_ssize_t start, left, count
        while not self.cancelled[0]:
            start = atomic_load(&self.next_row)
            left = self.n_rows - start
            count = left if self.n_threads == 1 else left // (2 * self.n_threads)
            count = min(max(count, most // 4 + 1), most, left)
            if swap_if(&self.next_row, start, start + count):
                return Span(start, start + count)
        return Span(0, 0)
