cimport numpy as cnp


cdef inline void* keep(list owner, cnp.ndarray block) except NULL:
    # A pointer made from an integer might, for all that GCC knows, reach local arrays,
    # which then cannot stay in registers.
    cdef char* start = cnp.PyArray_BYTES(block)
    owner.append(block)
    return start + (-<size_t> start & 63)


cdef inline void* allocate(list owner, Py_ssize_t count, size_t size) except NULL:
    # Zeroed memory, on a cache line of its own, that lives as long as `owner`.
    cdef cnp.npy_intp n_bytes = count * size + 128
    return keep(owner, cnp.PyArray_ZEROS(1, &n_bytes, cnp.NPY_UINT8, 0))


cdef inline void* reserve(list owner, Py_ssize_t count, size_t size) except NULL:
    # The same, but not zeroed.
    cdef cnp.npy_intp n_bytes = count * size + 128
    return keep(owner, cnp.PyArray_SimpleNew(1, &n_bytes, cnp.NPY_UINT8))
