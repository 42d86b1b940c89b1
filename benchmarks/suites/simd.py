"""The same jobs on each instruction set that this processor has."""

import sys
from collections.abc import Iterator

from benchmarks.core_jobs import core_times
from benchmarks.external import succeeds
from benchmarks.report import Table


def times(instruction_set: str) -> dict[str, float]:
    """csom refuses to load a build that the processor cannot run."""
    env = {"CSOM_SIMD": instruction_set}
    supported = succeeds([sys.executable, "-c", "import csom"], env)
    return core_times(**env) if supported else {}


def run() -> Iterator[Table]:
    avx2 = times("avx2")
    for other, target in [("baseline", None), ("avx512", 0.5)]:
        table = Table(f"The avx2 build against {other}", ours="avx2", peer=other)
        theirs = times(other)
        if avx2 and theirs:
            for case in avx2:
                table.add(case, avx2[case], theirs[case], target)
            table.add_mean(target=target)
        else:
            table.add("not on this processor", None, None, target)
        yield table
