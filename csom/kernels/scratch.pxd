cimport numpy as cnp


cdef inline void* keep(list owner, cnp.ndarray block) except NULL:
    owner.append(block)
    return <void*> ((<size_t> cnp.PyArray_DATA(block) + 63) // 64 * 64)


cdef inline void* allocate(list owner, Py_ssize_t count, size_t size) except NULL:
    # Zeroed memory, on a cache line of its own, that lives as long as `owner`.
    cdef cnp.npy_intp n_bytes = count * size + 128
    return keep(owner, cnp.PyArray_ZEROS(1, &n_bytes, cnp.NPY_UINT8, 0))


cdef inline void* reserve(list owner, Py_ssize_t count, size_t size) except NULL:
    # The same, but not zeroed.
    cdef cnp.npy_intp n_bytes = count * size + 128
    return keep(owner, cnp.PyArray_SimpleNew(1, &n_bytes, cnp.NPY_UINT8))
