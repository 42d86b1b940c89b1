"""The GLVQ libraries, which run in an interpreter of their own."""

import warnings
from typing import Any

import numpy as np

from benchmarks.timing import measure

#: Each contestant's module, and the options that it gets beyond its defaults.
PEERS: dict[str, tuple[str, dict[str, Any]]] = {
    "sklvq": ("sklvq", {}),
    "sklvq, swish": (
        "sklvq",
        {"activation_type": "swish", "activation_params": {"beta": 2}},
    ),
    "sklvq, csom's cost": (
        "sklvq",
        {
            "activation_type": "sigmoid",
            "activation_params": {"beta": 10},
            "solver_params": {"options": {"ftol": 1e-4}},
        },
    ),
    "sklearn-lvq": ("sklearn_lvq", {"max_iter": 100}),
}


def contest(
    peer: str,
    model: str,
    per_class: int,
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
) -> dict[str, Any]:
    """Return the time that `peer`'s "GLVQ" or "GMLVQ" takes, and its predictions."""
    warnings.simplefilter("ignore")
    module, options = PEERS[peer]
    library = __import__(module)
    if module == "sklvq":
        estimator = getattr(library, model)(
            prototype_n_per_class=per_class, solver_type="lbfgs", **options
        )
    else:
        estimator = getattr(library, f"{model.capitalize()}Model")(per_class, **options)
    estimator.set_params(random_state=0)
    seconds, _ = measure(lambda: estimator.fit(train, labels))
    return {"seconds": seconds, "predicted": estimator.predict(test)}
