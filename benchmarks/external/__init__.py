"""Call a function in another process: R, or any Python interpreter.

Arguments and results are named arrays or scalars. The function does its own
timing, so that starting the process and moving the data do not count.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.settings import ROOT, SKIPPED_PEERS

RSCRIPT = os.environ.get("BENCHMARK_RSCRIPT", "Rscript")


def succeeds(command: list[str]) -> bool:
    if shutil.which(command[0]) is None:
        return False
    return not subprocess.run(command, capture_output=True).returncode


@cache
def has_r_package(name: str) -> bool:
    return name not in SKIPPED_PEERS and succeeds([RSCRIPT, "-e", f"library({name})"])


@cache
def find_python(variable: str, module: str) -> str | None:
    """Return the interpreter that a variable names, if it can import `module`."""
    python = os.environ.get(variable, sys.executable)
    usable = module not in SKIPPED_PEERS and succeeds(
        [python, "-c", f"import {module}"]
    )
    return python if usable else None


def load_values(path: Path) -> dict[str, Any]:
    with np.load(path) as archive:
        return {name: a.item() if a.ndim == 0 else a for name, a in archive.items()}


def run_python(
    function: str,
    python: str = sys.executable,
    env: dict[str, str] | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """Call ``"package.module:function"`` in a fresh process, and return its dict.

    Parameters
    ----------
    function : str
        Its module must be importable from the repository's root by `python`.
    python : str
        The interpreter; see `find_python`.
    env : dict, optional
        Environment variables to add.
    **arguments
        Arrays, numbers and strings, which the function gets by keyword.
    """
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "arguments.npz"), **arguments)
        subprocess.run(
            [python, "-m", "benchmarks.external", function, folder],
            cwd=ROOT,
            env={**os.environ, **(env or {})},
            stdout=sys.stderr,
            check=True,
        )
        return load_values(Path(folder, "results.npz"))


def run_r(script: Path, **arguments: Any) -> dict[str, Any]:
    """Call the ``main`` function of an R script, and return its named list.

    Arguments are numeric arrays, numbers or strings; results are numeric. The
    script can use ``best_time(function() ...)``, which returns seconds.
    """
    with TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "arguments"), Path(folder, "results")
        inputs.mkdir()
        outputs.mkdir()
        for name, value in arguments.items():
            if isinstance(value, str):
                (inputs / f"{name}.txt").write_text(value + "\n", encoding="utf-8")
            else:
                write_r_array(inputs / name, np.asarray(value))
        driver = Path(__file__).with_name("driver.R")
        subprocess.run(
            [RSCRIPT, driver, script, inputs, outputs], stdout=sys.stderr, check=True
        )
        return {path.name: read_r_array(path) for path in outputs.iterdir()}


def write_r_array(path: Path, array: np.ndarray) -> None:
    """Write doubles: the rank, the shape, then the values by column."""
    np.concatenate([[array.ndim], array.shape, array.ravel("F")], dtype=float).tofile(
        path
    )


def read_r_array(path: Path) -> Any:
    numbers = np.fromfile(path)
    shape, values = np.split(numbers[1:], [int(numbers[0])])
    if values.size == 1:
        return values.item()
    return values.reshape(shape.astype(int), order="F")
