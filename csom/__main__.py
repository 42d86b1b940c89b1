"""``python -m csom script.py [args ...]``: run a minisom script on csom."""

import atexit
import builtins
import shutil
import sys
import tempfile
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from .patch import patch_minisom

USAGE = """usage: python -m csom script.py [args ...]

Run a script as `python script.py` does, with `import minisom` giving csom."""


def patch_workers() -> None:
    """Make ``import minisom`` give csom in multiprocessing and joblib workers.

    A worker that is not forked inherits ``sys.path`` but not ``sys.modules``,
    so it needs a ``minisom.py`` that it finds ahead of the installed one.
    """
    folder = tempfile.mkdtemp(prefix="csom-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    Path(folder, "minisom.py").write_text("import csom\n\ncsom.patch_minisom()\n")
    sys.path.insert(1, folder)


def run_script(path: str, source: bytes) -> int:
    """Run `source` as the ``__main__`` module, and return the exit status."""
    # runpy takes its __main__ away when the last line has run, although the
    # script's threads and exit handlers may still have its classes to pickle.
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(
        __file__=path,
        __cached__=None,
        __builtins__=builtins,
        __loader__=SourceFileLoader("__main__", path),
    )
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        # The traceback starts in the script, as it would without csom.
        traceback = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        return 1
    return 0


def main(args: list[str]) -> int:
    """Run the script that `args` names, and return the exit status."""
    if not args:
        print(USAGE, file=sys.stderr)
        return 2
    if args[0] in ("-h", "--help"):
        print(USAGE)
        return 0
    script = Path(args[0]).absolute()
    try:
        source = script.read_bytes()
    except OSError as error:
        print(f"csom: can't open file {args[0]!r}: {error.strerror}", file=sys.stderr)
        return 2

    sys.argv[:] = args
    if not sys.flags.safe_path:
        sys.path[0] = str(script.resolve().parent)
    patch_minisom()
    patch_workers()
    return run_script(str(script), source)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
