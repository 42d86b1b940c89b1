"""What programs written for minisom rely on, beyond the numbers."""

import copy
import pickle
import re
import warnings
from collections import Counter, defaultdict

import joblib
import minisom
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import csom.minisom
from csom import MiniSom

from ..parity.twins import (
    DISTANCES,
    ERRORS,
    NEIGHBORHOODS,
    RATE_DECAYS,
    SIGMA_DECAYS,
    TOPOLOGIES,
    Twins,
    assert_same_state,
    noise,
    tolerance,
)

DATA = noise(30, 3)


@pytest.fixture
def twins():
    return Twins(5, 4, 3, sigma=2, classes=(minisom.MiniSom, MiniSom))


def assert_is_unit(unit):
    assert type(unit) is tuple
    assert [type(index) for index in unit] == [np.int64, np.int64]


def test_winner_is_a_tuple_of_int64(twins):
    assert_is_unit(twins.som.winner(x=DATA[0]))


@pytest.mark.parametrize("return_indices", [False, True])
def test_win_map(twins, return_indices):
    expected, actual = twins.call("win_map", data=DATA, return_indices=return_indices)
    assert type(actual) is defaultdict
    assert actual.default_factory is list
    assert list(actual) == list(expected)
    for unit, members in actual.items():
        assert_is_unit(unit)
        assert type(members) is list
        assert type(members[0]) is type(expected[unit][0])
        assert_array_equal(members, expected[unit])


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(30) * 7 % 4,
        np.array(list("cab") * 10),
        "cab" * 10,
        [1, "1", None] * 10,
        [(0, 1), (1, 0)] * 15,
        range(30),
    ],
    ids=["ints", "strings", "str", "mixed", "tuples", "range"],
)
def test_labels_map(twins, labels):
    expected, actual = twins.call("labels_map", data=DATA, labels=labels)
    assert type(actual) is defaultdict
    assert list(actual) == list(expected)
    for unit, counts in actual.items():
        assert_is_unit(unit)
        assert type(counts) is Counter
        # The order decides a tie in most_common.
        assert repr(list(counts.items())) == repr(list(expected[unit].items()))
    assert actual[9, 9] == expected[9, 9]


@pytest.mark.parametrize("method", ["quantization", "activation_response", *ERRORS])
def test_result_types(twins, method):
    expected, actual = twins.call(method, data=DATA)
    assert type(actual) is type(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)


def test_results_share_no_memory(twins):
    som = twins.som
    assert not np.shares_memory(som.activate(DATA[0]), som.activate(DATA[1]))
    assert not np.shares_memory(som.quantization(DATA[:1]), som.get_weights())


def warnings_from(action, cls):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action(cls)
    return [warning.category for warning in caught]


@pytest.mark.parametrize(
    ("count", "action"),
    [
        (0, lambda cls: cls(3, 4, 3, sigma=5)),
        (1, lambda cls: cls(3, 4, 3, sigma=5.1)),
        (0, lambda cls: cls(5, 5, 3, sigma=2.0, neighborhood_function="bubble")),
        (1, lambda cls: cls(5, 5, 3, sigma=1.5, neighborhood_function="bubble")),
        (1, lambda cls: cls(5, 5, 3, sigma=0.5, neighborhood_function="triangle")),
        (
            1,
            lambda cls: cls(
                5, 5, 3, neighborhood_function="triangle", topology="hexagonal"
            ),
        ),
        (1, lambda cls: cls(1, 5, 3).pca_weights_init(DATA)),
        (1, lambda cls: cls(1, 1, 3).topographic_error(DATA)),
        (0, lambda cls: cls(5, 5, 3).train(DATA, 5)),
        (0, lambda cls: cls(5, 5, 3).train_random(DATA, 30)),
        (0, lambda cls: cls(5, 5, 3).train_random(DATA * 1e-6, 30)),
        (0, lambda cls: cls(5, 5, 3).train(DATA, 2, True, use_epochs=True)),
        (0, lambda cls: cls(5, 5, 3).train_batch_offline(DATA, 2)),
    ],
)
def test_warnings(count, action):
    for cls in (minisom.MiniSom, MiniSom):
        assert warnings_from(action, cls) == [UserWarning] * count


