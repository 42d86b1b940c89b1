"""The module-level functions that minisom programs import."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from csom.minisom.ordering import step_order
from csom.progress import Progress
from csom.validation import as_plain, as_real, check_count, check_memory


def fast_norm(x: Any) -> Any:
    """Return the Euclidean length of a vector."""
    vector = as_plain(as_real(x, "x"))
    return np.sqrt(vector @ vector.T)


def _build_iteration_indexes(
    data_len: int,
    num_iterations: int,
    verbose: bool = False,
    random_generator: "np.random.RandomState | None" = None,
    use_epochs: bool = False,
) -> Iterable[Any]:
    """Return the row that each step of `MiniSom.train` learns."""
    n_rows = check_count(data_len, "data_len")
    n_steps = check_count(num_iterations, "num_iterations") * (
        n_rows if use_epochs else 1
    )
    check_memory(16 * n_steps, f"a list of {n_steps:,} steps")
    rows = step_order(n_rows, n_steps, random_generator, use_epochs)(0, n_steps)
    return _wrap_index__in_verbose(rows) if verbose else rows


def _wrap_index__in_verbose(iterations: Collection[Any]) -> Iterator[Any]:
    """Yield the items of `iterations`, printing the progress made."""
    progress = Progress(len(iterations))
    for done, item in enumerate(iterations, 1):
        yield item
        progress(done)
