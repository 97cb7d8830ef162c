"""Counts the values serialised inside a `C:` payload, since each takes a back-reference number."""

import re
from typing import NamedTuple

from zhash.php._format.options import normalize_class_name
from zhash.php._format.tokenizer import TokenInfo, get_class_name, tokenize_payload
from zhash.php._format.tokens import find_value_start

BACK_REFERENCE = re.compile(rb"([rR]):(\d{1,18});")
SPL_CLASSES = {b"arrayobject", b"arrayiterator", b"recursivearrayiterator", b"splobjectstorage"}
SPL_CLASSES |= {b"spldoublylinkedlist", b"splqueue", b"splstack"}


class PayloadScan(NamedTuple):
    value_count: int | None  # None if the payload is opaque.
    back_references: list[tuple[int, bool]]  # The number, and whether it is an `R:`.
    opaque_class: str = ""  # The class of the opaque payload, which may be a nested one.

    def format_hint(self) -> str:
        return (
            f"follows a C: payload of the class {self.opaque_class}, whose values cannot be counted; "
            f"pass their count n as custom_values={{{self.opaque_class!r}: n}}"
        )


def find_candidate_back_references(data: bytes, start: int, end: int) -> list[tuple[int, bool]]:
    return [(int(number), tag == b"R") for tag, number in BACK_REFERENCE.findall(data, start, end)]


def has_serialized_string(data: bytes, tokens: list[TokenInfo]) -> bool:
    """The values in such a string took numbers only if the class serialised them, which is unknown."""
    for token, _, is_key in tokens:  # Python 3.13 can crash in a generator that runs out of memory.
        if token.tag == "s" and not is_key and find_value_start(data, token.body_start, token.body_end) >= 0:
            return True
    return False


def scan_payload(class_name: str, payload: bytes, value_counts: dict[bytes, int]) -> PayloadScan:
    """value_counts is a result of normalize_custom_values(), and overrides the count for its classes."""
    value_count = 0
    back_references: list[tuple[int, bool]] = []
    pending = [(class_name, 0, len(payload))]
    while pending:
        name, start, end = pending.pop()
        class_key = normalize_class_name(name)
        if class_key in value_counts:
            value_count += value_counts[class_key]
            if value_counts[class_key]:
                back_references += find_candidate_back_references(payload, start, end)
            continue
        tokens = tokenize_payload(payload, start, end)
        if tokens is None or (class_key not in SPL_CLASSES and has_serialized_string(payload, tokens)):
            return PayloadScan(None, find_candidate_back_references(payload, 0, len(payload)), name)
        for token, _, is_key in tokens:
            if not is_key and token.tag != "R":
                value_count += 1
            if token.tag in "rR":
                back_references.append((token.size, token.tag == "R"))
            elif token.tag == "C":
                inner_name = get_class_name(payload, token).decode(errors="surrogateescape")
                pending.append((inner_name, token.body_start, token.body_end))
    return PayloadScan(value_count, back_references)
