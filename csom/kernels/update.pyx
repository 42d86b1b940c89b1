"""One training step, applied to the live weights."""

cimport numpy as cnp
from libc.math cimport fabs, isfinite
from libc.string cimport memcpy

from csom.kernels.neighborhood cimport FAINTEST
from csom.kernels.rows cimport is_plain
from csom.kernels.scratch cimport allocate

cnp.import_array()


cdef bint stays_finite(
    const double* units, const double* sample, const double* influence, double rate,
    Py_ssize_t n_units, Py_ssize_t n_features,
) noexcept nogil:
    cdef Py_ssize_t u, f, n_safe = 0
    # With every gain in [0, 1] a unit lands between its old place and the sample.
    for u in range(n_units):
        n_safe += (influence[u] * rate >= 0) & (influence[u] * rate <= 1)
    for f in range(n_features):
        n_safe += fabs(sample[f]) < 1e290
    if n_safe == n_units + n_features:
        return True
    n_safe = 0
    for u in range(n_units):
        for f in range(n_features):
            n_safe += isfinite(
                pulled(units[u * n_features + f], sample[f], influence[u] * rate)
            ) != 0
    return n_safe == n_units * n_features


def pull(weights, sample, influence, step_rate, /):
    """Move (x, y, features) `weights` toward `sample` by `influence * step_rate`.

    Returns False, with nothing changed, unless all are C-ordered float64 arrays
    of matching shapes, the rate is a float, and the result is finite.
    """
    if not (is_plain(weights) and is_plain(sample) and is_plain(influence)):
        return False
    if not isinstance(step_rate, float):
        return False
    cdef double rate = step_rate
    cdef cnp.ndarray w = <cnp.ndarray> weights, x = <cnp.ndarray> sample
    cdef cnp.ndarray h = <cnp.ndarray> influence
    if not (
        cnp.PyArray_ISWRITEABLE(w)
        and cnp.PyArray_NDIM(w) == 3
        and cnp.PyArray_NDIM(h) == 2
        and cnp.PyArray_NDIM(x) == 1
        and cnp.PyArray_DIM(h, 0) == cnp.PyArray_DIM(w, 0)
        and cnp.PyArray_DIM(h, 1) == cnp.PyArray_DIM(w, 1)
        and cnp.PyArray_DIM(x, 0) == cnp.PyArray_DIM(w, 2)
    ):
        return False
    cdef Py_ssize_t n_units = cnp.PyArray_DIM(w, 0) * cnp.PyArray_DIM(w, 1)
    cdef Py_ssize_t n_features = cnp.PyArray_DIM(w, 2), u
    cdef double* units = <double*> cnp.PyArray_DATA(w)
    cdef const double* cells = <const double*> cnp.PyArray_DATA(x)
    cdef const double* strengths = <const double*> cnp.PyArray_DATA(h)
    if not stays_finite(units, cells, strengths, rate, n_units, n_features):
        return False

    cdef double* copy
    if units - n_features < cells < units + n_units * n_features:
        # The sample is a view of the weights, and would change under us.
        owner = []
        copy = <double*> allocate(owner, n_features, sizeof(double))
        cells = <const double*> memcpy(copy, cells, n_features * sizeof(double))
    cdef double gain
    for u in range(n_units):
        gain = strengths[u] * rate
        if fabs(gain) >= FAINTEST:
            pull_toward(units + u * n_features, cells, gain, n_features)
    return True
