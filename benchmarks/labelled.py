"""The labelled data that the LVQ suites share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from benchmarks.settings import QUICK

Labelled = tuple[np.ndarray, np.ndarray]


class Fold(NamedTuple):
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray


def bundled(name: str) -> Labelled:
    """Return one of scikit-learn's small data sets, standardised."""
    data, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(data), labels


def clusters(rows: int, features: int, classes: int, spread: float) -> Labelled:
    """Return two Gaussians of deviation 1 a class, about centres of `spread`."""
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=spread, size=(2 * classes, features))
    members = rng.permutation(rows) % len(centres)
    return centres[members] + rng.normal(size=(rows, features)), members % classes


def folds(data: np.ndarray, labels: np.ndarray) -> Iterator[Fold]:
    """Yield five stratified folds, or one in a quick run."""
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(data, labels))
    for train, test in splits[: 1 if QUICK else None]:
        yield Fold(data[train], labels[train], data[test], labels[test])


def accuracy_cells(ours: float, theirs: float) -> dict[str, str]:
    """Return columns that compare accuracies; half a point below is the target."""
    verdict = " **missed**" if ours < theirs - 0.005 else ""
    return {"Accuracy": f"{ours:.1%}{verdict}", "Peer's best": f"{theirs:.1%}"}
