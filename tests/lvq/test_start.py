"""How many prototypes each class gets, and where they start."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from csom import LVQ

DATA = np.arange(20.0).reshape(10, 2)
LABELS = list("aaaaaabbbc")
# One step at this rate changes no bit, so the start stays.
STILL = {"learning_rate": 1e-300, "n_iter": 1}


def counts(lvq):
    return Counter(lvq.prototype_labels_.tolist())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (1, 1, 1)),
        ({"prototypes_per_class": np.int8(4)}, (4, 4, 4)),
        ({"prototypes_per_class": {"c": 1, "a": np.uint64(3), "b": 2}}, (3, 2, 1)),
        ({"n_prototypes": np.int64(10)}, (6, 3, 1)),
        ({"n_prototypes": 3}, (1, 1, 1)),
        ({"n_prototypes": 5}, (3, 1, 1)),
    ],
)
def test_counts(options, expected):
    lvq = LVQ(**options, n_iter=np.int32(5)).fit(DATA, LABELS)
    assert counts(lvq) == dict(zip("abc", expected, strict=True))


@given(st.lists(st.integers(1, 200), min_size=1, max_size=8), st.integers(0, 300))
def test_a_total_is_met_and_leaves_no_class_out(sizes, extra):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    lvq = LVQ(n_prototypes=len(sizes) + extra, **STILL).fit(labels[:, None], labels)
    found = np.bincount(lvq.prototype_labels_, minlength=len(sizes))
    assert found.sum() == len(sizes) + extra
    assert found.min() >= 1
    assert (np.diff(found[np.lexsort([found, sizes])]) >= 0).all()


def test_any_row_of_its_class_can_start_a_prototype():
    seen = set()
    for seed in range(60):
        lvq = LVQ(random_state=seed, **STILL).fit(DATA + 2, LABELS)
        rows = (lvq.prototypes_[:, 0] // 2 - 1).astype(int)
        assert_array_equal(np.take(LABELS, rows), lvq.prototype_labels_)
        seen.update(rows.tolist())
    assert seen == set(range(10))


def test_no_row_starts_two_prototypes_while_another_is_free():
    lvq = LVQ(n_prototypes=10, **STILL).fit(DATA + 2, LABELS)
    assert_array_equal(np.sort(lvq.prototypes_, axis=0), DATA + 2)


@pytest.mark.parametrize("source", [int, np.random.default_rng, np.random.RandomState])
def test_the_seed_decides_the_result(source):
    first, again, other = (
        LVQ(2, n_iter=30, random_state=source(seed)).fit(DATA, LABELS).prototypes_
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prototypes_per_class": dict.fromkeys("abcz", 1)}, "a count for 'z'"),
        ({"prototypes_per_class": {"a": 1, "c": 1}}, "no count for class 'b'"),
        ({"prototypes_per_class": {"a": 1, "b": 0}}, r"per_class\['b'\] must be"),
        ({"n_prototypes": 2}, "n_prototypes is 2, but each of the 3 classes"),
        ({"prototypes_per_class": 2, "n_prototypes": 6}, "only one of"),
        ({"initial_prototypes": (DATA[:2], ["a", "b"])}, "class 'c' has no prototype"),
        ({"initial_prototypes": (DATA[:2], list("abc"))}, "each of the 2 rows"),
        ({"initial_prototypes": (np.eye(3), list("abc"))}, "initial_prot.*3 features"),
        ({"initial_prototypes": ([[0, np.nan]], ["a"])}, "initial_prot.*NaN at row 0"),
        ({"initial_prototypes": DATA}, "must be a pair"),
        ({"random_state": "seed"}, "random_state 'seed'"),
    ],
)
def test_an_impossible_start_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        LVQ(**options).fit(DATA, LABELS)


def test_the_first_batch_must_start_every_class():
    lvq = LVQ()
    with pytest.raises(ValueError, match=r"class 'c' has no prototype.*first batch"):
        lvq.partial_fit(DATA[:9], LABELS[:9], classes=list("abc"))
    assert not hasattr(lvq, "prototypes_")
    lvq.partial_fit(DATA[:9], LABELS[:9])
    with pytest.raises(ValueError, match="class 'c' has no prototype"):
        lvq.partial_fit(DATA, LABELS)
