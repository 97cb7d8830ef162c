"""Pretty-printing for IPython and rich, which wrap and truncate a container as they do a dict."""

from collections.abc import Iterable, Sequence
from typing import Any


def print_in_ipython(name: str, arguments: Sequence[object], printer: Any, cycle: bool) -> None:
    """Print the call that would build a container."""
    if cycle:
        printer.text(f"{name}(...)")
        return
    with printer.group(len(name) + 1, f"{name}(", ")"):
        for index, argument in enumerate(arguments):
            if index:
                printer.text(",")
                printer.breakable()
            printer.pretty(argument)


class DisplayDict(dict[object, object]):
    """Pairs that both libraries format as a dict. They read only the pairs that they print."""

    def __init__(self, pairs: Iterable[tuple[object, object]], count: int) -> None:
        self.pairs, self.count = pairs, count

    def __len__(self) -> int:
        return self.count

    def items(self) -> Any:
        return self.pairs

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        with printer.group(1, "{", "}"):
            for index, (key, value) in enumerate(self.pairs):
                if index:
                    printer.text(",")
                    printer.breakable()
                if index and index == printer.max_seq_length:
                    printer.text("...")
                    break
                printer.pretty(key)
                printer.text(": ")
                printer.pretty(value)
