"""What importing csom loads, and what it says when it cannot."""

import shutil
import sys
from pathlib import Path

import csom

from ..parity.twins import run_python

LOADED = """
import sys, numpy
before = set(sys.modules)
import csom
new = [sys.modules[name] for name in set(sys.modules) - before]
print(*{module.__name__.partition(".")[0] for module in new})
"""


def test_import_loads_only_numpy_and_the_standard_library():
    loaded = set(run_python("-c", LOADED).stdout.split()) - sys.stdlib_module_names
    # Cython's modules register their shared types under these names.
    assert {name for name in loaded if "cython" not in name} - {"numpy"} == {"csom"}


def test_an_unbuilt_checkout_says_what_to_run(tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(csom.__file__).parent, tmp_path / "csom", ignore=unbuilt)
    process = run_python("-c", "import csom", cwd=tmp_path, status=1)
    assert "pip install -e ." in process.stderr.splitlines()[-1]
