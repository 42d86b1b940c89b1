"""What csom adds to minisom's interface."""

import copy
import math
from collections import Counter

import minisom
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

import csom
import csom.kernels
from csom import MiniSom

from ..parity.twins import (
    DISTANCES,
    NEIGHBORHOODS,
    RATE_DECAYS,
    SIGMA_DECAYS,
    Twins,
    assert_same_state,
    noise,
    tolerance,
)

DATA = noise(25, 3)


@pytest.mark.parametrize("n_rows", [1, 150])
def test_winners(iris, n_rows):
    som = MiniSom(7, 5, 4, random_seed=0)
    som.random_weights_init(iris)
    expected = np.array([som.winner(x) for x in iris[:n_rows]])
    assert_array_equal(som.winners(iris[:n_rows]), expected, strict=True)


@pytest.fixture
def line():
    """Six units at 0, 1, ... 5, so that nearest on the map is nearest in the data."""
    som = MiniSom(1, 6, 1)
    som.get_weights()[0, :, 0] = range(6)
    return som


@pytest.mark.parametrize(
    ("a", "b", "c"), ["abc", (7, 8, 9), (1, "1", None), ((0, 1), (1, 0), (2, 2))]
)
def test_classify_takes_the_majority_or_the_nearest_labelled_unit(line, a, b, c):
    winmap = line.labels_map([[0], [0], [0], [5], [5]], [b, a, a, c, b])
    assert winmap[0, 1] == []  # A lookup leaves an empty entry behind.
    winmap[0, 4] = Counter()
    before = copy.deepcopy(winmap)
    predicted = line.classify([[0], [1], [2], [3], [4], [5]], winmap)
    assert list(predicted) == [a, a, a, c, c, c]
    assert winmap == before


@pytest.mark.parametrize(
    "winmap", [{}, {(0, 1): Counter()}, {(3, 9): Counter("a")}], ids=str
)
def test_classify_refuses_a_winmap_that_labels_no_unit(line, winmap):
    with pytest.raises(ValueError, match="winmap"):
        line.classify([[0]], winmap)


def test_classify_beats_a_default_class_on_digits(digits, digits_labels):
    train, test, train_labels, test_labels = train_test_split(
        digits, digits_labels, stratify=digits_labels, random_state=0
    )
    som = MiniSom(20, 20, 64, sigma=3, random_seed=0)
    som.random_weights_init(train)
    som.train_epochs(train, 10)
    winmap = som.labels_map(train, train_labels)
    predicted = np.asarray(som.classify(test, winmap))
    votes = [winmap.get(som.winner(x), Counter([0])) for x in test]
    with_default = np.array([vote.most_common(1)[0][0] for vote in votes])
    labelled = [som.winner(x) in winmap for x in test]
    assert_array_equal(predicted[labelled], with_default[labelled])
    accuracy = np.mean(predicted == test_labels)
    assert accuracy > max(0.94, np.mean(with_default == test_labels))


@pytest.mark.parametrize(
    "options",
    [{"neighborhood_function": name} for name in NEIGHBORHOODS]
    + [{"activation_distance": name} for name in DISTANCES[1:]]
    + [{"decay_function": name} for name in RATE_DECAYS[1:]]
    + [{"sigma_decay_function": name} for name in SIGMA_DECAYS[1:]]
    + [
        {"topology": "hexagonal"},
        {"decay_function": lambda rate, t, n: rate * 0.5 ** (t / n)},
        {"activation_distance": lambda x, w: ((x - w) ** 4).sum(axis=-1)},
    ],
)
def test_train_epochs_is_the_textbook_loop(options):
    reference, som = twins = Twins(5, 4, 3, 2, 0.2, **options)
    som.train_epochs(data=DATA, n_epochs=3)
    shuffles = [reference._random_generator.permutation(25) for _ in range(3)]
    for t, x in enumerate(DATA[np.concatenate(shuffles)]):
        reference.update(x, reference.winner(x), t, 75)
    twins.assert_same_state(0 if twins.exact else tolerance(DATA))


@pytest.mark.parametrize("n", [1, 2, 25, 26, 150, 400, 401, 1797, np.int64(10**6)])
def test_suggest_map_size(n):
    side = csom.suggest_map_size(n_samples=n)
    assert type(side) is int
    assert side == math.ceil(math.sqrt(5 * math.sqrt(n)))


@pytest.mark.parametrize("n", [0, -5, np.nan, "150", DATA])
def test_suggest_map_size_needs_a_count(n):
    with pytest.raises((ValueError, TypeError), match="n_samples"):
        csom.suggest_map_size(n)


def test_show_config(capsys):
    csom.show_config()
    output = capsys.readouterr().out
    assert csom.kernels.ACTIVE in output
    assert "thread" in output.lower()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"neighborhood_function": "bubble", "activation_distance": "manhattan"},
        {"topology": "hexagonal", "sigma_decay_function": "linear_decay_to_one"},
        {"decay_function": lambda rate, t, n: rate / (1 + t)},
        {"activation_distance": lambda x, w: ((x - w) ** 4).sum(axis=-1)},
    ],
)
def test_from_minisom_carries_on_independently(options):
    original = minisom.MiniSom(5, 4, 3, 2, 0.3, random_seed=0, **options)
    original.train_random(DATA, 30)
    original.names = ["a", "b"]
    som = MiniSom.from_minisom(original)
    assert type(som) is MiniSom
    assert som.names == ["a", "b"]
    assert som.neighborhood.__self__ is som
    assert_same_state(som, original)
    for each in (som, original):
        each.train_random(DATA, 30)
    assert_same_state(som, original, tolerance(DATA))
    assert not np.shares_memory(som.get_weights(), original.get_weights())
    assert som._random_generator is not original._random_generator


def test_from_minisom_refuses_other_objects():
    with pytest.raises(TypeError, match=r"(?i)minisom"):
        MiniSom.from_minisom(DATA)
