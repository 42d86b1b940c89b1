"""The version, and a report of what runs."""

import os
import sys

import numpy as np

from csom import kernels
from csom.parallel import get_num_threads

VERSION = "0.1.0"


def show_config() -> None:
    """Print csom's version and location, its instruction set and its thread count."""
    print(f"csom {VERSION} ({os.path.dirname(__file__)})")
    print(f"Python {sys.version.split()[0]}, NumPy {np.__version__}")
    print(f"instruction set: {kernels.ACTIVE}")
    print(f"available: {', '.join(kernels.SUPPORTED)}")
    print(f"threads: {get_num_threads()}")
