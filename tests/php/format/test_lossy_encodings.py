"""Encodings that map two byte sequences, or two characters, to one."""

import pytest

from tests.php.serialized_data import encode_list, encode_string
from zhash import php

LOSSY_BYTES = [
    ("cp932", b"\xfb\xfc"),
    ("cp950", b"\xa2\xcc"),
    ("euc_jp", b"\x8f\xa2\xb7"),
    ("big5", b"\xa1\xfe"),
]
LOSSY_CHARACTERS = [("cp932", "¢"), ("cp950", "•"), ("euc_jp", "¥"), ("shift_jis", "‾")]
DATA_BUILDERS = {
    "string": encode_string,
    "escaped string": lambda encoded: (
        b'S:%d:"%s";' % (len(encoded), b"".join(b"\\%02x" % byte for byte in encoded))
    ),
    "key": lambda encoded: b"a:2:{%sN;%sN;}" % (encode_string(encoded), encode_string(b"~")),
    "class name": lambda encoded: encode_string(encoded, b"O", b":") + b"0:{}",
    "payload class": lambda encoded: encode_string(encoded, b"C", b":") + b"0:{}",
    "enum class": lambda encoded: encode_string(encoded + b":A", b"E"),
    "enum case": lambda encoded: encode_string(b"A:" + encoded, b"E"),
}


@pytest.mark.parametrize(("encoding", "encoded"), LOSSY_BYTES)
@pytest.mark.parametrize("build_data", DATA_BUILDERS.values(), ids=DATA_BUILDERS)
def test_reading_lossy_bytes_raises(build_data, encoding, encoded):
    for read, prefix in ((php.unserialize, b""), (php.maybe_unserialize, b""), (php.session_decode, b"a|")):
        with pytest.raises(php.UnserializeError, match=f"does not round-trip in {encoding}"):
            read(prefix + build_data(encoded), encoding=encoding)


@pytest.mark.parametrize(("encoding", "encoded"), LOSSY_BYTES)
def test_undecoded_strings_round_trip(encoding, encoded):
    data = encode_list(encode_string(encoded))
    assert php.serialize(php.unserialize(data, strings=bytes, encoding=encoding), encoding=encoding) == data
    assert php.repair(data.replace(b"s:", b"s:1"), encoding=encoding) == data


@pytest.mark.parametrize(("encoding", "character"), LOSSY_CHARACTERS)
def test_encoding_lossy_character_raises(encoding, character):
    text = f's:2:"{character}";'
    calls = [
        (php.serialize, [character]),
        (php.serialize, {f"a{character}": 1}),
        (php.serialize, php.Array({"a": f"\udcff{character}"})),
        (php.serialize, php.Object(character)),
        (php.serialize, php.EnumCase("A", character)),
        (php.session_encode, {character: 1}),
        (php.unserialize, text),
        (php.maybe_unserialize, text),
        (php.session_decode, f"a|{text}"),
        (php.repair, text),
        (php.replace, "a", "a", character),
        (php.replace, "a", character, "b"),
        (php.replace, f"a {character}", "a", "b"),
    ]
    for function, *arguments in calls:
        with pytest.raises(UnicodeEncodeError, match=f"{encoding} would change '{character}'"):
            function(*arguments, encoding=encoding)


@pytest.mark.parametrize(("encoding", "encoded"), LOSSY_BYTES)
def test_lossy_replacement_bytes_raise(encoding, encoded):
    with pytest.raises(ValueError, match=f"new=.* does not round-trip in {encoding}"):
        php.replace(b"a", b"a", encoded, encoding=encoding)


@pytest.mark.parametrize(
    "encoding", ["cp932", "cp950", "euc_jp", "big5hkscs", "gbk", "johab", "euc_jis_2004"]
)
def test_two_byte_sequences_round_trip_or_raise(encoding):
    for code in range(0x8000, 0x10000, 13):
        data = b"a:1:{%s%s}" % ((encode_string(code.to_bytes(2)),) * 2)
        try:
            value = php.unserialize(data, encoding=encoding)
        except php.UnserializeError as error:
            assert "does not round-trip" in str(error)
        else:
            assert php.serialize(value, encoding=encoding) == data


@pytest.mark.parametrize(("encoding", "name"), [("cp932", "ポ"), ("cp950", "四"), ("gbk", "億")])
def test_name_whose_encoded_bytes_contain_delimiter_raises(encoding, name):
    for key in (name, name.encode(encoding)):
        with pytest.raises(ValueError, match=f"delimiter '\\|'.* in {encoding}"):
            php.session_encode({key: 1}, encoding=encoding)
    with pytest.raises(ValueError, match=f"class name .* in {encoding}"):
        php.serialize(php.Object(name), encoding=encoding)
