"""Models as versioned .npz files that load without pickle.

A file holds a JSON header that describes the model's state, and the arrays that
the header names. docs/saving.md specifies the format.

To make a model saveable, add its public path to `KINDS` and derive it from
`Saveable`::

    class SOM(Saveable, BaseEstimator): ...

That saves its ``__dict__``, which may hold, nested in any way:

- None, bool, int, float, str and bytes;
- lists, tuples, sets, dicts with any such keys, Counters and defaultdicts;
- NumPy scalars and arrays, object arrays included;
- ``RandomState`` and ``Generator``;
- other models in `KINDS`.

Anything else, such as a callable, a named tuple or an enum, is refused by name. A
model that holds one overrides `Saveable._to_state` and `Saveable._from_state`.
An object that is held twice is loaded as one, but a view is loaded as a copy.
Attribute names are part of the format: renaming one needs a new `VERSION`.
"""

from __future__ import annotations

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, BinaryIO, Self

import numpy as np

VERSION = 1

#: The only classes that a file can make `load` import.
KINDS = (
    "csom.MiniSom",
    "csom.LVQ",
    "csom.estimators.SOM",
    "csom.estimators.SOMClassifier",
    "csom.estimators.LVQClassifier",
    "csom.estimators.GLVQ",
    "csom.estimators.GMLVQ",
)

