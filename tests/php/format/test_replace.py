"""replace, and the command-line example replace_url.py."""

import html
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

import zhash
from tests.php.format_oracle import get_php_results
from tests.php.serialized_data import encode_custom, encode_fan_out, encode_list, encode_string
from zhash import php

SCRIPT_PATH = Path(__file__).parents[3] / "examples" / "replace_url.py"
OLD, NEW = b"http://a.test", b"http://a.test/blog"  # NEW contains OLD, to detect a double replacement.
INNER_DATA = encode_list(encode_string(OLD))


def encode_string_repeatedly(data, depth):
    for _ in range(depth):
        data = encode_string(data)
    return data


def encode_php_json(text):
    return json.dumps({"v": text.decode()}).replace("/", "\\/").encode()


DATA_BUILDERS = {
    "non-serialized text": lambda url: b"\xff see " + url + b' or s:1:"x";',
    "JSON": encode_php_json,
    "JSON in JSON in a string": lambda url: encode_list(encode_string(encode_php_json(encode_php_json(url)))),
    "literal and JSON-escaped": lambda url: encode_string(url + encode_php_json(url)),
    "session": lambda url: b"home|%sn|i:1;" % encode_list(encode_string(url)),
    "SPL payload": lambda url: encode_custom(b"x:i:0;%s;m:a:0:{}" % encode_list(encode_string(url), b"R:3;")),
    "after an opaque payload": lambda url: encode_list(
        encode_custom(b"?"), b'O:1:"A":0:{}', b"r:3;", encode_string(url)
    ),
    "corruption without a match": lambda url: encode_list(
        encode_string(b'a:1:{i:0;s:9:"'), encode_string(url)
    ),
    "noncanonical numbers": lambda url: encode_list(b"d:0.10000000000000001;", b"i:+07;", encode_string(url)),
    "string": lambda url: encode_string(b"\xff " + url + b" and " + url),
    "keys": lambda url: b"a:3:{i:5;N;%s%si:0;N;}" % (encode_string(url), encode_list(encode_string(url))),
    "properties": lambda url: (
        b'O:1:"A":3:{s:4:"\0*\0k";%s%sN;i:1;N;}' % (encode_string(url), encode_string(url))
    ),
    "nested": lambda url: encode_list(
        encode_string(encode_list(encode_string(encode_list(encode_string(url)))))
    ),
    "deeply nested": lambda url: encode_string_repeatedly(url, 3000),
    "reference": lambda url: encode_list(encode_string(url), b"R:2;"),
    "reference under a key": lambda url: b"a:2:{%s%si:0;R:2;}" % (encode_string(url), encode_string(url)),
    "shared object": lambda url: encode_list(b'O:1:"A":2:{i:0;%si:1;r:2;}' % encode_string(url), b"r:2;"),
    "array cycle": lambda url: b"a:2:{%s%si:0;R:1;}" % (encode_string(url), encode_string(url)),
    "object cycle": lambda url: b'O:1:"A":2:{i:0;%si:1;R:1;}' % encode_string(url),
    "fan-out": lambda url: encode_fan_out(60).replace(b"N;", encode_string(url)),
    "shared payload": lambda url: encode_list(encode_custom(encode_list(encode_string(url))), b"r:2;"),
    "payload as the root": lambda url: encode_custom(encode_string(url)),
    "BOM and trailing whitespace": lambda url: (
        b"\xef\xbb\xbf" + encode_string(encode_list(encode_string(url)) + b" ") + b"\r\n"
    ),
}


@pytest.mark.parametrize("build_data", DATA_BUILDERS.values(), ids=DATA_BUILDERS)
def test_each_match_is_replaced_once_and_other_bytes_are_unchanged(build_data):
    assert php.replace(build_data(OLD), OLD, NEW) == build_data(NEW)
    assert php.replace(build_data(NEW), NEW, OLD) == build_data(OLD)


