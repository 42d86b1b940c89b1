"""The LVQ class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from csom import schedules
from csom.kernels.lvq import Method
from csom.lvq import nearest, training
from csom.lvq.labels import Labels, encode, find, owners_of, recode, show
from csom.lvq.start import Allocation, Start, as_generator
from csom.lvq.training import Rule
from csom.progress import Progress
from csom.schedules import Decay
from csom.storage import Saveable
from csom.validation import (
    Data,
    Floats,
    Indices,
    check_cells,
    check_choice,
    check_count,
    check_data,
    check_real,
)

#: Each method, with its default learning rate.
METHODS = {
    "lvq1": (Method.LVQ1, 0.05),
    "olvq1": (Method.OLVQ1, 0.02),
    "lvq2.1": (Method.LVQ21, 0.03),
    "lvq3": (Method.LVQ3, 0.05),
}
DECAYS: dict[str, Decay] = {
    "linear": schedules.linear_decay_to_zero,
    "inverse": schedules.inverse_decay_to_zero,
    "constant": training.constant,
}
STEPS_PER_PROTOTYPE = 2000


class LVQ(Saveable):
    """Learning vector quantization: a classifier made of labelled prototypes.

    Each step draws a row and moves the nearest prototype by ``rate * (row -
    prototype)``: toward the row if their labels agree, and away if not. A prototype
    that is farther from the row than the data is wide is not pushed, so none can
    run to infinity.

    Parameters
    ----------
    prototypes_per_class : int or mapping, default=1
        How many prototypes each class gets, or a count for each label. They start
        at random rows of their class.
    n_prototypes : int, optional
        A total instead, shared out by class size, with at least one for each.
    method : {"lvq1", "olvq1", "lvq2.1", "lvq3"}, default="lvq1"
        "olvq1" adapts a rate for each prototype. "lvq2.1" moves the nearest two if
        just one has the row's label and the row lies in the `window` between them.
        "lvq3" also pulls the two if both have its label.
    learning_rate : float, optional
        The starting rate, above 0 and at most 1. The default is 0.02 for "olvq1",
        0.03 for "lvq2.1", and otherwise 0.05.
    decay : {"linear", "inverse", "constant"}, default="linear"
        How the rate falls during `fit`. "olvq1" and `partial_fit` ignore it.
    p : float, default=2
        The order of the Minkowski distance: at least 1, or inf.
    n_iter : int, optional
        The number of steps in `fit`, each of one row. The default is 2,000 for each
        prototype.
    window : float, default=0.1
        A row is in the window if its distance to the nearest prototype is over
        ``(1 - window) / (1 + window)`` times that to the second.
    epsilon : float, default=0.1
        The share of the rate by which "lvq3" pulls two prototypes of the row's class.
    initial_prototypes : (vectors, labels), optional
        Where to start, instead of at random rows.
    random_state : int, Generator or RandomState, optional
        Seeds the start and the draws.
    verbose : bool, default=False
        Whether to print progress.

    Attributes
    ----------
    prototypes_ : ndarray of shape (prototypes, features)
    prototype_labels_ : ndarray of shape (prototypes,)
    classes_ : ndarray of shape (classes,)
        The distinct labels, sorted.

    Examples
    --------
    >>> data = [[0, 0], [0, 1], [5, 5], [5, 6]]
    >>> lvq = LVQ(random_state=0).fit(data, ["low", "low", "high", "high"])
    >>> lvq.predict([[1, 1], [4, 4]]).tolist()
    ['low', 'high']
    """

    # Pickles name the class by this path, so it must outlive any reorganisation.
    __module__ = "csom"

    prototypes_: Floats
    prototype_labels_: Labels
    classes_: Labels

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        n_prototypes: int | None = None,
        method: str = "lvq1",
        learning_rate: float | None = None,
        decay: str = "linear",
        p: float = 2,
        n_iter: int | None = None,
        window: float = 0.1,
        epsilon: float = 0.1,
        initial_prototypes: tuple[ArrayLike, ArrayLike] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.n_prototypes = n_prototypes
        self.method = method
        self.learning_rate = learning_rate
        self.decay = decay
        self.p = p
        self.n_iter = n_iter
        self.window = window
        self.epsilon = epsilon
        self.initial_prototypes = initial_prototypes
        self.random_state = random_state
        self.verbose = verbose
        self._allocation().check()
        self._rule()
        self._count_steps(1)

    @property
    def n_features_in_(self) -> int:
        """The number of features, once fitted."""
        return self.prototypes_.shape[1]

    def fit(self, data: ArrayLike, labels: ArrayLike) -> Self:
        """Start new prototypes, and train them on rows drawn at random.

        Parameters
        ----------
        data : array-like of shape (rows, features)
        labels : array-like of shape (rows,)
            Numbers, strings or any other values that can be sorted.

        Returns
        -------
        self
        """
        rule, rng = self._rule(), as_generator(self.random_state)
        rows = check_data(data, None)
        corners = check_cells(rows)
        start = self._allocation().start(rows, labels, rng)
        n_steps = self._count_steps(len(start.prototypes))
        own_rates = np.full(len(start.prototypes), rule.rate)
        seen = [start.prototypes, *corners]
        return self._train(rule, start, own_rates, seen, rows, n_steps, rng)

    def partial_fit(
        self, data: ArrayLike, labels: ArrayLike, classes: ArrayLike | None = None
    ) -> Self:
        """Learn the given rows once, in order, with no decay of the rate.

        Parameters
        ----------
        data : array-like of shape (rows, features)
        labels : array-like of shape (rows,)
            Unless there are `initial_prototypes`, the first call starts them at its
            own rows, and so needs a row of every class.
        classes : array-like, optional
            All the classes to come, to check that each has a prototype.

        Returns
        -------
        self
        """
        rule = self._rule()._replace(decay=training.constant)
        if hasattr(self, "prototypes_"):
            prototypes, rows = self._check(data)
            codes = recode(*encode(labels, len(rows)), self.classes_)
            start = Start(prototypes.copy(), self._owners(), self.classes_, codes)
            own_rates, earlier = self._carry_rates(rule.rate), self._box
        else:
            rows = check_data(data, None)
            rng = as_generator(self.random_state)
            start = self._allocation().start(rows, labels, rng)
            own_rates, earlier = np.full(len(start.owners), rule.rate), start.prototypes
        if classes is not None:
            absent = np.ravel(classes)[find(np.ravel(classes), start.classes) < 0]
            if len(absent):
                raise ValueError(
                    f"class {show(absent)} has no prototype; put a row of every "
                    "class in the first batch, or give initial_prototypes"
                )
        seen = [earlier, *check_cells(rows)]
        return self._train(rule, start, own_rates, seen, rows, len(rows), None)

    def winners(self, data: ArrayLike) -> Indices:
        """Return the index of each row's nearest prototype; the first, in a tie."""
        return nearest.winners(*self._check(data), nearest.minkowski(self.p))

    def predict(self, data: ArrayLike) -> Labels:
        """Return the label of each row's nearest prototype."""
        winners = self.winners(data)
        return self.prototype_labels_[winners]

    def score(self, data: ArrayLike, labels: ArrayLike) -> float:
        """Return the share of the rows whose label `predict` gets right."""
        winners = self.winners(data)
        found, codes = encode(labels, len(winners))
        places = find(found, self.classes_)
        if places.max() < 0:
            raise ValueError(
                f"the labels are {show(found)}, but the prototypes' classes "
                f"are {show(self.classes_)}"
            )
        return float(np.mean(self._owners()[winners] == places[codes]))

    def decision_function(self, data: ArrayLike) -> Floats:
        """Return minus each row's distance to the nearest prototype of each class.

        Returns
        -------
        ndarray of shape (rows, classes)
            Columns are ordered as `classes_`. The class that `predict` gives is
            highest, by the last bit in a tie.
        """
        return nearest.class_scores(
            *self._check(data),
            nearest.minkowski(self.p),
            self.prototype_labels_,
            self.classes_,
        )

    def clusters(self, data: ArrayLike) -> list[Indices]:
        """Return, for each prototype, the indices of the rows that it is nearest to."""
        return nearest.clusters(self.winners(data), len(self.prototypes_))

    def _allocation(self) -> Allocation:
        return Allocation(
            self.prototypes_per_class, self.n_prototypes, self.initial_prototypes
        )

    def _rule(self) -> Rule:
        method, rate = check_choice(self.method, "method", METHODS)
        if self.learning_rate is not None:
            rate = _check_share(self.learning_rate, "learning_rate", positive=True)
        decay = check_choice(self.decay, "decay", DECAYS)
        return Rule(
            method,
            nearest.minkowski(self.p),
            rate,
            training.constant if method == Method.OLVQ1 else decay,
            _check_share(self.window, "window", positive=True),
            _check_share(self.epsilon, "epsilon"),
        )

    def _count_steps(self, n_prototypes: int) -> int:
        if self.n_iter is None:
            return STEPS_PER_PROTOTYPE * n_prototypes
        return check_count(self.n_iter, "n_iter")

    def _train(
        self,
        rule: Rule,
        start: Start,
        own_rates: Floats,
        seen: list[Floats],
        rows: Data,
        n_steps: int,
        rng: np.random.Generator | None,
    ) -> Self:
        """Become `start`, once nothing more can be refused, and train in place."""
        extent = training.enclose(seen, rule.distance)
        progress = Progress(n_steps, self.verbose)
        self.prototypes_, self.classes_ = start.prototypes, start.classes
        self.prototype_labels_ = start.classes[start.owners]
        self._own_rates, self._box = own_rates, extent.corners
        training.train(start, own_rates, rule, extent, rows, n_steps, rng, progress)
        return self

    def _carry_rates(self, ceiling: float) -> Floats:
        """Return OLVQ1's rates; a program may have changed what they belong to."""
        rates = np.asarray(self._own_rates, dtype=np.float64)
        if rates.shape != (len(self.prototypes_),):
            return np.full(len(self.prototypes_), ceiling)
        return np.where((rates > 0) & (rates < ceiling), rates, ceiling)

    def _owners(self) -> Indices:
        return owners_of(self.prototype_labels_, len(self.prototypes_), self.classes_)

    def _check(self, data: ArrayLike) -> tuple[Floats, Data]:
        """Return the prototypes, which a program may have changed, and the rows."""
        if not hasattr(self, "prototypes_"):
            raise ValueError(
                "this LVQ is not fitted yet; call fit or partial_fit first"
            )
        prototypes = nearest.check_prototypes(self.prototypes_)
        return prototypes, check_data(data, prototypes.shape[1])


def _check_share(value: Any, name: str, positive: bool = False) -> float:
    share = check_real(value, name, positive)
    if not 0 <= share <= 1:
        raise ValueError(f"{name} must be from 0 to 1, got {value}")
    return share
