"""Compile every .pyx file of the package. The metadata is in pyproject.toml.

ZHASH_BUILD selects variants for development, as a comma-separated list:
`portable` (no compiler or OS shims), `debug` (quick to compile, with the core's
assertions), `sanitize` (ASan and UBSan, with those assertions), `fuzz`
(libFuzzer's counters; needs clang), `coverage` (gcov) and `annotate`.
"""

import gc
import os
import re
import sys
import sysconfig
from pathlib import Path

import Cython

MIN_CYTHON_VERSION = (3, 2, 4)
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-wrapv"]
VARIANT_FLAGS = {
    "debug": ["-O0", "-DZHASH_DEBUG"],
    "portable": ["-DZHASH_PORTABLE"],
    "sanitize": ["-O1", "-g1", "-DZHASH_DEBUG", *SANITIZERS],
    # Clang objects to NULL + 0, which Cython's own code computes for a call with no arguments.
    "fuzz": ["-fsanitize=fuzzer-no-link", "-fno-sanitize=pointer-overflow"],
    "coverage": ["-O0", "--coverage"],
    "annotate": ["-g"],
}
GCC_FLAGS = ["-O2", "-g0", "-fvisibility=hidden"]
GCC_FLAGS += ["-Wno-unused-const-variable", "-Wno-unused-but-set-variable"]  # Left by disabled assertions.
# Hot code is written as small inline functions; without this, GCC calls some, which is 10% slower.
ALWAYS_INLINE = "-DCYTHON_INLINE=inline __attribute__((always_inline))"
UNOPTIMISED = {"debug", "sanitize", "coverage"}  # There it would slow the compiler, and enlarge stack frames.


def check_requirements(variants: list[str]) -> None:
    if sys.implementation.name != "cpython":
        sys.exit(f"zhash requires CPython, not {sys.implementation.name}.")
    if sys.maxsize < 2**32:
        sys.exit("zhash requires a 64-bit Python, not 32-bit.")
    if sys.byteorder != "little":
        sys.exit("zhash requires a little-endian processor, not big-endian.")
    if sys.version_info >= (3, 16):
        sys.exit("zhash uses private fields of CPython, and supports versions up to 3.15.")
    if sysconfig.get_config_var("Py_GIL_DISABLED") and sys.version_info < (3, 14):
        sys.exit("A free-threaded build of zhash requires Python 3.14 or later. On 3.13, use the GIL build.")
    if tuple(map(int, re.findall(r"\d+", Cython.__version__)[:3])) < MIN_CYTHON_VERSION:
        min_version = ".".join(map(str, MIN_CYTHON_VERSION))
        sys.exit(f"Building zhash requires Cython {min_version} or later, not {Cython.__version__}.")
    for name in variants:
        if name not in VARIANT_FLAGS:
            sys.exit(f"ZHASH_BUILD has no variant {name!r}. Choose from: {', '.join(VARIANT_FLAGS)}.")


def get_compiler_flags(variants: list[str]) -> list[str]:
    flags = [] if sys.platform == "win32" else list(GCC_FLAGS)
    if sys.platform != "win32" and UNOPTIMISED.isdisjoint(variants):
        flags.append(ALWAYS_INLINE)
    if sys.platform == "linux":
        flags.append("-fno-plt")
    return flags + [flag for name in variants for flag in VARIANT_FLAGS[name]]


def build_extensions(variants: list[str]) -> None:
    from Cython.Build import cythonize
    from setuptools import Extension, setup

    gc.disable()  # Cython's syntax trees stay alive, so collecting them is wasted time.
    flags = get_compiler_flags(variants)
    extensions = [
        Extension(
            ".".join(path.with_suffix("").parts),
            [path.as_posix()],
            extra_compile_args=flags,
            extra_link_args=flags if variants else [],
        )
        for path in sorted(Path("zhash").rglob("*.pyx"))
    ]
    annotate = "annotate" in variants
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build/annotated" if annotate else "build/c",  # The C is the same for every variant.
            annotate=annotate,
            compiler_directives={
                "language_level": 3,
                "auto_pickle": False,
                "binding": False,
                "boundscheck": False,
                "wraparound": False,
                "cdivision": True,
                "embedsignature": True,
                "embedsignature.format": "clinic",
                "freethreading_compatible": True,
            },
        ),
        options={
            "build": {"build_base": f"build/{'-'.join(['cython', *variants])}"},
            "build_ext": {"parallel": os.cpu_count()},
        },
    )


if __name__ == "__main__":
    selected_variants = [name for name in os.environ.get("ZHASH_BUILD", "").split(",") if name]
    check_requirements(selected_variants)
    build_extensions(selected_variants)
