"""Database cells: non-serialized text, corrupted data, padding, and encodings other than UTF-8."""

import datetime
import math
import pickle

import pytest

from tests.php.serialized_data import encode_list, encode_string
from zhash import php

SERIALIZED_CELLS = [
    "N;",
    "b:1;",
    "i:-7;",
    "d:1.0E+25;",
    "d:-INF;",
    's:2:"é";',
    's:4:"😀";',
    "a:0:{}",
    'E:3:"A:b";',
]
CORRUPTED_CELLS = ['s:1:"ab";', "a:2:{i:0;", 'O:1:"A":1:{', "b:2;", 's:1:\\"a\\";', "a:0:{}x"]
TEXT_CELLS = [
    "",
    "N",
    "N; or so",
    "i:1; and more",
    "i:;",
    "a:b",
    "a:1:2",
    "s:3",
    "d:\\files",
    "R:1;",
    "12:30",
    "€:1;",
]


@pytest.mark.parametrize("convert_text", [str, str.encode, lambda text: memoryview(text.encode())])
def test_maybe_unserialize_parses_only_cells_that_look_serialized(convert_text):
    for text in SERIALIZED_CELLS:
        for cell in map(convert_text, [text, f"\ufeff{text}\r\n", f" {text} "]):
            assert php.is_serialized(cell) and php.maybe_unserialize(cell) == php.unserialize(text)
    for cell in map(convert_text, CORRUPTED_CELLS):
        assert php.is_serialized(cell)
        with pytest.raises(php.UnserializeError):
            php.maybe_unserialize(cell)
    for cell in [*map(convert_text, TEXT_CELLS), None, 7, math.nan, "\ud800"]:
        assert not php.is_serialized(cell) and php.maybe_unserialize(cell) is cell


def test_maybe_unserialize_forwards_options():
    assert php.maybe_unserialize('s:1:"é";', strings=bytes, encoding="latin-1") == b"\xe9"
    with pytest.raises(php.UnserializeError, match="max_depth"):
        php.maybe_unserialize(encode_list(encode_list(b"N;")), max_depth=1)


@pytest.mark.parametrize(
    ("encoding", "text"), [("latin-1", "é"), ("cp1252", "€"), ("cp1251", "я"), ("gbk", "中")]
)
def test_encoding_applies_to_strings_keys_and_names(encoding, text):
    encoded = text.encode(encoding)
    instance = encode_string(encoded, b"O", b":") + b"1:{%s%s}" % (
        encode_string(encoded),
        encode_string(encoded + b":" + encoded, b"E"),
    )
    data = b"a:2:{%s%s%s%s}" % (
        encode_string(encoded),
        encode_string(encoded),
        encode_string(encoded * 2),
        instance,
    )
    for source in (data, data.decode(encoding)):
        value = php.unserialize(source, encoding=encoding)
        assert php.to_python(value, object_hook=lambda *pair: pair) == {
            text: text,
            text * 2: (text, {text: text}),
        }
        assert php.serialize(value, encoding=encoding) == data
    session = php.session_encode({text: [text]}, encoding=encoding)
    assert session == encoded + b"|" + encode_list(encode_string(encoded))
    assert php.session_decode(session, encoding=encoding) == {text: [text]}


def test_cached_key_is_not_reused_across_encodings():
    data = b'a:1:{s:2:"\xc3\xa9";N;}'
    assert [list(php.unserialize(data, encoding=name)) for name in ("utf-8", "latin-1")] == [["é"], ["Ã©"]]


def test_undecodable_byte_round_trips():
    assert (
        php.serialize(php.unserialize(b's:1:"\x81";', encoding="cp1252"), encoding="cp1252") == b's:1:"\x81";'
    )


@pytest.mark.parametrize(
    ("encoding", "error"),
    [("latin-99", LookupError), ("hex", LookupError), ("utf-16", ValueError), ("utf-8-sig", ValueError)],
)
def test_unsupported_encoding_raises_for_any_data(encoding, error):
    for function in (php.unserialize, php.maybe_unserialize, php.session_decode, php.serialize, php.repair):
        with pytest.raises(error, match=encoding):
            function(b"N;", encoding=encoding)


@pytest.mark.parametrize("build_mapping", [dict, php.Array])
@pytest.mark.parametrize("write", [php.serialize, php.session_encode])
def test_unencodable_string_error_includes_key_path(write, build_mapping):
    with pytest.raises(UnicodeEncodeError, match=r"value\['rows'\]\[1\]\['price'\]"):
        write(build_mapping({"a": [[]], "rows": [0, {"price": "5 €"}]}), encoding="latin-1")


