"""repair: finds the actual end of each string in corrupt data, with a beam search.

A *candidate end* is a `";` that a token could follow. A *parse* chooses one for each string. Few parses
agree with the counts of the arrays and objects. The delta (see length_deltas.py) of a string that is itself
a serialised value must also equal the sum of the deltas inside it. A parse has a *cost* for:

* each string with a nonzero delta, as score_delta() computes it;
* each candidate end that such a string skips, as in `content:"x";}`;
* overriding a length that matches a candidate end, treating serialised data as text, or an atypical
  session variable name.

The cheapest parse is accepted only if every other costs at least COST_MARGIN more. Parses advance token by
token, and those with equal states merge. At most BEAM_WIDTH continue from each offset, so the time is linear.
"""

import heapq
import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from zhash.php._errors import UnserializeError
from zhash.php._format.editor import Editor
from zhash.php._format.length_deltas import (
    IRREGULAR_COST,
    NO_BASE_DELTA,
    has_lost_nul_bytes,
    has_stale_embedded_length,
    score_delta,
)
from zhash.php._format.options import normalize_encoding
from zhash.php._format.reader import validate_data
from zhash.php._format.tokenizer import SPL_SEPARATORS, TRAILING_PADDING, skip_pattern
from zhash.php._format.tokens import AFTER_STRING_PATTERN, Token, find_value_start, is_serialized, parse_token
from zhash.php._scalars.lossless import encode_text_losslessly

BOM = b"\xef\xbb\xbf"
MAX_NAME_LENGTH = 200  # Of a session variable.
CANDIDATE_END = re.compile(rb'";(?=%s)' % AFTER_STRING_PATTERN)
SESSION_CANDIDATE_END = re.compile(rb'";(?=%s|[^|";]{0,%d}\|)' % (AFTER_STRING_PATTERN, MAX_NAME_LENGTH))
STRING_HEADER = re.compile(rb'[sE]:\d+:"')
VARIABLE_START = re.compile(rb"\|(?:N;|[bidsSaOCErR]:)")
SESSION_START = re.compile(rb'[^|";]{1,%d}+' % MAX_NAME_LENGTH + VARIABLE_START.pattern)
VARIABLE_NAME = re.compile(rb"[^|]{0,%d}+\|" % MAX_NAME_LENGTH)
LATER_VARIABLE = re.compile(rb'[;}][^|";{}]++' + VARIABLE_START.pattern)
TYPICAL_NAME = re.compile(rb'(?!\}|.*\}\})[^";]+')
SYNTAX_IN_NAME = re.compile(r'";|^\}|[;}]\}')
CLOSING_BRACES = re.compile(rb"\}*")
BEAM_WIDTH = 16
COST_MARGIN = 3  # More than the cost of skipping one candidate end and the header after it.
MAX_KEY_LENGTH = 1024  # Of a mangled property name. The bound keeps the time linear.
NO_PARSE = "no string lengths make the data valid: it is truncated, or has other corruption"
AMBIGUOUS = "the string lengths are ambiguous: several parses are about equally likely"
INCONSISTENT_NESTING = "the length of a nested serialised string is inconsistent with the lengths inside it"
LOST_NUL_BYTES = "the name of a private or protected property appears to be missing its NUL bytes"
STALE_EMBEDDED_LENGTH = "a string contains corrupt serialised data embedded in other text"


class FrameKind(Enum):
    ROOT = 1  # The complete data, as one value.
    SESSION = 2  # The complete data, or a string that contains a session.
    ENTRIES = 3
    PROPERTIES = 4
    NESTED = 5  # A string that contains one serialised value.
    PAYLOAD = 6
    TEXT = 7  # A string for which each candidate end is tried in turn.


NESTED_KINDS = (FrameKind.NESTED, FrameKind.PAYLOAD, FrameKind.SESSION)  # If it has a parent.


@dataclass(eq=False, slots=True)
class Frame:
    """An open container or string. Frames are interned, so that states compare in O(1)."""

    parent: "Frame | None"
    kind: FrameKind
    remaining_tokens: int
    declared_end: int
    initial_delta_sum: int  # Parse.delta_sum at the start of a frame of NESTED_KINDS.
    is_nested: bool  # Whether it is, or is inside, a frame of NESTED_KINDS.