_PLAIN = (type(None), bool, int, float, str)
_JSON_SCALARS = "?efdU" + np.typecodes["AllInteger"]
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS = {"dict": dict, "Counter": Counter}
_FACTORIES = {kind.__name__: kind for kind in (list, set, dict, int, float, Counter)}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class Saveable:
    """Mixin that gives a model in `KINDS` its `save` method."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `csom.load` reads without pickle.

        Parameters
        ----------
        path : str or path-like
            Used as given; ``.npz`` is the usual suffix. A file that is there
            already is replaced only once the new one is complete.

        Raises
        ------
        TypeError
            If the file could not hold all of the model: it is of a subclass, or
            holds a callable or some other object. Use pickle for those.
        """
        writer = _Writer()
        model = writer.encode(self, "model")
        header = json.dumps({"format": "csom", "version": VERSION, "model": model})
        with _replacing(path) as file:
            np.savez(file, header=np.bytes_(header), **writer.arrays)

    def _to_state(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls.__new__(cls)
        vars(model).update(state)
        return model


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that its ``save`` method wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    MiniSom, LVQ or an estimator
        The model as it was saved, random state included.

    Raises
    ------
    ValueError
        If the file is damaged, is not csom's, or comes from a newer csom.
    """
    path = os.fspath(path)
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a csom model: it is not an .npz file")
        file.seek(0)
        with _reporting_damage(path):
            archive = np.load(file, allow_pickle=False)
            # NumPy may stop reading a member before its checksum is compared.
            if member := archive.zip.testzip():
                raise ValueError(f"{member} fails its checksum")
        try:
            header = json.loads(archive["header"].item())
            ours, version = header["format"] == "csom", int(header["version"])
        except (AttributeError, KeyError, TypeError, ValueError):
            ours = False
        if not ours:
            raise ValueError(f"{path} is not a csom model: it has no csom header")
        if version > VERSION:
            raise ValueError(
                f"{path} has format version {version}, but this csom reads up to "
                f"version {VERSION}; upgrade csom"
            )
        with _reporting_damage(path):
            return _Reader(archive).model(header["model"], "model")


@contextmanager
def _reporting_damage(path: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds.
        raise ValueError(f"{path} is truncated or damaged: {error!r}") from error


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once it is complete."""
    target = os.path.realpath(os.fsdecode(path))
    folder, exists = os.path.dirname(target), os.path.exists(target)
    # Renaming would succeed where writing should not.
    if exists and not (os.path.isfile(target) and os.access(target, os.W_OK)):
        raise OSError(f"cannot save to {path}: it is not a writable file")
    draft = os.path.join(folder, f".csom-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if exists:
                os.chmod(draft, os.stat(target).st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.filename == draft:
            error.filename = os.fspath(path)
        raise


def _kind_of(model: Saveable) -> str:
    for kind in KINDS:
        module, _, name = kind.rpartition(".")
        if getattr(sys.modules.get(module), name, None) is type(model):
            return kind
    raise TypeError(
        f"cannot save a {type(model).__name__}: csom.load could not restore a "
        "subclass; use pickle"
    )


def _attribute_place(place: str, name: str, position: int) -> str:
    return f"{place}.{name if name.isidentifier() else position}"


class _Writer:
    """Turns values into JSON nodes and arrays. A place is a path such as model.a.0."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        # The values are held so that their ids stay unique.
        self.seen: dict[int, tuple[str, Any]] = {}
        self.unfinished: set[int] = set()

    def encode(self, value: Any, place: str) -> Any:
        if type(value) in _PLAIN:
            return value
        if id(value) in self.unfinished:
            raise TypeError(f"cannot save {place}: it contains itself; use pickle")
        if id(value) in self.seen:
            return {"type": "same", "as": self.seen[id(value)][0]}
        self.unfinished.add(id(value))
        node = self.describe(value, place)
        self.unfinished.remove(id(value))
        if not isinstance(value, (tuple, bytes, np.generic)):
            self.seen[id(value)] = place, value
        return node

    def each(self, values: Any, place: str) -> list[Any]:
        return [self.encode(value, f"{place}.{k}") for k, value in enumerate(values)]

    def describe(self, value: Any, place: str) -> dict[str, Any]:
        kind, name = type(value), type(value).__name__
        if kind in _COLLECTIONS.values():
            return {"type": name, "items": self.each(value, place)}
        if kind in _MAPPINGS.values():
            return {"type": name, "items": self.each(value.items(), place)}
        if kind is defaultdict and value.default_factory in _FACTORIES.values():
            items = self.each(value.items(), place)
            return {"type": name, "of": value.default_factory.__name__, "items": items}
        if kind is bytes:
            return {"type": name, "hex": value.hex()}
        if isinstance(value, np.generic) and value.dtype.char in _JSON_SCALARS:
            return {"type": "scalar", "dtype": value.dtype.str, "value": value.item()}
        if kind in (np.ndarray, np.memmap) or isinstance(value, np.generic):
            if not value.dtype.hasobject:
                self.arrays[place] = value
                return {"type": "array" if isinstance(value, np.ndarray) else "item"}
            if value.dtype.kind == "O" or repr(value.dtype) == "StringDType()":
                return {
                    "type": "objects",
                    "dtype": value.dtype.kind,
                    "shape": value.shape,
                    "items": self.each(value.flat, place),
                }
        if kind is np.random.RandomState:
            return self.generator(name, value.get_state(legacy=False), place)
        if kind is np.random.Generator:
            return self.generator(name, value.bit_generator.state, place)
        if isinstance(value, Saveable):
            return self.model(value, place)
        found = "a callable" if callable(value) else f"a {name}"
        raise TypeError(
            f"cannot save {place}: it is {found}, which an .npz file cannot hold; "
            "replace it, or use pickle"
        )

    def generator(self, name: str, state: Any, place: str) -> dict[str, Any]:
        if state["bit_generator"] not in _BIT_GENERATORS:
            raise TypeError(f"cannot save {place}: it is not NumPy's; use pickle")
        return {"type": name, "state": self.encode(state, f"{place}.state")}

    def model(self, model: Saveable, place: str) -> dict[str, Any]:
        kind = _kind_of(model)
        state = {
            name: self.encode(value, _attribute_place(place, name, k))
            for k, (name, value) in enumerate(model._to_state().items())
        }
        return {"type": "model", "kind": kind, "state": state}


class _Reader:
    """The inverse of `_Writer`, which visits the same places in the same order."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays = arrays
        self.seen: dict[str, Any] = {}

    def decode(self, node: Any, place: str) -> Any:
        if type(node) in _PLAIN:
            return node
        self.seen[place] = self.build(node, place)
        return self.seen[place]

    def each(self, nodes: list[Any], place: str) -> list[Any]:
        return [self.decode(node, f"{place}.{k}") for k, node in enumerate(nodes)]

    def build(self, node: dict[str, Any], place: str) -> Any:
        items = self.each(node.get("items", []), place)
        match node["type"]:
            case "same":
                return self.seen[node["as"]]
            case name if name in _COLLECTIONS:
                return _COLLECTIONS[name](items)
            case name if name in _MAPPINGS:
                return _MAPPINGS[name](dict(items))
            case "defaultdict":
                return defaultdict(_FACTORIES[node["of"]], items)
            case "bytes":
                return bytes.fromhex(node["hex"])
            case "scalar":
                return np.array(node["value"], node["dtype"])[()]
            case "array":
                return self.arrays[place]
            case "item":
                return self.arrays[place][()]
            case "objects":
                cells = np.fromiter(items, object, len(items))
                return cells.astype(node["dtype"]).reshape(node["shape"])
            case "RandomState" | "Generator":
                return self.generator(node, place)
            case "model":
                return self.model(node, place)
        raise ValueError(f"{place} is of unknown type {node['type']!r}")

    def generator(self, node: dict[str, Any], place: str) -> Any:
        state = self.decode(node["state"], f"{place}.state")
        name = state["bit_generator"]
        if name not in _BIT_GENERATORS:
            raise ValueError(f"{place} has the unknown bit generator {name!r}")
        # NumPy indexes its buffers by these positions without checking them.
        if not (
            0 <= state["state"].get("pos", 0) <= 624
            and 0 <= state.get("buffer_pos", 0) <= 4
        ):
            raise ValueError(f"{place} has a position outside its buffer")
        bits = getattr(np.random, name)()
        if node["type"] == "Generator":
            bits.state = state
            return np.random.Generator(bits)
        generator = np.random.RandomState(bits)
        generator.set_state(state)
        return generator

    def model(self, node: dict[str, Any], place: str) -> Any:
        if node["kind"] not in KINDS:
            raise ValueError(f"{place} is of unknown kind {node['kind']!r}")
        module, _, kind = node["kind"].rpartition(".")
        state = {
            name: self.decode(value, _attribute_place(place, name, k))
            for k, (name, value) in enumerate(node["state"].items())
        }
        return getattr(import_module(module), kind)._from_state(state)
