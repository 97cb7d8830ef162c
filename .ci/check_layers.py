"""Check the layer rules of CONTRIBUTING.md: python .ci/check_layers.py zhash"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Maps each layer to the layers that it may import. A module belongs to the longest matching prefix.
LAYERS = {
    "zhash._core": (),
    "zhash._base": ("zhash._core",),
    "zhash._batch": ("zhash._core", "zhash._base"),
    "zhash._files": ("zhash._core", "zhash._base"),
    "zhash._containers": ("zhash._core", "zhash._base", "zhash._batch", "zhash._files"),
    "zhash.php": ("zhash._core",),
    "zhash": ("zhash._core", "zhash._batch", "zhash._containers"),
}
LAYOUT_HEADER = Path(__file__).resolve().parent.parent / "zhash" / "_core" / "layout.pxd"
PUBLIC_TABLE_FIELDS = {"capacity", "count", "version", "index_version"}
OBJECT_LAYOUT = re.compile(
    r"\bPy(Long|Float|ASCII|CompactUnicode|Unicode|Bytes|Tuple|List|Dict|Var)Object\b"
    r"|\b(ob_(digit|fval|sval|shash|hash|item|size|refcnt)|lv_tag|long_value)\b"
)
OBJECT_LAYOUT_MODULE = "zhash._core.cpython"

STRING_OR_COMMENT = re.compile(r'"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|#.*')
FROM_IMPORT = re.compile(r"^[ \t]*from +([\w.]+) +c?import +(\([^)]*\)|.*)", re.MULTILINE)
MODULE_IMPORT = re.compile(r"^[ \t]*c?import +(.*)", re.MULTILINE)
INCLUDE = re.compile(r'^include "(.+)"', re.MULTILINE)

Violation = tuple[int, str]  # An offset in the source, and the error message.


def compile_table_layout_pattern() -> re.Pattern[str]:
    """Match the private names of LAYOUT_HEADER. Reading them from the file keeps up with renames."""
    header = STRING_OR_COMMENT.sub("", LAYOUT_HEADER.read_text(encoding="utf-8"))
    (table_struct,) = re.findall(r"^cdef struct Table:\n((?:    .*\n|\n)+)", header, re.MULTILINE)
    fields = set(re.findall(r"(\w+) *$", table_struct, re.MULTILINE)) - PUBLIC_TABLE_FIELDS
    accessors = re.findall(r"^cdef inline (?:Bucket|Cell) \*(\w+)", header, re.MULTILINE)
    names = "|".join(["Bucket", "WideBucket", "Cell", *accessors])
    return re.compile(rf"\b({names})\b|\.({'|'.join(fields)})\b(?!\()")


TABLE_LAYOUT = compile_table_layout_pattern()


def get_layer(name: str) -> str | None:
    return max((layer for layer in LAYERS if f"{name}.".startswith(f"{layer}.")), key=len, default=None)


def replace_with_spaces(match: re.Match[str]) -> str:
    return re.sub(r".", " ", match[0])


def find_imports(module: str, code: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and qualified name of each import in code."""
    for match in FROM_IMPORT.finditer(code):
        source_module = match[1].lstrip(".")
        if levels_up := len(match[1]) - len(source_module):
            source_module = f"{module.rsplit('.', levels_up)[0]}.{source_module}".rstrip(".")
        for name in re.findall(r"(\w+)(?: +as +\w+)?|\*", match[2]):
            yield match.start(), f"{source_module}.{name}"
    for match in MODULE_IMPORT.finditer(code):
        for name in re.findall(r"([\w.]+)(?: +as +\w+)?", match[1]):
            yield match.start(), name


def find_violations(module: str, source: str, is_cython: bool) -> Iterator[Violation]:
    layer, code = get_layer(module), STRING_OR_COMMENT.sub(replace_with_spaces, source)
    for offset, name in find_imports(module, code):
        if get_layer(name) not in (None, layer, *LAYERS[layer]):
            yield offset, f"{layer} may not import {name}"
    if is_cython and layer != "zhash._core":
        for match in TABLE_LAYOUT.finditer(FROM_IMPORT.sub(replace_with_spaces, code)):
            yield match.start(), f"only the core may touch {match[0]}"
    if is_cython and module != OBJECT_LAYOUT_MODULE:
        for match in OBJECT_LAYOUT.finditer(source):  # Unlike code, source includes the verbatim C.
            yield match.start(), f"only {OBJECT_LAYOUT_MODULE} may name {match[0]}"


def check_package(package: Path) -> Iterator[str]:
    paths = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".pyx", ".pxd", ".pxi"))
    if not paths:
        yield f"{package}: no sources"
    included_paths = {
        path.parent / name for path in paths for name in INCLUDE.findall(path.read_text(encoding="utf-8"))
    }
    for path in paths:
        if path.suffix == ".pxi" and path not in included_paths:
            yield f"{path}:1: no module includes this file, so it is never compiled"
    for path in paths:
        module = ".".join(["zhash", *path.relative_to(package).with_suffix("").parts])
        source = path.read_text(encoding="utf-8")
        for offset, message in find_violations(module, source, is_cython=path.suffix != ".py"):
            line = source.count("\n", 0, offset) + 1
            yield f"{path}:{line}: {message}"


if __name__ == "__main__":
    sys.exit("\n".join(check_package(Path(sys.argv[1]))) or None)
