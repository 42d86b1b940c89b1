"""Plots of maps and of LVQ models. They need matplotlib.

Each function takes a fitted model and an optional `ax`, and returns the Axes that
it drew on.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        "csom.plot needs matplotlib; run `pip install matplotlib`", name="matplotlib"
    )

from csom.plot.learning import history
from csom.plot.lvq import prototypes, relevances
from csom.plot.maps import clusters, hits, labels, u_matrix
from csom.plot.weights import codebook, component_planes

__all__ = [
    "clusters",
    "codebook",
    "component_planes",
    "history",
    "hits",
    "labels",
    "prototypes",
    "relevances",
    "u_matrix",
]
