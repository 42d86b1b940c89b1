from csom.kernels.packs cimport Frame
from csom.kernels.rows cimport Rows
from csom.kernels.scores cimport Tiles

cdef extern from *:
    enum: LANES "(CSOM_VECTOR_BYTES / 2)"

cdef enum:
    MAX_FEATURES = 32

cdef void race_rows(
    const Frame* frame, const Tiles* tiles, Py_ssize_t n_units, const Rows* rows,
    Py_ssize_t start, Py_ssize_t* winners,
) noexcept nogil
