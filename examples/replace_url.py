"""Replace a URL in a database cell, updating the string lengths if the cell is in PHP's serialize format.

The result goes to standard output. The exit status is 0 if the cell changed, and 1 if it has no match.
It is 2, with no output, if the cell cannot be read or a match cannot be replaced safely.
"""

import argparse
import sys
from pathlib import Path

from zhash import php


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD", help="such as http://old.example")
    parser.add_argument("new", metavar="NEW", help="such as https://new.example")
    parser.add_argument("file", type=Path, metavar="FILE", nargs="?", help="default: standard input")
    parser.add_argument("--encoding", default="utf-8", help="of the cell's text; default: %(default)s")
    options = parser.parse_args()
    try:
        cell = options.file.read_bytes() if options.file else sys.stdin.buffer.read()
        result = php.replace(cell, options.old, options.new, encoding=options.encoding)
    except (OSError, LookupError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    sys.stdout.buffer.write(result)
    if result == cell:
        parser.exit(1, f"{parser.prog}: no match for {options.old!r} in the {options.encoding} encoding\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
