"""The winner of an online step, from the scores that a sweep has left.

The units whose scores are within the error bound of the best go to the exact distance.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, fabs, isnan, sqrt
from libc.stdint cimport uint64_t

from csom.kernels.bmu cimport Podium, empty_podium, enter
from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    COSINE_GUARD,
    COSINE_GUARDED_FROM,
    MANHATTAN,
    distance,
    squared_norm,
)
from csom.kernels.forecast cimport error_bound
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport TILE, at_least_one, larger, smaller
from csom.kernels.sweeps cimport list_pending
from csom.kernels.tiles cimport Pending
from csom.kernels.update cimport pull_toward

cnp.import_array()

cdef extern from *:
    const double TWINS "1e-9"  # as a share of the data's spread
    const double TIE "1e-11"  # as a share of the sample's norm plus the distance


cdef Contest new_contest(const Map* som, list owner) except *:
    # A cosine's guard hides smaller distances than its error.
    cdef double touching = (
        single_error(som) if som.metric == COSINE else TWINS / som.scale
    )
    cdef double* unit = <double*> allocate(owner, som.n_features, sizeof(double))
    return Contest(unit, 0, touching, False, False)


cdef double single_error(const Map* som) noexcept nogil:
    """Bound the absolute error of the scores for NEXT_SAMPLE."""
    # Sums of non-negative float64 terms err far less than the rounding to float32
    # does, so it need only take in underflow and all twins. But on whether to guard
    # a cosine, the filter and the exact distance can disagree.
    if som.metric == COSINE:
        return COSINE_GUARD / COSINE_GUARDED_FROM
    if som.metric == MANHATTAN or som.metric == CHEBYSHEV:
        return TWINS
    return TWINS * TWINS


cdef double block_error(const Map* som, double overshoot) noexcept nogil:
    """Bound that for NEXT_BLOCK. A helper that sat the sweep out can only raise it."""
    cdef Py_ssize_t thread, lane
    cdef float top = 0
    for thread in range(som.crew.size):
        for lane in range(TILE):
            top = larger(som.desks[thread].forecast.tops[lane], top)
    return error_bound(&som.desks[0].forecast, top, overshoot) + TWINS * TWINS


cdef double exact_distance(
    const Map* som, Contest* contest, Py_ssize_t unit, const double* sample
) noexcept nogil:
    # Replays the pending steps on a copy of the unit.
    cdef Py_ssize_t n = som.n_features, tile = unit // TILE, lane = unit % TILE, k
    cdef Pending pending
    for k in range(n):
        contest.unit[k] = som.tiles[(tile * n + k) * TILE + lane]
    list_pending(som, som.desks[0], tile, &pending)
    for k in range(pending.count):
        pull_toward(contest.unit, pending.samples[k], pending.gains[k][lane], n)
    contest.n_verified += 1
    return distance(som.metric, 2.0, sample, contest.unit, n)


cdef inline void blank_spare_lanes(const Map* som, float* scores) noexcept nogil:
    cdef float* last = scores + (som.n_tiles - 1) * TILE
    cdef int lane, filled = <int> (som.n_units - (som.n_tiles - 1) * TILE)
    cdef float lowest = -INFINITY, highest = INFINITY
    for lane in range(TILE):
        last[lane] = larger(last[lane], lowest if lane < filled else highest)


cdef inline float lowest_by_lane(
    const float* scores, Py_ssize_t n_tiles, float* lows
) noexcept nogil:
    # Writes each lane's lowest score, and returns the lowest of all.
    cdef float[TILE] lowest
    cdef Py_ssize_t t, lane
    for lane in range(TILE):
        lowest[lane] = INFINITY
    for t in range(at_least_one(n_tiles)):
        for lane in range(TILE):
            lowest[lane] = smaller(scores[t * TILE + lane], lowest[lane])
    for lane in range(TILE):
        lows[lane] = lowest[lane]
    for lane in range(8):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 8])
    for lane in range(4):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 4])
    return smaller(smaller(lowest[0], lowest[2]), smaller(lowest[1], lowest[3]))


cdef inline Py_ssize_t only_candidate(
    const float* scores, Py_ssize_t n_tiles, const float* lows, float limit
) noexcept nogil:
    # The one unit whose score is not above `limit`; -1 if there are several. Each
    # such lane, and then tile, adds its index and a mark that is too large to be one.
    cdef int lane, lanes = 0
    cdef uint64_t tiles = 0, mark = <uint64_t> 1 << 32
    cdef Py_ssize_t t
    for lane in range(TILE):
        lanes += (256 + lane) & -<int> (not lows[lane] > limit)
    if lanes >> 8 != 1:
        return -1
    lane = lanes - 256
    for t in range(n_tiles):
        tiles += (mark + t) & -<uint64_t> (not scores[t * TILE + lane] > limit)
    return <Py_ssize_t> (tiles - mark) * TILE + lane if tiles >> 32 == 1 else -1


cdef Py_ssize_t find_winner(
    const Map* som, Contest* contest, double error, bint watches_ties
) noexcept nogil:
    """Return the next step's nearest unit, or -1 if a distance is NaN.

    The scores are right to within `error`, plus their rounding to float32. A unit
    whose score is NaN may be overlooked; it has diverged, and stays so.
    """
    cdef float* scores = som.scores + som.n_pending * som.stride
    cdef const double* sample = som.desks[0].upcoming[som.n_pending]
    cdef float[TILE] lows
    blank_spare_lanes(som, scores)
    cdef double best = lowest_by_lane(scores, som.n_tiles, lows), norm = 0, margin
    cdef double slack = fabs(best) * 5e-7 + 2 * error
    if watches_ties:  # Every unit that ties must then be a candidate, on any build.
        norm = sqrt(squared_norm(sample, som.n_features))
        margin = 2 * TIE * norm * som.scale
        slack += margin * (2 * sqrt(fabs(best) + error) + margin)
    cdef float limit = <float> (best + slack)

    contest.saw_twins = contest.saw_tie = False
    cdef Py_ssize_t unit = only_candidate(scores, som.n_tiles, lows, limit), lane, t
    if unit >= 0:
        return unit

    cdef Podium podium = empty_podium()
    cdef double value
    for lane in range(TILE):
        if lows[lane] > limit:
            continue
        for t in range((som.n_units - lane + TILE - 1) // TILE):
            unit = t * TILE + lane
            if not scores[unit] > limit:
                value = exact_distance(som, contest, unit, sample)
                if isnan(value):
                    return -1
                enter(&podium, unit, value)
    value = podium.first_distance
    contest.saw_twins = podium.second_distance < contest.touching
    contest.saw_tie = podium.second_distance - value <= TIE * (norm + value)
    return podium.first
