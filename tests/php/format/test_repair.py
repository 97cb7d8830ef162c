"""repair corrects the declared lengths of strings, or raises UnserializeError."""

import contextlib
from random import Random

import pytest

from tests.php.corruption_generators import TEXT_GENERATORS, generate_repair_cases
from tests.php.format_oracle import get_php_results
from tests.php.serialized_data import encode_custom, encode_list, encode_string
from zhash import php

TEXT = "http://café\n/".encode()
EDITS = {
    "longer": lambda data: data.replace(b"http:", b"https://www.a-longer-name:"),
    "shorter": lambda data: data.replace(b"http://", b""),
    "line endings": lambda data: data.replace(b"\n", b"\r\n"),
    "to Latin-1": lambda data: data.replace("é".encode(), b"\xe9"),
    "encoded twice": lambda data: data.replace("é".encode(), "Ã©".encode()),
}
DATA_BUILDERS = {
    "string": encode_string,
    "key and value": lambda text: b"a:2:{%s%si:0;N;}" % (encode_string(text), encode_string(text)),
    "object": lambda text: b'O:1:"A":2:{s:4:"\0*\0k";%si:1;r:1;}' % encode_string(text),
    "script": lambda text: encode_list(encode_string(b'a = "%s"; b = "";' % text), encode_string(text)),
    "style sheet": lambda text: encode_list(
        *[encode_list(encode_string(b'a{content:"%s";} b{content:"";}' % text))] * 30
    ),
    "ends with its quote": lambda text: encode_list(encode_string(text + b'";'), b"i:1;"),
    "starts with a semicolon": lambda text: encode_list(encode_string(b";" + text), encode_string(b";}")),
    "nested": lambda text: encode_list(
        encode_string(encode_list(encode_string(text), encode_string(b"y"))), encode_string(text)
    ),
    "nested three times": lambda text: encode_string(
        encode_string(encode_list(encode_string(encode_list(encode_string(text * 7)))))
    ),
    "valid nested sibling": lambda text: encode_list(
        encode_string(encode_list(encode_string(b"x"))), encode_string(text)
    ),
    "data embedded in text": lambda text: encode_list(
        encode_string(text + encode_list(encode_string(b"x"), encode_string(b"y")) + b"."), b"N;"
    ),
    "payload": lambda text: encode_list(
        encode_custom(b"x:i:0;%s;m:a:0:{}" % encode_list(encode_string(text))), b"r:2;"
    ),
    "after an opaque payload": lambda text: encode_list(
        encode_custom(b"?"), b'O:1:"A":0:{}', b"r:3;", encode_string(text)
    ),
    "session": lambda text: b"a|%sb c|%s" % (encode_string(text), encode_list(encode_string(text))),
    "byte order mark": lambda text: b"\xef\xbb\xbf" + encode_string(text) + b" ",
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("build_data", DATA_BUILDERS.values(), ids=DATA_BUILDERS)
def test_byte_level_edit_is_repaired(build_data, edit):
    assert php.repair(edit(build_data(TEXT))) == build_data(edit(TEXT))


def test_valid_data_is_unchanged():
    edge_cases = [
        encode_list(encode_string(b's:9:"damaged inside";')),
        b's:01:"a";\r\n',
        b"i:99999999999999999999;",
    ]
    for data in [
        *edge_cases,
        *(data for data, _ in get_php_results()["graphs"]),
        *get_php_results()["sessions"],
    ]:
        assert php.repair(data) == data


def generate_rows(random, depth):
    if not depth or random.random() < 0.4:
        return random.choice([7, None, "", "x" * random.randrange(30), "URL" * random.randint(1, 3)])
    rows = {random.choice([n, f"k{n}", f"URL{n}"]): generate_rows(random, depth - 1) for n in range(4)}
    return php.serialize(rows) if random.random() < 0.2 else rows


def test_random_rows_are_repaired_when_stale_length_matches_another_terminator():
    random = Random(1)
    for _ in range(400):
        data, new = php.serialize([generate_rows(random, 3)]), b"u" * random.randrange(25)
        data = php.replace(data, "URL", "URL" + "-" * 9)
        assert php.repair(data.replace(b"URL---------", new)) == php.replace(data, "URL---------", new), data


def test_str_input_is_encoded_with_given_encoding():
    assert php.repair('s:1:"é";') == 's:2:"é";'.encode()
    assert php.repair('s:2:"é";', encoding="latin-1") == b's:1:"\xe9";'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'a:2:{i:0;s:9:"A";i:1;s:9:"B";i:1;s:9:"C";}', "lengths are ambiguous"),
        (b'a:2:{i:0;s:9:"cut sh', "truncated"),
        (b'a:3:{i:0;s:9:"A";i:1;s:1:"B";}', "other corruption"),
        (b'a:1:{i:0;s:1:"A";i:1;s:1:"B";}', "other corruption"),
        (b'a:2:{i:0;s:9:"A";i:1;R:9;}', "does not refer to an earlier value"),
        (b'C:3:"Box":2:{opaque}', "other corruption"),
        (b"plain text", "no serialised value begins"),
    ],
)
def test_data_without_unique_parse_is_rejected(data, message):
    with pytest.raises(php.UnserializeError, match=message):
        php.repair(data)


