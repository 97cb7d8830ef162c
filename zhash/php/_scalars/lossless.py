"""Round-trip checks for codecs that map two characters, or two byte sequences, to one."""

import re

UNESCAPED_RUN = re.compile("[^\udc80-\udcff]+")


def encode_text_losslessly(text: str, encoding: str) -> bytes:
    """Raises UnicodeEncodeError for a character that would be read back as another."""
    data = text.encode(encoding, "surrogateescape")
    if encoding == "utf-8" or data.decode(encoding, "surrogateescape") == text:
        return data
    # A surrogate escape denotes a byte, which may be read back as part of any character.
    for run in UNESCAPED_RUN.finditer(text):
        decoded = run[0].encode(encoding).decode(encoding, "surrogateescape")
        for index, character in enumerate(run[0]):
            if not decoded.startswith(character, index):
                reason = f"{encoding} would change {character!r} to {decoded[index : index + 1]!r}"
                raise UnicodeEncodeError(encoding, text, run.start() + index, run.start() + index + 1, reason)
    return data


def is_lossless_decoding(text: str, data: bytes, encoding: str) -> bool:
    """Return whether text, which was decoded from data, encodes back to data."""
    try:
        return text.encode(encoding, "surrogateescape") == data
    except UnicodeEncodeError:
        return False
