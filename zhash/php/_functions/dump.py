"""var_dump, print_r, var_export and debug_zval_dump: one traversal, with a subclass for each format."""

import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from zhash.php._errors import ConversionWarning
from zhash.php._functions.operators import ElementSnapshot, to_string
from zhash.php._model.names import unmangle_name
from zhash.php._model.public_types import Custom, EnumCase, Object
from zhash.php._model.value_model import Resource
from zhash.php._scalars.numbers import format_display_float, format_round_trip_float

Entries = list[tuple[int | str, ElementSnapshot]]
MAX_LENGTH = 256 << 20
# The output for an array in a cycle depends on the path to it, so it cannot be cached. Each entry
# that is visited again adds REVISIT_COST to the total that MAX_LENGTH limits, which bounds the time too.
REVISIT_COST = 1024
INT_MIN = -(2**63)


def get_byte_length(string: str) -> int:
    return len(string.encode("utf-8", "surrogateescape"))


@dataclass
class DumpFrame:
    element: ElementSnapshot
    entries: Iterator[tuple[int | str, ElementSnapshot]]
    cache_key: tuple[int, int]
    first_fragment: int
    initial_cycle_count: int


class Dumper(ABC):
    def __init__(self) -> None:
        self.fragments: list[str] = []
        self.cost = self.cycle_count = 0
        self.stack: list[DumpFrame] = []
        self.open_identities: set[int] = set()
        self.visited: dict[int, ElementSnapshot] = {}  # Kept alive, so that identities are not reused.
        self.entry_counts: dict[int, int] = {}
        self.body_cache: dict[tuple[int, int], slice | str] = {}

    @abstractmethod
    def format_leaf(self, element: ElementSnapshot, depth: int) -> str: ...

    @abstractmethod
    def format_opening(self, element: ElementSnapshot, entry_count: int, depth: int) -> str: ...

    @abstractmethod
    def format_key(self, key: int | str, container: ElementSnapshot, depth: int) -> str: ...

    @abstractmethod
    def format_closing(self, element: ElementSnapshot, depth: int) -> str: ...

    @abstractmethod
    def format_recursion(self, element: ElementSnapshot, depth: int) -> str: ...

    def format_suffix(self, element: ElementSnapshot, depth: int) -> str:
        """Return the output that follows every value."""
        return ""

    def get_cache_key(self, element: ElementSnapshot, depth: int) -> tuple[int, int]:
        """Outside cycles, equal keys mean equal output between the opening and the closing."""
        return element.identity, depth

    def has_entries(self, element: ElementSnapshot) -> bool:
        return element.is_array or isinstance(element.value, Object | Custom)

    def list_entries(self, element: ElementSnapshot) -> Entries:
        if isinstance(element.value, Custom):
            return [("payload", ElementSnapshot(element.value.payload))]
        if isinstance(element.value, EnumCase):
            return [("name", ElementSnapshot(element.value.case))]
        return element.list_entries()

    def __call__(self, value: object) -> str:
        self.visit_element(ElementSnapshot(value))
        while self.stack:
            frame, depth = self.stack[-1], len(self.stack) - 1
            if entry := next(frame.entries, None):
                self.emit_text(self.format_key(entry[0], frame.element, depth))
                self.visit_element(entry[1])
                continue
            self.stack.pop()
            self.open_identities.discard(frame.element.identity)
            if self.cycle_count == frame.initial_cycle_count:
                self.body_cache[frame.cache_key] = slice(frame.first_fragment, len(self.fragments))
            self.emit_closing(frame.element, depth)
        return "".join(self.fragments)

    def emit_text(self, text: str, extra_cost: int = 0) -> None:
        self.cost += len(text) + extra_cost
        if self.cost > MAX_LENGTH:
            raise ValueError(
                "the dump would exceed 256 MB: value is nested too deeply or repeats shared values too often"
            )
        self.fragments.append(text)

    def emit_closing(self, element: ElementSnapshot, depth: int) -> None:
        self.emit_text(self.format_closing(element, depth) + self.format_suffix(element, depth))

    def visit_element(self, element: ElementSnapshot) -> None:
        depth, identity = len(self.stack), element.identity
        if not self.has_entries(element):
            self.emit_text(self.format_leaf(element, depth) + self.format_suffix(element, depth))
        elif identity in self.open_identities:
            self.cycle_count += 1
            self.emit_text(self.format_recursion(element, depth) + self.format_suffix(element, depth))
        elif (body := self.body_cache.get(cache_key := self.get_cache_key(element, depth))) is not None:
            if isinstance(body, slice):
                body = self.body_cache[cache_key] = "".join(self.fragments[body])
            self.emit_text(self.format_opening(element, self.entry_counts[identity], depth))
            self.emit_text(body)
            self.emit_closing(element, depth)
        else:
            entries = self.list_entries(element)
            revisit_count = len(entries) if identity in self.visited else 0
            self.emit_text(self.format_opening(element, len(entries), depth), revisit_count * REVISIT_COST)
            self.visited.setdefault(identity, element)
            self.entry_counts[identity] = len(entries)
            self.open_identities.add(identity)
            frame = DumpFrame(element, iter(entries), cache_key, len(self.fragments), self.cycle_count)
            self.stack.append(frame)