def test_random_php_data_changes_only_at_matches():
    for data, *_ in get_php_results()["dumps"]:  # For equal lengths, bytes.replace gives the expected result.
        longer = php.replace(data, "it's", "it is not")
        assert php.serialize(php.unserialize(longer)) == longer
        assert php.replace(longer, "it is not", "it/z") == data.replace(b"it's", b"it/z")


def test_result_has_type_of_cell_and_non_string_is_returned_unchanged():
    assert php.replace('s:2:"é";', "é", b"ee!") == 's:3:"ee!";'
    assert php.replace(memoryview(b's:1:"a";'), "a", "") == b's:0:"";'
    assert [php.replace(cell, "1", "2") for cell in (None, 1, "")] == [None, 1, ""]


def test_lengths_count_bytes_in_the_encoding():
    assert php.replace('s:2:"éa";', "a", "üü", encoding="latin-1") == 's:3:"éüü";'
    assert php.replace(b's:1:"\xe9";', "é", "e'", encoding="latin-1") == b's:2:"e\'";'
    assert php.replace('s:2:"ア";', "A", "BB", encoding="cp932") == 's:2:"ア";'  # Its second byte is "A".


def test_numbers_and_class_names_are_not_replaced():
    data = b'O:2:"A1":2:{i:1;i:1;s:6:"\0A1\0p1";s:1:"1";}'
    assert php.replace(data, "1", "22") == b'O:2:"A1":2:{i:1;i:1;s:7:"\0A1\0p22";s:2:"22";}'


@pytest.mark.parametrize(("old", "new"), [("café", "thé/x"), ("name", 'say "\\t"')])
def test_replacement_in_json_is_escaped(old, new):
    assert json.loads(php.replace(json.dumps([f"a {old}"]), old, new)) == [f"a {new}"]


@pytest.mark.parametrize("old", [OLD, b"a.test"])
@pytest.mark.parametrize(
    ("element", "message"),
    [
        (encode_string(b'a:1:{i:0;s:3:"%s";}' % OLD), "declares a length of 3"),
        (encode_string(b"see " + INNER_DATA), "embedded in other text"),
        (encode_string(encode_php_json(INNER_DATA)), "escaped"),
        (encode_string(INNER_DATA.replace(b'"', b'\\"')), "backslashes"),
        (encode_string(html.escape(INNER_DATA.decode()).encode()), "HTML entities"),
        (encode_string(b"<i>" + html.escape(html.escape(INNER_DATA.decode())).encode()), "encoded"),
        (encode_string(b"v=" + INNER_DATA.replace(b'"', b"&#034;")), "encoded"),
        (encode_string(quote(INNER_DATA).encode()), "encoded"),
        (encode_string(quote(html.escape(INNER_DATA.decode())).encode()), "encoded"),
        (encode_string(quote(INNER_DATA.replace(b'"', b"&#34;")).encode()), "encoded"),
        (encode_string(b'["%s"]' % INNER_DATA.replace(b'"', rb"\u0026quot;")), "encoded"),
        (encode_string(quote_plus(INNER_DATA).encode()), "encoded"),
        (encode_custom(b'{"url":"%s"}' % OLD), "only the class Box"),
        (b'S:13:"%s";' % OLD, "S: string"),
        (b"a:2:{%sN;%sN;}" % (encode_string(OLD), encode_string(b"http://bb.test")), "duplicate key"),
    ],
)
def test_unsafe_replacement_error_includes_key_path(element, message, old):
    data = b'a:2:{i:0;%ss:4:"rows";%s}' % (encode_list(encode_list(b"N;")), encode_list(b"N;", element))
    with pytest.raises(ValueError, match=rf"value\['rows'\]\[1\].*{message}"):
        php.replace(data, old, old.replace(b"a.", b"bb."))


