"""How many prototypes each class gets, and where they start."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from csom import search
from csom.lvq.labels import Labels, encode, find, recode, show
from csom.validation import (
    MAX_UNITS,
    Data,
    Floats,
    Indices,
    as_plain,
    check_cells,
    check_count,
    check_data,
    check_memory,
)


class Start(NamedTuple):
    """Prototypes and rows, each with its class as a place in `classes`."""

    prototypes: Floats
    owners: Indices
    classes: Labels
    codes: Indices


class Allocation(NamedTuple):
    """The three ways to ask for prototypes, as `csom.LVQ` documents them."""

    prototypes_per_class: Any
    n_prototypes: Any
    initial_prototypes: Any

    def check(self) -> None:
        """Raise an error for whatever is wrong regardless of the data."""
        per_class, total, initial = self
        given = [total is not None, initial is not None]
        if isinstance(per_class, Mapping):
            for label, count in per_class.items():
                check_count(count, f"prototypes_per_class[{label!r}]", MAX_UNITS)
            given.append(True)
        else:
            given.append(check_count(per_class, "prototypes_per_class", MAX_UNITS) > 1)
        if total is not None:
            check_count(total, "n_prototypes", MAX_UNITS)
        if sum(given) > 1:
            raise ValueError(f"give only one of {', '.join(self._fields)}")
        if initial is not None and not (
            isinstance(initial, (tuple, list)) and len(initial) == 2
        ):
            raise TypeError("initial_prototypes must be a pair: (vectors, labels)")

    def start(self, data: Data, labels: Any, rng: np.random.Generator) -> Start:
        """Return new prototypes: the initial ones, or else random rows of `data`."""
        self.check()
        classes, codes = encode(labels, len(data))
        if self.initial_prototypes is not None:
            prototypes, known, owners = _read_initial(data, *self.initial_prototypes)
            return Start(prototypes, owners, known, recode(classes, codes, known))
        if self.n_prototypes is not None:
            counts = _share_out(int(self.n_prototypes), np.bincount(codes))
        elif isinstance(self.prototypes_per_class, Mapping):
            counts = _look_up(self.prototypes_per_class, classes)
        else:
            counts = np.full(len(classes), int(self.prototypes_per_class))
        total = check_count(counts.sum(), "the number of prototypes", MAX_UNITS)
        check_memory(total * (24 * data.shape[1] + 64), f"{total:,} prototypes")
        members = dict(search.rows_by_winner(codes))
        # A class with fewer rows than prototypes uses its rows more than once.
        chosen = [
            np.resize(rng.choice(members[k], min(n, len(members[k])), replace=False), n)
            for k, n in enumerate(counts)
        ]
        rows = np.concatenate(chosen)
        return Start(as_plain(data[rows]), codes[rows], classes, codes)


def as_generator(random_state: Any) -> np.random.Generator:
    """Return a generator for None, a seed, a Generator or a RandomState."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31, size=4)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"random_state {random_state!r} is no seed: {error}"
        ) from None


def _read_initial(
    data: Data, vectors: Any, labels: Any
) -> tuple[Floats, Labels, Indices]:
    try:
        prototypes = as_plain(check_data(vectors, data.shape[1])).copy()
        check_cells(prototypes)
    except (TypeError, ValueError) as error:
        raise type(error)(f"in initial_prototypes: {error}") from None
    return prototypes, *encode(labels, len(prototypes), "initial_prototypes' labels")


def _share_out(total: int, sizes: Indices) -> Indices:
    """Give each class one, and the rest so as to bring it nearest to its quota."""
    if total < len(sizes):
        raise ValueError(
            f"n_prototypes is {total}, but each of the {len(sizes)} classes needs one"
        )
    wanted = np.maximum(total * (sizes / sizes.sum()) - 1, 0)
    if total > len(sizes):
        wanted *= (total - len(sizes)) / wanted.sum()
    counts = 1 + wanted.astype(np.intp)
    counts[np.argsort(-(wanted % 1), kind="stable")[: total - counts.sum()]] += 1
    return counts


def _look_up(per_class: Mapping[Any, Any], classes: Labels) -> Indices:
    keys = np.fromiter(per_class, object)
    places = find(keys, classes)
    if (places < 0).any():
        raise ValueError(
            f"prototypes_per_class has a count for {show(keys[places < 0])}, "
            f"but the data's classes are {show(classes)}"
        )
    counts = np.zeros(len(classes), np.intp)
    counts[places] = list(per_class.values())
    if not counts.all():
        raise ValueError(
            f"prototypes_per_class has no count for class {show(classes[counts == 0])}"
        )
    return counts