@pytest.mark.parametrize(
    ("error", "action"),
    [
        (ValueError, lambda som: type(som)(5, 4, 3, topology="torus")),
        (ValueError, lambda som: type(som)(5, 4, 3, neighborhood_function="box")),
        (ValueError, lambda som: type(som)(5, 4, 3, activation_distance="l7")),
        (ValueError, lambda som: type(som)(5, 4, 3, decay_function="none")),
        (ValueError, lambda som: type(som)(5, 4, 3, sigma_decay_function="none")),
        (ValueError, lambda som: type(som)(5, 4, 1).pca_weights_init(DATA[:, :1])),
        (ValueError, lambda som: som.train(DATA, 0)),
        (ValueError, lambda som: som.train_random(DATA, -1)),
        (ValueError, lambda som: som.train_batch_offline(DATA, 0)),
        (ValueError, lambda som: som.train(DATA, 30, fixed_points={30: (0, 0)})),
        (ValueError, lambda som: som.train(DATA, 30, fixed_points={0: (0, 4)})),
        (ValueError, lambda som: som.train(DATA, 30, fixed_points={0: (0, -1)})),
        (TypeError, lambda som: som.train(DATA, 30, fixed_points={0.5: (0, 0)})),
        (ValueError, lambda som: som.labels_map(DATA, [1, 2])),
        (ValueError, lambda som: som.distance_map(scaling="median")),
        (ValueError, lambda som: som._check_input_len(DATA[:, :2])),
        (IndexError, lambda som: som.update(DATA[0], (5, 0), 0, 10)),
        (IndexError, lambda som: som.convert_map_to_euclidean((0, 4))),
    ],
)
def test_exception_types(twins, error, action):
    for som in twins:
        with pytest.raises(error):
            action(som)
    twins.assert_same_state()


@pytest.mark.parametrize(
    ("method", "count", "options", "total"),
    [
        ("train", 45, {}, 45),
        ("train", 3, {"use_epochs": True}, 90),
        ("train_random", 45, {}, 45),
        ("train_batch", 45, {}, 45),
        ("train_epochs", 3, {}, 90),
        ("train_batch_offline", 3, {}, 3),
    ],
)
def test_verbose(capsys, method, count, options, total):
    silent, verbose = (MiniSom(5, 4, 3, random_seed=0) for _ in range(2))
    getattr(silent, method)(DATA, count, **options)
    assert capsys.readouterr() == ("", "")
    getattr(verbose, method)(DATA, count, verbose=True, **options)
    output = capsys.readouterr().out
    assert f"[ {total} / {total} ] 100%" in output
    error = re.search(r"quantization error: (\S+)\n$", output, re.IGNORECASE)[1]
    assert float(error) == pytest.approx(silent.quantization_error(DATA), abs=5e-5)
    assert_same_state(verbose, silent)


@pytest.mark.parametrize("neighborhood", ["bubble", "triangle"])
def test_loop_of_winner_and_update_equals_train(iris, neighborhood):
    twins = Twins(6, 6, 4, 2, 0.2, neighborhood_function=neighborhood)
    twins.reference.train(iris, len(iris))
    for t, x in enumerate(iris):
        twins.som.update(x=x, win=twins.som.winner(x), t=t, max_iteration=len(iris))
    twins.assert_same_state()


@pytest.mark.parametrize("neighborhood", NEIGHBORHOODS)
@pytest.mark.parametrize(("win", "t"), [((-1, -2), 3), ((1, 2), 2.5), ((1, 2), 25)])
def test_update_with_unusual_arguments(neighborhood, win, t):
    twins = Twins(5, 4, 3, 3, 0.1, neighborhood_function=neighborhood)
    twins.train("update", DATA[0], win, t, 10)


def test_update_toward_a_row_of_the_live_weights(twins):
    for som in twins:
        som.update(som.get_weights()[1, 1], (2, 2), 0, 10)
    twins.assert_same_state(tolerance(DATA))