def test_corrupted_data_raises_only_if_it_contains_match():
    data = b's:1:"%s";' % OLD
    assert php.replace(data, "other", NEW) == data
    with pytest.raises(php.UnserializeError, match="repair"):
        php.replace(data, OLD, NEW)


@pytest.mark.parametrize(("old", "error"), [("", ValueError), (None, TypeError)])
def test_invalid_old_argument_is_rejected(old, error):
    with pytest.raises(error):
        php.replace("cell", old, "new")


def run_script(*arguments, stdin=b""):
    env = os.environ | {"PYTHONPATH": str(Path(zhash.__file__).parent.parent)}
    return subprocess.run(
        [sys.executable, SCRIPT_PATH, *arguments], input=stdin, capture_output=True, env=env
    )


def test_script_reads_input_file(tmp_path):
    (tmp_path / "option").write_bytes(encode_string(OLD) + b"\n")
    result = run_script(OLD.decode(), NEW.decode(), tmp_path / "option")
    assert (result.returncode, result.stdout, result.stderr) == (0, encode_string(NEW) + b"\n", b"")


@pytest.mark.parametrize(
    ("cell", "exit_code", "message"),
    [(encode_custom(OLD), 2, b"only the class Box"), (OLD.decode().encode("utf-16"), 1, b"no match")],
)
def test_script_reports_why_nothing_was_replaced(cell, exit_code, message):
    result = run_script(OLD.decode(), NEW.decode(), stdin=cell)
    assert (result.returncode, result.stdout) == (exit_code, cell if exit_code == 1 else b"")
    assert message in result.stderr


@pytest.mark.parametrize("json_depth", [0, 1, 2, 3])
@pytest.mark.parametrize(
    ("text", "old"),
    [("it’s 😀 2019", "2019"), ("a\nn", "n"), ("😀 d", "d"), (r"C:\new", "\n"), (r"\u2019", "2019")],
)
def test_match_never_splits_a_json_escape(text, old, json_depth):
    expected = text.replace(old, "27")
    for _ in range(json_depth):
        text, expected = json.dumps([text]), json.dumps([expected])
    assert php.replace(text, old, "27") == expected
    assert php.replace(encode_string(text.encode()), old, "27") == encode_string(expected.encode())


def test_control_character_matches_its_json_escape():
    assert php.replace(json.dumps(["a\nb", r"C:\new"]), "\n", "\t") == json.dumps(["a\tb", r"C:\new"])
    assert php.replace(json.dumps([json.dumps(["a\nb"])]), "\n", " ") == json.dumps([json.dumps(["a b"])])
    assert php.replace(json.dumps(["a\nb"]), "a\\", "x") == json.dumps(["a\nb"])


def test_string_with_lossy_bytes_outside_match_is_rejected():
    with pytest.raises(ValueError, match=r"value\[0\].*cp932 would change other bytes"):
        php.replace(encode_list(encode_string(b"\x87\x90 a")), " a", " b", encoding="cp932")
    data = encode_list(encode_string(b"\x87\x90"), encode_string(b" a"))
    assert php.replace(data, " a", " b", encoding="cp932") == data.replace(b" a", b" b")


@pytest.mark.parametrize("text", [b"N;\n", b"\n" + encode_string(b"x") + b" \n\n", b"a|i:1;\n"])
def test_whitespace_around_nested_value_is_replaced(text):
    original, expected = (
        encode_list(b"i:1;", encode_string(content)) for content in (text, text.replace(b"\n", b"\r\n"))
    )
    assert php.replace(original + b"\n", "\n", "\r\n") == expected + b"\n"


def test_str_with_lossy_characters_outside_match_is_rejected():
    with pytest.raises(ValueError, match="cp932 would change '¢'"):
        php.replace("¢ a", "a", "b", encoding="cp932")


def test_escape_in_embedded_json_is_preserved():
    block = r'<!-- wp:quote {"cite":"it\u2019s %d"} -->'
    assert php.replace(block % 2019, "2019", "2027") == block % 2027
