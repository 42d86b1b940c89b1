"""Whatever reaches a MiniSom gives a right result or an exception."""

import copy
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import csom
from csom import MiniSom

from ..parity.twins import DISTANCES, NEIGHBORHOODS, TOPOLOGIES, Corrected, noise
from .junk import (
    LAYOUTS,
    OBJECTS,
    REFUSALS,
    harmless,
    junk,
    public_methods,
    real_arrays,
    variations,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::RuntimeWarning", "ignore::DeprecationWarning"
)

# Wide enough for the fast paths, and no multiple of a vector's length.
SHAPE = (7, 9, 11)
DATA = noise(21, 11)
CALLS = {
    "activate": [DATA[0]],
    "activation_response": [DATA],
    "classify": [DATA, {(0, 1): Counter("aab"), (3, 2): Counter("b")}],
    "convert_map_to_euclidean": [(1, 2)],
    "distance_map": ["sum"],
    "distortion_measure": [DATA],
    "get_euclidean_coordinates": [],
    "get_weights": [],
    "labels_map": [DATA, np.arange(21) % 3],
    "pca_weights_init": [DATA],
    "quantization": [DATA],
    "quantization_error": [DATA],
    "random_weights_init": [DATA],
    "topographic_error": [DATA],
    "train": [DATA, 30, True, False, False, {2: (1, 1)}],
    "train_batch": [DATA, 30],
    "train_batch_offline": [DATA, 2],
    "train_batch_offline_fast": [DATA, 1],
    "train_epochs": [DATA, 2],
    "train_random": [DATA, 3],
    "update": [DATA[0], (1, 2), 3, 10],
    "win_map": [DATA, False],
    "winner": [DATA[0]],
    "winners": [DATA],
    "_distance_from_weights": [DATA],
    "_activation_distance": [DATA[0], np.ones(SHAPE)],
    "neighborhood": [(1, 2), 2.0],
}
ATTRIBUTES = [*vars(MiniSom(*SHAPE)), "Y_HEX_CONV_FACTOR"]
USES = ["train", "train_batch_offline", "update", "winner", "topographic_error"]
USES += ["distortion_measure", "distance_map", "random_weights_init"]

maps = st.builds(
    MiniSom,
    *map(st.just, SHAPE),
    sigma=st.just(2),
    neighborhood_function=st.sampled_from(NEIGHBORHOODS),
    activation_distance=st.sampled_from(DISTANCES),
    topology=st.sampled_from(TOPOLOGIES),
    random_seed=st.just(0),
)


def new_map(**options):
    return MiniSom(*SHAPE, sigma=2, random_seed=0, **options)


def call(som, method, arguments, case):
    with harmless(som, "_weights", f"{method} with {case!r:.300}"):
        getattr(som, method)(*arguments)


def test_every_public_method_is_listed_with_valid_arguments():
    assert public_methods(MiniSom) - set(CALLS) == {"from_minisom", "save"}
    for method, arguments in CALLS.items():
        getattr(new_map(), method)(*arguments)


@pytest.mark.parametrize("method", [name for name in CALLS if CALLS[name]])
def test_one_wrong_argument(method):
    for place, valid in enumerate(CALLS[method]):
        for value in variations(valid):
            arguments = CALLS[method].copy()
            arguments[place] = value
            call(new_map(), method, arguments, (place, value))


@settings(max_examples=400)
@given(maps, st.sampled_from(list(CALLS)), st.data())
def test_many_wrong_arguments(som, method, data):
    arguments = [data.draw(junk(valid)) for valid in CALLS[method]]
    call(som, method, arguments, arguments)


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_one_wrong_attribute(attribute):
    for value in variations(getattr(new_map(), attribute)):
        som = new_map(topology="hexagonal")
        for method in CALLS if attribute == "_weights" else USES:
            setattr(som, attribute, copy.copy(value) if method in USES else value)
            call(som, method, CALLS[method], value)