def test_exponentially_ambiguous_data_is_rejected_without_enumeration():
    with pytest.raises(php.UnserializeError, match="lengths are ambiguous"):
        php.repair(b"a:200:{%s}" % (b'i:0;s:99999:"x";' * 400))


def test_shortened_string_is_repaired_despite_false_terminator():
    data = b'a:3:{i:0;s:%d:"p{content:"";} http://aaaaaaaaa.test";i:1;s:0:"";i:2;s:1:"z";}'
    assert php.repair(data % 47) == data % 36


@pytest.mark.parametrize("text_kind", TEXT_GENERATORS)
def test_generated_corruption_is_repaired_or_raises(text_kind):
    case_count, error_count = 400, 0
    for corrupted, expected in generate_repair_cases(text_kind, seed=1, count=case_count):
        try:
            assert php.repair(corrupted) == expected
        except php.UnserializeError:
            error_count += 1
        assert php.repair(expected) == expected
    assert error_count <= 0.05 * case_count


AMBIGUOUS_DATA_BUILDERS = {
    "script in a nested array": lambda url: encode_list(
        encode_string(url),
        encode_string(encode_list(encode_list(encode_string(b""), encode_string(b'var u="%s";' % url)))),
    ),
    "doubly nested": lambda url: encode_string(encode_list(encode_string(encode_list(encode_string(url))))),
    "nested semicolon": lambda url: encode_string(
        encode_list(encode_string(b";"), encode_string(url), encode_string(url))
    ),
    "session in a session": lambda url: (
        b"a|%s" % encode_string(b"x|%sy|%s" % (encode_string(url), encode_string(url)))
    ),
    "script in a session": lambda url: b"a|%sb|i:7;" % encode_string(b'var u="%s";' % url),
}


@pytest.mark.parametrize("build_data", AMBIGUOUS_DATA_BUILDERS.values(), ids=AMBIGUOUS_DATA_BUILDERS)
def test_length_change_never_yields_incorrect_repair(build_data):
    old, error_count = b"o" * 20, 0
    for length in range(40):
        try:
            assert php.repair(build_data(old).replace(old, b"w" * length)) == build_data(b"w" * length)
        except php.UnserializeError:
            error_count += 1
    assert error_count <= 2


def test_session_string_that_spans_next_variable_raises():
    with pytest.raises(php.UnserializeError, match="lengths are ambiguous"):
        php.repair(b'a|s:12:"xy";b|s:1:"z";')


@pytest.mark.parametrize("substitute", [b"", b"\\0", b"\\u0000", b"%00", "\ufffd".encode()])
@pytest.mark.parametrize("declaring_class", [b"*", b"Account", b"App\\Base", b"Konto\xc3\xa4"])
@pytest.mark.parametrize("header", [b'O:7:"Account":1:', b"a:1:"])
@pytest.mark.parametrize("wrap", [bytes, encode_string])
def test_property_name_without_its_nul_bytes_raises(wrap, header, declaring_class, substitute):
    original = wrap(header + b"{%si:2;}" % encode_string(b"\0%s\0email" % declaring_class))
    with pytest.raises(php.UnserializeError, match="NUL bytes"):
        php.repair(original.replace(b"\0", substitute))


@pytest.mark.parametrize("url_count", [1, 2, 7])
def test_corrupted_data_embedded_in_text_raises(url_count):
    original = encode_list(
        encode_string(b"log: " + encode_list(*[encode_string(b"http://a.test")] * url_count))
    )
    with pytest.raises(php.UnserializeError, match="embedded in other text"):
        php.repair(original.replace(b"http:", b"https://www:"))


def test_nested_string_with_inconsistent_lengths_raises():
    with pytest.raises(php.UnserializeError):
        php.repair(encode_list(b's:9:"a:1:{i:0;s:1:"xy";}";'))


def test_two_replacements_of_opposite_sign_are_repaired():
    def build_data(first, second):
        return encode_list(
            encode_string(first),
            encode_string(b'a{content:"%s";}' % second),
            encode_string(encode_list(encode_string(first))),
        )

    corrupted = build_data(b"FIRST", b"SECOND").replace(b"FIRST", b"longer text").replace(b"SECOND", b"x")
    assert php.repair(corrupted) == build_data(b"longer text", b"x")


@pytest.mark.parametrize("wrap", [encode_string, encode_custom])
def test_canceling_length_changes_in_nested_value_are_repaired_or_raise(wrap):
    def build_data(first, second):
        return encode_list(
            wrap(encode_list(encode_string(b'u="%s";' % first), encode_string(second))), encode_string(first)
        )

    corrupted = build_data(b"AAA", b"BBB").replace(b"AAA", b"xxxxx").replace(b"BBB", b"y")
    with contextlib.suppress(php.UnserializeError):
        assert php.repair(corrupted) == build_data(b"xxxxx", b"y")


def test_valid_session_with_punctuation_in_names_and_strings_is_unchanged():
    inner = php.session_encode({"x": "y", "z": "w"})
    data = php.session_encode({"a": "x", "{k}": "y", "c;": inner, 'q"': "a|b", "": "z"})
    assert php.repair(data) == data
