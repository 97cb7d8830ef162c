"""Scores the length deltas of a candidate repair. A string's *delta* is its actual minus its declared length.

One search-and-replace makes each delta a multiple of one signed *base delta*, len(new) - len(old).
A parse whose deltas have no common base delta requires several edits, and is less likely.
"""

import re
from math import gcd

NO_BASE_DELTA = 0  # No string has changed yet.
MIXED_SIGNS = 2**62
MAX_OCCURRENCES = 4  # Per string. A larger multiple of the base delta is as likely to be a coincidence.
IRREGULAR_COST = 4

EMBEDDED_HEADER = re.compile(rb'[sOCE]:(\d{1,18}):"')
TERMINATOR = re.compile(rb'"(?:;|:\d+:\{)')  # Of a string, or of a class name.
SIMPLE_STRING = re.compile(rb'(?:(?!";|[sOCE]:\d+:").)++(?=";)', re.DOTALL)
FIRST_ENTRY = re.compile(rb":\d+:\{[is]:\d")
IDENTIFIER = rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
PROTECTED_NAME = re.compile(rb"\*" + IDENTIFIER)
QUALIFIED_NAME = re.compile(rb"%s(?:\\%s)*+(?:@anonymous.*)?" % (IDENTIFIER, IDENTIFIER), re.DOTALL)


def score_delta(base_delta: int, delta: int) -> tuple[int, int]:
    """Return the new base delta and the cost of one more string. Requires delta != 0."""
    if base_delta == NO_BASE_DELTA:
        return delta, 0
    if base_delta == MIXED_SIGNS:
        return base_delta, 1
    sign = 1 if base_delta > 0 else -1
    if delta * sign < 0:
        return MIXED_SIGNS, 1 + IRREGULAR_COST + (2 if base_delta != sign else 0)
    if delta % base_delta == 0:
        return base_delta, 0 if delta // base_delta <= MAX_OCCURRENCES else 1
    divisor = sign * gcd(base_delta, delta)
    if max(base_delta // divisor, delta // divisor) <= MAX_OCCURRENCES:
        return divisor, 0 if divisor == delta else 1
    return sign, 1 + IRREGULAR_COST


def has_stale_embedded_length(string: bytes, declared_length: int, base_delta: int) -> bool:
    """Whether string embeds serialised data with a length that the same edit made wrong."""
    if b':"' not in string:
        return False
    delta = len(string) - declared_length
    base_delta = delta if base_delta in (NO_BASE_DELTA, MIXED_SIGNS) else base_delta
    max_count = min(delta // base_delta, MAX_OCCURRENCES)
    shifts = {delta, *(base_delta * count for count in range(1, max_count + 1))}
    has_container = bool(FIRST_ENTRY.search(string))
    for header in EMBEDDED_HEADER.finditer(string):
        start, end = header.end(), header.end() + int(header[1])
        if TERMINATOR.match(string, end):
            continue
        if any(end + shift >= start and TERMINATOR.match(string, end + shift) for shift in shifts):
            return True
        # The delta may be the sum of the deltas of several embedded strings.
        if embedded := SIMPLE_STRING.match(string, start):
            embedded_delta = embedded.end() - end
            if 0 < embedded_delta / delta <= 1 and (delta % embedded_delta == 0 or has_container):
                return True
    return False


def has_lost_nul_bytes(key: bytes, delta: int, is_property: bool) -> bool:
    """Whether key may be NUL + class name + NUL + name with both NUL bytes removed or substituted."""
    if delta < 0:
        if PROTECTED_NAME.fullmatch(key):
            return True
        # An array cast keeps mangled keys. There, only a capital letter suggests a class name.
        has_class_name = is_property or key != key.lower() or b"\\" in key
        nul_count = 3 if b"@anonymous" in key else 2
        return delta == -nul_count and has_class_name and bool(QUALIFIED_NAME.fullmatch(key))
    substitute = key[: delta // 2 + 1]
    if delta % 2 or not substitute or substitute[:1].isalnum():
        return False
    scope, _, name = key[len(substitute) :].partition(substitute)
    return bool((scope == b"*" or QUALIFIED_NAME.fullmatch(scope)) and QUALIFIED_NAME.fullmatch(name))
