"""Whatever reaches an LVQ gives a right result or an exception."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from csom import LVQ

from ..parity.twins import noise
from .junk import REFUSALS, harmless, junk, public_methods, real_arrays, variations

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::RuntimeWarning", "ignore::DeprecationWarning"
)

METHODS = ["lvq1", "olvq1", "lvq2.1", "lvq3"]
DATA, LABELS = noise(21, 11), np.arange(21) % 3
CALLS = {
    "clusters": [DATA],
    "decision_function": [DATA],
    "predict": [DATA],
    "score": [DATA, LABELS],
    "winners": [DATA],
    "partial_fit": [DATA, LABELS, np.arange(3)],
    "fit": [DATA, LABELS],
}


def fitted(method="olvq1", p=2):
    return LVQ(2, method=method, p=p, n_iter=40, random_state=0).fit(DATA, LABELS)


models = st.builds(fitted, st.sampled_from(METHODS), st.sampled_from([1, 2, 3, np.inf]))


def call(lvq, method, arguments, case):
    with harmless(lvq, "prototypes_", f"{method} with {case!r:.300}"):
        getattr(lvq, method)(*arguments)


def test_every_public_method_is_listed_with_valid_arguments():
    assert public_methods(LVQ) - set(CALLS) == {"save"}
    for method, arguments in CALLS.items():
        getattr(fitted(), method)(*arguments)


@pytest.mark.parametrize("method", CALLS)
def test_one_wrong_argument(method):
    lvq = fitted()
    for place, valid in enumerate(CALLS[method]):
        for value in variations(valid):
            arguments = CALLS[method].copy()
            arguments[place] = value
            call(copy.deepcopy(lvq), method, arguments, (place, value))


@settings(max_examples=200)
@given(models, st.sampled_from(list(CALLS)), st.data())
def test_many_wrong_arguments(lvq, method, data):
    arguments = [data.draw(junk(valid)) for valid in CALLS[method]]
    call(lvq, method, arguments, arguments)


@pytest.mark.parametrize("method", ["olvq1", "lvq3"])
def test_one_wrong_attribute(method):
    original = fitted(method)
    for attribute in vars(original):
        for value in variations(getattr(original, attribute)):
            lvq = copy.copy(original)
            setattr(lvq, attribute, value)
            for name in "decision_function", "score", "partial_fit", "fit":
                call(lvq, name, CALLS[name], (attribute, value))


@pytest.mark.parametrize("method", METHODS)
def test_wrong_initial_prototypes(method):
    vectors, labels = DATA[:3], LABELS[:3]
    starts = [(value, labels) for value in variations(vectors)]
    starts += [(vectors, value) for value in variations(labels)]
    n_refused = 0
    for start in starts:
        try:
            lvq = LVQ(method=method, initial_prototypes=start, n_iter=40)
            lvq.fit(DATA, LABELS)
        except REFUSALS:
            n_refused += 1
        else:
            assert np.isfinite(lvq.prototypes_).all(), start
    assert 0 < n_refused < len(starts)


@settings(max_examples=100)
@given(models, real_arrays((6, 11)), real_arrays((5, 11)))
def test_any_real_values_give_a_nearest_prototype_or_an_error(lvq, prototypes, rows):
    lvq.prototypes_ = prototypes
    gaps = np.array(rows, float)[:, np.newaxis] - np.array(prototypes, float)
    try:
        winners = lvq.winners(rows)
    except ValueError:
        assert not abs(gaps).max() < 1e100
        return
    distances = np.linalg.norm(gaps, lvq.p, axis=2)
    # NumPy's powers underflow below this tolerance, and overflow to inf.
    known = np.isfinite(distances).all(axis=1)
    chosen = distances[np.arange(5), winners]
    assert_allclose(chosen[known], distances.min(axis=1)[known], 1e-12, 1e-100)
