"""The value that unserialize returns for each tag of PHP's serialize format."""

import array
import math
import sys

import pytest

from tests.php.serialized_data import encode_custom, encode_list, encode_string
from tests.support import to_typed_form
from zhash import php


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"N;", None),
        (b"b:0;", False),
        (b"b:1;", True),
        (b"i:+007;", 7),
        (b"i:-9223372036854775808;", -(2**63)),
        (b"d:3;", 3.0),
        (b"d:-0;", -0.0),
        (b"d:-INF;", -math.inf),
        (b"d:NAN;", math.nan),
        (b"d:1e999;", math.inf),
        (b"d:0.1000000000000000055511151231257827;", 0.1),
        (b's:0:"";', ""),
        (b's:6:"\xc3\xa9\xff\0";";', 'é\udcff\0";'),
        (b'S:3:"a\\00\\fF";', "a\0\udcff"),
        (b'E:11:"Suit:Hearts";', php.EnumCase("Suit", "Hearts")),
        (b'C:3:"Box":3:{}\xff{}', php.Custom("Box", b"}\xff{")),
    ],
)
def test_data_unserializes_to_expected_value(data, expected):
    assert to_typed_form(php.unserialize(data)) == to_typed_form(expected)


@pytest.mark.parametrize(
    "convert_bytes", [bytearray, memoryview, bytes.decode, lambda data: array.array("B", data)]
)
def test_data_may_be_bytes_like_or_str(convert_bytes):
    assert php.unserialize(convert_bytes(encode_string("é".encode()))) == "é"


def test_memoryview_is_not_read_past_its_end():
    with pytest.raises(php.UnserializeError):
        php.unserialize(memoryview(b"i:12;")[:4])


@pytest.mark.parametrize("data", [b"i:7;\n", b"i:7; \t\r\n", b"\xef\xbb\xbfi:7;", "\ufeffi:7;\r\n"])
def test_bom_and_trailing_whitespace_are_accepted(data):
    assert php.unserialize(data) == 7


def test_strings_option_applies_to_values_but_not_keys():
    value = php.unserialize(b'a:2:{s:1:"k";s:1:"\xff";i:0;S:1:"\\41";}', strings=bytes)
    assert value.to_python() == {"k": b"\xff", 0: b"A"}


@pytest.mark.parametrize(
    ("data", "options", "error"),
    [(7, {}, TypeError), (b"N;", {"strings": "bytes"}, ValueError), (b"N;", {"max_depth": -1}, ValueError)],
)
def test_invalid_arguments_are_rejected(data, options, error):
    with pytest.raises(error):
        php.unserialize(data, **options)


@pytest.mark.parametrize(
    ("data", "expected"), [(b"i:9223372036854775808;", 2**63 - 1), (b"i:-%s;" % (b"9" * 400), -(2**63))]
)
def test_int_out_of_range_is_clamped_with_a_warning(data, expected):
    with pytest.warns(php.ConversionWarning, match="out of range"):
        assert php.unserialize(data) == expected


def test_duplicate_key_keeps_first_position_and_last_value():
    value = php.unserialize(b'a:4:{i:7;i:1;s:2:"07";i:2;s:1:"7";i:3;S:1:"\\37";i:4;}')
    assert list(value.items()) == [(7, 4), ("07", 2)]


@pytest.mark.parametrize(("name", "keys"), [(b"stdClass", ["1", "2"]), (b"Modern", [1, "2"])])
def test_only_stdclass_converts_int_keys_to_strings(name, keys):
    assert list(php.unserialize(encode_string(name, b"O", b":") + b'2:{i:1;N;s:1:"2";N;}').properties) == keys


def test_non_public_properties_keep_mangled_keys():
    user = php.unserialize(b'O:4:"User":2:{s:5:"\0*\0id";i:1;s:9:"\0User\0key";i:2;}')
    assert user.properties.to_python() == {"\0*\0id": 1, "\0User\0key": 2}
    assert (user.class_name, user["id"], user["key"]) == ("User", 1, 2)


def test_class_names_do_not_trigger_imports():
    value = php.unserialize(
        encode_list(b'O:7:"turtle2":0:{}', b'O:6:"turtle":0:{}', encode_custom(b"", b"turtle"))
    )
    assert [type(item) for item in value.values()] == [php.Object, php.Object, php.Custom]
    assert "turtle" not in sys.modules


def test_lowercase_r_shares_object_but_not_element():
    value = php.unserialize(encode_list(b'O:1:"A":0:{}', b"r:2;"))
    assert value[0] is value[1]
    value[1] = None
    assert value[0].class_name == "A"


def test_uppercase_r_shares_element_and_consumes_no_value_number():
    value = php.unserialize(encode_list(b"i:1;", b"R:2;", b"i:2;", b"R:3;"))
    value[1], value[3] = "first", "second"
    assert value.to_python() == ["first", "first", "second", "second"]


@pytest.mark.parametrize("data", [b"a:1:{i:0;R:1;}", b'O:1:"A":1:{i:0;R:1;}', b'O:1:"A":1:{i:0;r:1;}'])
def test_cyclic_value_round_trips(data):
    value = php.unserialize(data)
    assert value[0] is value
    assert php.serialize(value) == data
