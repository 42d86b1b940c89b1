"""Build each kernel once per instruction set, against the stable ABI.

Two environment variables serve development. ``CSOM_BUILD_SIMD=baseline,avx2`` builds
only those sets. ``CSOM_BOUNDS_CHECKS=1`` checks every memoryview index, and leaves
the optimisation level to ``CFLAGS``.
"""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("csom/kernels")
CHECKED = os.environ.get("CSOM_BOUNDS_CHECKS") == "1"
BUILD = Path("build/checked" if CHECKED else "build")
MEMORYVIEWS = "csom.kernels._memoryviews"
BUILT_ONCE = {"csom.kernels.cpu", MEMORYVIEWS}

VECTOR_BYTES = {"baseline": 16, "avx2": 32, "avx512": 64}
if not sysconfig.get_platform().endswith(("x86_64", "amd64")):
    VECTOR_BYTES = {"baseline": 16}
SETS = (os.environ.get("CSOM_BUILD_SIMD") or ",".join(VECTOR_BYTES)).split(",")
if not set(SETS) <= set(VECTOR_BYTES):
    raise SystemExit(f"CSOM_BUILD_SIMD may name only {', '.join(VECTOR_BYTES)}")

# Contraction stays off: a fused multiply-add rounds differently from NumPy.
# The filters, which may round as they like, ask for it by name.
GNU_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
GNU_FLAGS += ["-Wno-unused"]  # of generated code
GNU_FLAGS += [] if CHECKED else ["-O3", "-g0"]
AVX2 = ["-mavx2", "-mfma"]
AVX512 = ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"]
GNU = {
    "baseline": GNU_FLAGS,
    "avx2": [*GNU_FLAGS, *AVX2],
    "avx512": [*GNU_FLAGS, *AVX2, *AVX512, "-mprefer-vector-width=512"],
}
# Left alone, compilers unroll the loops over vector lanes before they vectorise, and
# then vectorise the wrong loop, which is several times slower.
PEEL_LIMITS = {"baseline": 6, "avx2": 8, "avx512": 8}
# GCC would also keep the vector accumulators in memory, to clear them by memset or to
# fuse two rounds of the loop around them.
KEEP_LOOPS = ["-fno-tree-loop-distribute-patterns", "-fno-loop-unroll-and-jam"]
FLAGS = {
    "clang": {
        simd: [*flags, "-mllvm", "-unroll-full-max-count=8"]
        for simd, flags in GNU.items()
    },
    "gcc": {
        simd: [*GNU[simd], *KEEP_LOOPS, f"--param=max-completely-peel-times={limit}"]
        for simd, limit in PEEL_LIMITS.items()
    },
    "msvc": {
        "baseline": ["/O2", "/fp:precise"],
        "avx2": ["/O2", "/fp:precise", "/arch:AVX2"],
        "avx512": ["/O2", "/fp:precise", "/arch:AVX512"],
    },
}


def translate():
    """Turn every .pyx into C, and return the extensions."""
    sources = [
        Extension(f"csom.kernels.{path.stem}", [path.as_posix()])
        for path in sorted(KERNELS.glob("*.pyx"))
    ]
    sources.append(Extension(MEMORYVIEWS, [(KERNELS / "_memoryviews.c").as_posix()]))
    return cythonize(
        sources,
        build_dir=str(BUILD / "cython"),
        shared_utility_qualified_name=MEMORYVIEWS,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    )


def variants(translated):
    """Yield one extension per instruction set, each in a folder of that name."""
    package, _, module = translated.name.rpartition(".")
    once = translated.name in BUILT_ONCE
    for simd in ["baseline"] if once else SETS:
        extension = Extension(
            translated.name if once else f"{package}.{simd}.{module}",
            translated.sources,
            depends=["setup.py"],
            include_dirs=[numpy.get_include()],
            define_macros=[
                ("Py_LIMITED_API", "0x030B0000"),
                ("NPY_NO_DEPRECATED_API", "NPY_1_23_API_VERSION"),
                ("CSOM_VECTOR_BYTES", str(VECTOR_BYTES[simd])),
            ],
            py_limited_api=True,
        )
        extension.simd = simd
        yield extension


def family_of(compiler):
    """Return the compiler's key in FLAGS. Its name does not tell: cc may be either."""
    if compiler.compiler_type == "msvc":
        return "msvc"
    command = [*compiler.compiler_so, "--version"]
    return "clang" if b"clang" in subprocess.check_output(command) else "gcc"


class BuildKernels(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extensions(self):
        self.family = family_of(self.compiler)
        super().build_extensions()

    def build_extension(self, extension):
        extension.extra_compile_args = FLAGS[self.family][extension.simd]
        if self.family != "msvc":
            extension.libraries = ["m"]
        # Object files are named after their source, so each variant needs a copy.
        copy = Path(self.build_temp, f"{extension.name}.c")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(extension.sources[0], copy)
        extension.sources = [str(copy)]
        super().build_extension(extension)

    def copy_extensions_to_source(self):
        for simd in SETS:
            (KERNELS / simd).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


setup(
    ext_modules=[variant for module in translate() for variant in variants(module)],
    cmdclass={"build_ext": BuildKernels},
    options={
        "build": {"build_base": str(BUILD)},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
