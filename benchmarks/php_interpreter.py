"""The PHP interpreter as a contender. It times itself, so process startup is excluded."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.cell import SelfMeasured, Setup
from zhash import php

SCRIPT = Path(__file__).with_suffix(".php")


def include_php(work: str, get_inputs: Callable[[], list[bytes]]) -> dict[str, Setup]:
    def run_php() -> SelfMeasured:
        command = ["php", "-d", "memory_limit=-1", SCRIPT, work]
        return SelfMeasured(subprocess.check_output(command, input=php.serialize(get_inputs())))

    return {"PHP": lambda: run_php} if shutil.which("php") else {}
