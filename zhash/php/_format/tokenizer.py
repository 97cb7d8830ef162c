"""Splits serialised data into a list of tokens, for callers that need byte offsets rather than values."""

import re
from typing import NamedTuple

from zhash.php._errors import UnserializeError
from zhash.php._format.tokens import Token, parse_token, skip_closing_brace

TRAILING_PADDING = re.compile(rb"[\s\0]*")  # Whitespace, and the NUL that WordPress also trims.
SPL_SEPARATORS = re.compile(rb"(?:[xm]:|[:,;])*")
# A payload's layout, with "v" for each value.
COUNTABLE_PAYLOAD = re.compile(
    rb"v+"
    rb"|x:v(?:v;)?m:v"  # ArrayObject and ArrayIterator.
    rb"|v(?::v)+"  # SplDoublyLinkedList, SplQueue and SplStack.
    rb"|x:v(?:v(?:,v)?;)+m:v"  # SplObjectStorage.
)


class TokenInfo(NamedTuple):
    token: Token
    depth: int
    is_key: bool


def skip_pattern(pattern: re.Pattern[bytes], data: bytes, start: int, limit: int) -> int:
    match = pattern.match(data, start, limit)
    return match.end() if match else start


def get_class_name(data: bytes, token: Token) -> bytes:
    return data[token.start : token.body_start].split(b'"')[1]


def append_value_tokens(tokens: list[TokenInfo], data: bytes, position: int, limit: int) -> int:
    """Append the tokens of the value at position, and return its end offset."""
    remaining_counts: list[int] = []  # Unread keys and values of each open array or object.
    while True:
        token = parse_token(data, position, limit)
        is_key = bool(remaining_counts) and remaining_counts[-1] % 2 == 0
        if is_key and token.tag not in "isS":
            raise UnserializeError("a key must be an integer or a string", position)
        tokens.append(TokenInfo(token, len(remaining_counts), is_key))
        position = token.end
        if remaining_counts:
            remaining_counts[-1] -= 1
        if token.tag in "aO":
            remaining_counts.append(2 * token.size)
        while remaining_counts and not remaining_counts[-1]:
            position = skip_closing_brace(data, position, limit)
            remaining_counts.pop()
        if not remaining_counts:
            return position


def tokenize_value(data: bytes, start: int, limit: int) -> list[TokenInfo]:
    tokens: list[TokenInfo] = []
    end = append_value_tokens(tokens, data, start, limit)
    if skip_pattern(TRAILING_PADDING, data, end, limit) != limit:
        raise UnserializeError("more data follows the value", end)
    return tokens


def tokenize_session(data: bytes, position: int, limit: int) -> list[tuple[Token, list[TokenInfo]]] | None:
    """Return each variable's name token (tag "|") and value tokens, or None if the session is invalid."""
    variables: list[tuple[Token, list[TokenInfo]]] = []
    while (separator := data.find(b"|", position, limit)) >= 0:
        variables.append((Token("|", position, position, separator - position, separator + 1), []))
        try:
            position = append_value_tokens(variables[-1][1], data, separator + 1, limit)
        except UnserializeError:
            return None
    return variables if skip_pattern(TRAILING_PADDING, data, position, limit) == limit else None


def tokenize_payload(data: bytes, position: int, limit: int) -> list[TokenInfo] | None:
    """Return None unless the `C:` payload is a sequence of complete values, or has an SPL format."""
    tokens: list[TokenInfo] = []
    layout = bytearray()
    while True:
        start, position = position, skip_pattern(SPL_SEPARATORS, data, position, limit)
        layout += data[start:position]
        if position == limit:
            return tokens if COUNTABLE_PAYLOAD.fullmatch(layout) else None
        try:
            position = append_value_tokens(tokens, data, position, limit)
        except UnserializeError:
            return None
        layout += b"v"
