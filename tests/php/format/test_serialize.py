"""The output of serialize for Python and PHP values."""

import enum
import math
from types import MappingProxyType

import pytest

from tests.php.serialized_data import encode_list, encode_nested_arrays
from zhash import OrderedZHash, php


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, b"N;"),
        (True, b"b:1;"),
        (-(2**63), b"i:-9223372036854775808;"),
        (enum.IntEnum("Level", "LOW").LOW, b"i:1;"),
        (0.1 + 0.2, b"d:0.30000000000000004;"),
        (-0.0, b"d:-0;"),
        (1e15, b"d:1000000000000000;"),
        (1e17, b"d:1.0E+17;"),
        (1e-5, b"d:1.0E-5;"),
        (5e-324, b"d:5.0E-324;"),
        (-math.inf, b"d:-INF;"),
        (math.nan, b"d:NAN;"),
        ("é\udcff", b's:3:"\xc3\xa9\xff";'),
        (b"\0", b's:1:"\0";'),
        ((1, []), b"a:2:{i:0;i:1;i:1;a:0:{}}"),
        (MappingProxyType({"7": 1, "07": 2}), b'a:2:{i:7;i:1;s:2:"07";i:2;}'),
        (OrderedZHash(b=None), b'a:1:{s:1:"b";N;}'),
        (php.Object("A\\B", {"\0*\0k": 1}), b'O:3:"A\\B":1:{s:4:"\0*\0k";i:1;}'),
        (php.EnumCase("É", "a"), b'E:4:"\xc3\x89:a";'),
        (php.Custom("A", b"\xff"), b'C:1:"A":1:{\xff}'),
        (php.Ref(3), b"i:3;"),
        (php.Resource(None, "stream"), b"i:0;"),
    ],
)
def test_value_serializes_to_expected_bytes(value, expected):
    assert php.serialize(value) == expected


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ({1: "a", "1": "b"}, ValueError, "one value would be lost"),
        ([{1}], TypeError, "no type for 'set'"),
        (2**63, OverflowError, "64-bit"),
        (["\ud800"], UnicodeEncodeError, "surrogates"),
    ],
)
def test_unrepresentable_value_is_rejected(value, error, message):
    with pytest.raises(error, match=message):
        php.serialize(value)


def test_cyclic_list_is_rejected():
    value = []
    value.append(value)
    with pytest.raises(ValueError, match="contains itself"):
        php.serialize(value)


def test_deeply_nested_list_serializes_without_recursion():
    value = None
    for _ in range(5000):
        value = [value]
    assert php.serialize(value) == encode_nested_arrays(5000)


def test_output_buffer_grows_for_any_string_length():
    for length in [*range(1950, 2060), 5_000_000]:
        text = b"x" * length
        assert php.serialize([text, 0.5]) == encode_list(b's:%d:"%s";' % (length, text), b"d:0.5;")


def test_repeated_object_consumes_value_number_but_repeated_reference_does_not():
    first, second, shared = php.Object("A"), php.Object("B"), php.Ref(1)
    expected = encode_list(b'O:1:"A":0:{}', b"r:2;", b"i:1;", b"R:4;", b'O:1:"B":0:{}', b"r:5;")
    assert php.serialize([first, first, shared, shared, second, second]) == expected


def test_equal_enum_cases_are_deduplicated_but_equal_customs_are_not():
    value = [php.EnumCase("A", "b"), php.EnumCase("A", "b"), php.Custom("A", b""), php.Custom("A", b"")]
    assert php.serialize(value) == encode_list(b'E:3:"A:b";', b"r:2;", b'C:1:"A":0:{}', b'C:1:"A":0:{}')


def test_unshared_reference_is_written_as_value():
    value = php.unserialize(encode_list(b'O:1:"A":0:{}', b"r:2;"))
    reference = value.ref(1)
    assert php.serialize(value) == encode_list(b'O:1:"A":0:{}', b"R:2;")
    del reference
    assert php.serialize(value) == encode_list(b'O:1:"A":0:{}', b"r:2;")


def test_copies_do_not_share_reference_with_refcount_one():
    value = php.Array.from_list([[1]])
    value.ref(0)
    assert php.serialize([value, value]) == encode_list(*[encode_list(encode_list(b"i:1;"))] * 2)


def test_cycle_through_reference_with_refcount_one_terminates():
    value = php.unserialize(b"a:2:{i:0;a:1:{i:0;a:1:{i:0;R:2;}}i:1;R:3;}")
    del value[0]
    assert php.serialize(value) == b"a:1:{i:1;a:1:{i:0;a:1:{i:0;R:2;}}}"
