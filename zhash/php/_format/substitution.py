"""Replaces old with new in one string, escaping new in the same way as each match."""

import re

from zhash.php._format.escapes import JsonLayer, Layer, build_pattern, has_escaped_alphanumeric, infer_layers
from zhash.php._format.json_depth import INSIDE_ESCAPE, compute_json_depths, is_json
from zhash.php._format.options import normalize_encoding
from zhash.php._scalars.lossless import encode_text_losslessly, is_lossless_decoding


def build_escaped_pattern(character: str, entity: str) -> str:
    """Match character, also under any layers of URL encoding, HTML entities and backslashes."""
    code = ord(character)
    ampersand, number_sign = r"(?:&|%(?:25)*26|(?:\\|%(?:25)*5c){1,64}u0026)", "(?:#|%(?:25)*23)"
    end = "(?:;|%(?:25)*3b)"
    html_entity = f"{ampersand}(?:amp{end})*(?:{entity}|{number_sign}(?:0*{code}|x0*{code:x})){end}"
    return rf"(?:\\|%(?:25)*5c){{0,64}}(?:{character}|%(?:25)*{code:x}|{html_entity}|\\u00{code:x})"


COLON, QUOTE, SEMICOLON = (
    build_escaped_pattern(":", "colon"),
    build_escaped_pattern('"', "quot"),
    build_escaped_pattern(";", "semi"),
)
SERIALIZED_STRING_START = re.compile(rf"(?-i:[sSC]){COLON}\d+{COLON}{QUOTE}", re.IGNORECASE)
SERIALIZED_STRING_END = re.compile(rf"{QUOTE}{SEMICOLON}|\}}|%(?:25)*7d", re.IGNORECASE)

CONTEXT_LENGTH = 100  # Characters on each side of a match. The bound keeps the time linear.
UNRESERVED_TEXT = re.compile(r"[\w.~-]*", re.ASCII)
DELIMITER = r"(?:\\|%(?:25){0,3}5[cC]){0,15}(?:/|%(?:25){0,3}(?:2[fF6]|3[aAdDfF]|40|22))"
DELIMITER_BEFORE = re.compile(rf"({DELIMITER})[\w.~-]*+\Z")
DELIMITER_AFTER = re.compile(rf"[\w.~-]*+({DELIMITER})")
QUERY_BEFORE = re.compile(r"""(?:%[0-9a-fA-F]{2}|(?:[?&]|\A)[\w.\[\]-]++=)[^\s"'<>]*+\Z""")
QUERY_AFTER = re.compile(r"""[^\s"'<>]*?%[0-9a-fA-F]{2}""")
# Not the "%ca" of LIKE '%cafe%': a byte above 0x7F counts only in upper case or after another.
PERCENT_ESCAPE = re.compile(r"%[0-7][0-9a-fA-F]|%[0-9A-F]{2}|(?<=%..)%[0-9a-f]{2}|%[0-9a-f]{2}(?=%)")
NON_ASCII_ESCAPE = re.compile(r"\\u(?!00[0-7])[0-9a-fA-F]{4}")


