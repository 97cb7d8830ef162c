"""replace: a search-and-replace that updates the declared lengths and changes no other byte."""

import re
from collections.abc import Iterable, Iterator, Sized
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar, overload

from zhash.php._errors import UnserializeError, format_key_path
from zhash.php._format import tokenizer
from zhash.php._format.editor import Editor
from zhash.php._format.substitution import Substitution
from zhash.php._format.tokens import Token, find_value_start
from zhash.php._scalars.lossless import encode_text_losslessly, is_lossless_decoding

SESSION_START = re.compile(rb"[^|]{0,200}\|(?:N;|[bidsSaOCErR]:)")

# A task yields one task for each value nested in its range of the data, which avoids recursion.
Task = Iterator["Task"]
Scalar = TypeVar("Scalar")

get_substitution = lru_cache(maxsize=16)(Substitution)


class Replacer:
    def __init__(self, data: bytes, substitution: Substitution) -> None:
        self.data, self.substitution = data, substitution
        self.editor = Editor(data)
        self.key_path: list[Token] = []  # The keys from the root to the current token.
        self.next_match_offset = -1

    def replace_all_matches(self) -> bytes:
        tasks = [self.replace_in_string(0, len(self.data))]
        while tasks:
            if nested := next(tasks[-1], None):
                tasks.append(nested)
            else:
                tasks.pop()
        return self.editor.build_result()

    def may_match(self, start: int, end: int) -> bool:
        """start never decreases between calls, so each byte is searched once at any nesting depth."""
        if self.next_match_offset < start:
            match = self.substitution.bytes_pattern.search(self.data, start)
            self.next_match_offset = match.start() if match else len(self.data)
        return self.next_match_offset < end

    def decode_token(self, token: Token) -> str:
        end = token.body_end if token.tag in "s|" else token.end - 1
        return self.substitution.decode_bytes(self.data[token.body_start : end])

    def format_path(self) -> str:
        decode = self.decode_token
        return format_key_path([int(decode(key)) if key.tag == "i" else decode(key) for key in self.key_path])

    def make_match_error(self, reason: str) -> ValueError:
        return ValueError(f"a match in {self.format_path()} cannot be replaced safely: {reason}")

    def has_match(self, start: int, end: int) -> bool:
        return bool(self.substitution.bytes_pattern.search(self.data, start, end))

    def replace_in_string(self, start: int, end: int) -> Task:
        if (value_offset := find_value_start(self.data, start, end)) >= 0:
            try:
                tokens = tokenizer.tokenize_value(self.data, value_offset, end)
            except UnserializeError as error:
                if not self.has_match(start, end):
                    return
                message = f"{self.format_path()} is corrupt: {error.args[0]}"
                raise UnserializeError(message, error.offset) from None
            self.replace_in_padding(start, value_offset)
            yield self.replace_in_tokens(tokens)
        elif SESSION_START.match(self.data, start, end) and (
            session := tokenizer.tokenize_session(self.data, start, end)
        ):
            for name, tokens in session:
                self.key_path.append(name)
                if self.has_match(name.body_start, name.body_end):
                    raise self.make_match_error("the match is in the name of a session variable")
                yield self.replace_in_tokens(tokens)
                self.key_path.pop()
        else:
            self.replace_in_text(start, end)
            return
        padding_start = end
        while tokenizer.TRAILING_PADDING.fullmatch(self.data, padding_start - 1, padding_start):
            padding_start -= 1
        self.replace_in_padding(padding_start, end)

    def replace_in_padding(self, start: int, end: int) -> None:
        """Padding around a nested value is searched. Padding around the outermost value is preserved."""
        if self.editor.open_strings and start < end:
            self.replace_in_text(start, end)

    def replace_in_text(self, start: int, end: int) -> None:
        text, encoding = self.substitution.decode_bytes(self.data[start:end]), self.substitution.encoding
        if self.substitution.may_invalidate_length(text):
            raise self.make_match_error("its serialised string is escaped, encoded or embedded in other text")
        if (replaced := self.substitution.replace_all_matches(text)) != text:
            if not is_lossless_decoding(text, self.data[start:end], encoding):
                raise self.make_match_error(f"{encoding} would change other bytes of the string")
            self.editor.replace_range(start, end, encode_text_losslessly(replaced, encoding))

    def replace_in_tokens(self, tokens: list[tokenizer.TokenInfo]) -> Task:
        outer_depth = len(self.key_path)
        # For each open array or object: its tag, and a map from each new key to the old key.
        containers: list[tuple[str, dict[str, str]]] = [("", {})]
        for token, depth, is_key in tokens:
            del containers[depth + 1 :], self.key_path[outer_depth + depth :]
            start, end = token.body_start, token.body_end
            if is_key:
                self.key_path[outer_depth + depth - 1 :] = [token]
                if containers[depth][0] == "O" and self.data.startswith(b"\0", start, end):
                    start = self.data.rindex(b"\0", start, end) + 1  # Skip the mangled class name.
                self.check_key_unique(token, start, containers[depth][1])
            if token.tag in "aO":
                containers.append((token.tag, {}))
            elif token.tag in "sC" and self.may_match(start, end):
                self.editor.open_string(token)
                is_string = token.tag == "s"
                yield self.replace_in_string(start, end) if is_string else self.replace_in_payload(token)
                self.editor.close_string(end)
            elif token.tag == "S" and self.has_match(start, token.end):
                raise self.make_match_error("the match is in an escaped S: string")
        del self.key_path[outer_depth:]

    def check_key_unique(self, token: Token, name_start: int, old_keys: dict[str, str]) -> None:
        old = new = self.decode_token(token)
        if token.tag == "s" and self.may_match(name_start, token.end):
            prefix_length = len(self.substitution.decode_bytes(self.data[token.body_start : name_start]))
            new = old[:prefix_length] + self.substitution.replace_all_matches(old[prefix_length:])
        if old_keys.setdefault(new, old) != old:
            raise self.make_match_error(f"the result would have the duplicate key {new!r}")

    def replace_in_payload(self, token: Token) -> Task:
        start, end = token.body_start, token.body_end
        if tokens := tokenizer.tokenize_payload(self.data, start, end):
            yield self.replace_in_tokens(tokens)
        elif self.has_match(start, end):
            class_name = self.substitution.decode_bytes(tokenizer.get_class_name(self.data, token))
            raise self.make_match_error(f"only the class {class_name} can rewrite its C: payload")


