"""Validates and normalizes the options that the readers and writers share."""

import codecs
from collections.abc import Mapping
from functools import lru_cache

ASCII = bytes(range(0x80))


def normalize_encoding(encoding: str) -> str:
    """Return the canonical codec name. Raises ValueError unless encoding is a superset of ASCII."""
    try:
        name = codecs.lookup(encoding).name
        encoded = ASCII.decode().encode(name, "surrogateescape")
        extends_ascii = encoded == ASCII and ASCII.decode(name) == ASCII.decode()
    except LookupError:
        raise LookupError(f"encoding={encoding!r} is not a known text encoding") from None
    except UnicodeError:
        extends_ascii = False
    # These codecs encode non-ASCII characters as ASCII bytes.
    if not extends_ascii or name.startswith(("iso2022", "raw-unicode")):
        raise ValueError(f"encoding={encoding!r} is not a superset of ASCII, which PHP's format requires")
    return name


def find_codec(encoding: str) -> bytes | None:
    """Return the codec name as bytes, or None for UTF-8, which the reader and writer handle inline."""
    name = normalize_encoding(encoding)
    return None if name == "utf-8" else name.encode()


get_codec = lru_cache(maxsize=64)(find_codec)


def normalize_class_name(class_name: str | bytes) -> bytes:
    """PHP ignores the case of ASCII letters in a class name, and a leading backslash."""
    if isinstance(class_name, str):
        class_name = class_name.encode("utf-8", "surrogateescape")
    return class_name.lower().removeprefix(b"\\")


def normalize_custom_values(custom_values: Mapping[str, int]) -> dict[bytes, int]:
    if not isinstance(custom_values, Mapping):
        raise TypeError(f"custom_values must be a mapping, not {type(custom_values).__name__}")
    for name, count in custom_values.items():
        if not isinstance(name, str | bytes) or not isinstance(count, int):
            raise TypeError(f"custom_values must map class names to ints, not {name!r} to {count!r}")
        if not 0 <= count < 2**31:
            raise ValueError(f"custom_values[{name!r}] must be in range(2**31), not {count}")
    return {normalize_class_name(name): int(count) for name, count in custom_values.items()}
