"""`LVQ` beside R's class package, and its `predict` beside the SOM's `winners`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from benchmarks.external import has_r_package, run_r
from benchmarks.labelled import Fold, accuracy_cells, bundled, clusters, folds
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time
from csom import LVQ, MiniSom
from csom.lvq.model import STEPS_PER_PROTOTYPE

R_NAMES = {"lvq1": "lvq1", "olvq1": "olvq1", "lvq2.1": "lvq2", "lvq3": "lvq3"}
SCRIPT = Path(__file__).parents[1] / "peers" / "class.R"


def contest(method: str, count: int, fold: Fold, seed: int) -> np.ndarray:
    """Return csom's and R's time a step, on seed 0 alone, and three accuracies."""
    steps = scaled(STEPS_PER_PROTOTYPE * count)
    rows = np.random.default_rng(seed).permutation(len(fold.train))
    rows = np.concatenate(
        [rows[fold.train_labels[rows] == k][: count // 10] for k in range(10)]
    )
    start, owners = fold.train[rows], fold.train_labels[rows]
    lvq = LVQ(
        method=method,
        n_iter=steps,
        initial_prototypes=(start, owners),
        random_state=seed,
    )
    fit = partial(lvq.fit, fold.train, fold.train_labels)
    accuracy = fit().score(fold.test, fold.test_labels)
    seconds = 0 if seed else best_time(fit)
    theirs = run_r(
        SCRIPT,
        method=R_NAMES[method],
        data=fold.train,
        labels=fold.train_labels,
        start=start,
        start_labels=owners,
        steps=steps,
        timed=not seed,
    )
    rivals = [
        np.mean(owners[pairwise_distances_argmin(fold.test, found)] == fold.test_labels)
        if np.isfinite(found).all()
        else 0
        for found in (theirs["short"], theirs["long"])
    ]
    return np.array([seconds / steps, theirs["seconds"] / steps, accuracy, *rivals])


def run() -> Iterator[Table]:
    large = clusters(max(scaled(100_000), 1000), 32, 10, spread=0.7)
    cases = {"digits": (bundled("digits"), 50), "100,000 × 32": (large, 200)}
    table = Table(
        "`LVQ.fit`, against R's class",
        "Time a step, from the same start for the same steps, each library with its "
        "default rate and window. Accuracy is the mean of five folds; R's is the "
        "better of that run and one of its own default length.",
        "class",
    )
    for name, (labelled, count) in cases.items():
        for method in R_NAMES:
            case = f"{method}, {name}, {count} prototypes"
            if not has_r_package("class"):
                table.add(case, None, None, 4)
                continue
            found = [
                contest(method, count, f, k) for k, f in enumerate(folds(*labelled))
            ]
            ours, *theirs = np.mean(found, axis=0)[2:]
            table.add(case, *found[0][:2], 4, accuracy_cells(ours, max(theirs)))
    table.add_mean()
    yield table

    table = Table(
        "`LVQ.predict`, against `MiniSom.winners`",
        "Time of one call, on a map whose units are the prototypes.",
        peer="winners",
    )
    for name, ((data, labels), count) in cases.items():
        lvq = LVQ(n_prototypes=count, n_iter=100 * count, random_state=0).fit(
            data, labels
        )
        som = MiniSom(10, count // 10, data.shape[1])
        som.get_weights()[...] = lvq.prototypes_.reshape(10, count // 10, -1)
        times = (best_time(partial(call, data)) for call in (lvq.predict, som.winners))
        table.add(name, *times, 1)
    yield table
