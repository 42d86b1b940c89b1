"""The time that importing takes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.peers import installed
from benchmarks.report import Table

PROGRAM = """
import time, numpy
start = time.perf_counter()
import {}
print(time.perf_counter() - start)
"""


def import_time(module: str) -> float:
    """The first run compiles the bytecode, as installing would have."""
    command = [sys.executable, "-c", PROGRAM.format(module)]
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "PYTHONPYCACHEPREFIX": cache}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        return min(float(subprocess.check_output(command, env=env)) for _ in range(12))


def run() -> Iterator[Table]:
    table = Table("Import", "The time that it adds to importing NumPy.", peer="Other")
    ours = import_time("csom")
    table.add("against the limit", ours, 0.03, 1)
    if installed("minisom"):
        table.add("against minisom", ours, import_time("minisom"), 1)
    yield table