class History(NamedTuple):
    """A linked list of the strings that a parse has opened (a Token) and closed (an offset), latest first."""

    event: Token | int
    previous: "History | None"


@dataclass(slots=True)
class Parse:
    """Never modified, because several search states can share one Parse."""

    cost: int = 0
    history: History | None = None
    error: tuple[str, int] | None = None  # The message and offset to raise if this parse is the cheapest.
    base_delta: int = NO_BASE_DELTA
    delta_sum: int = 0  # The sum of the deltas within the outermost open frame of NESTED_KINDS.

    def add_event(self, event: Token | int, cost: int = 0) -> "Parse":
        history = History(event, self.history)
        return Parse(self.cost + cost, history, self.error, self.base_delta, self.delta_sum)

    def add_cost(self, cost: int) -> "Parse":
        return Parse(self.cost + cost, self.history, self.error, self.base_delta, self.delta_sum)

    def add_error(self, message: str, offset: int) -> "Parse":
        error = self.error or (message, offset)
        return Parse(self.cost, self.history, error, self.base_delta, self.delta_sum)


State = tuple[Frame | None, int, int]  # frame, base_delta, delta_sum


class BeamSearch:
    """A full search tries every candidate end of a string with a wrong length. A fast one tries the first."""

    def __init__(self, data: bytes, is_session: bool, is_full_search: bool) -> None:
        self.data, self.is_full_search = data, is_full_search
        self.has_variables = is_session or bool(VARIABLE_START.search(data))
        pattern = SESSION_CANDIDATE_END if self.has_variables else CANDIDATE_END
        self.candidate_ends = [match.start() for match in pattern.finditer(data)]
        self.frames: dict[tuple[Frame | None, int, int, int, int], Frame] = {}
        self.pending_states: dict[int, dict[State, Parse]] = {}  # By offset, then by state.
        self.offset_heap: list[int] = []
        self.max_offset = 0
        # The declared and actual ends of nested values whose delta is the sum of their inner deltas.
        self.nested_ends: set[tuple[int, int]] = set()
        # Restricts the fast search where the counts would not detect a string that ends too early:
        # in a session or a payload, or after a matching length is overridden.
        self.requires_base_delta = is_session
        if is_session:
            start, frame = len(BOM) if data.startswith(BOM) else 0, self.intern_frame(None, FrameKind.SESSION)
        else:
            start, frame = find_value_start(data, 0, len(data)), self.intern_frame(None, FrameKind.ROOT, 1)
        self.enqueue_parse(start, frame, Parse())

    def intern_frame(
        self, parent: Frame | None, kind: FrameKind, token_count: int = 0, end: int = 0, delta_sum: int = 0
    ) -> Frame:
        fields = parent, id(kind), token_count, end, delta_sum  # Hashing an Enum member runs Python code.
        if (frame := self.frames.get(fields)) is None:
            is_nested = parent is not None and (parent.is_nested or kind in NESTED_KINDS)
            frame = self.frames[fields] = Frame(parent, kind, token_count, end, delta_sum, is_nested)
        return frame

    def enqueue_parse(self, offset: int, frame: Frame | None, parse: Parse) -> None:
        state = (frame, parse.base_delta, parse.delta_sum) if frame else (None, NO_BASE_DELTA, 0)
        if (states := self.pending_states.get(offset)) is None:
            self.pending_states[offset] = {state: parse}
            heapq.heappush(self.offset_heap, offset)
            return
        if (existing := states.get(state)) is not None:
            is_ambiguous = abs(parse.cost - existing.cost) < COST_MARGIN
            parse = parse if parse.cost < existing.cost else existing
            if is_ambiguous:
                parse = parse.add_error(AMBIGUOUS, min(offset, len(self.data)))
        states[state] = parse

    def find_best_parse(self) -> Parse | None:
        while self.offset_heap:
            offset = heapq.heappop(self.offset_heap)
            states = self.pending_states.pop(offset)
            if len(states) > BEAM_WIDTH:
                states = prune_states(states, offset)
            for (frame, _, _), parse in states.items():
                if frame is None:
                    return parse
                self.advance_parse(offset, frame, parse)
        return None

    def advance_parse(self, offset: int, frame: Frame, parse: Parse) -> None:
        data, kind = self.data, frame.kind
        if kind is FrameKind.TEXT:
            assert frame.parent is not None
            if offset != frame.declared_end:
                self.close_text(offset, offset - frame.declared_end, frame.parent, parse)
            self.skip_candidate_end(offset, frame, parse)
            return
        self.max_offset = offset
        if frame.remaining_tokens:
            next_frame = self.intern_frame(
                frame.parent, kind, frame.remaining_tokens - 1, frame.declared_end, frame.initial_delta_sum
            )
            self.read_token(offset, next_frame, parse, is_key=frame.remaining_tokens % 2 == 0)
        elif kind is FrameKind.ENTRIES or kind is FrameKind.PROPERTIES:
            if data.startswith(b"}", offset):
                self.enqueue_parse(offset + 1, frame.parent, parse)
        elif kind is FrameKind.PAYLOAD:
            offset = skip_pattern(SPL_SEPARATORS, data, offset, len(data))
            if not data.startswith(b"}", offset):
                self.read_token(offset, frame, parse, is_key=False)
            else:
                self.close_nested_string(offset, frame, parse, has_padding=False)
        else:
            end = skip_pattern(TRAILING_PADDING, data, offset, len(data))
            if frame.is_nested and data.startswith(b'";', end):
                self.close_nested_string(end, frame, parse, has_padding=end > offset)
            elif end == len(data) and not frame.is_nested:
                self.enqueue_parse(end + 1, None, parse)
            elif kind is FrameKind.SESSION and (name := VARIABLE_NAME.match(data, offset)):
                if TYPICAL_NAME.fullmatch(data, offset, name.end() - 1):
                    self.read_token(name.end(), frame, parse, is_key=False)
                elif self.is_full_search:  # The name is more likely the rest of a string.
                    self.read_token(name.end(), frame, parse.add_cost(2 * COST_MARGIN), is_key=False)

    def skip_candidate_end(self, end: int, text: Frame, parse: Parse) -> None:
        """Continue a TEXT frame from the candidate end at offset end to the next one."""
        if (next_index := bisect_left(self.candidate_ends, end + 1)) < len(self.candidate_ends):
            next_end = self.candidate_ends[next_index]
            # A session declares no variable count, so any string could extend over the next variable.
            if self.has_variables and VARIABLE_START.search(self.data, end, next_end):
                cost = 2 * COST_MARGIN + 1
            else:
                cost = 2 if STRING_HEADER.search(self.data, end, next_end + 1) else 1
            self.enqueue_parse(next_end, text, parse.add_cost(cost))

    def close_text(self, end: int, delta: int, next_frame: Frame, parse: Parse) -> None:
        """Close the open string at offset end. delta is its actual minus its declared length."""
        is_key = next_frame.remaining_tokens % 2 == 1
        if is_key and self.is_name_without_nuls(end, delta, next_frame, parse):
            parse, base_delta, cost = parse.add_error(LOST_NUL_BYTES, end), parse.base_delta, 0
        else:
            base_delta, cost = score_delta(parse.base_delta, delta)
        if cost > IRREGULAR_COST and self.requires_base_delta and not self.is_full_search:
            return
        delta_sum = parse.delta_sum + delta if next_frame.is_nested else 0
        parse = Parse(parse.cost + cost, History(end, parse.history), parse.error, base_delta, delta_sum)
        self.enqueue_parse(end + 2, next_frame, parse)

    def is_name_without_nuls(self, end: int, delta: int, next_frame: Frame, parse: Parse) -> bool:
        assert parse.history and isinstance(parse.history.event, Token)
        start, is_property = parse.history.event.body_start, next_frame.kind is FrameKind.PROPERTIES
        return end - start <= MAX_KEY_LENGTH and has_lost_nul_bytes(self.data[start:end], delta, is_property)

    def close_nested_string(self, end: int, frame: Frame, parse: Parse, has_padding: bool) -> None:
        """Close a frame of NESTED_KINDS, whose delta should be the sum of the deltas inside it."""
        assert frame.parent is not None and parse.history is not None
        delta = end - frame.declared_end
        residual_delta = delta - (parse.delta_sum - frame.initial_delta_sum)
        has_inner_changes = isinstance(parse.history.event, int)
        next_offset = end + (1 if frame.kind is FrameKind.PAYLOAD else 2)
        if has_inner_changes and not residual_delta:
            self.nested_ends.add((frame.declared_end, end))
        elif not delta:
            if not has_inner_changes and not self.is_full_search:
                self.enqueue_parse(next_offset, frame.parent, replace(parse, history=parse.history.previous))
            return  # The full search has a separate parse that trusts the declared length.
        base_delta, cost = parse.base_delta, 0
        if residual_delta:
            base_delta, cost = score_delta(base_delta, residual_delta)
            if frame.kind is not FrameKind.PAYLOAD and not has_padding:
                parse = parse.add_error(INCONSISTENT_NESTING, end)
        delta_sum = frame.initial_delta_sum + delta if frame.parent.is_nested else 0
        parse = Parse(parse.cost + cost, History(end, parse.history), parse.error, base_delta, delta_sum)
        self.enqueue_parse(next_offset, frame.parent, parse)

    def read_token(self, offset: int, next_frame: Frame, parse: Parse, is_key: bool) -> None:
        try:
            token = parse_token(self.data, offset, len(self.data), False)
        except UnserializeError:
            return
        if is_key and token.tag not in "isS":
            return
        if token.tag in "sE":
            self.read_string(token, next_frame, parse)
        elif token.tag == "C":
            self.read_payload(token, next_frame, parse)
        elif token.tag in "aO":
            kind = FrameKind.ENTRIES if token.tag == "a" else FrameKind.PROPERTIES
            self.enqueue_parse(token.end, self.intern_frame(next_frame, kind, 2 * token.size), parse)
        else:
            self.enqueue_parse(token.end, next_frame, parse)

    def read_payload(self, token: Token, next_frame: Frame, parse: Parse) -> None:
        if self.data.startswith(b"}", token.body_end):
            # If it contains a string, the fast search accepts it only in close_nested_string().
            if self.is_full_search or not STRING_HEADER.search(self.data, token.body_start, token.body_end):
                self.enqueue_parse(token.body_end + 1, next_frame, parse)
                if not self.is_full_search:
                    return
        self.requires_base_delta = True
        payload = self.intern_frame(next_frame, FrameKind.PAYLOAD, 0, token.body_end, parse.delta_sum)
        self.enqueue_parse(token.body_start, payload, parse.add_event(token))

    def is_valid_until_next_string(self, offset: int) -> bool:
        """Whether all tokens between offset and the next string are valid."""
        while True:
            offset = skip_pattern(CLOSING_BRACES, self.data, offset, len(self.data))
            try:
                token = parse_token(self.data, offset, len(self.data), trust_length=False)
            except UnserializeError:
                return False
            if token.tag in "sSEC":
                return True
            offset = token.end

    def open_nested_string(self, token: Token, first_end: int, next_frame: Frame, parse: Parse) -> bool:
        """Parse the string as a serialised value or a session. Return False if it starts like neither."""
        if (start := find_value_start(self.data, token.body_start, first_end)) >= 0:
            kind, token_count = FrameKind.NESTED, 1
        elif SESSION_START.match(self.data, token.body_start, first_end):
            start, kind, token_count = token.body_start, FrameKind.SESSION, 0
            self.requires_base_delta = True
        else:
            return False
        nested = self.intern_frame(next_frame, kind, token_count, token.body_end, parse.delta_sum)
        self.enqueue_parse(start, nested, parse.add_event(token))
        return True

    def read_string(self, token: Token, next_frame: Frame, parse: Parse) -> None:
        data, ends, declared_end = self.data, self.candidate_ends, token.body_end
        first_index, declared_index = bisect_left(ends, token.body_start), bisect_left(ends, declared_end)
        if first_index == len(ends):
            return
        first_end = ends[first_index]
        length_matches = declared_index < len(ends) and ends[declared_index] == declared_end
        is_nested = bool(
            STRING_HEADER.search(data, token.body_start, first_end + 1)
        ) and self.open_nested_string(token, first_end, next_frame, parse)
        if not self.is_full_search:
            if is_nested:  # Its length may match by chance, so only close_nested_string() accepts it.
                return
            if length_matches and not STRING_HEADER.search(data, first_end, declared_end + 1):
                self.enqueue_parse(declared_end + 2, next_frame, parse)
                return
            if length_matches:  # Possibly by chance. Only the full search can confirm it.
                self.enqueue_parse(declared_end + 2, next_frame, parse.add_error(AMBIGUOUS, declared_end))
                self.requires_base_delta = True
            self.close_text(first_end, first_end - declared_end, next_frame, parse.add_event(token))
            return
        # A length can match by chance. If the string shrank, it can reach the end of a later string.
        # If the string grew, it can stop at a candidate end inside the string.
        if length_matches:
            self.enqueue_parse(declared_end + 2, next_frame, parse.add_cost(int(first_end < declared_end)))
        if first_end == declared_end:
            if parse.base_delta < 0:
                return
            if self.is_valid_until_next_string(declared_end + 2):  # A wrong array count is as likely.
                parse = parse.add_error(NO_PARSE, declared_end)
        text_cost = (COST_MARGIN if is_nested else 0) + length_matches
        text_frame = self.intern_frame(next_frame, FrameKind.TEXT, 0, declared_end)
        self.enqueue_parse(first_end, text_frame, parse.add_event(token, text_cost))


