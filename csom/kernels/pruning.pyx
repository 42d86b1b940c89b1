"""Ruling out groups of units for each row, by the triangle inequality.

A row is scored against the groups' centres, and then against the nearest group, its
home. Its winner is at least as near as the best unit there, so it need visit only the
groups whose balls come within that reach. Rows queue up by group, so that each tile
meets whole bundles of them.
"""

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, sqrtf
from libc.stdint cimport uint32_t

from csom.kernels.neighborhood cimport Span
from csom.kernels.rows cimport require
from csom.kernels.scores cimport (
    BUNDLE,
    NO_KEY,
    as_key,
    as_score,
    pack_points,
    score_rows,
    set_limits,
)
from csom.kernels.scratch cimport allocate, reserve
from csom.kernels.simd cimport at_least_one, muladd, round_up

cnp.import_array()

cdef enum:
    MAX_GROUPS = 1 << 12
    QUEUE = 48  # whole bundles on every build

cdef uint32_t[TILE] BITS = [1 << lane for lane in range(TILE)]
# Each shift of this de Bruijn sequence begins with five bits of its own.
cdef enum:
    SEQUENCE = 0x077CB531
cdef unsigned char[32] SHIFTS = sorted(
    range(32), key=lambda shift: (SEQUENCE << shift) % 2**32
)

# The arguments of `score_needed`.
cdef struct Job:
    const Frame* frame
    const Pack* pack
    const Tiles* tiles
    const Board* board
    const Balls* balls
    Queues queues


cdef Balls new_balls(
    const Frame* frame, const Py_ssize_t[::1] edges, const double[:, ::1] centres,
    const double[::1] radii, list owner,
) except *:
    cdef Py_ssize_t n_groups = centres.shape[0], n_lanes = round_up(n_groups, TILE), g
    require(0 < edges.shape[0] - 1 == radii.shape[0] == n_groups <= MAX_GROUPS)
    order = np.arange(n_lanes, dtype=np.intp)
    order[n_groups:] = -1
    owner.append(edges)
    cdef Balls balls = Balls(
        n_groups, (n_groups + 31) // 32, &edges[0],
        pack_points(frame, centres, order, owner),
        <float*> reserve(owner, n_lanes, sizeof(float)),
    )
    for g in range(n_lanes):
        balls.radii[g] = <float> (radii[g] * frame.scale) if g < n_groups else NAN
    return balls


cdef Queues new_queues(const Balls* balls, const Pack* pack, list owner) except *:
    cdef Py_ssize_t n_rows = pack.capacity, width = balls.centres.count * TILE
    return Queues(
        <float*> reserve(owner, (n_rows + 1) * width, sizeof(float)),
        <int*> reserve(owner, n_rows + BUNDLE, sizeof(int)),
        <uint16_t*> allocate(owner, n_rows * balls.n_words, sizeof(uint32_t)),
        <int*> reserve(owner, balls.n_groups * QUEUE, sizeof(int)),
        <int*> allocate(owner, balls.n_groups, sizeof(int)),
    )


cdef void serve(const Job* job, Py_ssize_t group) noexcept nogil:
    if job.queues.lengths[group]:
        score_rows(
            job.frame, job.pack, job.queues.rows + group * QUEUE,
            job.queues.lengths[group], job.tiles,
            Span(job.balls.edges[group], job.balls.edges[group + 1]), job.board, NULL,
        )
        job.queues.lengths[group] = 0


cdef inline void enqueue(
    const Job* job, Py_ssize_t group, Py_ssize_t row
) noexcept nogil:
    cdef int length = job.queues.lengths[group]
    job.queues.rows[group * QUEUE + length] = <int> row
    job.queues.lengths[group] = length + 1
    if length + 1 == QUEUE:
        serve(job, group)


cdef inline void serve_all(const Job* job) noexcept nogil:
    cdef Py_ssize_t group
    for group in range(job.balls.n_groups):
        serve(job, group)