class VarDumper(Dumper):
    def __init__(self) -> None:
        super().__init__()
        self.object_ids: dict[int, int] = {}

    def format_prefix(self, element: ElementSnapshot, depth: int) -> str:
        return self.format_indent(depth) + "&" * bool(element.reference_count)

    def format_indent(self, depth: int) -> str:
        return "  " * depth

    def format_scalar(self, value: Any) -> str:
        match value:
            case None:
                return "NULL"
            case bool():
                return f"bool({str(value).lower()})"
            case int():
                return f"int({value})"
            case float():
                return f"float({format_round_trip_float(value)})"
            case Resource():
                return f"resource({value.id}) of type ({'Unknown' if value.closed else value.kind})"
            case EnumCase():
                return f"enum({value.class_name}::{value.case})"
        string = to_string(value)
        return f'string({get_byte_length(string)}) "{string}"'

    def format_heading(self, element: ElementSnapshot, entry_count: int) -> str:
        if element.is_array:
            return f"array({entry_count}) "
        object_id = self.object_ids.setdefault(element.identity, len(self.object_ids) + 1)
        return f"object({element.value.class_name})#{object_id} ({entry_count}) "

    def format_leaf(self, element: ElementSnapshot, depth: int) -> str:
        return f"{self.format_prefix(element, depth)}{self.format_scalar(element.value)}\n"

    def format_opening(self, element: ElementSnapshot, entry_count: int, depth: int) -> str:
        return f"{self.format_prefix(element, depth)}{self.format_heading(element, entry_count)}{{\n"

    def format_key(self, key: int | str, container: ElementSnapshot, depth: int) -> str:
        if isinstance(key, str):
            scope, name = (None, key) if container.is_array else unmangle_name(key)
            key = f'"{name}"' + (
                "" if scope is None else ":protected" if scope[0] == "*" else f':"{scope}":private'
            )
        return f"{self.format_indent(depth + 1)}[{key}]=>\n"

    def format_closing(self, element: ElementSnapshot, depth: int) -> str:
        return f"{self.format_indent(depth)}}}\n"

    def format_recursion(self, element: ElementSnapshot, depth: int) -> str:
        return f"{self.format_indent(depth)}*RECURSION*\n"


class DebugZvalDumper(VarDumper):
    """In this format, a reference adds one level of indentation to its value."""

    def __init__(self, share_counts: dict[int, int]) -> None:
        super().__init__()
        self.reference_depth = 0
        self.share_counts = share_counts  # The first count per identity. Later ones include our snapshots.

    def list_entries(self, element: ElementSnapshot) -> Entries:
        entries = super().list_entries(element)
        for _, entry in entries:
            self.share_counts.setdefault(entry.identity, entry.share_count)
        return entries

    def get_cache_key(self, element: ElementSnapshot, depth: int) -> tuple[int, int]:
        return element.identity, depth + self.reference_depth + bool(element.reference_count)

    def format_indent(self, depth: int) -> str:
        return "  " * (depth + self.reference_depth)

    def format_prefix(self, element: ElementSnapshot, depth: int) -> str:
        if not element.reference_count:
            return self.format_indent(depth)
        line = f"{self.format_indent(depth)}reference refcount({element.reference_count}) {{\n"
        self.reference_depth += 1
        return line + self.format_indent(depth)

    def format_suffix(self, element: ElementSnapshot, depth: int) -> str:
        if not element.reference_count:
            return ""
        self.reference_depth -= 1
        return self.format_closing(element, depth)

    def format_refcount(self, element: ElementSnapshot) -> str:
        count = self.share_counts.setdefault(element.identity, element.share_count)
        # An immortal object has a refcount of at least 1 << 29.
        return f"refcount({count})" if 0 < count < 1 << 29 else "interned "

    def format_leaf(self, element: ElementSnapshot, depth: int) -> str:
        refcount = self.format_refcount(element) if isinstance(element.value, str | bytes | Resource) else ""
        line = f"{self.format_scalar(element.value)} {refcount}".rstrip(" ")
        return f"{self.format_prefix(element, depth)}{line}\n"

    def format_heading(self, element: ElementSnapshot, entry_count: int) -> str:
        layout = "packed " if element.is_packed else ""
        return super().format_heading(element, entry_count) + layout + self.format_refcount(element)

    def format_recursion(self, element: ElementSnapshot, depth: int) -> str:
        return f"{self.format_prefix(element, depth)}*RECURSION*\n"


