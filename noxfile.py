"""The project's checks. `nox` tests on each supported Python; `nox --list` lists the other sessions."""

import os
import re
import runpy
import shutil
import tomllib
from pathlib import Path

import nox

ROOT = Path(__file__).resolve().parent
PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
BUILD_TOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["build-system"]["requires"]
IGNORE_GENERATED_FILES = shutil.ignore_patterns(
    ".git", ".nox", ".venv", ".*_cache", "__pycache__", "*.so", "*.egg-info", "build", "dist", "wheelhouse"
)
SANITIZER_OPTIONS = {
    "PYTHONMALLOC": "malloc",
    # The interpreter itself does not free everything at exit. The last two options are for speed.
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2:quarantine_size_mb=64",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
FUZZ_TARGETS = {"php": "tests.php.fuzz_readers", "files": "tests.files.fuzz_load"}
quickstart = runpy.run_path(str(ROOT / "quickstart.py"))

nox.options.sessions = ["tests", "free_threaded"]
nox.options.reuse_venv = "yes"


def copy_source(session: nox.Session) -> Path:
    """Copy the source and change to the copy's directory, to keep build products out of the checkout."""
    source = Path(session.create_tmp(), "source").resolve()
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT, source, ignore=IGNORE_GENERATED_FILES)
    session.chdir(source)
    return source


def build_extensions(session: nox.Session, variant: str = os.environ.get("ZHASH_BUILD", "")) -> None:
    """Compile a copy of the source in place. variant is the value of ZHASH_BUILD for setup.py."""
    session.install(*BUILD_TOOLS)
    cache_directory = session.cache_dir.resolve() / "build"  # Shared by sessions, for incremental builds.
    cache_directory.mkdir(exist_ok=True)
    source = copy_source(session)
    (source / "build").symlink_to(cache_directory)
    session.run("python", "setup.py", "-q", "build_ext", "-i", env={"ZHASH_BUILD": variant}, silent=True)
    session.env["PYTHONPATH"] = str(source)


def install_extras(session: nox.Session, *extras: str) -> None:
    session.install("--no-compile", *quickstart["get_requirements"](*extras))


def run_tests(session: nox.Session, *options: str, env: dict[str, str] | None = None) -> None:
    quickstart["install_test_libraries"](Path(session.bin, "python"))
    session.run("python", "-m", "pytest", "-q", *options, *session.posargs, env=env)


def reject_list_comprehensions(session: nox.Session) -> None:
    """Cython 3.3 frees an item twice if the allocation for a comprehension's list fails."""
    for module in Path("zhash").rglob("*.pyx"):
        c_source = Path("build/c", module).with_suffix(".c").read_text(encoding="utf-8")
        # __PYX_ERR identifies a source file, which may be a .pxi file, by its index in __pyx_f.
        sources = re.findall(r'"(.+)"', re.findall(r"__pyx_f\[\] = \{([^}]*)\}", c_source)[0])
        for index, line in re.findall(r"ListComp_AppendAndDecref\(.*__PYX_ERR\((\d+), (\d+),", c_source):
            if sources[int(index)].startswith("zhash/"):
                location = f"{sources[int(index)]}:{line}"
                session.error(f"{location} has a list comprehension or a starred list display: use append()")


def capture_output(session: nox.Session, *command: str) -> str:
    return session.run(*command, silent=True, external=True, log=False).strip()


@nox.session(python=PYTHONS, venv_backend="micromamba")
def tests(session: nox.Session) -> None:
    """Build and test on an interpreter from conda-forge."""
    build_extensions(session)
    run_tests(session)


@nox.session(python="3.14", venv_backend="micromamba", venv_params=["python-freethreading"])
def free_threaded(session: nox.Session) -> None:
    """Build and test on 3.14t."""
    build_extensions(session)
    session.run("python", "-c", "import sys, zhash; assert not sys._is_gil_enabled()")
    run_tests(session)


@nox.session(python=PYTHONS[0], venv_backend="micromamba")
def portable(session: nox.Session) -> None:
    """Test the fallback of every compiler and OS shim, on the oldest Python."""
    build_extensions(session, "portable,debug")
    install_extras(session, "test")
    session.install("numpy")  # The other interop libraries exercise no additional shim.
    session.run("python", "-m", "pytest", "-q", *session.posargs)


