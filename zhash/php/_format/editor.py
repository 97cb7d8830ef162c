"""Edits serialised data from left to right, and updates the lengths of the enclosing strings."""

from zhash.php._format.tokens import Token


class Editor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.chunks: list[bytes] = []
        self.consumed_length = 0  # The chunks replace data[:consumed_length].
        self.length_delta = 0
        self.open_strings: list[tuple[Token, int, int]] = []  # token, chunk_index, initial_delta

    def replace_range(self, start: int, end: int, replacement: bytes) -> None:
        self.chunks += self.data[self.consumed_length : start], replacement
        self.consumed_length = end
        self.length_delta += len(replacement) - (end - start)

    def open_string(self, token: Token) -> None:
        """Enter a string or payload. Its length digits get their own chunk, for close_string() to update."""
        digits_end = token.body_start - 2  # Before `:"` or `:{`.
        digits_start = self.data.rindex(b":", token.start, digits_end) + 1
        self.replace_range(digits_start, digits_end, self.data[digits_start:digits_end])
        self.open_strings.append((token, len(self.chunks) - 1, self.length_delta))

    def close_string(self, end: int) -> None:
        """Leave the innermost open string or payload, which ends at offset end of data."""
        token, chunk_index, initial_delta = self.open_strings.pop()
        length = (end - token.body_start) + (self.length_delta - initial_delta)
        if length != token.size:
            digits = b"%d" % length
            self.length_delta += len(digits) - len(self.chunks[chunk_index])
            self.chunks[chunk_index] = digits

    def build_result(self) -> bytes:
        return b"".join([*self.chunks, self.data[self.consumed_length :]])
