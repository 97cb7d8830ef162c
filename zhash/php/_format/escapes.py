"""Finds a string under layers of percent-encoding and JSON escaping, and applies them to another string."""

import json
import re
import string
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

MAX_LAYERS = 4
PERCENT = f"%(?:25){{0,{MAX_LAYERS - 1}}}"
MAX_BACKSLASHES = 2**MAX_LAYERS - 1  # In one escape: each layer of JSON doubles them, and may add one.
BACKSLASH_PATTERNS = (r"\\", f"{PERCENT}5[cC]")
BACKSLASH = f"(?:{'|'.join(BACKSLASH_PATTERNS)})"
BACKSLASHES = f"{BACKSLASH}{{1,{MAX_BACKSLASHES}}}"
ALPHANUMERIC_CODE = "(?:3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])"
JSON_ALPHANUMERIC = re.compile(f"u00{ALPHANUMERIC_CODE}".encode())
PERCENT_ALPHANUMERIC = re.compile(f"{PERCENT}{ALPHANUMERIC_CODE}".encode())
SHORT_ESCAPES = {'"': '"', "/": "/", "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
JSON_UNIT = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[\"\\/bfnrt]|[^\\]"
)
PERCENT_UNIT = re.compile(rb"%[0-9a-fA-F]{2}|.", re.DOTALL)
ALPHANUMERIC = frozenset((string.ascii_letters + string.digits).encode())
UNRESERVED = ALPHANUMERIC.union(b"-._~")
RESERVED = frozenset(b":/?#[]@!$&'()*+,;=")
HTML_UNSAFE = frozenset("<>&\"'-")  # What WordPress blocks and PHP's JSON_HEX_* flags escape.


def list_code_units(character: str) -> list[str]:
    """Return the four hex digits of each UTF-16 code unit."""
    return character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()


# ---- Finding candidates


def build_hex_pattern(digits: str) -> str:
    return "".join(f"[{digit}{digit.upper()}]" if digit.isalpha() else digit for digit in digits)


def build_byte_pattern(byte: int) -> str:
    escape = PERCENT + build_hex_pattern(f"{byte:02x}")
    return f"(?:{escape}|{re.escape(chr(byte))})" if byte < 0x80 else escape


def build_character_pattern(character: str, encoding: str, for_bytes: bool) -> str:
    """Every alternative starts with a literal, which lets re skip to a possible first character."""
    data = character.encode(encoding, "surrogateescape")
    alternatives = [re.escape(data.decode("latin-1") if for_bytes else character)]
    for first, *rest in sorted({data, character.encode("utf-8", "surrogateescape")}):  # URLs use either.
        first_pattern = PERCENT + build_hex_pattern(f"{first:02x}")
        alternatives.append(first_pattern + "".join(map(build_byte_pattern, rest)))
    if character == " ":
        alternatives += r"\+", f"{PERCENT}2[bB]"
    escape = BACKSLASHES.join(f"u{build_hex_pattern(unit)}" for unit in list_code_units(character))
    if character in SHORT_ESCAPES:
        escape += "|" + build_byte_pattern(ord(SHORT_ESCAPES[character]))
    suffix = f"{BACKSLASH}{{0,{MAX_BACKSLASHES - 1}}}(?:{escape})"
    alternatives += (first + suffix for first in BACKSLASH_PATTERNS)
    return f"(?:{'|'.join(alternatives)})"


def build_pattern(text: str, encoding: str, for_bytes: bool = False) -> str:
    """Match text with any of its characters escaped. With for_bytes, encode the result as Latin-1."""
    parts = []
    for character, run in groupby(text):
        count = len(list(run))
        if character == "\\":  # As one repetition, or the backtracking would be exponential in count.
            parts.append(f"(?:{BACKSLASH}(?:u005[cC])?){{{count},{count * 2**MAX_LAYERS}}}")
        else:
            parts.append(build_character_pattern(character, encoding, for_bytes) * count)
    return "".join(parts)


def has_escaped_alphanumeric(data: bytes) -> bool:
    """No common encoder escapes an ASCII letter or digit. Two searches are faster than one alternation."""
    return bool(JSON_ALPHANUMERIC.search(data) or PERCENT_ALPHANUMERIC.search(data))


# ---- Layers


@dataclass
class JsonLayer:
    representations: dict[str, str] = field(default_factory=dict)  # Of each character in the match.
    escaped: frozenset[str] = frozenset()  # The characters observed as \uXXXX.
    is_upper_case: bool = False
    escapes_all: bool = False

    def encode_text(self, text: str, is_ascii_context: bool, escapes_non_ascii: bool) -> str:
        """The flags describe the text around the match. They apply to characters that the match lacks."""
        if observed := [character for character in self.representations if not character.isascii()]:
            escapes_non_ascii = observed[0] in self.escaped
        elif self.representations:  # PHP's json_encode escapes non-ASCII characters by default.
            escapes_non_ascii = is_ascii_context
        escapes_html = not self.escaped.isdisjoint(HTML_UNSAFE)
        chunks = []
        for unit in re.findall("--|.", text, re.DOTALL):
            character = unit[0]
            if self.escapes_all:
                is_escaped = True
            elif character == "-":  # A block's attributes are in an HTML comment, which "--" would end.
                is_escaped = "-" in self.escaped and (unit == "--" or "--" not in self.representations)
            elif character in self.representations:
                is_escaped = character in self.escaped
            elif character.isascii():
                is_escaped = escapes_html and character in '<>&"'
            else:
                is_escaped = escapes_non_ascii and not "\udc80" <= character <= "\udcff"
            if is_escaped:
                digits = [code.upper() if self.is_upper_case else code for code in list_code_units(character)]
                chunks.append("".join(f"\\u{code}" for code in digits) * len(unit))
            elif character == "/":
                chunks.append(self.representations.get("/", "/"))
            else:
                chunks.append(json.dumps(unit, ensure_ascii=False)[1:-1])
        return "".join(chunks)


@dataclass
class PercentLayer:
    charset: str
    is_escaped: dict[int, bool]  # For each byte in the match.
    is_lower_case: bool
    has_plus_for_space: bool

    def encode_text(self, text: str, is_ascii_context: bool, escapes_non_ascii: bool) -> str:
        # encodeURI escapes no reserved character. The other encoders escape nearly all of them.
        delimiters = [self.is_escaped[byte] for byte in b":/?#@&=" if byte in self.is_escaped]
        escapes_reserved = any(delimiters) or not delimiters
        escapes_all = all(self.is_escaped.values()) and not ALPHANUMERIC.isdisjoint(self.is_escaped)
        chunks = []
        for byte in text.encode(self.charset, "surrogateescape"):
            default = escapes_all or (escapes_reserved if byte in RESERVED else byte not in UNRESERVED)
            if byte == 0x20 and self.has_plus_for_space:
                chunks.append("+")
            elif byte >= 0x80 or self.is_escaped.get(byte, default):
                chunks.append(f"%{byte:02x}" if self.is_lower_case else f"%{byte:02X}")
            else:
                chunks.append(chr(byte))
        return "".join(chunks)


Layer = JsonLayer | PercentLayer


def decode_json_layer(text: str) -> list[tuple[str, Layer]]:
    units = JSON_UNIT.findall(text)
    if "\\" not in text or sum(map(len, units)) != len(text):
        return []
    characters = [json.loads(f'"{unit}"') if len(unit) > 1 else unit for unit in units]
    decoded = "".join(characters)
    representations = dict(zip(characters, units, strict=True))
    if "--" in decoded:
        representations["--"] = "--"
    codes = [unit for unit in units if unit.startswith("\\u")]
    escaped = frozenset(json.loads(f'"{code}"') for code in codes)
    is_upper_case = any(code != code.lower() for code in codes)
    escapes_all = len(codes) == len(units) and not ALPHANUMERIC.isdisjoint(map(ord, escaped))
    return [(decoded, JsonLayer(representations, escaped, is_upper_case, escapes_all))]


def decode_percent_layer(text: str, encoding: str) -> list[tuple[str, Layer]]:
    """Return one result for each charset and interpretation of "+" that changes text."""
    results: list[tuple[str, Layer]] = []
    for charset in dict.fromkeys(["utf-8", encoding]):
        try:
            units = PERCENT_UNIT.findall(text.encode(charset, "surrogateescape"))
        except UnicodeEncodeError:
            continue
        is_lower_case = any(len(unit) > 1 and unit != unit.upper() for unit in units)
        for plus_byte in b"+ " if "+" in text else b"+":
            data = bytes(
                int(unit[1:], 16) if len(unit) > 1 else plus_byte if unit == b"+" else unit[0]
                for unit in units
            )
            is_escaped = {byte: len(unit) > 1 for byte, unit in zip(data, units, strict=True)}
            if (decoded := data.decode(charset, "surrogateescape")) != text:
                results.append((decoded, PercentLayer(charset, is_escaped, is_lower_case, plus_byte == 0x20)))
    return results


@lru_cache(maxsize=256)
def infer_layers(matched: str, expected: str, encoding: str) -> tuple[Layer, ...] | None:
    """Return the fewest layers, outermost first, that decode matched to expected, or None if none do."""
    candidates: dict[str, tuple[Layer, ...]] = {matched: ()}
    for _ in range(MAX_LAYERS):
        if expected in candidates:
            break
        decoded_candidates: dict[str, tuple[Layer, ...]] = {}
        for text, layers in candidates.items():
            for decoded, layer in decode_json_layer(text) + decode_percent_layer(text, encoding):
                decoded_candidates.setdefault(decoded, (*layers, layer))
        candidates = decoded_candidates
    return candidates.get(expected)