def prune_states(states: dict[State, Parse], offset: int) -> dict[State, Parse]:
    """Keep the BEAM_WIDTH cheapest parses. Mark those within COST_MARGIN of a discarded one as ambiguous."""
    ranked = sorted(states.items(), key=lambda item: item[1].cost)
    max_cost = ranked[BEAM_WIDTH][1].cost - COST_MARGIN
    return {
        state: parse if parse.cost <= max_cost else parse.add_error(AMBIGUOUS, offset)
        for state, parse in ranked[:BEAM_WIDTH]
    }


def rewrite_lengths(data: bytes, parse: Parse, nested_ends: set[tuple[int, int]]) -> bytes:
    """Raises UnserializeError if parse would leave wrong lengths inside a string."""
    events, history = [], parse.history
    while history:
        events.append(history.event)
        history = history.previous
    # Deltas that sum to 0 leave the outer length correct, so parse may not have opened that string.
    if unopened_ends := {end for declared_end, end in nested_ends if end == declared_end}.difference(events):
        raise UnserializeError(STALE_EMBEDDED_LENGTH, min(unopened_ends))
    editor = Editor(data)
    text: Token | None = None  # The open string, if no other was opened inside it.
    for event in reversed(events):
        if isinstance(event, Token):
            editor.open_string(text := event)
            continue
        if text and (
            (text.body_end, event) in nested_ends
            or has_stale_embedded_length(data[text.body_start : event], text.size, parse.base_delta)
        ):
            raise UnserializeError(STALE_EMBEDDED_LENGTH, text.body_start)
        editor.close_string(event)
        text = None
    return editor.build_result()