class PrintRDumper(Dumper):
    def has_entries(self, element: ElementSnapshot) -> bool:
        return super().has_entries(element) or isinstance(element.value, EnumCase)

    def format_title(self, element: ElementSnapshot) -> str:
        if element.is_array:
            return "Array\n"
        return f"{element.value.class_name} {'Enum' if isinstance(element.value, EnumCase) else 'Object'}\n"

    def format_leaf(self, element: ElementSnapshot, depth: int) -> str:
        value = element.value
        return format_display_float(value) if isinstance(value, float) else to_string(value)

    def format_opening(self, element: ElementSnapshot, entry_count: int, depth: int) -> str:
        return f"{self.format_title(element)}{' ' * 8 * depth}(\n"

    def format_key(self, key: int | str, container: ElementSnapshot, depth: int) -> str:
        if isinstance(key, str) and not container.is_array:
            scope, name = unmangle_name(key)
            key = name + ("" if scope is None else ":protected" if scope[0] == "*" else f":{scope}:private")
        return f"{' ' * (8 * depth + 4)}[{key}] => "

    def format_closing(self, element: ElementSnapshot, depth: int) -> str:
        return f"{' ' * 8 * depth})\n"

    def format_suffix(self, element: ElementSnapshot, depth: int) -> str:
        return "\n" if depth else ""

    def format_recursion(self, element: ElementSnapshot, depth: int) -> str:
        return f"{self.format_title(element)} *RECURSION*"


class VarExportDumper(Dumper):
    def quote_string(self, string: str) -> str:
        return "'" + string.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def format_line_break(self, depth: int) -> str:
        return "\n" + "  " * depth if depth else ""

    def format_literal(self, value: Any) -> str:
        match value:
            case None | Resource():
                return "NULL"
            case bool():
                return str(value).lower()
            case int():
                return f"{INT_MIN + 1}-1" if value == INT_MIN else str(value)
            case float():
                text = format_round_trip_float(value)
                return text + ".0" * text.lstrip("-").isdigit()
        return self.quote_string(to_string(value)).replace("\0", "' . \"\\0\" . '")

    def is_std_class(self, element: ElementSnapshot) -> bool:
        return bool(element.value.class_name.lower() == "stdclass")

    def format_leaf(self, element: ElementSnapshot, depth: int) -> str:
        if isinstance(element.value, EnumCase):
            return f"{self.format_line_break(depth)}\\{element.value.class_name}::{element.value.case}"
        return self.format_literal(element.value)

    def format_opening(self, element: ElementSnapshot, entry_count: int, depth: int) -> str:
        if element.is_array:
            return f"{self.format_line_break(depth)}array (\n"
        prefix = "(object) " if self.is_std_class(element) else f"\\{element.value.class_name}::__set_state("
        return f"{self.format_line_break(depth)}{prefix}array(\n"

    def format_key(self, key: int | str, container: ElementSnapshot, depth: int) -> str:
        if isinstance(key, str):
            key = self.format_literal(key) if container.is_array else self.quote_string(unmangle_name(key)[1])
        return f"{'  ' * (depth + 1)}{'' if container.is_array else ' '}{key} => "

    def format_closing(self, element: ElementSnapshot, depth: int) -> str:
        return "  " * depth + (")" if element.is_array or self.is_std_class(element) else "))")

    def format_suffix(self, element: ElementSnapshot, depth: int) -> str:
        return ",\n" if depth else ""

    def format_recursion(self, element: ElementSnapshot, depth: int) -> str:
        if self.cycle_count == 1:
            warnings.warn("var_export does not handle circular references", ConversionWarning, stacklevel=5)
        return "NULL"


def var_dump(value: object, /) -> str:
    """Return the output of PHP's var_dump. Objects are numbered by first appearance."""
    return VarDumper()(value)


def print_r(value: object, /) -> str:
    """Return the output of PHP's print_r."""
    return PrintRDumper()(value)


def var_export(value: object, /) -> str:
    """Return the output of PHP's var_export: PHP code for the value."""
    return VarExportDumper()(value)


def debug_zval_dump(value: object, /) -> str:
    """Return a var_dump that shows references, and the share count of each table, string and object."""
    local_object = object()  # The baseline. As in PHP, the argument counts, but internal references do not.
    share_count = sys.getrefcount(value) - sys.getrefcount(local_object) + 1
    return DebugZvalDumper({id(value): share_count})(value)