@overload
def replace(cell: str, /, old: str | bytes, new: str | bytes, *, encoding: str = ...) -> str: ...
@overload
def replace(
    cell: bytes | bytearray | memoryview, /, old: str | bytes, new: str | bytes, *, encoding: str = ...
) -> bytes: ...
@overload
def replace(cell: Scalar, /, old: str | bytes, new: str | bytes, *, encoding: str = ...) -> Scalar: ...
def replace(cell: Any, /, old: str | bytes, new: str | bytes, *, encoding: str = "utf-8") -> Any:
    """Return cell, serialised or not, with old replaced by new at any depth.

    Where old is percent-encoded or has JSON escapes, new is escaped in the same way. A non-string
    scalar, such as None, is returned unchanged. Raises TypeError for a collection of cells.
    Raises ValueError, with the key path, if a match cannot be replaced safely.

    >>> replace('a:1:{i:0;s:13:"http://a.test";}', "http:", "https:")
    'a:1:{i:0;s:14:"https://a.test";}'
    """
    if not isinstance(old, str | bytes) or not isinstance(new, str | bytes):
        raise TypeError(f"old and new must be str or bytes, not {type(old).__name__}, {type(new).__name__}")
    substitution = get_substitution(old, new, encoding)
    if isinstance(cell, bytearray | memoryview):
        cell = bytes(cell)
    if not isinstance(cell, str | bytes):
        if isinstance(cell, Iterable | Sized) and not isinstance(cell, Enum):  # A Flag is iterable.
            raise TypeError(f"cell must not be a {type(cell).__name__}: call replace for each cell")
        return cell
    data = cell.encode(substitution.encoding, "surrogateescape") if isinstance(cell, str) else cell
    if not substitution.has_candidate(data):
        return cell
    replaced = Replacer(data, substitution).replace_all_matches()
    if replaced == data:
        return cell
    if isinstance(cell, bytes):
        return replaced
    encode_text_losslessly(cell, substitution.encoding)  # Raises if decoding would change other characters.
    return substitution.decode_bytes(replaced)