@settings(max_examples=200)
@given(maps, st.lists(st.sampled_from(ATTRIBUTES), max_size=2), st.data())
def test_many_wrong_attributes(som, attributes, data):
    values = {
        name: data.draw(junk(getattr(som, name))) for name in ["_weights", *attributes]
    }
    vars(som).update(copy.deepcopy(values))
    for method in USES:
        call(som, method, CALLS[method], values)


@pytest.mark.parametrize(
    ("option", "valid"),
    [
        ("decay_function", 0.5),
        ("sigma_decay_function", 1.0),
        ("neighborhood_function", np.ones(SHAPE[:2])),
        ("activation_distance", np.ones(SHAPE[:2])),
    ],
)
def test_a_function_that_returns_junk(option, valid):
    for value in variations(valid):
        som = new_map(**{option: lambda *_, value=value: value})
        for method in USES:
            call(som, method, CALLS[method], value)


@pytest.mark.parametrize(
    "option", ["decay_function", "neighborhood_function", "activation_distance"]
)
def test_a_function_that_replaces_the_weights_during_training(option):
    def shrink(*_):
        som._weights = np.ones((1, 1, 1))
        return 0.5 if option == "decay_function" else np.ones(SHAPE[:2])

    som = new_map(**{option: shrink})
    with pytest.raises(ValueError, match=r"features|shape"):
        som.train(DATA, 30)


def test_one_wrong_constructor_argument():
    valid = dict(x=2, y=3, input_len=11, sigma=1, learning_rate=0.5, random_seed=0)
    valid |= dict(topology="hexagonal", neighborhood_function="bubble")
    for name in valid:
        for value in variations(valid[name]):
            try:
                som = MiniSom(**valid | {name: value})
            except REFUSALS:
                continue
            call(som, "train", CALLS["train"], (name, value))


@pytest.mark.parametrize("value", OBJECTS, ids=lambda value: f"{value!r:.20}")
def test_from_minisom_refuses_junk(value):
    with pytest.raises(TypeError, match="MiniSom"):
        MiniSom.from_minisom(value)


def test_suggested_size_is_a_usable_side_or_refused():
    for value in variations(100):
        try:
            side = csom.suggest_map_size(value)
        except (TypeError, ValueError):
            continue
        assert type(side) is int and side >= 1


@settings(max_examples=150)
@given(real_arrays((3, 4, 9)), real_arrays((5, 9)), st.sampled_from(DISTANCES))
def test_any_real_values_give_the_plain_winners_or_an_error(weights, rows, distance):
    som, reference = (
        cls(3, 4, 9, activation_distance=distance) for cls in (MiniSom, Corrected)
    )
    som._weights, reference._weights = weights, np.array(weights, float)
    plain = np.array(rows, float)
    try:
        winners = som.winners(rows)
    except ValueError:
        assert not abs(plain).max() + abs(reference._weights).max() < 1e150
        return
    assert_array_equal(winners, [som.winner(row) for row in plain])
    if distance != "cosine":  # Here minisom's guard gives wrong answers.
        assert_array_equal(winners, [reference.winner(row) for row in plain])


@pytest.mark.parametrize("scale", [1, 1e130, 1e39, 1e-45, 1e-160, 1e-200, 5e-324])
@pytest.mark.parametrize("offset", [0, 1e15])
def test_fast_paths_stay_exact_at_any_scale(scale, offset):
    data = (noise(3000, 17) + offset) * scale
    som, reference = (
        cls(13, 11, 17, 2, neighborhood_function="bubble", random_seed=0)
        for cls in (MiniSom, Corrected)
    )
    for model in som, reference:
        model.random_weights_init(data)
        model.train(data, 300)
    assert_array_equal(som.get_weights(), reference.get_weights())
    assert_array_equal(som.winners(data)[:200], list(map(reference.winner, data[:200])))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
def test_layout_of_large_data_changes_nothing(layout, dtype):
    data = (noise(3001, 11) * 100).astype(dtype)
    results = []
    for rows in layout(data), data.astype(float):
        som = new_map()
        som.train(rows, 500)
        som.train_batch_offline(rows, 1)
        results.append(som.quantization(rows))
    assert_array_equal(*results)
