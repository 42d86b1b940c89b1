"""Neighbourhood functions: how strongly each unit follows the winner.

A `spec` is the tuple (nx, ny, shape, hexagonal, toroidal, row_height). The unit
(i, j) has the flat index i * ny + j. On a hexagonal map it lies at
(i, j * row_height), less half a unit in x if ny - 1 - j is even.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, exp, fabs, sqrt
from libc.string cimport memcmp, memset

from csom.kernels.rows cimport is_plain, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport larger, round_up, smaller

cnp.import_array()


cdef Lattice as_lattice(tuple spec, list owner) except *:
    cdef Lattice lattice
    cdef int shape
    (
        lattice.nx, lattice.ny, shape,
        lattice.hexagonal, lattice.toroidal, lattice.row_height,
    ) = spec
    lattice.shape, lattice.trims = <Shape> shape, True
    require(lattice.nx > 0 and lattice.ny > 0)
    cdef Py_ssize_t n = round_up(max(lattice.nx, lattice.ny), OVERRUN)
    cdef double* block = <double*> allocate(owner, 11 * n + OVERRUN, sizeof(double))
    lattice.own_x = Profile(block, block + n)
    lattice.shifted_x = Profile(block + 2 * n, block + 3 * n)
    lattice.y = Profile(block + 4 * n, block + 5 * n)
    lattice.is_shifted = block + 6 * n
    lattice.half_bell, lattice.bell = block + 8 * n, block + 10 * n
    lattice.sigma = lattice.reach = NAN
    return lattice


cdef inline double axis_factor(
    Shape shape, double position, double centre, double square, double sigma,
    double reach,
) noexcept nogil:
    # Each shape is the product of one such factor per axis and `radial_factor`.
    # The expressions round as minisom's do, which decides a box's strict bound.
    if shape == BOX:
        return position > centre - sigma and position < centre + sigma
    if shape == PYRAMID:
        return larger(0.0, sigma - fabs(centre - position))
    if square > reach:
        return 0.0
    if shape == DISC or shape == CONE:
        return 1.0
    return exp(-square / (2 * sigma * sigma))


cdef inline double radial_factor(
    Shape shape, double square, double sigma
) noexcept nogil:
    if shape == MEXICAN_HAT:
        return 1.0 - 2.0 / (2 * sigma * sigma) * square
    if shape == DISC:
        # The margin keeps rounding from splitting a ring of hexagons.
        return 1.0 if square < sigma * sigma * (1.0 - 1e-12) else 0.0
    if shape == CONE:
        return larger(0.0, 1.0 - sqrt(square) / sigma)
    return 1.0


cdef inline double squared_offset(
    double position, double centre, double period
) noexcept nogil:
    cdef double offset = fabs(position - centre)
    if period:
        offset = smaller(offset, fabs(period - offset))
    return offset * offset


cdef void fill_profile(
    const Lattice* lattice, Profile profile, Py_ssize_t n, Py_ssize_t winner,
    double spacing, double shift, double sigma, double reach,
) noexcept nogil:
    cdef double period = n * spacing if lattice.toroidal else 0.0, position
    cdef Py_ssize_t k
    for k in range(n):
        position = k * spacing + shift
        profile.square[k] = squared_offset(position, winner * spacing, period)
        profile.factor[k] = axis_factor(
            lattice.shape, position, winner * spacing, profile.square[k], sigma, reach
        )


cdef void cast_bells(Lattice* lattice, double sigma, double reach) noexcept nogil:
    # On a small map `exp` is most of a step, so equal offsets share one call.
    cdef Py_ssize_t k, n = lattice.nx
    cdef double value
    lattice.sigma, lattice.reach = sigma, reach
    lattice.bell[0] = 1 + 0 / (2 * sigma * sigma)  # NaN where the formula gives that
    for k in range(1, n if lattice.hexagonal else max(n, lattice.ny)):
        value = axis_factor(GAUSSIAN, 0, 0, <double> k * k, sigma, reach)
        lattice.bell[k] = lattice.bell[-k] = value
    for k in range(n if lattice.hexagonal else 0):
        value = axis_factor(GAUSSIAN, 0, 0, (k + 0.5) * (k + 0.5), sigma, reach)
        lattice.half_bell[k] = lattice.half_bell[-1 - k] = value


cdef inline bint is_boxed(Shape shape) noexcept nogil:
    return shape == BOX or shape == PYRAMID


cdef inline bint has_shifted_rows(const Lattice* lattice) noexcept nogil:
    return lattice.hexagonal and not is_boxed(lattice.shape)


cdef void fill_profiles(
    Lattice* lattice, Py_ssize_t i, Py_ssize_t j, double sigma, double reach
) noexcept nogil:
    cdef Py_ssize_t nx = lattice.nx, ny = lattice.ny, k
    cdef bint shifted = has_shifted_rows(lattice)
    cdef int side = 1 if (ny ^ j) & 1 else -1
    cdef double height = lattice.row_height if shifted else 1.0
    if shifted:
        for k in range(ny):
            lattice.is_shifted[k] = (k ^ j) & 1

    if lattice.shape != GAUSSIAN or lattice.toroidal:
        fill_profile(lattice, lattice.own_x, nx, i, 1.0, 0.0, sigma, reach)
        fill_profile(lattice, lattice.y, ny, j, height, 0.0, sigma, reach)
        if shifted:
            fill_profile(
                lattice, lattice.shifted_x, nx, i, 1.0, side / 2.0, sigma, reach
            )
        return

    if sigma != lattice.sigma or reach != lattice.reach:
        cast_bells(lattice, sigma, reach)
    lattice.own_x.factor = lattice.bell - i
    if shifted:
        lattice.shifted_x.factor = lattice.half_bell - i - (side < 0)
        fill_profile(lattice, lattice.y, ny, j, height, 0.0, sigma, reach)
    else:
        lattice.y.factor = lattice.bell - j


cdef inline void fill_gains(
    const Lattice* lattice, Shape shape, bint shifted, Span columns,
    double sigma, double rate, double cutoff, double* gains,
) noexcept nogil:
    # Each column is written in whole vectors; the next one overwrites the excess.
    cdef Py_ssize_t i, j, n = round_up(lattice.ny, OVERRUN)
    cdef double own, other, own_square, other_square, factor, square, gain
    cdef const double* y_factor = lattice.y.factor
    cdef const double* y_square = lattice.y.square
    cdef const double* is_shifted = lattice.is_shifted
    cdef double* column
    for i in range(columns.start, columns.stop):
        column = gains + i * lattice.ny
        own, own_square = lattice.own_x.factor[i], lattice.own_x.square[i]
        other, other_square = lattice.shifted_x.factor[i], lattice.shifted_x.square[i]
        for j in range(n):
            factor = other if shifted and is_shifted[j] != 0 else own
            square = other_square if shifted and is_shifted[j] != 0 else own_square
            gain = factor * y_factor[j]
            gain = gain * radial_factor(shape, square + y_square[j], sigma) * rate
            column[j] = 0.0 if fabs(gain) < cutoff else gain


cdef inline bint is_beyond_reach(const Lattice* lattice, Py_ssize_t i) noexcept nogil:
    return lattice.own_x.factor[i] == 0 and lattice.shifted_x.factor[i] == 0


cdef inline Span within_reach(const Lattice* lattice) noexcept nogil:
    cdef Span columns = Span(0, lattice.nx)
    while columns.start < columns.stop and is_beyond_reach(lattice, columns.start):
        columns.start += 1
    while columns.start < columns.stop and is_beyond_reach(lattice, columns.stop - 1):
        columns.stop -= 1
    return columns


cdef Span spread(
    Lattice* lattice, Py_ssize_t i, Py_ssize_t j, double sigma, double rate,
    double cutoff, double* gains,
) noexcept nogil:
    """Write the gains about unit (i, j) for the returned span; the others are 0.

    A gain is neighbourhood * rate. Those under `cutoff` in the tail of a gaussian
    or a hat count as zero.
    """
    cdef Shape shape = lattice.shape
    # Beyond the squared offset `reach`, the shape is under the cutoff.
    cdef double reach = sigma * sigma
    if shape == GAUSSIAN or shape == MEXICAN_HAT:
        reach *= 1500 if cutoff < FAINTEST else 800 if cutoff < 1e-16 else (
            74 if shape == GAUSSIAN else 84
        )
    else:
        cutoff = 0.0
    fill_profiles(lattice, i, j, sigma, reach)

    cdef Span columns = Span(0, lattice.nx)
    if lattice.trims:
        columns = within_reach(lattice)

    # Constant arguments, so that each call compiles to its own vector loop.
    if shape == MEXICAN_HAT:
        fill_gains(lattice, MEXICAN_HAT, True, columns, sigma, rate, cutoff, gains)
    elif shape == DISC:
        fill_gains(lattice, DISC, True, columns, sigma, rate, cutoff, gains)
    elif shape == CONE:
        fill_gains(lattice, CONE, True, columns, sigma, rate, cutoff, gains)
    elif has_shifted_rows(lattice):
        fill_gains(lattice, GAUSSIAN, True, columns, sigma, rate, cutoff, gains)
    else:
        fill_gains(lattice, GAUSSIAN, False, columns, sigma, rate, cutoff, gains)
    return Span(columns.start * lattice.ny, columns.stop * lattice.ny)


cdef void write_influence(
    Lattice* lattice, Py_ssize_t i, Py_ssize_t j, double sigma, double* scratch,
    double* out,
) noexcept nogil:
    cdef Span span = spread(lattice, i, j, sigma, 1.0, 0.0, scratch)
    cdef Py_ssize_t unit
    memset(out, 0, lattice.nx * lattice.ny * sizeof(double))
    for unit in range(span.start, span.stop):
        out[unit] = scratch[unit]


cdef inline bint holds(array, bytes cells):
    if not (is_plain(array) and cnp.PyArray_NBYTES(<cnp.ndarray> array) == len(cells)):
        return False
    return memcmp(cnp.PyArray_DATA(<cnp.ndarray> array), <char*> cells, len(cells)) == 0


@cython.final
cdef class Stencil:
    """One neighbourhood, kept ready for single steps.

    `xx` and `yy` are the bytes of the coordinates that `spec` implies.
    """

    cdef Lattice lattice
    cdef double* scratch
    cdef list owner
    cdef bytes xx, yy

    def __cinit__(self, tuple spec not None, bytes xx not None, bytes yy not None):
        self.owner, self.xx, self.yy = [], xx, yy
        self.lattice = as_lattice(spec, self.owner)
        self.scratch = <double*> allocate(
            self.owner, self.lattice.nx * self.lattice.ny + OVERRUN, sizeof(double)
        )

    cpdef bint fits(self, xx, yy):
        """Return whether this is the neighbourhood of units at these coordinates."""
        return is_boxed(self.lattice.shape) or holds(xx, self.xx) and holds(yy, self.yy)

    def around(self, centre, double sigma, xx, yy, /):
        """Return the (nx, ny) neighbourhood of a unit, or None unless it `fits`."""
        cdef Py_ssize_t nx = self.lattice.nx, ny = self.lattice.ny, i, j
        if not self.fits(xx, yy):
            return None
        try:
            i, j = centre
        except (TypeError, ValueError):
            raise TypeError(f"a unit is a pair of integers, got {centre!r}") from None
        # A box is placed by arithmetic; the other shapes look up (i, j) as an index.
        if not is_boxed(self.lattice.shape):
            if not (-nx <= i < nx and -ny <= j < ny):
                raise IndexError(f"unit ({i}, {j}) is outside the {nx}x{ny} map")
            i, j = i + nx * (i < 0), j + ny * (j < 0)
        cdef cnp.npy_intp[2] shape = [nx, ny]
        cdef cnp.ndarray out = cnp.PyArray_SimpleNew(2, shape, cnp.NPY_DOUBLE)
        # The GIL stays held, so threads cannot meet in the scratch space.
        write_influence(
            &self.lattice, i, j, sigma, self.scratch, <double*> cnp.PyArray_DATA(out)
        )
        return out


def influences(tuple spec not None, const Py_ssize_t[::1] winners, double sigma):
    """Return the flat neighbourhood of each of `winners`, one to a row."""
    cdef list owner = []
    cdef Lattice lattice = as_lattice(spec, owner)
    cdef Py_ssize_t n_units = lattice.nx * lattice.ny, k
    result = np.empty((winners.shape[0], n_units))
    cdef double[:, ::1] out = result
    cdef double* scratch = <double*> allocate(owner, n_units + OVERRUN, sizeof(double))
    with nogil:
        for k in range(winners.shape[0]):
            require(0 <= winners[k] < n_units)
            write_influence(
                &lattice, winners[k] // lattice.ny, winners[k] % lattice.ny, sigma,
                scratch, &out[k, 0],
            )
    return result


def influence_of_offsets(Shape shape, dx, dy, double sigma):
    """Return a gaussian or a hat at the given offsets, for units off the lattice."""
    cdef const double[::1] squares = np.ravel(dx * dx + dy * dy)
    result = np.empty(squares.shape[0])
    cdef double[::1] out = result
    cdef Py_ssize_t u
    for u in range(out.shape[0]):
        out[u] = axis_factor(shape, 0, 0, squares[u], sigma, squares[u])
        out[u] *= radial_factor(shape, squares[u], sigma)
    return result.reshape(np.shape(dx))


def axis_tables(tuple spec not None, double sigma):
    """Return the factors of a separable shape, indexed [unit, winner] by axis.

    They are: along x within rows of the winner's parity; along x from a winner
    whose row lies half a unit left to the other rows (None without such rows;
    its transpose serves the other winners); and along y.
    """
    cdef list owner = []
    cdef Lattice lattice = as_lattice(spec, owner)
    cdef Py_ssize_t nx = lattice.nx, ny = lattice.ny, winner, k
    cdef double reach = 1500 * sigma * sigma
    own, shifted, y = np.empty((nx, nx)), np.empty((nx, nx)), np.empty((ny, ny))
    cdef double[:, ::1] own_view = own, shifted_view = shifted, y_view = y
    for winner in range(nx):
        fill_profiles(&lattice, winner, ny - 1, sigma, reach)
        for k in range(nx):
            own_view[k, winner] = lattice.own_x.factor[k]
            shifted_view[k, winner] = lattice.shifted_x.factor[k]
    for winner in range(ny):
        fill_profiles(&lattice, 0, winner, sigma, reach)
        for k in range(ny):
            y_view[k, winner] = lattice.y.factor[k]
    return own, shifted if has_shifted_rows(&lattice) else None, y