cdef void find_homes(const Job* job) noexcept nogil:
    # Any group would be correct, so the scores' low bits can make way for its number.
    cdef const Tiles* centres = &job.balls.centres
    cdef Py_ssize_t n_rows = job.pack.n_rows, n_tiles = centres.count, row
    cdef const float* scores = job.queues.centre_scores
    cdef int* homes = job.queues.homes
    cdef int lowest, group, last = <int> job.balls.n_groups - 1
    for row in range(n_rows):
        homes[row] = <int> row
    score_rows(
        job.frame, job.pack, homes, n_rows, centres, Span(0, n_tiles), job.board,
        job.queues.centre_scores,
    )
    for row in range(n_rows):
        lowest = NO_KEY
        for group in range(<int> at_least_one(n_tiles) * TILE):
            lowest = min(lowest, as_key(scores[group]) & -MAX_GROUPS | group)
        homes[row] = min(lowest & MAX_GROUPS - 1, last)
        scores += n_tiles * TILE


cdef inline uint32_t within_reach(
    bint squared, float reach, float factor, float constant, const float* scores,
    const float* radii,
) noexcept nogil:
    # A bit for each group of a tile.
    cdef uint32_t bits = 0
    cdef float bound
    cdef int lane
    for lane in range(TILE):
        bound = reach + radii[lane]
        bound = muladd(bound * bound if squared else bound, factor, constant)
        bits |= BITS[lane] & -<uint32_t> (scores[lane] <= bound)
    return bits


cdef inline void mark_needs(bint squared, const Job* job) noexcept nogil:
    # A unit within reach puts its group's centre within reach + radius, and the
    # centre's score errs like any other. Here the error in the norm counts too.
    cdef const Balls* balls = job.balls
    cdef float margin = 2 * job.tiles.error, norm_error = job.frame.norm_error, reach
    cdef const float* norms = job.pack.norms
    cdef int* limits = job.board.last_limits
    cdef Py_ssize_t n_rows = job.pack.n_rows, n_tiles = balls.centres.count, row, t
    for row in range(n_rows):
        reach = as_score(min(limits[row], as_key(INFINITY))) + norm_error * norms[row]
        limits[row] = as_key(sqrtf(reach) if squared else reach)
    for row in range(n_rows):
        for t in range(at_least_one(n_tiles)):
            job.queues.needs[2 * row * balls.n_words + t] = <uint16_t> within_reach(
                squared, as_score(limits[row]), 1 + margin,
                (margin + norm_error) * norms[row],
                job.queues.centre_scores + (row * n_tiles + t) * TILE,
                balls.radii + t * TILE,
            )


cdef inline int lowest_bit(uint32_t bits) noexcept nogil:
    return SHIFTS[<uint32_t> ((bits & -bits) * SEQUENCE) >> 27]


cdef void score_needed(
    const Frame* frame, const Pack* pack, const Tiles* tiles, const Board* board,
    const Balls* balls, const Queues* queues,
) noexcept nogil:
    """Score each row against the groups that may hold its winner, or its runner-up."""
    cdef Job job = Job(frame, pack, tiles, board, balls, queues[0])
    cdef Py_ssize_t n_words = balls.n_words, row, word, home
    cdef const uint16_t* needs = queues.needs
    cdef uint32_t bits
    find_homes(&job)
    for row in range(pack.n_rows):
        enqueue(&job, queues.homes[row], row)
    serve_all(&job)

    set_limits(pack, tiles, board)
    if frame.squared:
        mark_needs(True, &job)
    else:
        mark_needs(False, &job)
    for row in range(pack.n_rows):
        home = queues.homes[row]
        for word in range(n_words):
            bits = needs[0] | <uint32_t> needs[1] << 16
            bits &= ~(<uint32_t> (home >> 5 == word) << (home & 31))
            needs += 2
            while bits:
                enqueue(&job, 32 * word + lowest_bit(bits), row)
                bits &= bits - 1
    serve_all(&job)
