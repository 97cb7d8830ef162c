"""Runs scripts in the PHP interpreter, which is the test oracle for zhash.php."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

MIN_PHP_VERSION_ID = 80500  # Earlier versions differ in their warnings and error offsets.


def build_php_environment():
    """Return os.environ without LD_PRELOAD, because PHP hangs under a preloaded sanitizer."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


@cache
def find_php():
    php = shutil.which("php")
    version = php and subprocess.check_output(
        [php, "-n", "-r", "echo PHP_VERSION_ID;"], env=build_php_environment()
    )
    return php if php and int(version) >= MIN_PHP_VERSION_ID else None


def run_php(script, stdin=b""):
    """Run `script`, a file in this directory, and return its stdout.

    Without PHP 8.5 the test is skipped, or fails if ZHASH_REQUIRE_PHP is set.
    """
    if not find_php():
        (pytest.fail if os.environ.get("ZHASH_REQUIRE_PHP") else pytest.skip)("needs PHP 8.5 on PATH")
    command = [find_php(), "-d", "memory_limit=1G", Path(__file__).with_name(script)]
    process = subprocess.run(command, input=stdin, capture_output=True, env=build_php_environment())
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
    return process.stdout
