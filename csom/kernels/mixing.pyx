"""The matrix product that smooths a batch epoch's sums.

Unlike BLAS it adds in order, so its result is the same on every machine.
"""

cimport numpy as cnp

from csom.kernels.neighborhood cimport Span
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport reserve
from csom.kernels.simd cimport Unaliased, at_least_one

cnp.import_array()

cdef enum:
    WIDTH = 16

MIX_WIDTH = WIDTH

# WIDTH columns of a stack of matrices, which may come from several of them.
cdef struct Strip:
    double* cells
    Py_ssize_t step  # from row to row
    Py_ssize_t[WIDTH] offsets  # the last column repeats to fill them
    bint is_contiguous


cdef inline void cut_strip(
    const double[:, :, :] stack, Py_ssize_t first, Strip* strip
) noexcept nogil:
    cdef Py_ssize_t n = stack.shape[2], size = sizeof(double), lane
    cdef Py_ssize_t matrix = first // n, column = first % n
    strip.cells, strip.step = <double*> &stack[0, 0, 0], stack.strides[1] // size
    strip.is_contiguous = True
    for lane in range(WIDTH):
        strip.offsets[lane] = matrix * (stack.strides[0] // size) + column
        strip.is_contiguous &= strip.offsets[lane] == strip.offsets[0] + lane
        if column + 1 < n:
            column += 1
        elif matrix + 1 < stack.shape[0]:
            matrix, column = matrix + 1, 0


cdef inline void copy_lanes(const double* cells, Unaliased out) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(WIDTH):
        out[lane] = cells[lane]


cdef inline void transfer(
    bint loads, const Strip* strip, Span rows, double* panel
) noexcept nogil:
    # Copies some rows of a strip to `panel`, or back.
    cdef Py_ssize_t row, lane
    cdef double* cells
    for row in range(rows.start, rows.stop):
        cells = strip.cells + row * strip.step
        if strip.is_contiguous and loads:
            copy_lanes(cells + strip.offsets[0], panel)
        elif strip.is_contiguous:
            copy_lanes(panel, cells + strip.offsets[0])
        else:
            for lane in range(WIDTH):
                if loads:
                    panel[lane] = cells[strip.offsets[lane]]
                else:
                    cells[strip.offsets[lane]] = panel[lane]
        panel += WIDTH


cdef inline void mix_pair(
    const double* table, Py_ssize_t gap, Py_ssize_t count, const double* panel,
    Unaliased out,
) noexcept nogil:
    # Two rows of the result, whose sums stay in registers.
    cdef double[WIDTH] first, second
    cdef Py_ssize_t source, lane
    cdef double a, b
    for lane in range(WIDTH):
        first[lane], second[lane] = out[lane], out[WIDTH + lane]
    for source in range(at_least_one(count)):
        a, b = table[source], table[gap + source]
        for lane in range(WIDTH):
            first[lane] += a * panel[source * WIDTH + lane]
            second[lane] += b * panel[source * WIDTH + lane]
    for lane in range(WIDTH):
        out[lane], out[WIDTH + lane] = first[lane], second[lane]


cdef inline void mix_panel(
    const double[:, ::1] table, const Span* bands, const double* panel,
    const Strip* target, bint adds, double* out,
) noexcept nogil:
    # An odd row out is its own partner.
    cdef Py_ssize_t a, start, lane
    cdef Span pair
    for a in range(0, table.shape[0], 2):
        pair, start = Span(a, min(a + 2, table.shape[0])), bands[a].start
        if not adds:
            for lane in range(2 * WIDTH):
                out[lane] = 0
        elif start == bands[a].stop:
            continue
        else:
            transfer(True, target, pair, out)
        if start < bands[a].stop:
            mix_pair(
                &table[a, start], (pair.stop - 1 - a) * table.shape[1],
                bands[a].stop - start, panel + start * WIDTH, out,
            )
        transfer(False, target, pair, out)


cdef inline Span band_of(const double[:, ::1] table, Py_ssize_t a) noexcept nogil:
    # The sources that rows a and a + 1 feel.
    cdef Py_ssize_t b = min(a + 1, table.shape[0] - 1), start = 0, stop = table.shape[1]
    while start < stop and table[a, start] == table[b, start] == 0:
        start += 1
    while start < stop and table[a, stop - 1] == table[b, stop - 1] == 0:
        stop -= 1
    return Span(start, stop)


def mix(
    const double[:, ::1] table, const double[:, :, :] sources, double[:, :, :] targets,
    bint adds,
):
    """Write `table @ sources` to `targets`, or add it. Their rows are contiguous."""
    cdef Py_ssize_t n_targets = table.shape[0], n_sources = table.shape[1], a, k
    cdef Py_ssize_t n_columns = sources.shape[0] * sources.shape[2]
    require(sources.shape[0] == targets.shape[0] and n_sources == sources.shape[1] > 0)
    require(sources.shape[2] == targets.shape[2] and n_targets == targets.shape[1] > 0)
    require(
        sources.shape[2] == 1
        or sources.strides[2] == targets.strides[2] == <Py_ssize_t> sizeof(double)
    )
    cdef list owner = []
    cdef Span* bands = <Span*> reserve(owner, n_targets, sizeof(Span))
    cdef double* panel = <double*> reserve(owner, n_sources + 2, WIDTH * sizeof(double))
    cdef Strip source, target
    with nogil:
        for a in range(0, n_targets, 2):
            bands[a] = band_of(table, a)
        for k in range((n_columns + WIDTH - 1) // WIDTH):
            cut_strip(sources, k * WIDTH, &source)
            cut_strip(targets, k * WIDTH, &target)
            transfer(True, &source, Span(0, n_sources), panel)
            mix_panel(table, bands, panel, &target, adds, panel + n_sources * WIDTH)
