from libc.stdint cimport uint16_t

from csom.kernels.packs cimport Frame, Pack
from csom.kernels.scores cimport Board, Tiles
from csom.kernels.simd cimport TILE

# Groups of whole tiles, each within a ball.
cdef struct Balls:
    Py_ssize_t n_groups, n_words
    const Py_ssize_t* edges  # the first tile of each group
    Tiles centres
    float* radii

# One thread's lists of the rows that must visit each group.
cdef struct Queues:
    float* centre_scores  # [row][group]
    int* homes  # by row, a near group
    uint16_t* needs  # a bit for each group, in `n_words` pairs for each row
    int* rows  # [group][place]
    int* lengths  # by group

cdef Balls new_balls(
    const Frame* frame, const Py_ssize_t[::1] edges, const double[:, ::1] centres,
    const double[::1] radii, list owner,
) except *
cdef Queues new_queues(const Balls* balls, const Pack* pack, list owner) except *
cdef void score_needed(
    const Frame* frame, const Pack* pack, const Tiles* tiles, const Board* board,
    const Balls* balls, const Queues* queues,
) noexcept nogil


cdef inline bint was_visited(
    const Balls* balls, const Queues* queues, Py_ssize_t row, Py_ssize_t group
) noexcept nogil:
    return queues.needs[2 * row * balls.n_words + group // TILE] >> group % TILE & 1
