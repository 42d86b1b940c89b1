"""Build each kernel once per instruction set, against the stable ABI."""

import os
import shutil
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("csom/kernels")
GENERATED = Path("build/cython")
MEMORYVIEWS = "csom.kernels._memoryviews"
BUILT_ONCE = {"csom.kernels.cpu", MEMORYVIEWS}

VECTOR_BYTES = {"baseline": 16, "avx2": 32, "avx512": 64}
if not sysconfig.get_platform().endswith(("x86_64", "amd64")):
    VECTOR_BYTES = {"baseline": 16}

# Contraction stays off: a fused multiply-add rounds differently from NumPy.
# The filters, which may round as they like, ask for it by name.
GNU_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
GNU_FLAGS += ["-Wno-unused"]  # of generated code
AVX2 = ["-mavx2", "-mfma"]
AVX512 = ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"]
FLAGS = {
    "gnu": {
        "baseline": GNU_FLAGS,
        "avx2": [*GNU_FLAGS, *AVX2],
        "avx512": [*GNU_FLAGS, *AVX2, *AVX512, "-mprefer-vector-width=512"],
    },
    "msvc": {
        "baseline": ["/O2", "/fp:precise"],
        "avx2": ["/O2", "/fp:precise", "/arch:AVX2"],
        "avx512": ["/O2", "/fp:precise", "/arch:AVX512"],
    },
}


def translate():
    """Turn every .pyx into C, and return the extensions."""
    checked = bool(os.environ.get("CSOM_BOUNDS_CHECKS"))
    sources = [
        Extension(f"csom.kernels.{path.stem}", [path.as_posix()])
        for path in sorted(KERNELS.glob("*.pyx"))
    ]
    sources.append(Extension(MEMORYVIEWS, [(KERNELS / "_memoryviews.c").as_posix()]))
    return cythonize(
        sources,
        build_dir=str(GENERATED / ("checked" if checked else "fast")),
        shared_utility_qualified_name=MEMORYVIEWS,
        compiler_directives={
            "language_level": 3,
            "boundscheck": checked,
            "initializedcheck": checked,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    )


def variants(translated):
    """Yield one extension per instruction set, each in a folder of that name."""
    package, _, module = translated.name.rpartition(".")
    once = translated.name in BUILT_ONCE
    for simd in ["baseline"] if once else VECTOR_BYTES:
        extension = Extension(
            translated.name if once else f"{package}.{simd}.{module}",
            translated.sources,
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


class BuildKernels(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extension(self, extension):
        family = "msvc" if self.compiler.compiler_type == "msvc" else "gnu"
        extension.extra_compile_args = FLAGS[family][extension.simd]
        extension.libraries = ["m"] if family == "gnu" else []
        # Object files are named after their source, so each variant needs a copy.
        copy = Path(self.build_temp, f"{extension.name}.c")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(extension.sources[0], copy)
        extension.sources = [str(copy)]
        super().build_extension(extension)

    def copy_extensions_to_source(self):
        for simd in VECTOR_BYTES:
            (KERNELS / simd).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


setup(
    ext_modules=[variant for module in translate() for variant in variants(module)],
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
