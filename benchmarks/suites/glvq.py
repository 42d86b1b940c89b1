"""`GLVQ` and `GMLVQ` beside sklvq and sklearn-lvq."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.external import find_python, run_python
from benchmarks.labelled import accuracy_cells, bundled
from benchmarks.peers.glvq import PEERS
from benchmarks.report import Table, duration
from benchmarks.settings import QUICK
from benchmarks.timing import measure
from csom.estimators import GLVQ, GMLVQ

PER_CLASS = 1 if QUICK else 5


def run() -> Iterator[Table]:
    data, labels = bundled("iris" if QUICK else "digits")
    train, test, train_labels, test_labels = train_test_split(
        data, labels, test_size=0.3, stratify=labels, random_state=0
    )
    table = Table(
        "`GLVQ` and `GMLVQ`, on digits with 50 prototypes",
        "Time of `fit` on 70% of the standardised rows, and accuracy on the rest. The "
        "peer is the fastest within half a point of csom's accuracy, or else the most "
        "accurate. All use L-BFGS, sklearn-lvq for at most 100 iterations.",
        "Best peer",
    )
    for model in (GLVQ, GMLVQ):
        fit = partial(model(PER_CLASS, random_state=0).fit, train, train_labels)
        seconds, fitted = measure(fit)
        accuracy = fitted.score(test, test_labels)
        results, extra = [], {}
        for peer, (module, _) in PEERS.items():
            extra[peer] = "skipped"
            if python := find_python("BENCHMARK_LVQ_PYTHON", module):
                found = run_python(
                    "benchmarks.peers.glvq:contest",
                    python,
                    peer=peer,
                    model=model.__name__,
                    per_class=PER_CLASS,
                    train=train,
                    labels=train_labels,
                    test=test,
                )
                score = np.mean(found["predicted"] == test_labels)
                results.append((found["seconds"], score))
                extra[peer] = f"{duration(found['seconds'])}, {score:.1%}"
        theirs = None
        if results:
            best = max(score for _, score in results)
            enough = min(accuracy - 0.005, best)
            theirs = min(time for time, score in results if score >= enough)
            extra = accuracy_cells(accuracy, best) | extra
        table.add(model.__name__, seconds, theirs, 5, extra)
    yield table
