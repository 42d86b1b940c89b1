"""Self-organizing maps and learning vector quantization on compiled kernels."""

from csom.config import VERSION as __version__
from csom.config import show_config
from csom.grid import suggest_map_size
from csom.lvq import LVQ
from csom.minisom import (
    MiniSom,
    _build_iteration_indexes,  # noqa: F401
    _wrap_index__in_verbose,  # noqa: F401
    asymptotic_decay,
    fast_norm,
)
from csom.parallel import get_num_threads, set_num_threads
from csom.patch import patch_minisom
from csom.storage import load

__all__ = [
    "LVQ",
    "MiniSom",
    "__version__",
    "asymptotic_decay",
    "fast_norm",
    "get_num_threads",
    "load",
    "patch_minisom",
    "set_num_threads",
    "show_config",
    "suggest_map_size",
]
