"""Run the installed minisom beside csom, and compare what each call leaves."""

import os
import subprocess
import sys
from pathlib import Path

import minisom
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import csom

NEIGHBORHOODS = ["gaussian", "mexican_hat", "bubble", "triangle"]
DISTANCES = ["euclidean", "manhattan", "cosine", "chebyshev"]
TOPOLOGIES = ["rectangular", "hexagonal"]
RATE_DECAYS = ["asymptotic_decay", "inverse_decay_to_zero", "linear_decay_to_zero"]
SIGMA_DECAYS = ["asymptotic_decay", "inverse_decay_to_one", "linear_decay_to_one"]
ERRORS = ["quantization_error", "topographic_error", "distortion_measure"]

# For tests that sweep over options, some of which both libraries advise against.
ignore_advice = pytest.mark.filterwarnings("ignore::UserWarning")


class Corrected(minisom.MiniSom):
    """minisom with a true Chebyshev distance, and measures that pick as `winner`."""

    def _chebyshev_distance(self, x, w):
        return np.abs(x - w).max(axis=-1)

    def _distance_from_weights(self, data):
        return np.array([self.activate(x).ravel() for x in data])


class Twins:
    """A minisom map and a csom map, built from the same arguments."""

    def __init__(self, *args, classes=(Corrected, csom.MiniSom), **options):
        options.setdefault("random_seed", 0)
        self.reference, self.som = (cls(*args, **options) for cls in classes)
        self.exact = options.get("neighborhood_function") in (
            "bubble",
            "triangle",
        ) and options.get("activation_distance") in (None, "euclidean", "manhattan")
        self.assert_same_state()

    def __iter__(self):
        return iter((self.reference, self.som))

    def call(self, method, *args, **kwargs):
        """Return minisom's result and csom's."""
        return [getattr(som, method)(*args, **kwargs) for som in self]

    def init(self, method, data):
        self.call(method, data)
        self.assert_same_state()

    def train(self, method, data, *args, **kwargs):
        """Train both maps, check the promise, and leave their weights equal."""
        self.call(method, data, *args, **kwargs)
        exact = self.exact and method != "train_batch_offline"
        self.assert_same_state(0 if exact else tolerance(data))
        self.som.get_weights()[...] = self.reference.get_weights()

    def assert_same_state(self, atol=0):
        assert_same_state(self.som, self.reference, atol)

    def assert_same_winners(self, data):
        expected = [self.reference.winner(x) for x in data]
        assert [self.som.winner(x) for x in data] == expected
        assert_array_equal(self.som.winners(data), expected)

    def assert_same_measure(self, method, data):
        expected, actual = self.call(method, data)
        # Distortion is a sum over rows and units, so its scale is its own size.
        atol = tolerance(expected if method == "distortion_measure" else data)
        assert_allclose(actual, expected, rtol=0, atol=atol, err_msg=method)


def tolerance(data):
    return 1e-9 * np.abs(data).max()


def assert_same_state(som, reference, atol=0):
    """Compare the weights and the random stream."""
    assert np.isfinite(reference.get_weights()).all()
    assert som.get_weights().shape == reference.get_weights().shape
    assert_allclose(som.get_weights(), reference.get_weights(), rtol=0, atol=atol)
    state, expected = (s._random_generator.get_state() for s in (som, reference))
    assert_array_equal(state[1], expected[1])
    assert_equal(state[2:], expected[2:])


def noise(n_rows, n_features, seed=0):
    """Rows without ties, far enough from the origin for minisom's cosine."""
    return np.random.default_rng(seed).uniform(0.5, 2, (n_rows, n_features))


def run_python(*args, cwd=None, status=0, **environment):
    """Run an interpreter that imports this same csom, and check its exit status."""
    folders = [str(Path(csom.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    process = subprocess.run(
        [sys.executable, *map(str, args)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert status is None or process.returncode == status, process.stderr
    return process
