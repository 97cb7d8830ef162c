"""The warning and exception classes of zhash.php, and helpers for their messages."""

import warnings
from collections.abc import Sequence


class ConversionWarning(RuntimeWarning):
    """A conversion that PHP performs with a warning, a notice or a deprecation."""

    __module__ = "zhash.php"


class UnserializeError(ValueError):
    """Invalid serialised data. `offset` is the byte offset at which parsing stopped."""

    __module__ = "zhash.php"

    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause, offset)
        self.offset = offset

    def __str__(self) -> str:
        return f"{self.args[0]} (at offset {self.offset})"


def emit_conversion_warning(message: str) -> None:
    """Warn from compiled code. It has no Python frame, so the warning names its caller's line."""
    warnings.warn(message, ConversionWarning, stacklevel=2)


def format_key_path(keys: Sequence[object]) -> str:
    """Return a path such as `value['rows'][3]`. Only the last 20 keys are shown."""
    subscripts = "".join(f"[{key!r:.80}]" for key in keys[-20:])
    return f"value{'[...]' if len(keys) > 20 else ''}{subscripts}"
