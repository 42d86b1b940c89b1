"""Kohonen's LVQ rules, one sample at a time.

A copy of the prototypes in tiles gives rough scores. They name the nearest
prototypes unless two are nearly tied, and then the exact search decides.
"""

from csom.kernels.tiles import pack

cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy

from csom.kernels.bmu cimport Codebook, Podium, as_codebook, empty_podium, nearest_two
from csom.kernels.distance cimport EUCLIDEAN, MINKOWSKI, Metric, distance
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport round_up
from csom.kernels.tiles cimport TILE, score_tile
from csom.kernels.update cimport pull_toward

cnp.import_array()

cpdef enum Method:
    LVQ1
    OLVQ1
    LVQ21
    LVQ3

cdef enum:
    # Scores are doubles rounded to float32, so each errs by under one such step.
    TIED_WITHIN = 4

cdef struct Model:
    Codebook codebook
    double* prototypes
    const Py_ssize_t* owners
    double* tiles
    float* scores
    double scale, reach


cdef inline int32_t as_key(const float* score) noexcept nogil:
    # Non-negative floats order as integers, which lets a minimum vectorise.
    cdef int32_t key
    memcpy(&key, score, sizeof(key))
    return key


cdef inline Py_ssize_t pop_lowest(float* scores, int32_t count) noexcept nogil:
    # Return the place of the lowest score, or -1 if another is nearly as low.
    cdef int32_t lowest = INT32_MAX, n_low = 0, place = 0, k
    cdef bint low
    for k in range(count):
        lowest = min(lowest, as_key(scores + k))
    for k in range(count):
        low = as_key(scores + k) - lowest <= TIED_WITHIN
        n_low += low
        place |= k if low else 0
    if n_low > 1:
        return -1
    scores[place] = INFINITY
    return place


cdef inline Podium nearest(
    const Model* model, const double* sample, bint both
) noexcept nogil:
    # The nearest prototype, or `both` of the nearest two, without their distances.
    cdef const Codebook* book = &model.codebook
    cdef Py_ssize_t n = book.n_features, padded = round_up(book.n_units, TILE), k
    cdef Podium podium = empty_podium()
    if book.metric != MINKOWSKI:
        for k in range(padded // TILE):
            score_tile(
                model.tiles + k * TILE * n, n, book.metric, sample, model.scale,
                model.scores + k * TILE,
            )
        for k in range(book.n_units, padded):
            model.scores[k] = INFINITY
        podium.first = pop_lowest(model.scores, padded)
        if both and podium.first >= 0:
            podium.second = pop_lowest(model.scores, padded)
    if (podium.second if both else podium.first) < 0:
        return nearest_two(book, sample)
    return podium


cdef inline double distance_to(
    const Model* model, Py_ssize_t k, const double* sample
) noexcept nogil:
    cdef const Codebook* book = &model.codebook
    return distance(
        book.metric, book.p, sample, book.units + k * book.n_features, book.n_features
    )


cdef inline void move(
    const Model* model, Py_ssize_t k, const double* sample, double gain
) noexcept nogil:
    cdef Py_ssize_t n = model.codebook.n_features, f
    cdef double* prototype = model.prototypes + k * n
    cdef double* column = model.tiles + k // TILE * TILE * n + k % TILE
    # A push grows with the distance, so without this limit it can feed itself.
    if gain < 0 and distance_to(model, k, sample) > model.reach:
        return
    pull_toward(prototype, sample, gain, n)
    for f in range(n):
        column[f * TILE] = prototype[f]


cdef inline void move_winner(
    const Model* model, const double* sample, Py_ssize_t label, double rate,
    double* own_rates,
) noexcept nogil:
    # LVQ1; or, given `own_rates`, OLVQ1, for which `rate` is their ceiling.
    cdef Py_ssize_t k = nearest(model, sample, False).first
    if k < 0:
        return
    cdef double sign = 1 if model.owners[k] == label else -1
    if own_rates:
        move(model, k, sample, sign * own_rates[k])
        own_rates[k] = min(rate, own_rates[k] / (1 + sign * own_rates[k]))
    else:
        move(model, k, sample, sign * rate)


cdef inline void move_pair(
    const Model* model, const double* sample, Py_ssize_t label, double rate,
    double least_ratio, double epsilon,
) noexcept nogil:
    # LVQ3, which is LVQ2.1 when `epsilon` is 0.
    cdef Podium podium = nearest(model, sample, True)
    cdef Py_ssize_t first = podium.first, second = podium.second
    if second < 0:
        return
    cdef bint first_right = model.owners[first] == label
    if first_right != (model.owners[second] == label):
        # A product, since the ratio of the distances can be 0 / 0.
        if distance_to(model, first, sample) > (
            least_ratio * distance_to(model, second, sample)
        ):
            move(model, first, sample, rate if first_right else -rate)
            move(model, second, sample, -rate if first_right else rate)
    elif first_right and epsilon:
        move(model, first, sample, epsilon * rate)
        move(model, second, sample, epsilon * rate)


def train(
    double[:, ::1] prototypes, const Py_ssize_t[::1] owners, double[::1] own_rates,
    const double[:, ::1] samples, const Py_ssize_t[::1] labels,
    const double[::1] rates, Method method, Metric metric, double p, double window,
    double epsilon, double reach, double scale,
):
    """Learn each of the finite `samples` in turn, at its rate, in place.

    `owners` and `labels` number the classes of the prototypes and the samples.
    No sample pushes a prototype that is beyond `reach`. `scale` brings the
    distances near 1.
    """
    cdef Model model
    model.codebook = as_codebook(prototypes, metric, p)
    cdef Py_ssize_t count = prototypes.shape[0], step
    require(owners.shape[0] == own_rates.shape[0] == count <= 1 << 30)
    require(samples.shape[0] == labels.shape[0] == rates.shape[0])
    require(samples.shape[1] == prototypes.shape[1])
    cdef double[:, :, ::1] tiles = pack(prototypes)
    cdef list owner = []
    model.prototypes, model.owners = &prototypes[0, 0], &owners[0]
    model.tiles = &tiles[0, 0, 0]
    model.scores = <float*> allocate(owner, round_up(count, TILE), sizeof(float))
    model.scale = scale * scale if metric == EUCLIDEAN else scale
    model.reach = reach
    with nogil:
        for step in range(samples.shape[0]):
            if method == LVQ1 or method == OLVQ1:
                move_winner(
                    &model, &samples[step, 0], labels[step], rates[step],
                    &own_rates[0] if method == OLVQ1 else NULL,
                )
            else:
                move_pair(
                    &model, &samples[step, 0], labels[step], rates[step],
                    (1 - window) / (1 + window), epsilon if method == LVQ3 else 0,
                )
