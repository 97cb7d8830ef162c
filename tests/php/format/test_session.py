"""PHP's default session format."""

import pytest

from tests.php.format_oracle import get_input_result_pairs, get_php_results
from zhash import php


def test_variables_are_read_in_order():
    session = php.session_decode(b'user|s:3:"a|b";|N;7|a:1:{i:0;b:1;}')
    assert list(session.to_python().items()) == [("user", "a|b"), ("", None), (7, [True])]


@pytest.mark.parametrize("data", [b"", b"\n"])
def test_empty_data_is_empty_session(data):
    assert php.session_decode(data) == php.Array()
    assert php.session_encode({}) == b""


def test_duplicate_variable_keeps_last_value():
    assert php.session_decode(b"a|i:1;b|i:2;a|i:3;\r\n").to_python() == {"a": 3, "b": 2}


def test_back_reference_numbering_spans_variables():
    data = b'a|i:1;b|O:8:"stdClass":0:{}c|R:1;d|r:2;'
    session = php.session_decode(data)
    assert php.session_encode(session) == data
    session["c"] = 5
    assert session["a"] == 5
    assert session["d"] is session["b"]


def test_session_decode_accepts_unserialize_options():
    assert php.session_decode('é|s:2:"é";', strings=bytes).to_python() == {"é": "é".encode()}
    with pytest.raises(php.UnserializeError, match="max_depth"):
        php.session_decode(b"a|a:1:{i:0;a:1:{i:0;N;}}", max_depth=1)


@pytest.mark.parametrize(
    ("data", "offset", "message"),
    [
        (b"a|i:1;b", 6, "not followed by '|'"),
        (b"a|", 2, "end of data: expected a value"),
        (b'a|s:1:"xyz";b|N;', 8, "length of 1 bytes but its apparent length is 3"),
    ],
)
def test_corruption_error_has_cause_and_offset(data, offset, message):
    with pytest.raises(php.UnserializeError) as caught:
        php.session_decode(data)
    assert message in str(caught.value)
    assert caught.value.offset == offset


def test_name_containing_delimiter_is_rejected():
    with pytest.raises(ValueError, match=r"cannot contain '\|': 'a\|b'"):
        php.session_encode({"a|b": 1})


@pytest.mark.parametrize("name", [5, "5"])
def test_integer_name_is_rejected(name):
    with pytest.raises(ValueError, match="cannot be an int.*5"):
        php.session_encode({name: 1})


def test_php_sessions_round_trip_through_zhash():
    for data in get_php_results()["sessions"]:
        assert php.session_encode(php.session_decode(data)) == data


def test_zhash_sessions_round_trip_through_php():
    for zhash_data, php_data in get_input_result_pairs("zhash_sessions"):
        assert zhash_data == php_data