# The key "1" forces serialize to convert the mapping first.
@pytest.mark.parametrize("build_mapping", [dict, lambda items: {"1": None} | items])
def test_default_converts_unsupported_type(build_mapping):
    def convert_value(value):
        return sorted(value) if isinstance(value, set) else value.isoformat()

    value, expected = (
        build_mapping({"days": {datetime.date(2024, 1, 2)}}),
        build_mapping({"days": ["2024-01-02"]}),
    )
    assert php.serialize(value, default=convert_value) == php.serialize(expected)
    assert php.session_encode({"v": value}, default=convert_value) == php.session_encode({"v": expected})


@pytest.mark.parametrize("default", [lambda value: value, lambda value: [value]])
def test_nonterminating_default_raises_recursion_error(default):
    with pytest.raises(RecursionError):
        php.serialize({1}, default=default)


def test_numpy_scalar_serializes_as_its_item():
    np = pytest.importorskip("numpy")
    scalars = [np.int8(1), np.uint64(2), np.float32(0.5), np.bool_(True), np.str_("é"), np.bytes_(b"x")]
    expected = php.serialize({7: [scalar.item() for scalar in scalars]})
    assert php.serialize({np.int64(7): scalars}) == php.serialize(php.Array({7: scalars})) == expected
    assert php.serialize(np.datetime64("2024-01-02"), default=repr) == encode_string(
        b"datetime.date(2024, 1, 2)"
    )
    with pytest.raises(TypeError, match="longdouble|clongdouble|complex"):
        php.serialize(np.clongdouble(1))


@pytest.mark.parametrize("encoding", ["latin-1", "ascii", "cp1253", "cp932"])
@pytest.mark.parametrize("key", [b"\xc3\xa9", b"\xe9", b"\xd2\x81", b"\x87\x90"])
def test_bytes_key_is_written_unchanged(key, encoding):
    data = b"a:1:{%si:1;}" % encode_string(key)
    assert php.serialize({key: 1}, encoding=encoding) == data
    assert php.serialize([...], default=lambda _: {key: 1}, encoding=encoding) == encode_list(data)
    assert php.session_encode({key: {key: 1}}, encoding=encoding) == key + b"|" + data


@pytest.mark.parametrize("write", [php.serialize, php.session_encode])
@pytest.mark.parametrize("build_mapping", [dict, php.Array])
@pytest.mark.parametrize(("keys", "encoding"), [([b"\xe9", "é"], "latin-1"), ("¢￠", "cp932")])
def test_keys_with_equal_encoded_bytes_are_rejected(write, build_mapping, keys, encoding):
    with pytest.raises(ValueError, match="one value would be lost"):
        write(build_mapping(dict.fromkeys(keys)), encoding=encoding)


@pytest.mark.parametrize(
    ("key", "encoding"), [(b"\xc3\xa9", "ascii"), (b"\xd2\x81", "cp1253"), (b"\x87\x90", "cp932")]
)
def test_key_that_cannot_round_trip_is_rejected(key, encoding):
    with pytest.raises(php.UnserializeError, match=f"key .* does not round-trip in {encoding}.*offset 14"):
        php.unserialize(b"a:1:{%si:1;}" % encode_string(key), encoding=encoding)
    with pytest.raises(php.UnserializeError, match=f"key .* does not round-trip in {encoding}"):
        php.session_decode(key + b"|N;", encoding=encoding)


def test_payload_is_decoded_with_encoding_passed_to_unserialize():
    value = php.unserialize(b'C:1:"A":1:{\xe9}', encoding="latin-1")
    assert php.to_python(value) == php.to_python(pickle.loads(pickle.dumps(value))) == {"payload": "é"}


@pytest.mark.parametrize("padding", [b" ", b"\t", b"\n", b"\r", b"\0", b"\v", b"\0 \r\n\0"])
def test_padding_that_wordpress_trims_is_accepted(padding):
    def add_padding(data):
        return padding + data + padding

    for data in (b"N;", b"i:5;", encode_string(b"a"), encode_list(encode_string(b"a"))):
        for cell in (add_padding(data), add_padding(data).decode()):
            assert php.is_serialized(cell) and php.maybe_unserialize(cell) == php.unserialize(data)
        assert php.repair(add_padding(data)) == add_padding(data)
    builders = [
        lambda text: add_padding(encode_string(text)),
        lambda text: add_padding(encode_list(encode_string(add_padding(encode_list(encode_string(text)))))),
        lambda text: add_padding(b"v|" + encode_string(text)),
    ]
    for build_data in builders:
        assert php.repair(build_data(b"x").replace(b"x", b"yy")) == build_data(b"yy")
        assert php.replace(build_data(b"x"), "x", "yy") == build_data(b"yy")
    assert not php.is_serialized(padding)


@pytest.mark.parametrize("cell", ["\fi:5;", "i:5;\f", "\xa0i:5;"])
def test_other_whitespace_is_not_padding(cell):
    assert not php.is_serialized(cell) and php.maybe_unserialize(cell) is cell
