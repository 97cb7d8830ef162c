"""Print the Cython source lines that were never executed: python .ci/line_coverage.py BUILD_DIRECTORY

BUILD_DIRECTORY contains gcov's counts. Inline code is compiled into each module that uses it,
so a line counts as executed if any copy of it was.
"""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

# Cython puts this comment before each statement's C. Its #line directives give incorrect line numbers.
SOURCE_MARKER = re.compile(r'\s*/\* "(.+)":(\d+)$')


def read_statement_counts(gcno_path: Path) -> Iterator[tuple[str, int, int]]:
    """Yield each statement's source file, line number, and the execution count of its first C line."""
    report = subprocess.run(["gcov", "--json-format", "--stdout", gcno_path], capture_output=True, check=True)
    (module,) = (source for source in json.loads(report.stdout)["files"] if source["file"].endswith(".c"))
    counts = {line["line_number"]: line["count"] for line in module["lines"]}
    marker = None
    for line_number, c_line in enumerate(Path(module["file"]).read_text(encoding="utf-8").split("\n"), 1):
        marker = SOURCE_MARKER.match(c_line) or marker
        if marker and line_number in counts:
            yield marker[1], int(marker[2]), counts[line_number]
            marker = None


def count_executions_by_line(build_directory: Path) -> dict[str, Counter]:
    executions = defaultdict(Counter)
    for gcno_path in build_directory.rglob("*.gcno"):
        for path, line, count in read_statement_counts(gcno_path):
            if path.startswith("zhash/"):
                executions[path][line] += count
    return executions


def main(build_directory: str) -> None:
    total_count = missed_count = 0
    for path, executions in sorted(count_executions_by_line(Path(build_directory)).items()):
        missed_lines = sorted(line_number for line_number, count in executions.items() if not count)
        print(f"{path:48}{1 - len(missed_lines) / len(executions):7.1%} ", *missed_lines)
        total_count, missed_count = total_count + len(executions), missed_count + len(missed_lines)
    print(f"{'Total':48}{1 - missed_count / total_count:7.1%}  {missed_count} of {total_count} not executed")


if __name__ == "__main__":
    main(*sys.argv[1:])
