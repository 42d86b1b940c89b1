"""Every entry point takes data as users hold it, and refuses bad data cleanly."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse

from csom import MiniSom

from ..parity.twins import ERRORS, Twins, assert_same_state, ignore_advice, noise

# Whole numbers that every dtype holds, and whose squares overflow the small ones.
DATA = np.random.default_rng(0).integers(0, 120, (12, 4)).astype(np.float64)
LABELS = "abc" * 4


def new_map(n_features=4, **options):
    som = MiniSom(8, 7, n_features, sigma=2, random_seed=0, **options)
    som.get_weights()[...] = noise(56, n_features).reshape(8, 7, -1) * 60 - 20
    return som


def calling(method, *args):
    return lambda som, data: getattr(som, method)(data, *args)


def win_map(som, data):
    found = som.win_map(data).items()
    return [(unit, np.array(rows, dtype=np.float64)) for unit, rows in found]


TABLE_CALLS = {
    **{name: calling(name, 24) for name in ["train", "train_random", "train_batch"]},
    **{
        name: calling(name, 2)
        for name in ["train_epochs", "train_batch_offline", "train_batch_offline_fast"]
    },
    **{name: calling(name) for name in ["random_weights_init", "pca_weights_init"]},
    **{name: calling(name) for name in ["quantization", "activation_response"]},
    **{name: calling(name) for name in ["winners", "_distance_from_weights", *ERRORS]},
    "win_map": win_map,
    "labels_map": calling("labels_map", LABELS),
    "classify": lambda som, data: som.classify(data, som.labels_map(DATA, LABELS)),
}
SAMPLE_CALLS = {
    "winner": calling("winner"),
    "activate": calling("activate"),
    "update": calling("update", (1, 2), 3, 10),
}
table_calls = pytest.mark.parametrize("call", TABLE_CALLS.values(), ids=TABLE_CALLS)
sample_calls = pytest.mark.parametrize("call", SAMPLE_CALLS.values(), ids=SAMPLE_CALLS)


def misaligned(array):
    buffer = bytearray(b"\0" + array.tobytes())
    return np.frombuffer(buffer, offset=1).reshape(array.shape)


def labelled(array):
    """A DataFrame or Series whose labels are not its positions."""
    kind = pd.DataFrame if array.ndim == 2 else pd.Series
    return kind(array, index=np.arange(len(array))[::-1] + 1)


DTYPES = ["bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4"]
DTYPES += ["longdouble", ">f8", ">i4", "object"]
FORMS = {
    **{dtype: lambda a, dtype=dtype: a.astype(dtype) for dtype in DTYPES},
    "list": lambda a: a.tolist(),
    "tuple": tuple,
    "list-of-arrays": list,
    "pandas": labelled,
    "pandas-nullable": lambda a: labelled(a).astype("Int64"),
    "matrix": lambda a: a.view(np.matrix),
    "masked": lambda a: np.ma.array(a, mask=False),
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1],
    "fortran": np.asfortranarray,
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "misaligned": misaligned,
    "plain": lambda a: a,
}
TABLE_FORMS = FORMS | {
    "list-of-series": lambda a: [labelled(row) for row in a],
    "mixed-columns": lambda a: labelled(a).astype({0: int, 1: bool, 2: "f4"}),
}


def assert_same_as_float64(call, data):
    values = np.array(data, dtype=np.float64, order="C")
    som, expected = new_map(), new_map()
    assert_equal(call(som, data), call(expected, values.copy()))
    assert_same_state(som, expected)
    assert_array_equal(np.array(data, dtype=np.float64), values)


def assert_refused(call, data, errors, message):
    som = new_map()
    with pytest.raises(errors, match=message):
        call(som, data)
    assert_same_state(som, new_map())


@table_calls
@pytest.mark.parametrize("form", TABLE_FORMS.values(), ids=TABLE_FORMS)
def test_forms_of_a_table(call, form):
    assert_same_as_float64(call, form(DATA.copy()))


@sample_calls
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms_of_a_sample(call, form):
    assert_same_as_float64(call, form(DATA[3].copy()))


@table_calls
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_memory_mapped_table(tmp_path, call, dtype):
    np.save(tmp_path / "data.npy", DATA.astype(dtype))
    assert_same_as_float64(call, np.load(tmp_path / "data.npy", mmap_mode="r"))


def test_labels_in_a_series_go_by_position():
    som, labels = new_map(), np.array(list(LABELS))
    assert som.labels_map(DATA, labelled(labels)) == som.labels_map(DATA, labels)


@pytest.mark.parametrize("count", [2e1, np.float64(20), np.int64(20), np.uint8(20)])
@pytest.mark.parametrize("name", [name for name in TABLE_CALLS if "train" in name])
def test_whole_counts_of_any_type(name, count):
    som, expected = new_map(), new_map()
    getattr(som, name)(DATA, count)
    getattr(expected, name)(DATA, 20)
    assert_same_state(som, expected)


@pytest.mark.parametrize("count", [0, -3, np.nan, np.inf, "20", None])
@pytest.mark.parametrize("name", [name for name in TABLE_CALLS if "train" in name])
def test_bad_counts(name, count):
    errors = (ValueError, TypeError)
    assert_refused(calling(name, count), DATA, errors, "num_iteration|n_epochs")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("integer", [np.int64, np.int32, np.uint8])
def test_numpy_integers_as_sizes_and_fixed_points(integer):
    som = MiniSom(integer(20), integer(16), integer(4), random_seed=integer(1))
    som.train(DATA, 24, fixed_points={integer(3): (integer(19), integer(15))})
    expected = MiniSom(20, 16, 4, random_seed=1)
    expected.train(DATA, 24, fixed_points={3: (19, 15)})
    assert_same_state(som, expected)


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("win", [[5, 2], np.array([5, 2]), np.uint8([5, 2])])
def test_list_or_array_as_a_unit(neighborhood, win):
    som, expected = (new_map(neighborhood_function=neighborhood) for _ in range(2))
    for each, unit in [(som, win), (expected, (5, 2))]:
        each.update(DATA[0], unit, 0, 10)
        each.train(DATA, 12, fixed_points={3: unit})
    assert_same_state(som, expected)


@sample_calls
@pytest.mark.parametrize("x", [40, 40.0, np.float32(40), np.array(40.0)], ids=repr)
def test_scalar_sample_with_one_feature(call, x):
    som, expected = new_map(1), new_map(1)
    assert_equal(call(som, x), call(expected, np.array([40.0])))
    assert_same_state(som, expected)


def with_cell(value, dtype=np.float64):
    data = DATA.astype(dtype)
    data[7, 2] = value
    return data


GAPS = {
    "nan": with_cell(np.nan),
    "inf": with_cell(np.inf),
    "-inf-float32": with_cell(-np.inf, np.float32),
    "none": with_cell(None, object).tolist(),
    "none-object": with_cell(None, object),
    "masked": np.ma.masked_equal(with_cell(-1), -1),
    "masked-integers": np.ma.masked_equal(with_cell(-1, int), -1),
    "masked-rows": list(np.ma.masked_equal(with_cell(-1), -1)),
}
gaps = pytest.mark.parametrize("data", GAPS.values(), ids=GAPS)


@table_calls
@gaps
def test_gap_in_a_table(call, data):
    assert_refused(call, data, ValueError, "row 7, column 2")


@table_calls
def test_gap_in_a_nullable_dataframe(call):
    data = pd.DataFrame(with_cell(np.nan)).astype("Int64")
    assert_refused(call, data, ValueError, "row 7, column 2")


@sample_calls
@gaps
def test_gap_in_a_sample(call, data):
    assert_refused(call, data[7], ValueError, "column 2")


@pytest.mark.parametrize("name", ["winners", "quantization_error", "train_epochs"])
def test_gap_far_into_a_large_table(name):
    data = noise(50_000, 4)
    data[[43_210, 49_999], [3, 0]] = np.nan
    assert_refused(TABLE_CALLS[name], data, ValueError, "row 43,?210, column 3")


@ignore_advice
@gaps
@pytest.mark.parametrize("method", ["train_batch", "train_random"])
def test_gap_in_a_row_that_training_does_not_reach(method, data):
    som, expected = new_map(), new_map()
    getattr(som, method)(data, 7)
    getattr(expected, method)(DATA, 7)
    assert_same_state(som, expected)


def test_gap_in_a_row_that_initialisation_does_not_draw():
    twins = Twins(1, 2, 4)
    twins.init("random_weights_init", with_cell(np.nan))


def skip_gaps(x, w):
    return np.sqrt(np.nansum((x - w) ** 2, axis=-1))


def test_searches_pass_nan_to_a_callable_distance():
    data = with_cell(np.nan)
    twins = Twins(8, 7, 4, activation_distance=skip_gaps)
    twins.init("random_weights_init", DATA)
    twins.assert_same_winners(data)
    for method, *args in [
        ("activate", data[7]),
        ("quantization", data),
        ("activation_response", data),
        ("win_map", data, True),
        ("labels_map", data, LABELS),
    ]:
        assert_equal(*twins.call(method, *args))
    with pytest.raises(ValueError, match="row 7, column 2"):
        twins.som.train(data, 12)
    twins.assert_same_state()


BAD_TABLES = {
    "empty-list": ([], "empty|row"),
    "no-rows": (np.empty((0, 4)), "empty|row"),
    "no-columns": (np.empty((12, 0)), "4"),
    "ragged": ([*DATA[:11].tolist(), [1.0]], "length|ragged"),
    "complex": (DATA + 1j, "real"),
    "complex-objects": (with_cell(1j, object), "real"),
    "text": (np.full((12, 4), "a"), "numbers|numeric"),
    "digits-as-text": (DATA.astype(str), "numbers|numeric"),
    "text-column": (pd.DataFrame(DATA[:, :3]).assign(name="1"), "numbers|numeric"),
    "dates": (DATA.astype(int).astype("datetime64[D]"), "numbers|numeric"),
    "narrow": (DATA[:, :3], "4"),
    "one-column": (DATA[:, :1], "4"),
    "wide": (np.hstack([DATA, DATA]), "4"),
    "flat": (DATA[:, 0], "2-?D|two|row"),
    "3-d": (np.ones((12, 4, 4)), "2-?D|two|row"),
    "sparse-matrix": (sparse.csr_matrix(DATA), "sparse|dense"),
    "sparse-array": (sparse.csr_array(DATA), "sparse|dense"),
    "none": (None, "numbers|numeric|row"),
}
BAD_SAMPLES = {
    "empty": ([], "4|empty"),
    "scalar": (1.0, "4"),
    "one-value": ([1.0], "4"),
    "narrow": (DATA[0, :3], "4"),
    "wide": (np.ones(5), "4"),
    "square": (np.ones((2, 2)), "4|one"),
    "ragged": ([1, 2, 3, [4, 5]], "length|ragged"),
    "complex": (DATA[0] + 1j, "real"),
    "text": (["1", "2", "3", "4"], "numbers|numeric"),
    "sparse": (sparse.csr_matrix(DATA[:1]), "sparse|dense"),
}


@table_calls
@pytest.mark.parametrize(("data", "message"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_bad_table(call, data, message):
    assert_refused(call, data, (ValueError, TypeError), message)


@sample_calls
@pytest.mark.parametrize(("x", "message"), BAD_SAMPLES.values(), ids=BAD_SAMPLES)
def test_bad_sample(call, x, message):
    assert_refused(call, x, (ValueError, TypeError), message)


@pytest.mark.parametrize(
    ("name", "value"),
    [(name, value) for name in ["x", "y", "input_len"] for value in [0, -1, 2.5, "3"]]
    + [("sigma", value) for value in [0, -1, np.nan]]
    + [
        (name, value)
        for name in ["decay_function", "sigma_decay_function", "activation_distance"]
        for value in [None, 3, ["euclidean"]]
    ],
)
def test_bad_construction(name, value):
    with pytest.raises((ValueError, TypeError), match=rf"\b{name}\b"):
        MiniSom(**{"x": 5, "y": 4, "input_len": 3, name: value})


@pytest.mark.parametrize(
    ("options", "method", "count"),
    [
        ({"neighborhood_function": "mexican_hat"}, "train", 50_000),
        ({"neighborhood_function": "mexican_hat"}, "train_epochs", 5000),
        ({"learning_rate": 1e200}, "train_random", 24),
        ({"learning_rate": 1e200}, "train_batch_offline", 3),
        ({"learning_rate": 1e200, "activation_distance": skip_gaps}, "train", 24),
        ({"decay_function": lambda rate, t, n: np.nan}, "train", 24),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_training_that_diverges_leaves_the_weights(options, method, count):
    som = new_map(**options)
    weights = som.get_weights()
    before = weights.copy()
    with pytest.raises((ValueError, ArithmeticError)) as caught:
        getattr(som, method)(DATA, count)
    assert re.search("mexican_hat|learning.rate|decay", str(caught.value))
    assert som.get_weights() is weights
    assert_array_equal(weights, before)


def test_weights_far_outside_the_data_get_a_warning():
    som = new_map(neighborhood_function="mexican_hat")
    with pytest.warns(Warning, match="mexican_hat|learning.rate"):
        som.train(DATA, 2000)
    assert 1e6 * DATA.max() < np.abs(som.get_weights()).max() < np.inf
