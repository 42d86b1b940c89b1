"""Kohonen's LVQ rules, one sample at a time."""

from csom.kernels.bmu cimport Codebook, as_codebook
from csom.kernels.distance cimport Metric, distance
from csom.kernels.lvq_search cimport (
    Finder,
    exclude,
    measure,
    nearest_in,
    new_finder,
    refresh,
)
from csom.kernels.rows cimport require
from csom.kernels.update cimport pull_toward

cpdef enum Method:
    LVQ1
    OLVQ1
    LVQ21
    LVQ3

cdef struct Model:
    Finder finder
    double* prototypes
    const Py_ssize_t* owners
    double reach


cdef inline Py_ssize_t nearest(const Model* model, const double* sample) noexcept nogil:
    return nearest_in(&model.finder, sample, 0, model.finder.codebook.n_units)


cdef inline double distance_to(
    const Model* model, Py_ssize_t k, const double* sample
) noexcept nogil:
    cdef const Codebook* book = &model.finder.codebook
    return distance(
        book.metric, book.p, sample, book.units + k * book.n_features, book.n_features
    )


cdef inline void move(
    const Model* model, Py_ssize_t k, const double* sample, double gain
) noexcept nogil:
    cdef Py_ssize_t n_features = model.finder.codebook.n_features
    # A push grows with the distance, so without this limit it can feed itself.
    if gain < 0 and distance_to(model, k, sample) > model.reach:
        return
    pull_toward(model.prototypes + k * n_features, sample, gain, n_features)
    refresh(&model.finder, k)


cdef inline void move_winner(
    const Model* model, const double* sample, Py_ssize_t label, double rate,
    double* own_rates,
) noexcept nogil:
    # LVQ1; or, given `own_rates`, OLVQ1, for which `rate` is their ceiling.
    cdef Py_ssize_t k = nearest(model, sample)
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
    cdef Py_ssize_t first = nearest(model, sample)
    if first < 0:
        return
    exclude(&model.finder, first, first + 1)
    cdef Py_ssize_t second = nearest(model, sample)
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
    double epsilon, const double[::1] corner, double reach,
):
    """Learn each of the finite `samples` in turn, at its rate, in place.

    `owners` and `labels` number the classes of the prototypes and the samples.
    The samples lie within `reach` of `corner`, and push no prototype that is
    farther from them than that.
    """
    require(owners.shape[0] == own_rates.shape[0] == prototypes.shape[0])
    require(samples.shape[0] == labels.shape[0] == rates.shape[0])
    require(samples.shape[1] == prototypes.shape[1])
    cdef list owner = []
    cdef Model model
    cdef Py_ssize_t step
    model.finder = new_finder(as_codebook(prototypes, metric, p), corner, reach, owner)
    model.prototypes, model.owners, model.reach = &prototypes[0, 0], &owners[0], reach
    with nogil:
        for step in range(samples.shape[0]):
            measure(&model.finder, &samples[step, 0])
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