@nox.session(python="3.14", venv_backend="micromamba")
def sanitize(session: nox.Session) -> None:
    """Test under ASan and UBSan, with the GIL: ints and tuples are recycled only there. Needs Linux."""
    build_extensions(session, "sanitize")
    # ASan must load first. libstdc++ must be preloaded too, or pandas' C++ exceptions abort the process.
    runtimes = [
        capture_output(session, "gcc", f"-print-file-name={name}.so") for name in ("libasan", "libstdc++")
    ]
    env = SANITIZER_OPTIONS | {"LD_PRELOAD": " ".join(runtimes)}
    run_tests(session, "--capture=sys", env=env)  # --capture=fd would hide the sanitizers' reports.


@nox.session
@nox.parametrize("target", list(FUZZ_TARGETS), ids=list(FUZZ_TARGETS))
def fuzz(session: nox.Session, target: str) -> None:
    """Fuzz a reader for 20 minutes under ASan and UBSan. Needs clang on Linux."""
    session.install("atheris")
    session.env["CC"] = "clang"
    build_extensions(session, "sanitize,fuzz")
    atheris_directory = capture_output(session, "python", "-c", "import atheris; print(atheris.path())")
    fuzz_directory = session.cache_dir.resolve() / "fuzz" / target  # Persists between runs.
    (fuzz_directory / "corpus").mkdir(parents=True, exist_ok=True)
    env = SANITIZER_OPTIONS | {"LD_PRELOAD": f"{atheris_directory}/asan_with_fuzzer.so"}
    options = ["-max_total_time=1200", "-max_len=2048", "-timeout=20", f"-artifact_prefix={fuzz_directory}/"]
    session.run(
        "python", "-m", FUZZ_TARGETS[target], fuzz_directory / "corpus", *options, *session.posargs, env=env
    )


@nox.session
def coverage(session: nox.Session) -> None:
    """Show the lines of the Cython sources that no test runs. Needs GCC."""
    build_extensions(session, "coverage")
    build_directory = Path("build/cython-coverage")
    for gcda_path in build_directory.rglob("*.gcda"):
        gcda_path.unlink()
    run_tests(session)
    session.run("python", ROOT / ".ci/line_coverage.py", build_directory)


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style of all code, the layers, the types of the source, and the stubs against the build."""
    install_extras(session, "lint")
    session.run("ruff", "check", ".")  # Must precede copy_source(): ruff skips the git-ignored copy.
    session.run("python", ".ci/lint_cython.py", "zhash")
    session.run("python", ".ci/check_layers.py", "zhash")
    build_extensions(session)
    reject_list_comprehensions(session)
    session.run("mypy")
    session.run("python", "-m", "mypy.stubtest", "--allowlist=.ci/stubtest_allowlist.txt", "zhash")
    session.run("mypy", "tests/typing")
    session.run("pyright", "tests/typing")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run each kind of benchmark once, untimed, as a smoke test."""
    install_extras(session, "bench")
    build_extensions(session)
    session.run("python", "-m", "pytest", "-q", "benchmarks", "--benchmark-disable", "--matrix=smallest")


@nox.session(reuse_venv=False)
def dist(session: nox.Session) -> None:
    """Build the sdist and a manylinux wheel from it into dist/; test installing the wheel and a git URL."""
    session.install("build", "auditwheel", "patchelf", "twine")
    source, dist_directory = copy_source(session), ROOT / "dist"
    shutil.rmtree(dist_directory, ignore_errors=True)
    session.run("python", "-m", "build", silent=True)  # Builds the wheel from the sdist.
    session.run("auditwheel", "repair", "--strip", "--wheel-dir", dist_directory, *source.glob("dist/*.whl"))
    shutil.copy(*source.glob("dist/*.tar.gz"), dist_directory)
    session.run("twine", "check", "--strict", *dist_directory.iterdir())

    (wheel,) = dist_directory.glob("*.whl")
    session.chdir(source.parent)  # No zhash/ directory shadows the install there.
    for requirement in (str(wheel), f"git+{ROOT.as_uri()}"):
        session.install("--force-reinstall", requirement)
        session.run("python", "-I", "-c", "import zhash.php; print(zhash.__file__)")
        session.run("python", "-I", source / "examples/word_count.py", source / "noxfile.py", silent=True)
    session.log(f"{wheel.name}: {wheel.stat().st_size / 1000:,.0f} kB")
