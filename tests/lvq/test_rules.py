"""Training follows Kohonen's rules."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csom import LVQ, kernels

from . import reference
from .reference import METHODS, ORDERS, blobs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def watermelon():
    table = np.loadtxt(EXAMPLES / "data/watermelon4.csv", str, delimiter=",")[1:]
    data = table[:, 1:3].astype(float)
    start = data[[4, 11, 17, 22, 28]], np.array(["c1", "c2", "c2", "c1", "c1"])
    return data, table[:, 3], start


def test_the_books_first_step(watermelon):
    data, labels, start = watermelon
    assert_allclose(
        reference.distances(data[0], start[0]),
        [0.283, 0.506, 0.434, 0.260, 0.032],
        atol=5e-4,
    )
    lvq = LVQ(initial_prototypes=start, learning_rate=0.1)
    lvq.partial_fit(data[:1], labels[:1])
    assert_allclose(lvq.prototypes_[4], [0.7222, 0.4465], rtol=1e-12)
    assert_array_equal(lvq.prototypes_[:4], start[0][:4])


def test_the_example_prints_the_textbook_clusters(watermelon, capsys):
    data, labels, start = watermelon
    rows = np.random.default_rng(0).integers(30, size=400)
    prototypes = reference.train(start, data[rows], labels[rows], [0.1] * 400, "lvq1")
    winners = reference.distances(data, prototypes).argmin(axis=1)
    runpy.run_path(str(EXAMPLES / "watermelon.py"))
    lines = capsys.readouterr().out.splitlines()
    printed = [list(map(int, line.split("melons")[1].split())) for line in lines]
    assert printed == [list(np.flatnonzero(winners == k) + 1) for k in range(5)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize(("count", "n_features"), [(4, 3), (13, 9), (70, 130)])
def test_partial_fit_is_the_textbook_rule(method, p, count, n_features):
    data, labels = blobs(300, n_features, spread=2 / n_features**0.5)
    start = data[-count:], labels[-count:]
    options = {"method": method, "p": p, "window": 0.3, "epsilon": 0.2}
    lvq = LVQ(initial_prototypes=start, learning_rate=0.05, **options)
    lvq.partial_fit(data, labels)
    expected = reference.train(start, data, labels, [0.05] * 300, **options)
    assert not np.allclose(expected, start[0])
    assert_allclose(lvq.prototypes_, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decay", ["linear", "inverse", "constant"])
def test_fit_draws_rows_and_decays_the_rate(method, decay):
    # So wide that the steps take several calls of the kernel.
    data, labels = blobs(60, 1000, spread=0.1)
    start, t = (data[:15], labels[:15]), np.arange(400)
    shares = {"linear": 1 - t / 400, "inverse": 4 / (4 + t), "constant": t**0}
    rates = 0.1 * shares["constant" if method == "olvq1" else decay]
    rows = np.random.default_rng(7).integers(60, size=400)
    lvq = LVQ(
        method=method,
        learning_rate=0.1,
        decay=decay,
        n_iter=400,
        initial_prototypes=start,
        random_state=7,
    ).fit(data, labels)
    expected = reference.train(start, data[rows], labels[rows], rates, method)
    assert_allclose(lvq.prototypes_, expected, rtol=0, atol=1e-12)


@given(
    method=st.sampled_from(METHODS),
    p=st.sampled_from([1, 2, np.inf]),
    count=st.integers(3, 140),
    n_features=st.integers(1, 20),
    jitter=st.sampled_from([0, 1e-12, 1e-7, 1e-5, 1]),
    scale=st.sampled_from([1e-100, 1, 1e100]),
    offset=st.sampled_from([0, 1e8]),
    outlier=st.sampled_from([1, 1e9]),
)
def test_ties_and_near_ties_go_to_the_first_exact_minimum(
    method, p, count, n_features, jitter, scale, offset, outlier
):
    rng = np.random.default_rng(count)
    points = rng.integers(3, size=(count + 80, n_features)).astype(float)
    points += jitter * rng.normal(size=points.shape)
    points[0] *= -outlier
    points = (points + offset) * scale
    labels = np.arange(len(points)) % 3
    start, batch = (points[:count], labels[:count]), (points[count:], labels[count:])
    lvq = LVQ(initial_prototypes=start, method=method, p=p, learning_rate=0.5)
    reach = reference.diagonal(points, p=p)
    expected = reference.train(start, *batch, [0.5] * 80, method, p, reach=reach)
    assert_array_equal(lvq.partial_fit(*batch).prototypes_, expected)


@pytest.mark.parametrize("method", METHODS)
def test_batches_continue_one_another(method):
    data, labels = blobs()
    options = {"method": method, "initial_prototypes": (data[:6], labels[:6])}
    whole, pieces = LVQ(**options).partial_fit(data, labels), LVQ(**options)
    for rows in np.array_split(np.arange(len(data)), 50):
        pieces.partial_fit(data[rows], labels[rows])
    assert_array_equal(pieces.prototypes_, whole.prototypes_)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_classes", [2, 10])
@pytest.mark.parametrize(
    "options", [{}, {"learning_rate": 1, "decay": "constant", "window": 1}]
)
def test_overlapping_classes_push_no_prototype_to_infinity(method, n_classes, options):
    data, labels = blobs(1000, 4, n_classes, spread=0)
    lvq = LVQ(method=method, random_state=0, **options).fit(data, labels)
    limit = (1 + options.get("learning_rate", 0.05)) * reference.diagonal(data)
    for _ in range(20):
        assert reference.distances(lvq.prototypes_, data).min(axis=1).max() <= limit
        lvq.partial_fit(data, labels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize("count", [1, 10])
def test_duplicate_points_give_no_nan(method, p, count):
    data = np.full((8, 3), 2.5)
    lvq = LVQ(count, method=method, p=p, n_iter=50).fit(data, [0, 1] * 4)
    assert (lvq.prototypes_ == 2.5).all()
    assert np.isfinite(lvq.decision_function(data)).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_prototype_trains(method):
    data, _ = blobs()
    lvq = LVQ(method=method, random_state=0).fit(data, ["only"] * len(data))
    assert set(lvq.predict(data)) == {"only"}
    assert np.isfinite(lvq.prototypes_).all()


@pytest.mark.parametrize("method", METHODS)
def test_the_defaults_classify_unseen_digits(method, digits, digits_labels):
    lvq = LVQ(5, method=method, random_state=0).fit(digits[::2], digits_labels[::2])
    assert lvq.score(digits[1::2], digits_labels[1::2]) > 0.94


DIGEST = """
import hashlib, numpy as np, csom
rng = np.random.default_rng(0)
data, labels = rng.integers(5, size=(3000, 37)), rng.integers(3, size=3000)
digest = hashlib.sha256()
for method in ["lvq1", "olvq1", "lvq2.1", "lvq3"]:
    for p in [1, 2, 3, np.inf]:
        lvq = csom.LVQ(25, method=method, p=p, n_iter=300, random_state=0)
        digest.update(lvq.fit(data, labels).prototypes_)
        digest.update(lvq.winners(data[: 30 if p == 3 else None]))
print(digest.hexdigest())
"""


def test_no_result_depends_on_the_instruction_set_or_the_threads():
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", DIGEST],
            env=os.environ | {"CSOM_SIMD": simd, "OMP_NUM_THREADS": threads},
        )
        for simd in kernels.SUPPORTED
        for threads in "12"
    }
    assert len(digests) == 1
