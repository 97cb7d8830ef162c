"""Run cython-lint on every Cython source of a package: python .ci/lint_cython.py zhash

cython-lint checks only the formatting of a .pxi file, and exits with 0 if it cannot parse a file.
This script lints each .pxi file under the suffix of the file that includes it, and fails on any output.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"


def lint_package(package: Path) -> str:
    """Return cython-lint's output, with the paths of the original files."""
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, package.name).resolve()
        shutil.copytree(package, copy, ignore=shutil.ignore_patterns("*.so", "*.pyd", "__pycache__"))
        shutil.copy(PYPROJECT, copy)  # It contains cython-lint's settings.
        for path in copy.rglob("*.pxi"):
            shutil.copy(path, f"{path}.pxd" if path.stem.endswith("_header") else f"{path}.pyx")
        command = ["cython-lint", "--exclude", r"\.pxi$", copy]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = re.sub(r"\.pxi\.(pyx|pxd)", ".pxi", result.stdout.replace(str(copy), str(package)))
    return output or (f"cython-lint exited with status {result.returncode}" if result.returncode else "")


if __name__ == "__main__":
    sys.exit(lint_package(Path(sys.argv[1])).rstrip() or None)
