"""Saving and loading models."""

import io
import json
import os
import pickle
import zipfile
from collections import Counter, OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_allclose, assert_array_equal

import csom
from csom import MiniSom, storage

from .fixtures.make import DATA, FOLDER, LABELS, MODELS, answers
from .parity.twins import (
    DISTANCES,
    NEIGHBORHOODS,
    RATE_DECAYS,
    SIGMA_DECAYS,
    assert_same_state,
    ignore_advice,
)


@pytest.fixture(scope="module")
def reload(tmp_path_factory):
    path = tmp_path_factory.mktemp("storage") / "model.npz"

    def save_and_load(model):
        model.save(path)
        return csom.load(path)

    return save_and_load


@pytest.fixture
def path(tmp_path):
    """A saved map, alone in its folder."""
    MiniSom(2, 3, 4, random_seed=0).save(tmp_path / "map.npz")
    return tmp_path / "map.npz"


def holding(value):
    som = MiniSom(2, 2, 1)
    som.extra = value
    return som


def rewrite(path, old, new):
    with np.load(path) as archive:
        members = dict(archive)
    assert old in members["header"].item()
    members["header"] = np.bytes_(members["header"].item().replace(old, new))
    np.savez(path, **members)


def test_every_kind_has_a_fixture():
    assert sorted(MODELS) == sorted(kind.split(".")[-1] for kind in storage.KINDS)


@pytest.mark.parametrize("name", MODELS)
def test_every_kind_answers_as_before(reload, name):
    model = MODELS[name]()
    loaded = reload(model)
    assert type(loaded) is type(model)
    assert list(vars(loaded)) == list(vars(model))
    assert_array_equal(answers(loaded), answers(model))


@pytest.mark.parametrize("name", MODELS)
def test_version_1_files_still_load(name):
    expected = json.loads((FOLDER / "answers.json").read_text())[name]
    model = csom.load(FOLDER / f"{name}.npz")
    assert type(model).__name__ == name
    assert_allclose(answers(model), expected, rtol=1e-9)


@pytest.mark.parametrize("name", ["LVQ", "SOM", "LVQClassifier"])
def test_partial_fit_carries_on(reload, name):
    model = MODELS[name]()
    loaded = reload(model)
    for each in model, loaded:
        each.partial_fit(DATA, LABELS)
    assert_array_equal(answers(loaded), answers(model))


@ignore_advice
@given(
    decay_function=st.sampled_from([*RATE_DECAYS, csom.asymptotic_decay]),
    sigma_decay_function=st.sampled_from(SIGMA_DECAYS),
    neighborhood_function=st.sampled_from(NEIGHBORHOODS),
    activation_distance=st.sampled_from(DISTANCES),
    topology=st.sampled_from(["rectangular", "hexagonal"]),
)
def test_a_loaded_map_trains_on_exactly(reload, **options):
    som = MiniSom(4, 5, 4, 2, 0.1, **options)
    som.train_epochs(DATA, 1)
    loaded = reload(som)
    assert loaded.neighborhood.__self__ is loaded
    for each in som, loaded:
        each.train_epochs(DATA, 2)
    assert_same_state(loaded, som)


keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text("a\0é\ud800\n"),
    st.binary(),
    st.tuples(st.integers(0, 9).map(np.int64), st.text("aé").map(np.str_)),
)
dtypes = npst.scalar_dtypes() | st.just(np.dtype("i2,>f8"))
shapes = npst.array_shapes(min_dims=0, min_side=0, max_side=3)
values = st.recursive(
    keys | st.floats() | npst.arrays(dtypes, shapes) | dtypes.flatmap(npst.from_dtype),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner)
    ),
    max_leaves=8,
)


