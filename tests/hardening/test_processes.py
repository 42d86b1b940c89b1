"""Ctrl-C, worker processes and threads."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import csom
from csom import LVQ, MiniSom

from ..parity.twins import noise

DATA, LABELS = noise(4000, 64), np.arange(4000) % 3


@pytest.fixture(autouse=True)
def three_threads():
    csom.set_num_threads(3)
    yield
    csom.set_num_threads(None)


def interrupt(job, started=lambda: True):
    """Run `job`, which is all but endless, and press Ctrl-C once it has started."""
    ended, presses = threading.Event(), []

    def press():
        while not ended.wait(60 if presses else 0.1):
            if started():
                presses.append(signal.SIGINT)
                signal.raise_signal(signal.SIGINT)

    # A shell starts its background jobs with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    keyboard = threading.Thread(target=press)
    gc.disable()  # Python drops a Ctrl-C that lands in Hypothesis's gc callback.
    try:
        with pytest.raises(KeyboardInterrupt):
            keyboard.start()
            job()
    finally:
        gc.enable()
        ended.set()
        keyboard.join()
        signal.signal(signal.SIGINT, handler)
    assert len(presses) == 1


def endless_rows(n_features):
    return np.broadcast_to(noise(1, n_features), (10**10, n_features))


@pytest.mark.parametrize(
    "method", ["train_batch", "train_random", "train_epochs", "train_batch_offline"]
)
def test_ctrl_c_stops_training_and_leaves_a_usable_map(method):
    som = MiniSom(30, 30, 64, sigma=3, random_seed=0)
    count = 10**6 * (5 if method == "train_random" else 10**4)
    interrupt(lambda: getattr(som, method)(DATA, count))
    assert np.isfinite(som.get_weights()).all()
    twin = MiniSom(30, 30, 64, sigma=3)
    twin.get_weights()[...] = som.get_weights()
    for model in som, twin:
        model.train(DATA, 50)
    assert_array_equal(som.get_weights(), twin.get_weights())


def test_ctrl_c_leaves_the_weights_of_a_finished_step():
    # Each step moves every unit by the same small share toward 1.
    times = []

    def rate(start, t, n_steps):
        times.append(t)
        return 1e-7

    som = MiniSom(30, 30, 64, 42, decay_function=rate, neighborhood_function="bubble")
    som.get_weights()[...] = 0
    threads = set(sys._current_frames())
    interrupt(lambda: som.train(np.ones((1, 64)), 10**10), lambda: len(times) > 9000)
    assert np.ptp(som.get_weights()) == 0
    assert 0 < som.get_weights()[0, 0, 0] < 1
    assert set(sys._current_frames()) <= threads


@pytest.mark.parametrize(
    "method", ["quantization_error", "topographic_error", "activation_response"]
)
def test_ctrl_c_stops_a_search(method):
    som = MiniSom(30, 30, 64, random_seed=0)
    expected = som.winners(DATA)
    interrupt(lambda: getattr(som, method)(endless_rows(64)))
    assert_array_equal(som.winners(DATA), expected)


def test_ctrl_c_stops_lvq():
    lvq = LVQ(5, n_iter=10**12, random_state=0)
    interrupt(lambda: lvq.fit(DATA, LABELS), lambda: hasattr(lvq, "prototypes_"))
    assert np.isfinite(lvq.prototypes_).all()
    assert set(lvq.predict(DATA)) <= set(LABELS)


def train_on(som, lvq, data):
    som.train(data, 1000)
    som.train_batch_offline(data, 1)
    return som.winners(data), lvq.fit(data, LABELS).decision_function(data)


def models():
    return MiniSom(30, 30, 64, sigma=3, random_seed=0), LVQ(3, random_state=0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_fork_after_use_trains_as_its_parent():
    expected = train_on(*models(), DATA)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_equal(
            pool.apply_async(train_on, (*models(), DATA)).get(120), expected
        )


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_train_as_their_parent(backend):
    # Past `max_nbytes`, workers get the data and the weights as read-only memory maps.
    def job(som, lvq, data):
        som.train(data, 1000)
        return som.winners(data), lvq.fit(data, np.arange(len(data)) % 3).prototypes_

    jobs = [joblib.delayed(job)(*models(), DATA) for _ in range(2)]
    results = joblib.Parallel(2, backend=backend, max_nbytes=1000)(jobs)
    np.testing.assert_equal(results, [job(*models(), DATA)] * 2)


def test_threads_can_query_one_model():
    som, lvq = models()
    train_on(som, lvq, DATA)

    def query(start):
        rows = DATA[start::8]
        return (
            som.winners(rows),
            [(som.winner(row), som.activate(row).sum()) for row in rows[:100]],
            som.quantization_error(rows),
            som.topographic_error(rows),
            som.distortion_measure(rows),
            lvq.predict(rows),
        )

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(query, range(8)))
    np.testing.assert_equal(results, list(map(query, range(8))))


def test_writing_to_arrays_in_use_cannot_crash():
    som, data = MiniSom(20, 20, 64, sigma=3, random_seed=0), DATA.copy()
    weights, ended = som.get_weights(), threading.Event()

    def spoil():
        while not ended.wait(0.0005):
            for array in data, weights:
                array.flat[::997] = 1 if np.isnan(array.flat[0]) else np.nan

    with ThreadPoolExecutor(1) as pool:
        pool.submit(spoil)
        try:
            for _ in range(40):
                for job in lambda: som.train(data, 200), lambda: som.winners(data):
                    try:
                        cells = job()
                    except ValueError:
                        continue
                    assert cells is None or 0 <= cells.min() <= cells.max() < 20
        finally:
            ended.set()
