"""csom's three main jobs, timed in a fresh process under a given environment."""

import csom
from benchmarks.external import run_python
from benchmarks.maps import initial_weights, new_map, time_call
from benchmarks.workloads import SHAPES, dataset


def probe() -> dict[str, float]:
    times = {}
    for shape in SHAPES:
        # A fifth of the rows keeps the slowest build short.
        data = dataset(shape)[: shape.rows // 5]
        som = new_map(csom, shape, initial_weights(shape))
        for name in ["train_random", "train_batch_offline", "winners"]:
            times[f"{name}, {shape}"] = time_call(som, name, data)
    return times


def core_times(**env: str) -> dict[str, float]:
    """Return the seconds of each job on each shape, job by job."""
    times = run_python(f"{__name__}:probe", env=env)
    return dict(sorted(times.items(), key=lambda item: item[0].split(",")[0]))