@given(values)
def test_any_nested_value_comes_back(reload, value):
    with np.printoptions(floatmode="unique"):
        assert repr(reload(holding(value)).extra) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        {1, 2},
        frozenset("a"),
        defaultdict(list, {(0, 1): Counter("aab")}),
        np.array([["a", None], [1, (2, 3)]], object),
        np.empty((0, 2), object),
        np.array(["a", "é"], "T" if hasattr(np.dtypes, "StringDType") else "U"),
        np.longdouble(1) / 3,
        np.float32(0.1),
        np.datetime64(1, "ns"),
        np.datetime64("NaT", "D"),
        np.bytes_(b"a"),
        np.array(["a", "é"]),
        {"type": "array"},
    ],
    ids=repr,
)
def test_special_values_come_back(reload, value):
    loaded = reload(holding(value)).extra
    assert (type(loaded), repr(loaded)) == (type(value), repr(value))


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.Generator])
@pytest.mark.parametrize("bits", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_random_streams_carry_on(reload, kind, bits):
    generator = kind(getattr(np.random, bits)(0))
    generator.normal()  # RandomState keeps a second one in hand.
    loaded = reload(holding(generator)).extra
    assert_array_equal(loaded.normal(size=700), generator.normal(size=700))


def test_an_object_held_twice_is_loaded_once(reload):
    som = MiniSom(2, 2, 1)
    som.extra = [som._weights, {"stream": som._random_generator}]
    loaded = reload(som)
    assert loaded.extra[0] is loaded._weights
    assert loaded.extra[1]["stream"] is loaded._random_generator


def test_attributes_of_any_name(reload):
    som = MiniSom(2, 2, 1)
    names = ["file", "header", "a.b", "a", "../x", "0", "größe", "_weights.npy"]
    vars(som).update({name: np.full(2, k) for k, name in enumerate(names)})
    loaded = vars(reload(som))
    assert [loaded[name][0] for name in names] == list(range(len(names)))


def test_numpy_alone_reads_the_weights(path):
    with np.load(path) as archive:
        assert_array_equal(archive["model._weights"], csom.load(path).get_weights())
        assert json.loads(archive["header"].item())["version"] == 1


class Subclass(MiniSom):
    pass


def patched(name, replacement):
    som = MiniSom(2, 2, 1)
    setattr(som, name, replacement)
    return som


def circular():
    som = MiniSom(2, 2, 1)
    som.extra = [som]
    return som


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MiniSom(2, 2, 1, decay_function=max), "decay_function: it is a callable"),
        (MiniSom(2, 2, 1, activation_distance=max), "distance: it is a callable"),
        (patched("winner", max), "winner: it is a callable"),
        (patched("neighborhood", MiniSom(3, 3, 1)._bubble), "it is a callable"),
        (patched("neighborhood", "_bubble"), "neighborhood is '_bubble'"),
        (Subclass(2, 2, 1), "Subclass"),
        (circular(), "contains itself"),
        (holding([Path()]), r"extra\.0: it is a \w+Path"),
        (holding(OrderedDict()), "OrderedDict"),
        (holding(np.ma.array([1], mask=True)), "MaskedArray"),
        (holding(np.zeros(1, [("a", object)])), "ndarray"),
    ],
)
def test_what_would_be_lost_is_refused(path, model, message):
    before = path.read_bytes()
    with pytest.raises(TypeError, match=message):
        model.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("error", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_no_other(path, monkeypatch, error):
    def fail(file, **_):
        file.write(b"half")
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(type(error)):
        MiniSom(2, 2, 1).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_the_path_is_used_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MiniSom(2, 2, 1).save("map")
    assert os.listdir() == ["map"]
    assert csom.load("map").get_weights().shape == (2, 2, 1)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_again_keeps_links_and_permissions(path):
    link = path.with_name("latest.npz")
    link.symlink_to(path)
    path.chmod(0o600)
    MiniSom(5, 5, 1).save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert csom.load(path).get_weights().shape == (5, 5, 1)


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"map\.npz"):
        MiniSom(2, 2, 1).save(tmp_path / "absent" / "map.npz")
    with pytest.raises(OSError, match="not a writable file"):
        MiniSom(2, 2, 1).save(tmp_path)
    with pytest.raises(FileNotFoundError):
        csom.load(tmp_path / "map.npz")


def test_truncated_files(path):
    content = path.read_bytes()
    for length in [*range(2, len(content), 97), len(content) - 1]:
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="truncated or damaged"):
            csom.load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    content, expected = path.read_bytes(), csom.load(path)
    for place in range(0, len(content), 13):
        changed = bytearray(content)
        changed[place] ^= 1
        path.write_bytes(changed)
        try:
            loaded = csom.load(path)
        except ValueError as error:
            assert path.name in str(error)
        else:
            assert_same_state(loaded, expected)


def written(write, *args, **kwargs):
    file = io.BytesIO()
    write(file, *args, **kwargs)
    return file.getvalue()


FOREIGN = {
    "empty": b"",
    "text": b"1,2\n",
    "pickle": pickle.dumps(MiniSom(2, 2, 1)),
    "npy": written(np.save, np.ones(2)),
    "npz": written(np.savez, weights=np.ones(2)),
    "zip": written(lambda file: zipfile.ZipFile(file, "w").close()),
    "array header": written(np.savez, header=np.ones(2)),
    "pickled header": written(np.savez, header=np.array({})),
    "other header": written(np.savez, header='{"format": "other", "version": 1}'),
}


@pytest.mark.parametrize("content", FOREIGN.values(), ids=FOREIGN)
def test_foreign_files(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is not a csom model"):
        csom.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 1', b'"version": 2', r"version 2.*upgrade csom"),
        (b"csom.MiniSom", b"pathlib.Path", "unknown kind"),
        (b'"array"', b'"tensor"', "unknown type"),
        (b'"_gaussian"', b'"save"', "unknown 'save'"),
        (b'"MT19937"', b'"seed"', "unknown bit generator"),
        (b'"pos", 48', b'"pos", 10000000', "outside its buffer"),
        (b'"_weights"', b'"_other"', "damaged"),
    ],
)
def test_headers_that_this_version_did_not_write(path, old, new, message):
    rewrite(path, old, new)
    with pytest.raises(ValueError, match=message):
        csom.load(path)