@pytest.mark.parametrize(
    ("method", "args"),
    [
        ("random_weights_init", (DATA,)),
        ("pca_weights_init", (DATA,)),
        ("train", (DATA, 30)),
        ("train_epochs", (DATA, 1)),
        ("train_batch_offline", (DATA, 1)),
        ("update", (DATA[0], (1, 1), 0, 10)),
    ],
)
def test_weights_are_one_live_array(twins, method, args):
    som = twins.som
    weights = som.get_weights()
    before = weights.copy()
    getattr(som, method)(*args)
    assert som.get_weights() is som._weights is weights
    assert not np.array_equal(weights, before)
    for unit in [(4, 3), (0, 1)]:
        weights[unit] = 9
        assert som.winner([9, 9, 9]) == unit
        assert_array_equal(som.winners([[9, 9, 9]]), [unit])


def read_only(array):
    array.flags.writeable = False
    return array


LAYOUTS = {
    "c": lambda w: w,
    "float32": lambda w: w.astype(np.float32),
    "uint8": lambda w: w.astype(np.uint8),
    "int64": lambda w: w.astype(np.int64),
    "swapped": lambda w: w.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda w: np.repeat(w, 2, axis=2)[:, :, ::2],
    "reversed": lambda w: w[::-1],
    "read-only": read_only,
}
ACTIONS = {
    "winner": lambda som: som.winner(DATA[0]),
    "activate": lambda som: som.activate(DATA[0]),
    "codes": lambda som: som.quantization(DATA),
    "umatrix": lambda som: som.distance_map(),
    "errors": lambda som: [getattr(som, name)(DATA) for name in ERRORS],
    "update": lambda som: som.update(DATA[0], (1, 2), 0, 10),
    "train": lambda som: som.train(DATA, 30),
    "batch": lambda som: som.train_batch_offline(DATA, 2),
    "random": lambda som: som.random_weights_init(DATA),
    "pca": lambda som: som.pca_weights_init(DATA),
}


@pytest.mark.parametrize("convert", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_assigned_weights_behave_as_their_float64_values(convert, action):
    som, expected = (MiniSom(5, 4, 3, random_seed=0) for _ in range(2))
    som.winners(DATA)
    som._weights = convert(noise(20, 3).reshape(5, 4, 3) * 9)
    expected._weights = np.array(som._weights, dtype=np.float64, order="C")
    assert_array_equal(action(som), action(expected))
    assert_same_state(som, expected)


@pytest.mark.parametrize("shape", [(5, 4, 2), (5, 4, 9), (2, 2, 3), (9, 9, 3), (60,)])
def test_training_refuses_assigned_weights_of_the_wrong_shape(twins, shape):
    for som in twins:
        som._weights = np.ones(shape)
        with pytest.raises((ValueError, IndexError)):
            som.train(DATA, 30)


@pytest.mark.parametrize("value", [0.25, 1, np.float64(0.7), np.int64(1)])
@pytest.mark.parametrize("name", ["_sigma", "_learning_rate"])
def test_assigned_rates_are_seen_by_the_next_call(twins, name, value):
    twins.train("update", DATA[0], (1, 1), 0, 10)
    for som in twins:
        setattr(som, name, value)
    twins.train("update", DATA[1], (1, 1), 0, 10)
    twins.train("train", DATA, 30)
    twins.train("train_batch_offline", DATA, 1)
    twins.assert_same_measure("distortion_measure", DATA)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_private_attributes(topology):
    reference, som = Twins(5, 4, 3, topology=topology)
    for name in ["_activation_map", "_neigx", "_neigy", "_xx", "_yy", "_input_len"]:
        assert_array_equal(getattr(som, name), getattr(reference, name), strict=True)
    assert som.topology == topology
    assert type(som._random_generator) is np.random.RandomState


@pytest.mark.parametrize("distance", DISTANCES)
def test_activation_map_is_that_of_the_last_search(distance):
    twins = Twins(5, 4, 3, activation_distance=distance)
    x = DATA[0].copy()
    for som in twins:
        som.update(x, som.winner(x), 0, 10)
    x[:] = 0
    assert_allclose(twins.som._activation_map, twins.reference._activation_map, 1e-12)
    assert twins.som.activate(DATA[1]) is twins.som._activation_map


@pytest.mark.parametrize("distance", DISTANCES)
def test_distance_from_weights_is_always_euclidean(distance):
    classes = (minisom.MiniSom, MiniSom)
    twins = Twins(5, 4, 3, activation_distance=distance, classes=classes)
    twins.assert_same_measure("_distance_from_weights", DATA)


def through_joblib(som, folder, **options):
    joblib.dump(som, folder / "som.joblib")
    return joblib.load(folder / "som.joblib", **options)


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda som, _: pickle.loads(pickle.dumps(som)),
        lambda som, _: pickle.loads(pickle.dumps(som, protocol=2)),
        lambda som, _: copy.deepcopy(som),
        through_joblib,
        lambda som, folder: through_joblib(som, folder, mmap_mode="r"),
    ],
    ids=["pickle", "protocol-2", "deepcopy", "joblib", "joblib-mmap"],
)
def test_copies_carry_on_independently(tmp_path, duplicate):
    som = MiniSom(5, 4, 3, 2, 0.3, "linear_decay_to_zero", "bubble", "hexagonal")
    som.train_random(DATA, 30)
    som.winner(DATA[0])
    som.names = ["a", "b"]
    other = duplicate(som, tmp_path)
    assert other.names == ["a", "b"]
    assert other.neighborhood.__self__ is other
    assert_array_equal(other._activation_map, som._activation_map)
    other.train_random(DATA, 30)
    assert not np.array_equal(other.get_weights(), som.get_weights())
    som.train_random(DATA, 30)
    assert_same_state(other, som)


