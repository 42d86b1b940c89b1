"""The cost that GLVQ and GMLVQ minimise, and where they start."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from csom import parallel, search
from csom.kernels import glvq
from csom.lvq.training import enclose
from csom.search import Distance
from csom.validation import Data, Floats, Indices, check_cells, check_memory

# Gradients are summed in an order that the data's shape alone decides.
_PARTS_AT_ONCE = 8


class Frame(NamedTuple):
    """Coordinates in which the rows have mean 0 and a mean squared length of 1."""

    centre: Floats
    spread: Floats

    def enter(self, points: Data) -> Floats:
        """Return a float64 copy of `points` in these coordinates."""
        moved = np.array(points, dtype=np.float64, order="C")
        moved -= self.centre
        moved /= self.spread
        return moved

    def leave(self, points: Floats) -> Floats:
        """Return `points` in the data's own coordinates."""
        return points * self.spread + self.centre


def choose_frame(data: Data, prototypes: Floats, each_feature: bool) -> Frame:
    """Return a frame that scales all features alike, or `each_feature` on its own."""
    check_memory(8 * data.size, "a float64 copy of the data")
    low, high = check_cells(data)
    enclose([prototypes, low, high], Distance())
    # Measured from its lowest value, a constant feature has a variance of exactly 0.
    rows = Frame(low, np.ones(1)).enter(data)
    mean = rows.mean(axis=0)
    rows -= mean
    variances = np.einsum("ij,ij->j", rows, rows) / len(rows)
    if each_feature:
        variances *= np.count_nonzero(variances)
    else:
        variances[:] = variances.sum()
    return Frame(low + mean, np.sqrt(np.where(variances > 0, variances, 1)))


class Cost:
    """The mean cost of rows in a `Frame`; `csom.kernels.glvq` defines it.

    `codes` and `owners` number the classes of the rows and of the prototypes.
    """

    def __init__(
        self, rows: Floats, codes: Indices, owners: Indices, beta: float
    ) -> None:
        self.rows, self.codes, self.owners, self.beta = rows, codes, owners, beta
        self.order = np.argsort(owners, kind="stable")
        self.edges = np.append(0, np.bincount(owners).cumsum())
        self.radius = math.sqrt(np.einsum("ij,ij->i", rows, rows).max())

    def __call__(
        self, prototypes: Floats, omega: Floats | None = None
    ) -> tuple[float, list[Floats]]:
        """Return the cost, and its gradient by each argument that is given.

        With `omega`, distances are those between ``x @ omega.T`` and ``w @ omega.T``.
        """
        targets = (prototypes if omega is None else prototypes @ omega.T)[self.order]
        row_time = 100 + 0.1 * targets.size + (0 if omega is None else 0.1 * omega.size)
        parts = self._split(len(self.rows) * row_time)
        totals: list[Any] = [0.0, 0.0, 0.0]
        for wave in parallel.slices(len(parts), _PARTS_AT_ONCE):
            found: dict[int, Any] = {}
            work = partial(self._measure, targets, omega, found)
            parallel.run_all(
                work, parts[wave], len(parts[wave]) * parts[0].stop * row_time
            )
            for start in sorted(found):
                totals = [a + b for a, b in zip(totals, found[start], strict=True)]
        value, by_target, by_omega = (total / len(self.rows) for total in totals)
        by_target[self.order] = by_target.copy()
        if omega is None:
            return value, [by_target]
        return value, [by_target @ omega, by_omega + by_target.T @ prototypes]

    def _split(self, time: float) -> list[slice]:
        pairs = min(int(time // (2 * parallel.WORTH_A_THREAD)), _PARTS_AT_ONCE // 2)
        n_parts = max(2 * pairs, math.ceil(time / parallel.RESPONSIVE))
        return parallel.slices(len(self.rows), -(-len(self.rows) // n_parts))

    def _measure(
        self, targets: Floats, omega: Floats | None, found: dict[int, Any], part: slice
    ) -> None:
        rows = samples = self.rows[part]
        radius, by_sample = self.radius, None
        if omega is not None:
            samples = rows @ omega.T
            radius *= float(np.linalg.norm(omega))
            by_sample = np.zeros_like(samples)
        by_target = np.zeros_like(targets)
        value = glvq.add_gradients(
            targets,
            self.edges,
            samples,
            self.codes[part],
            self.beta,
            radius,
            by_target,
            by_sample,
        )
        by_omega = 0.0 if by_sample is None else by_sample.T @ rows
        found[part.start] = value, by_target, by_omega


def class_means(cost: Cost) -> Floats:
    """Return the mean row of each class, or 0 for one that has no rows."""
    means = np.zeros((len(cost.edges) - 1, cost.rows.shape[1]))
    for code, members in search.rows_by_winner(cost.codes):
        means[code] = cost.rows[members].mean(axis=0)
    return means


def toward_means(prototypes: Floats, cost: Cost) -> Floats:
    """Move prototypes halfway to their class's mean, and lone ones all the way."""
    means = class_means(cost)[cost.owners]
    alone = np.diff(cost.edges)[cost.owners] == 1
    return np.where(alone[:, np.newaxis], means, (means + prototypes) / 2)


def initial_omega(cost: Cost, rank: int, rng: np.random.Generator) -> Floats:
    """Return a projection of norm 1 that ignores constant features.

    Below full rank, it is on the directions in which the class means differ most.
    """
    varying = np.ptp(cost.rows, axis=0) > 0
    if not varying.any():
        varying[:] = True
    if rank == len(varying):
        omega = np.diag(varying.astype(np.float64))
    else:
        # The noise gives directions beyond those that the means span.
        noise = rng.normal(scale=1e-6, size=(rank, len(varying)))
        spanning = np.vstack([class_means(cost), noise]) * varying
        omega = np.linalg.svd(spanning, full_matrices=False)[2][:rank] * varying
    return omega / np.linalg.norm(omega)


def canonical(omega: Floats) -> Floats:
    """Return the same metric, scaled to norm 1, as orthogonal rows, longest first."""
    omega = omega / np.abs(omega).max()
    # A rotation keeps the digits of small columns, which the SVD's factors lose.
    rows = np.linalg.eigh(omega @ omega.T)[1].T[::-1] @ omega
    largest = rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)]
    return rows * np.copysign(1 / np.linalg.norm(rows), largest)[:, np.newaxis]
