"""var_dump, print_r, var_export and debug_zval_dump."""

import re

import pytest

from tests.php.format_oracle import get_php_results
from tests.php.serialized_data import encode_fan_out, encode_list, encode_nested_arrays
from zhash import php
from zhash.php._functions import dump as _dump

DUMP_FUNCTIONS = [php.var_dump, php.print_r, php.var_export, php.debug_zval_dump]
USER = {"u": php.Object("User", {"\0*\0id": 1.0, "\0User\0key": "é'"}), 3: [None, True]}
EXPECTED_VAR_DUMP = """\
array(2) {
  ["u"]=>
  object(User)#1 (2) {
    ["id":protected]=>
    float(1)
    ["key":"User":private]=>
    string(3) "é'"
  }
  [3]=>
  array(2) {
    [0]=>
    NULL
    [1]=>
    bool(true)
  }
}
"""
ignore_cycle_warning = pytest.mark.filterwarnings("ignore:var_export does not handle")


def renumber_object_ids(text):
    object_ids = {}
    return re.sub(
        rb"\)#(\d+) ", lambda match: b")#%d " % object_ids.setdefault(match[1], len(object_ids) + 1), text
    )


@ignore_cycle_warning
@pytest.mark.parametrize(("column", "dump"), list(enumerate(DUMP_FUNCTIONS[:3], 1)))
def test_dump_matches_php_byte_for_byte(column, dump):
    for row in [*get_php_results()["dumps"], get_php_results()["floats"]]:
        text = dump(php.unserialize(row[0])).encode("utf-8", "surrogateescape")
        assert text == renumber_object_ids(row[column]), row[0]


@pytest.mark.parametrize(
    ("dump", "value", "expected"),
    [
        (php.var_dump, USER, EXPECTED_VAR_DUMP),
        (php.var_dump, php.EnumCase("Suit", "Hearts"), "enum(Suit::Hearts)\n"),
        (
            php.print_r,
            {"a": [False]},
            "Array\n(\n    [a] => Array\n        (\n            [0] => \n        )\n\n)\n",
        ),
        (php.print_r, php.Custom("Box", b"N;"), "Box Object\n(\n    [payload] => N;\n)\n"),
        (php.print_r, 0.1 + 0.2, "0.3"),
        (php.var_export, [1.0, "'\0"], "array (\n  0 => 1.0,\n  1 => '\\'' . \"\\0\" . '',\n)"),
        (php.var_export, -(2**63), "-9223372036854775807-1"),
    ],
)
def test_dump_returns_expected_text(dump, value, expected):
    assert dump(value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (657889803712205.0, "6.5788980371220E+14"),
        (-100000000000005.0, "-1.0000000000000E+14"),
        (100000000000095.0, "1.000000000001E+14"),
        (100000000000004.0, "1.0E+14"),
    ],
)
def test_print_r_keeps_trailing_zeros_after_rounding_tie_down(value, expected):
    assert php.print_r(value) == expected


def test_var_dump_shows_resource_kind_until_closed():
    with php.Resource(None, "stream") as resource:
        assert php.var_dump(resource) == f"resource({resource.id}) of type (stream)\n"
    assert php.var_dump(resource) == f"resource({resource.id}) of type (Unknown)\n"


def test_var_export_attributes_cycle_warning_to_caller():
    with pytest.warns(php.ConversionWarning, match="circular") as caught:
        text = php.var_export(php.unserialize(b'O:8:"stdClass":1:{s:1:"a";r:1;}'))
    assert text == "(object) array(\n   'a' => NULL,\n)"
    assert caught[0].filename == __file__


def test_debug_dump_shows_reference_refcount():
    value = php.unserialize(encode_list(b"i:1;", b"R:2;"))
    entry = "  [{}]=>\n  reference refcount(2) {{\n    int(1)\n  }}\n"
    assert (
        php.debug_zval_dump(value) == f"array(2) packed refcount(1){{\n{entry.format(0)}{entry.format(1)}}}\n"
    )
    _third_reference = value.ref(0)
    assert php.debug_zval_dump(value).count("reference refcount(3)") == 2


def test_var_dump_does_not_mark_unshared_reference():
    value = php.unserialize(encode_list(b"i:1;", b"R:2;"))
    assert php.var_dump(value).count("&int(1)") == 2
    del value[1]
    assert php.var_dump(value) == "array(1) {\n  [0]=>\n  int(1)\n}\n"


def test_debug_dump_array_refcount_includes_copies():
    value = php.Array({"a": 1})
    copy = value.copy()
    assert php.debug_zval_dump(value).startswith("array(1) refcount(2){")
    copy["a"] = 2
    assert php.debug_zval_dump(value).startswith("array(1) refcount(1){")


def test_debug_dump_object_refcount_includes_each_element():
    text = php.debug_zval_dump(php.unserialize(encode_list(b'O:1:"A":0:{}', b"r:2;", b"r:2;")))
    assert re.findall(r"object.*", text) == ["object(A)#1 (0) refcount(3){"] * 3


def test_debug_dump_refcount_excludes_its_own_references():
    text = php.debug_zval_dump(php.Object("A"))
    assert text == "object(A)#1 (0) refcount(1){\n}\n"
    text = php.debug_zval_dump(php.unserialize(encode_list(encode_list(b"N;"), b"R:2;", b"R:2;")))
    assert re.findall(r"array\(1\).*", text) == ["array(1) packed refcount(1){"] * 3


@pytest.mark.parametrize("dump", DUMP_FUNCTIONS)
def test_dump_supports_nesting_beyond_recursion_limit(dump):
    assert dump(php.unserialize(encode_nested_arrays(1200))).lower().count("array") == 1200


@pytest.mark.parametrize("dump", DUMP_FUNCTIONS)
def test_dump_repeats_shared_values(dump):
    assert dump(php.unserialize(encode_fan_out(8))).lower().count("array") == 2**9 - 1


def test_fan_out_raises_at_default_length_limit():
    with pytest.raises(ValueError, match="would exceed 256 MB"):
        php.print_r(php.unserialize(encode_fan_out(100)))


@ignore_cycle_warning
@pytest.mark.parametrize("dump", DUMP_FUNCTIONS)
@pytest.mark.parametrize("tag", [b"R", b"r"])
@pytest.mark.parametrize("cyclic", [False, True])
def test_fan_out_raises_at_length_limit_for_each_reference_kind(dump, tag, cyclic, monkeypatch):
    monkeypatch.setattr(_dump, "MAX_LENGTH", 1 << 20)
    with pytest.raises(ValueError, match="repeats shared values"):
        dump(php.unserialize(encode_fan_out(100, tag, cyclic)))
