"""csom has every name that minisom has, and passes minisom's own tests."""

import inspect

import minisom
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import csom
import csom.minisom

METHODS = [name for name, _ in inspect.getmembers(minisom.MiniSom, inspect.isfunction)]
FUNCTIONS = [
    name
    for name, function in inspect.getmembers(minisom, inspect.isfunction)
    if function.__module__ == "minisom"
]


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, p.default) for p in found]


@pytest.mark.parametrize("name", METHODS)
def test_method_signatures(name):
    expected, actual = (getattr(m.MiniSom, name) for m in (minisom, csom))
    assert parameters(actual) == parameters(expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_signatures(name):
    expected, actual = (getattr(m, name) for m in (minisom, csom.minisom))
    assert parameters(actual) == parameters(expected)


def test_attributes():
    reference, som = minisom.MiniSom(3, 4, 2), csom.MiniSom(3, 4, 2)
    assert [name for name in dir(reference) if not hasattr(som, name)] == []
    assert som.Y_HEX_CONV_FACTOR == reference.Y_HEX_CONV_FACTOR


@pytest.mark.filterwarnings("ignore::UserWarning")
class TestMinisomsOwnSuite(minisom.TestMinisom):
    @pytest.fixture(autouse=True)
    def use_csom(self, monkeypatch, tmp_path):
        for name in ["MiniSom", *FUNCTIONS]:
            monkeypatch.setattr(minisom, name, getattr(csom.minisom, name))
        monkeypatch.setattr(np.random, "rand", np.random.RandomState(0).rand)
        monkeypatch.chdir(tmp_path)
        self.monkeypatch = monkeypatch

    def test_the_maps_under_test_are_csoms(self):
        assert type(self.som) is csom.MiniSom

    def test_distance_map(self):
        """One assertion expects the wrong neighbours on an even hexagonal map."""
        corrected = []

        def compare(actual, expected):
            if np.array_equal(expected, [[0.5, 1], [1, 0.5]]):
                expected = [[1, 0.5], [0.5, 1]]
                corrected.append(expected)
            assert_array_equal(actual, expected)

        self.monkeypatch.setattr(minisom, "assert_array_equal", compare)
        super().test_distance_map()
        assert len(corrected) == 1
