"""Every path of the fit against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import csom
from csom.estimators import SOM
from tests.estimators import reference
from tests.estimators.reference import blobs

layouts = pytest.mark.parametrize(
    "layout",
    [
        {"topology": topology, "toroidal": toroidal}
        for topology in ("rectangular", "hexagonal")
        for toroidal in (False, True)
    ],
    ids=lambda layout: "-".join(map(str, layout.values())),
)
neighborhoods = pytest.mark.parametrize("neighborhood", reference.NEIGHBORHOODS)
gaps = pytest.mark.parametrize("missing", [0, 0.2])


@layouts
@gaps
def test_batch_training_and_its_history(layout, missing):
    X, shape = blobs(700, 12, missing), (13, 10)
    weights = np.random.default_rng(1).uniform(0, 3, len(X))
    units = blobs(130, 12, seed=2)
    som = SOM(sigma=3.3, final_sigma=1.2, **layout)
    som.set_params(n_epochs=5, init=units.reshape(*shape, -1))
    som.fit(X, sample_weight=weights)

    apart, history = reference.grid_distances(shape, **layout), []
    for sigma in np.geomspace(3.3, 1.2, 5):
        influence = reference.NEIGHBORHOODS["gaussian"](apart, sigma)
        units = reference.batch_epoch(X, units, influence, weights)
        history.append(reference.errors(X, units, apart, weights))
    assert_allclose(list(som.history_.values()), np.transpose(history))
    assert_array_equal(som.labels_, reference.distances(X, units).argmin(axis=1))
    assert_allclose(som.weights_.reshape(units.shape), units, atol=1e-10)
    assert_allclose(som.hits_.ravel(), np.bincount(som.labels_, weights, 130))


@layouts
@neighborhoods
@gaps
def test_online_training(layout, neighborhood, missing):
    X, shape = blobs(200, 12, missing), (13, 10)
    units = blobs(130, 12, seed=2)
    som = SOM(algorithm="online", neighborhood=neighborhood, random_state=0, **layout)
    som.set_params(sigma=3.3, final_sigma=1.2, n_epochs=2)
    som.set_params(init=units.reshape(*shape, -1)).fit(X)

    apart = reference.grid_distances(shape, **layout)
    for epoch in range(2):
        order = np.random.default_rng([som._seed, epoch * 10**6]).permutation(len(X))
        for clock, x in zip(epoch + np.arange(200) / 200, X[order], strict=True):
            sigma = 3.3 * (1.2 / 3.3) ** min(clock, 1)
            influence = reference.NEIGHBORHOODS[neighborhood](apart, sigma)
            units = reference.online_step(
                x, units, influence, 0.5 * 0.05 ** (clock / 2)
            )
    assert_allclose(som.weights_.reshape(units.shape), units, atol=1e-10)


@given(
    shape=st.tuples(st.integers(1, 30), st.sampled_from([2, 4, 6, 22])),
    topology=st.sampled_from(["rectangular", "hexagonal"]),
    toroidal=st.booleans(),
    neighborhood=st.sampled_from(sorted(reference.NEIGHBORHOODS)),
    sigma=st.sampled_from([0.9, 1.1, 2.3, 7.7]),
    n_features=st.integers(1, 40),
    missing=st.sampled_from([0, 0.1, 0.7]),
)
def test_one_batch_epoch_on_any_map(
    shape, topology, toroidal, neighborhood, sigma, n_features, missing
):
    X = blobs(520, n_features, missing)
    units = blobs(np.prod(shape), n_features, seed=1)
    som = SOM(topology=topology, toroidal=toroidal, neighborhood=neighborhood)
    som.set_params(final_sigma=sigma, n_epochs=1, init=units.reshape(*shape, -1)).fit(X)
    apart = reference.grid_distances(shape, topology, toroidal)
    influence = reference.NEIGHBORHOODS[neighborhood](apart, sigma)
    expected = reference.batch_epoch(X, units, influence, np.ones(len(X)))
    assert_allclose(som.weights_.reshape(units.shape), expected, atol=1e-9)

    som.weights_ = som.init
    found = som.quantization_error(X), som.topographic_error(X)
    assert_allclose(found, reference.errors(X, units, apart))


def test_history_of_many_rows_is_a_sample():
    X = blobs(12_000, 3)
    som = SOM((5, 5), n_epochs=3).fit(X)
    expected = reference.errors(X[::11], som.weights_, reference.grid_distances((5, 5)))
    assert_allclose([values[-1] for values in som.history_.values()], expected)


def test_whole_weights_are_repeats():
    X = blobs(300, 4, missing=0.1)
    counts = np.random.default_rng(0).integers(4, size=len(X))
    weighted = SOM().fit(X, sample_weight=counts)
    assert_allclose(weighted.weights_, SOM().fit(X.repeat(counts, axis=0)).weights_)


def test_large_weights_do_not_make_a_huge_map(iris):
    assert SOM().fit(iris, sample_weight=np.full(150, 1e9)).grid_.nx == 14


def test_online_training_draws_rows_by_weight():
    X = np.repeat([[0.0], [1.0], [1e6]], 1000, axis=0)
    weights = np.repeat([1, 3, 0], 1000)
    som = SOM((1, 1), algorithm="online", learning_rate=0.01, random_state=0, tol=None)
    assert som.fit(X, sample_weight=weights).weights_ == pytest.approx(0.75, abs=0.02)


def test_early_stopping_waits_for_the_final_sigma(iris):
    stopped = SOM(n_epochs=100).fit(iris)
    full = SOM(n_epochs=100, tol=None).fit(iris)
    assert 80 < stopped.n_iter_ < full.n_iter_ == 100
    assert [len(values) for values in stopped.history_.values()] == [
        stopped.n_iter_
    ] * 2
    assert_allclose(stopped.weights_, full.weights_, atol=0.01)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_threads_change_nothing(algorithm):
    X, maps = blobs(6000, 20, missing=0.1), []
    for n_threads in (1, 3):
        csom.set_num_threads(n_threads)
        try:
            maps.append(SOM(algorithm=algorithm, n_epochs=2, random_state=0).fit(X))
        finally:
            csom.set_num_threads(None)
    assert_array_equal(maps[0].weights_, maps[1].weights_)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("size", [10, 500])
def test_a_stream_of_batches_is_nearly_as_good_as_a_fit(algorithm, size):
    X = blobs(2000, 5)
    som = SOM((6, 6), algorithm=algorithm, n_epochs=10, random_state=0)
    for batch in np.split(np.tile(X, (3, 1)), 6000 // size)[:150]:
        som.partial_fit(batch)
    whole = SOM((6, 6)).fit(X)
    assert som.quantization_error(X) < 1.08 * whole.quantization_error(X)
    assert som.topographic_error(X) < whole.topographic_error(X) + 0.1
    assert len(som.history_["topographic_error"]) == som.n_iter_
    assert_array_equal(som.labels_, som.predict(batch))


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_one_more_row_does_not_undo_a_fit(iris, algorithm):
    som = SOM(algorithm=algorithm, random_state=0).fit(iris)
    before = som.quantization_error(iris)
    som.partial_fit([[5.0, np.nan, 1.5, 0.2]])
    assert som.quantization_error(iris) == pytest.approx(before, rel=0.01)