def may_hide_corruption(session: bytes, names: list[int | str]) -> bool:
    """A corrupt session is readable if a string extends over a variable, or a name over a string's end."""
    if any(isinstance(name, str) and SYNTAX_IN_NAME.search(name) for name in names):
        return True
    return session.count(b"|") > len(names) and len(LATER_VARIABLE.findall(session)) >= len(names)


def repair(data: str | bytes | bytearray | memoryview, /, *, encoding: str = "utf-8") -> bytes:
    """Return a serialised value or a session with its string lengths corrected. Valid data is unchanged.

    A str is first encoded with encoding. Raises UnserializeError if no lengths make the data valid,
    or if the lengths are ambiguous.

    >>> repair(b'a:1:{i:0;s:13:"https://a.test";}')
    b'a:1:{i:0;s:14:"https://a.test";}'
    """
    codec = normalize_encoding(encoding)
    data = encode_text_losslessly(data, codec) if isinstance(data, str) else bytes(memoryview(data))
    is_session = not is_serialized(data) and b"|" in data
    is_readable = False
    try:
        names = validate_data(data, is_session)
        if not is_session or not may_hide_corruption(data, names):
            return data
        is_readable = True
    except UnserializeError:
        if not is_session and not is_serialized(data):
            raise
    # In most corrupt data each string ends at its first candidate end, so try the fast search first.
    for is_full_search in (False, True):
        search = BeamSearch(data, is_session, is_full_search)
        if (parse := search.find_best_parse()) and not parse.error:
            break
    if parse is None:
        if is_readable:
            return data
        raise UnserializeError(NO_PARSE, search.max_offset)
    if parse.error:
        raise UnserializeError(*parse.error)
    data = rewrite_lengths(data, parse, search.nested_ends)
    validate_data(data, is_session)
    return data
