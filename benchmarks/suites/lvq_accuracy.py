"""The accuracy of each LVQ model with its defaults, on several kinds of data."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import make_moons

from benchmarks.labelled import bundled, clusters, folds
from benchmarks.report import Table
from csom import LVQ
from csom.estimators import GLVQ, GMLVQ
from csom.lvq.model import METHODS

MODELS = {name: partial(LVQ, method=name) for name in METHODS}
MODELS |= {"GLVQ": GLVQ, "GMLVQ": GMLVQ}


def run() -> Iterator[Table]:
    sets = {name: bundled(name) for name in ("iris", "wine", "breast_cancer", "digits")}
    sets["moons"] = make_moons(1000, noise=0.3, random_state=0)
    sets["overlapping"] = clusters(5000, 8, 10, spread=0.7)
    for per_class in (1, 5):
        table = Table(
            f"Accuracy with `prototypes_per_class={per_class}`",
            "The mean of five folds. The first columns are errors, over all the data "
            "sets, so a ratio above 1 means fewer errors than LVQ1.",
            "lvq1",
            "Error",
            unit="{:.1%}".format,
        )
        errors = {}
        for name, model in MODELS.items():
            scores = {
                title: np.mean(
                    [
                        model(per_class, random_state=k).fit(*fold[:2]).score(*fold[2:])
                        for k, fold in enumerate(folds(*labelled))
                    ]
                )
                for title, labelled in sets.items()
            }
            errors[name] = 1 - np.mean(list(scores.values()))
            extra = {title: f"{score:.1%}" for title, score in scores.items()}
            table.add(name, errors[name], errors["lvq1"], extra=extra)
        yield table
