"""Build zhash into .venv, then run the word count or the tests. Needs Python 3.11+ and a C compiler.

python3 quickstart.py count [FILE ...]
python3 quickstart.py test [PYTEST OPTION ...]
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BUILD_STAMP = VENV / "zhash-built"  # Its mtime is the time of the last successful build.


def get_requirements(*extras: str) -> list[str]:
    import tomllib  # Imported late, so that Python 3.10 and older reach the version check.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [name for extra in extras for name in project["optional-dependencies"][extra]]


def install_packages(python: Path | str, *arguments: str) -> None:
    # --no-compile saves time: most of the installed modules are never imported.
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments], check=True)


def install_wheels(python: Path | str, libraries: list[str]) -> None:
    """Install libraries in one pip call. If it fails, bisect the list to skip those without a wheel."""
    try:
        install_packages(python, "--only-binary=:all:", *libraries)
    except subprocess.CalledProcessError:
        if len(libraries) == 1:
            print(f"Could not install a wheel of {libraries[0]}; its tests will skip.", flush=True)
        else:
            install_wheels(python, libraries[: len(libraries) // 2])
            install_wheels(python, libraries[len(libraries) // 2 :])


def install_test_libraries(python: Path | str) -> None:
    install_packages(python, *get_requirements("test"))
    install_wheels(python, get_requirements("interop"))


def is_build_current() -> bool:
    sources = [ROOT / "setup.py"]
    sources += (path for path in (ROOT / "zhash").rglob("*") if path.suffix in (".pyx", ".pxd", ".pxi"))
    newest_mtime = max(path.stat().st_mtime for path in sources)
    return BUILD_STAMP.exists() and newest_mtime <= BUILD_STAMP.stat().st_mtime


def build_package() -> None:
    print("Compiling zhash into .venv, which takes a minute or two...", flush=True)
    subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    # The install is editable, because in ROOT the zhash/ directory shadows any other install.
    install_packages(PYTHON, "--editable", str(ROOT))
    BUILD_STAMP.touch()


def main(command: str = "", *arguments: str) -> int | str:
    if command not in ("count", "test"):
        return __doc__
    try:
        if not is_build_current():
            build_package()
        if command == "test":
            install_test_libraries(PYTHON)
    except subprocess.CalledProcessError:
        return "Setup failed: see above. It requires venv, pip, a C compiler and Python's headers."
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)
    return subprocess.call([PYTHON, ROOT / "examples" / "word_count.py", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("zhash requires Python 3.11 or later.")
    sys.exit(main(*sys.argv[1:]))
