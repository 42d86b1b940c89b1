cpdef enum Shape:
    GAUSSIAN
    MEXICAN_HAT
    BOX  # 1 within sigma of the winner in both indices
    PYRAMID  # the product of (sigma - index offset) along both axes
    DISC  # 1 within sigma of the winner on the plane
    CONE  # 1 - distance / sigma on the plane

# `spread` may write this many doubles past the last unit.
cdef enum:
    OVERRUN = 4

# A half-open range of flat unit indices.
cdef struct Span:
    Py_ssize_t start, stop

# Factors and squared offsets along one axis, about the winner.
cdef struct Profile:
    double* factor
    double* square

cdef struct Lattice:
    Py_ssize_t nx, ny
    Shape shape
    bint hexagonal, toroidal
    double row_height
    bint trims  # whether `spread` leaves out the columns beyond reach
    # Scratch. On a hexagonal map every other y is shifted by half a unit, so x
    # has one profile for the winner's own rows and one for the shifted rows.
    Profile own_x, shifted_x, y
    double* is_shifted
    # The gaussian at k and at k + 1/2, for k of either sign, and what it was made for.
    double* bell
    double* half_bell
    double sigma, reach

# Dropping gains under FAINTEST changes no distance: their squares underflow.
cdef extern from *:
    const double FAINTEST "1e-170"

cdef Lattice as_lattice(tuple spec, list owner) except *
cdef Span spread(
    Lattice* lattice, Py_ssize_t i, Py_ssize_t j, double sigma, double rate,
    double cutoff, double* gains,
) noexcept nogil
