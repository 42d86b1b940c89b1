"""The other end of `run_python`."""

import pkgutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.external import load_values

function, folder = sys.argv[1:]
results = pkgutil.resolve_name(function)(**load_values(Path(folder, "arguments.npz")))
np.savez(Path(folder, "results.npz"), **results)
