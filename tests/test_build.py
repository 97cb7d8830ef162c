"""setup.py rejects an unsupported environment with a message, before it compiles anything."""

import subprocess
import sys
from pathlib import Path

import pytest

SETUP_PATH = Path(__file__).parent.parent / "setup.py"
# Cython is a stub, so a run that passes the checks exits when it imports Cython.Build.
SCRIPT = """
import os, runpy, sys, sysconfig, types
Cython = sys.modules["Cython"] = types.SimpleNamespace(__version__="3.2.4")
config = sysconfig.get_config_vars()
os.environ["ZHASH_BUILD"] = ""
{environment_patch}
try:
    runpy.run_path(sys.argv[1], run_name="__main__")
except ModuleNotFoundError as error:
    sys.exit("tried to import " + error.name)
"""
ACCEPTED_MESSAGE = "tried to import Cython.Build"


@pytest.mark.parametrize(
    ("environment_patch", "message"),
    [
        ("", ACCEPTED_MESSAGE),
        ("sys.maxsize = 2**31 - 1", "requires a 64-bit Python"),
        ("sys.implementation.name = 'pypy'", "requires CPython, not pypy"),
        (
            "config['Py_GIL_DISABLED'], sys.version_info = 1, (3, 13, 5)",
            "free-threaded build of zhash requires Python 3.14",
        ),
        ("config['Py_GIL_DISABLED'], sys.version_info = 0, (3, 13, 5)", ACCEPTED_MESSAGE),
        ("config['Py_GIL_DISABLED'], sys.version_info = 1, (3, 14, 0)", ACCEPTED_MESSAGE),
        ("sys.version_info = (3, 16, 0)", "supports versions up to 3.15"),
        ("Cython.__version__ = '3.2.3'", "requires Cython 3.2.4 or later, not 3.2.3"),
        ("Cython.__version__ = '3.10.0a1'", ACCEPTED_MESSAGE),
        ("os.environ['ZHASH_BUILD'] = 'debug,fast'", "no variant 'fast'"),
    ],
)
def test_setup_rejects_only_unsupported_environments(environment_patch, message, tmp_path):
    command = [sys.executable, "-c", SCRIPT.format(environment_patch=environment_patch), SETUP_PATH]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 1
    assert message in process.stderr and "Traceback" not in process.stderr
