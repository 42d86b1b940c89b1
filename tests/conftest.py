"""Hypothesis settings and the real data sets that all tests share.

The arrays are read-only, so that no test can spoil them for the next.
"""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from sklearn import datasets

settings.register_profile(
    "csom",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("csom")


def read_only(values, dtype=np.float64):
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


@pytest.fixture(scope="session")
def iris():
    """150 x 4 measurements with one decimal, a few rows repeated."""
    return read_only(datasets.load_iris().data)


@pytest.fixture(scope="session")
def iris_labels():
    return read_only(datasets.load_iris().target, np.int64)


@pytest.fixture(scope="session")
def digits():
    """1,797 x 64 whole numbers from 0 to 16, as float64."""
    return read_only(datasets.load_digits().data)


@pytest.fixture(scope="session")
def digits_labels():
    return read_only(datasets.load_digits().target, np.int64)


@pytest.fixture(scope="session")
def photo():
    """4,320 x 3 pixels of a photo: whole numbers from 0 to 255, as float64."""
    return read_only(datasets.load_sample_image("china.jpg")[::8, ::8].reshape(-1, 3))
