"""Neither the instruction set nor the thread count changes a bit of any result."""

import json
from pathlib import Path

import minisom
import pytest

import csom.kernels

from .twins import Twins, ignore_advice, noise, run_python

pytestmark = ignore_advice


def run_jobs(*thread_counts, **environment):
    script = Path(__file__).with_name("jobs.py")
    return json.loads(run_python(script, *thread_counts, **environment).stdout)


@pytest.fixture(scope="module")
def expected():
    """One thread, on the instruction set that the other tests compare with minisom."""
    return run_jobs("default", OMP_NUM_THREADS="1")["runs"]["default"]


@pytest.mark.parametrize("instruction_set", csom.kernels.SUPPORTED)
def test_instruction_sets_and_threads(expected, instruction_set):
    counts = [2, 5] if instruction_set == csom.kernels.ACTIVE else [2]
    output = run_jobs(*counts, CSOM_SIMD=instruction_set)
    assert output["active"] == instruction_set
    for count in counts:
        actual = output["runs"][str(count)]
        assert [job for job in expected if actual[job] != expected[job]] == [], count


def test_unknown_instruction_set_is_refused():
    process = run_python("-c", "import csom", CSOM_SIMD="mmx", status=1)
    assert "CSOM_SIMD" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("neighborhood", "distance"), [("gaussian", "euclidean"), ("bubble", "manhattan")]
)
def test_online_job_large_enough_for_threads(digits, neighborhood, distance):
    twins = Twins(
        30, 30, 64, 4, neighborhood_function=neighborhood, activation_distance=distance
    )
    twins.init("random_weights_init", digits)
    twins.train("train_random", digits, 1000)


def test_bulk_job_large_enough_for_threads():
    data = noise(20_000, 9)
    twins = Twins(7, 9, 9, sigma=2, classes=(minisom.MiniSom, csom.MiniSom))
    twins.train("train_batch_offline", data, 1)
    for method in ["quantization", "quantization_error", "topographic_error"]:
        twins.assert_same_measure(method, data)