class Substitution:
    def __init__(self, old: str | bytes, new: str | bytes, encoding: str) -> None:
        self.encoding = normalize_encoding(encoding)
        self.old, self.new = self.decode_argument(old, "old"), self.decode_argument(new, "new")
        if not self.old:
            raise ValueError("old must not be empty")
        self.has_control_characters = min(self.old) < " "
        self.depends_on_context = not UNRESERVED_TEXT.fullmatch(self.new)
        self.words = [word.encode() for word in re.findall("[a-zA-Z0-9]+", self.old)]
        # A match of these patterns is a candidate, which infer_layers() confirms.
        self.pattern = re.compile(build_pattern(self.old, self.encoding))
        self.bytes_pattern = re.compile(build_pattern(self.old, self.encoding, True).encode("latin-1"))

    def decode_argument(self, argument: str | bytes, name: str) -> str:
        data = encode_text_losslessly(argument, self.encoding) if isinstance(argument, str) else argument
        if not is_lossless_decoding(text := self.decode_bytes(data), data, self.encoding):
            raise ValueError(f"{name}={argument!r} does not round-trip in {self.encoding}")
        return text

    def decode_bytes(self, data: bytes) -> str:
        return data.decode(self.encoding, "surrogateescape")

    def has_candidate(self, data: bytes) -> bool:
        """Most cells lack a word of old, and testing for that is much faster than a failed regex search."""
        for word in self.words:
            if word not in data and not has_escaped_alphanumeric(data):
                return False
        return bool(self.bytes_pattern.search(data))

    def replace_all_matches(self, text: str) -> str:
        if not (match := self.pattern.search(text)):
            return text
        if "\\" in text or "%" in text or "+" in text or (self.depends_on_context and '"' in text):
            return self.replace_escaped_matches(text, match)
        return text.replace(self.old, self.new)

    def replace_escaped_matches(self, text: str, match: re.Match[str] | None) -> str:
        context = MatchContext(text, self.depends_on_context)
        chunks: list[str] = []
        copied_length = 0
        while match:
            start, end = match.span()
            if (replacement := self.build_replacement(context, start, end)) is not None:
                chunks += text[copied_length:start], replacement
                copied_length = end
                match = self.pattern.search(text, end)
            else:  # A final backslash or percent sign may have consumed the next character's escape.
                shorter_match = self.pattern.match(text, start, end - 1)
                match = shorter_match or self.pattern.search(text, start + 1)
        return "".join([*chunks, text[copied_length:]])

    def build_replacement(self, context: "MatchContext", start: int, end: int) -> str | None:
        """Return new, escaped like the candidate at start:end, or None if the candidate is not a match."""
        matched = context.text[start:end]
        if context.is_inside_escape(start) or context.json_depths[end] == INSIDE_ESCAPE:
            return None
        if (layers := infer_layers(matched, self.old, self.encoding)) is None:
            return None
        json_depth = context.json_depths[start]
        json_layer_count = sum(isinstance(layer, JsonLayer) for layer in layers)
        if json_layer_count == len(layers):
            # Outside JSON, the \n of C:\new is not a newline.
            if self.has_control_characters and json_depth < json_layer_count:
                return None
            # In "C:\\\/a", the first two backslashes encode a separate character.
            if 0 < json_depth < json_layer_count and "\\" not in matched.lstrip("\\") and matched[0] == "\\":
                return None
        elif "%" not in matched and not context.is_in_query(start, end):
            return None  # The plus sign of 1+2 is not a space.
        if not self.depends_on_context and not layers:
            return self.new
        if self.depends_on_context and "/" not in self.old:
            layers = self.infer_delimiter_layers(context.text, start, end) or layers
            json_layer_count = sum(isinstance(layer, JsonLayer) for layer in layers)
        # JSON that escapes nothing in old may still have to escape something in new.
        outer_layers = (JsonLayer(),) * (max(json_depth, context.is_json) - json_layer_count)
        replacement = self.new
        for layer in reversed(outer_layers + layers):
            replacement = layer.encode_text(replacement, context.is_ascii, context.escapes_non_ascii)
        return replacement

    def infer_delimiter_layers(self, text: str, start: int, end: int) -> tuple[Layer, ...] | None:
        """A host name has no escapes under any layer, so use those of the nearest URL delimiter."""
        match = DELIMITER_BEFORE.search(text, max(start - CONTEXT_LENGTH, 0), start)
        if not (match := match or DELIMITER_AFTER.match(text, end, end + CONTEXT_LENGTH)):
            return None
        delimiter = "/" if match[1].endswith("/") else chr(int(match[1][-2:], 16))
        return infer_layers(match[1] + text[start:end], delimiter + self.old, self.encoding)

    def may_invalidate_length(self, text: str) -> bool:
        """Whether a match is between the start and the end of what may be serialised strings."""
        start = SERIALIZED_STRING_START.search(text)
        match = start and self.pattern.search(text, start.end())
        return bool(match and SERIALIZED_STRING_END.search(text, match.start()))


class MatchContext:
    """The properties of text that determine how a match in it is decoded and replaced."""

    def __init__(self, text: str, needs_json_check: bool) -> None:
        self.text = text
        self.json_depths = compute_json_depths(text) if "\\" in text else bytes(len(text) + 1)
        self.is_json = needs_json_check and is_json(text)
        self.is_ascii = text.isascii()
        self.escapes_non_ascii = self.is_ascii and bool(NON_ASCII_ESCAPE.search(text))

    def is_inside_escape(self, offset: int) -> bool:
        if self.json_depths[offset] == INSIDE_ESCAPE:
            return True
        percent = self.text.rfind("%", max(offset - 2, 0), offset)
        return percent >= 0 and bool(PERCENT_ESCAPE.match(self.text, percent))

    def is_in_query(self, start: int, end: int) -> bool:
        return bool(
            QUERY_BEFORE.search(self.text, max(start - CONTEXT_LENGTH, 0), start)
            or QUERY_AFTER.match(self.text, end, end + CONTEXT_LENGTH)
        )
