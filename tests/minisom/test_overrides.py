"""What a program replaces takes effect as in minisom; the rest stays compiled."""

import cProfile
import pickle

import minisom
import numpy as np
import pytest

from csom import MiniSom

from ..parity.twins import Twins, noise

DATA = noise(30, 3)


def weighted_distance(x, w):
    return (np.abs(x - w) * [1, 5, 0.2]).sum(axis=-1)


def cone(win, sigma):
    i, j = np.indices((5, 4))
    return 1 / (1 + (abs(i - win[0]) + 2 * abs(j - win[1])) / sigma)


def exponential_decay(value, t, max_iter):
    return value * 0.1 ** (t / max_iter)


def replacement_methods(base):
    def init(self, *args, **options):
        base.__init__(self, *args, **options)
        self._weights = self._weights * 2
        self._sigma = 1.25

    def activate(self, x):
        self._activation_map = weighted_distance(x, self._weights)

    def update(self, x, win, t, max_iteration):
        base.update(self, x, win, t, max_iteration)
        self._weights /= np.linalg.norm(self._weights, axis=-1, keepdims=True)

    def train(self, data, num_iteration, *args, **options):
        base.train(self, data[::-1], num_iteration + 1, *args, **options)

    return {
        "__init__": init,
        "train": train,
        "winner": lambda self, x: (base.winner(self, x)[0], 1),
        "update": update,
        "_activate": activate,
        "_euclidean_distance": lambda self, x, w: weighted_distance(x, w),
        "_gaussian": lambda self, win, sigma: cone(win, sigma),
        "_asymptotic_decay": lambda self, *args: exponential_decay(*args),
    }


def assert_same_behaviour(twins):
    twins.train("train_random", DATA, 40)
    twins.train("train_batch", DATA, 40)
    twins.train("train", DATA, 2, True, use_epochs=True, fixed_points={3: (4, 0)})
    twins.train("update", DATA[0], (2, 1), 3, 10)
    twins.train("train_batch_offline", DATA, 2)
    twins.assert_same_winners(DATA)
    twins.assert_same_measure("activation_response", DATA)
    twins.assert_same_measure("distortion_measure", DATA)
    for method, argument in [("win_map", True), ("labels_map", "abc" * 10)]:
        expected, actual = twins.call(method, DATA, argument)
        assert actual == expected


@pytest.mark.parametrize("name", replacement_methods(None))
def test_subclass(name):
    classes = [
        type("Custom", (base,), {name: replacement_methods(base)[name]})
        for base in (minisom.MiniSom, MiniSom)
    ]
    assert_same_behaviour(Twins(5, 4, 3, sigma=2, classes=classes))


@pytest.mark.parametrize("name", ["_activate", "_euclidean_distance", "_gaussian"])
def test_method_replaced_on_the_class_itself(monkeypatch, name):
    classes = (minisom.MiniSom, MiniSom)
    for base in classes:
        monkeypatch.setattr(base, name, replacement_methods(base)[name])
    assert_same_behaviour(Twins(5, 4, 3, sigma=2, classes=classes))


@pytest.mark.parametrize("name", ["train", "winner", "update", "_activate"])
def test_method_replaced_on_an_instance(name):
    twins = Twins(5, 4, 3, sigma=2)
    twins.train("train", DATA, 30)
    for som in twins:
        setattr(som, name, replacement_methods(type(som))[name].__get__(som))
    assert_same_behaviour(twins)


@pytest.mark.parametrize(
    ("name", "choose"),
    [
        ("neighborhood", lambda som: cone),
        ("neighborhood", lambda som: som._bubble),
        (
            "neighborhood",
            lambda som: type(som)(5, 4, 3, topology="hexagonal")._gaussian,
        ),
        ("_activation_distance", lambda som: weighted_distance),
        ("_activation_distance", lambda som: som._manhattan_distance),
        ("_learning_rate_decay_function", lambda som: exponential_decay),
        ("_learning_rate_decay_function", lambda som: som._linear_decay_to_zero),
        ("_sigma_decay_function", lambda som: exponential_decay),
        ("_sigma_decay_function", lambda som: som._linear_decay_to_zero),
    ],
)
def test_assigned_function(name, choose):
    twins = Twins(5, 4, 3, sigma=2)
    twins.train("train", DATA, 30)
    for som in twins:
        setattr(som, name, choose(som))
    assert_same_behaviour(twins)


@pytest.mark.parametrize(
    "options",
    [
        {"activation_distance": weighted_distance},
        {"decay_function": exponential_decay},
        {"decay_function": exponential_decay, "neighborhood_function": "bubble"},
        {"decay_function": lambda rate, t, n: [0.5, 0.1][t % 2] if t < n / 2 else 0},
        {"decay_function": exponential_decay, "activation_distance": weighted_distance},
    ],
)
def test_callables_passed_to_the_constructor(options):
    twins = Twins(5, 4, 3, sigma=2, **options)
    assert_same_behaviour(twins)
    for method in ["quantization", "quantization_error", "topographic_error"]:
        twins.assert_same_measure(method, DATA)


@pytest.mark.parametrize("use_epochs", [False, True])
def test_overridden_update_gets_minisoms_arguments(use_epochs):
    twins = Twins(5, 4, 3)
    expected, actual = [], []
    for som, log in zip(twins, (expected, actual), strict=True):
        som.update = lambda x, *rest, log=log: log.append((list(x), *rest))
    twins.train("train", DATA[:3], 4, True, False, use_epochs, {1: (4, 0)})
    assert actual == expected


def test_error_in_a_callable_reaches_the_caller():
    def broken(*args):
        raise KeyError("mine")

    for option in ["decay_function", "activation_distance"]:
        with pytest.raises(KeyError, match="mine"):
            MiniSom(5, 4, 3, **{option: broken}).train(DATA, 30)


@pytest.mark.parametrize("shape", [(2, 2), (9, 9)])
def test_neighborhood_of_the_wrong_shape_is_refused(shape):
    som = MiniSom(5, 4, 3)
    som.neighborhood = lambda win, sigma: np.ones(shape)
    for train in (som.train, som.train_batch_offline):
        with pytest.raises(ValueError, match="shape"):
            train(DATA, 30)


class Named(MiniSom):
    def __init__(self, name):
        super().__init__(5, 4, 3)
        self.name = name

    def train(self, data, num_iteration):
        super().train(data, num_iteration, random_order=True)


@pytest.mark.parametrize(
    ("build", "calls_per_step"),
    [
        (lambda: MiniSom(5, 4, 3), 0),
        (lambda: Named("map"), 0),
        (lambda: pickle.loads(pickle.dumps(Named("map"))), 0),
        (lambda: MiniSom.from_minisom(minisom.MiniSom(5, 4, 3)), 0),
        (lambda: MiniSom(5, 4, 3, decay_function=exponential_decay), 1),
    ],
    ids=["plain", "subclass", "unpickled", "converted", "callable-decay"],
)
def test_training_loop_stays_compiled(build, calls_per_step):
    som, steps = build(), 5000
    with cProfile.Profile(builtins=False) as profile:
        som.train(DATA, steps)
    calls = sum(entry.callcount for entry in profile.getstats())
    assert calls < (calls_per_step + 0.2) * steps