@pytest.mark.parametrize(
    ("option", "attribute", "value"),
    [("activation_distance", "_activation_distance", v) for v in DISTANCES]
    + [("neighborhood_function", "neighborhood", v) for v in NEIGHBORHOODS]
    + [("decay_function", "_learning_rate_decay_function", v) for v in RATE_DECAYS]
    + [("sigma_decay_function", "_sigma_decay_function", v) for v in SIGMA_DECAYS],
)
def test_chosen_functions_are_the_private_methods(option, attribute, value):
    reference, som = Twins(5, 4, 3, **{option: value})
    expected, actual = getattr(reference, attribute), getattr(som, attribute)
    assert actual.__qualname__ == f"MiniSom.{expected.__name__}"
    assert actual == getattr(som, expected.__name__)
    args = {
        "activation_distance": (DATA[0], noise(14, 3).reshape(2, 7, 3)),
        "neighborhood_function": ((3, 1), 2.5),
    }.get(option, (2.5, 7, 20))
    assert np.shape(actual(*args)) == np.shape(expected(*args))
    assert_allclose(actual(*args), expected(*args), rtol=0, atol=1e-12)


def test_fast_norm_and_asymptotic_decay():
    assert csom.minisom.fast_norm(DATA[0]) == minisom.fast_norm(DATA[0])
    assert csom.minisom.asymptotic_decay(0.6, 50, 100) == 0.3


@pytest.mark.parametrize("use_epochs", [False, True])
@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("verbose", [False, True])
def test_build_iteration_indexes(use_epochs, seed, verbose):
    expected, actual = (
        module._build_iteration_indexes(
            7, 17, verbose, seed and np.random.RandomState(seed), use_epochs
        )
        for module in (minisom, csom.minisom)
    )
    assert list(actual) == list(expected)


def test_wrap_index_in_verbose(capsys):
    assert list(csom.minisom._wrap_index__in_verbose([5, 3, 8])) == [5, 3, 8]
    assert "[ 3 / 3 ] 100%" in capsys.readouterr().out


def test_train_batch_offline_fast(twins):
    twins.reference.train_batch_offline(DATA, 3)
    twins.som.train_batch_offline_fast(data=DATA, num_iteration=3, verbose=False)
    twins.assert_same_state(tolerance(DATA))
