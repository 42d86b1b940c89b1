"""A fit in progress, as a saved model that knows which data it is for."""

import os
from copy import copy
from typing import Any

import numpy as np

from csom import storage
from csom.estimators.start import Survey

Path = str | os.PathLike[str]
#: What a fit carries from one epoch to the next.
_PROGRESS = (
    "weights_",
    "hits_",
    "history_",
    "n_iter_",
    "_clock",
    "_layout",
    "_n_features_out",
    "_seed",
    "_settled",
)


def write(path: Path, model: Any, data: Survey) -> None:
    """Save the model as it is between two epochs."""
    model = copy(model)
    vars(model).pop("labels_", None)  # of an earlier fit
    model._fingerprint = _fingerprint(data)
    model.save(path)


def resume(path: Path, model: Any, data: Survey) -> None:
    """Give the model the progress in the file, if that is of this very fit."""
    saved = storage.load(path)
    advice = "delete it or choose another path to start afresh"
    if type(saved) is not type(model) or not hasattr(saved, "_fingerprint"):
        raise ValueError(
            f"{path} is not a checkpoint of a {type(model).__name__}; {advice}"
        )
    for name, value in model.get_params().items():
        before = getattr(saved, name)
        # A generator has moved on; the seed that it gave is in the file.
        ignored = name == "verbose" or isinstance(value, np.random.RandomState)
        if not ignored and not np.array_equal(before, value):
            raise ValueError(
                f"the checkpoint {path} has {name}={before!r}, not {value!r}; {advice}"
            )
    old, new = saved._fingerprint, _fingerprint(data)
    if old.shape != new.shape or not np.all(abs(old - new) <= 1e-10 * abs(old).max(0)):
        raise ValueError(f"the checkpoint {path} is for other data; {advice}")
    vars(model).update({name: getattr(saved, name) for name in _PROGRESS})


def _fingerprint(data: Survey) -> Any:
    """Return columns of figures of like size, which no chunking changes."""
    amounts = [[data.n_rows, data.weight]] * 3
    return np.hstack([amounts, [data.mean, data.low, data.high]])
