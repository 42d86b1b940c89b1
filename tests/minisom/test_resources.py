"""Memory grows with the map and not with the job; threads and forks are safe."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import minisom
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from csom import MiniSom

from ..parity.twins import ERRORS, Twins, noise, run_python


@contextmanager
def memory_under(megabytes):
    tracemalloc.start()
    try:
        yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < megabytes * 1e6


@pytest.mark.parametrize("method", ERRORS)
def test_error_measures_on_a_large_map(method):
    reference, som = Twins(115, 115, 3, classes=(minisom.MiniSom, MiniSom))
    rows = noise(50, 3) - 1.25
    data = np.tile(rows, (2000, 1))
    with memory_under(50):
        actual = getattr(som, method)(data)
    repeats = 2000 if method == "distortion_measure" else 1
    assert actual == pytest.approx(getattr(reference, method)(rows) * repeats, 1e-9)


ACTIONS = {
    "winners": lambda som, data: som.winners(data),
    "quantization": lambda som, data: som.quantization(data),
    "response": lambda som, data: som.activation_response(data),
    "win_map": lambda som, data: som.win_map(data, return_indices=True),
    "classify": lambda som, data: som.classify(
        data, som.labels_map(data[:9], range(9))
    ),
    "batch": lambda som, data: som.train_batch_offline(data, 1),
    "distance_map": lambda som, data: som.distance_map(),
}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_no_matrix_of_rows_or_units_by_units(action):
    som, data = MiniSom(70, 70, 3, random_seed=0), noise(5000, 3)
    with memory_under(20):  # Either matrix would take 190 MB.
        action(som, data)


def test_callable_distance_needs_no_matrix_of_rows_by_units():
    som = MiniSom(50, 50, 1, activation_distance=lambda x, w: abs(x - w)[:, :, 0])
    data = noise(1000, 1)
    with memory_under(5):  # The matrix would take 20 MB.
        som.quantization_error(data)
        som.topographic_error(data)


@pytest.mark.parametrize(
    "train",
    [
        lambda som, data: som.train(data, 100, random_order=True, use_epochs=True),
        lambda som, data: som.train_epochs(data, 100),
        lambda som, data: som.train_batch(data, 2_000_000),
    ],
    ids=["use_epochs", "train_epochs", "train_batch"],
)
def test_no_list_of_every_step(train):
    som, data = MiniSom(1, 2, 1), noise(20_000, 1)
    with memory_under(8):  # The list would take 16 MB.
        train(som, data)


def test_a_billion_steps_begin_without_a_list_of_them():
    def stop(rate, t, max_iter):
        raise InterruptedError

    som, data = MiniSom(2, 2, 1, decay_function=stop), noise(1_000_000, 1)
    with memory_under(50), pytest.raises(InterruptedError):
        som.train(data, 1000, random_order=True, use_epochs=True)


def test_threads_can_share_a_map_for_searching():
    som, data = MiniSom(20, 20, 8, random_seed=0), noise(20_000, 8)

    def search(_):
        return np.vstack([som.winners(data), [som.winner(x) for x in data[:500]]])

    expected = search(None)
    with ThreadPoolExecutor(4) as pool:
        for actual in pool.map(search, range(8)):
            assert_array_equal(actual, expected)


FORK_AFTER_USE = """
import multiprocessing
import numpy as np
import csom

def job(_):
    data = np.random.default_rng(0).random((20_000, 16))
    som = csom.MiniSom(30, 30, 16, sigma=3, random_seed=0)
    som.train(data, 2000)
    som.train_batch_offline(data, 1)
    return som.quantization_error(data)

csom.set_num_threads(2)
expected = job(None)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(job, range(2)).get(60) == [expected] * 2)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_after_threads_were_used():
    assert run_python("-c", FORK_AFTER_USE).stdout == "True\n"
