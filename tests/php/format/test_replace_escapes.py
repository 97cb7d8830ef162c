"""replace encodes `new` with the same percent-encoding and JSON escapes as each match."""

import array
import collections
import datetime
import decimal
import json
import math
import re
from urllib.parse import quote, quote_plus

import pytest

from tests.php.serialized_data import encode_list, encode_string
from zhash import php


def encode_component(text):
    return quote(text, safe="")


def encode_php_json(text):
    return json.dumps({"v": text}).replace("/", "\\/")


def encode_wordpress_block(text):
    attributes = json.dumps({"url": text}).replace("--", r"\u002d\u002d").replace("&", r"\u0026")
    return f"<!-- wp:cover {attributes} -->"


ENCODERS = {
    "rawurlencode": encode_component,
    "urlencode": lambda text: "?q=" + quote_plus(text).replace("~", "%7E"),
    "quote": quote,
    "encodeURIComponent": lambda text: quote(text, safe="!*'()"),
    "lower-case hex": lambda text: re.sub("%..", lambda escape: escape[0].lower(), encode_component(text)),
    "percent twice": lambda text: encode_component(encode_component(text)),
    "percent three times": lambda text: quote(quote(quote(text))),
    "every byte": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "JSON": lambda text: json.dumps([text, "é"]),
    "PHP JSON": encode_php_json,
    "PHP JSON twice": lambda text: encode_php_json(encode_php_json(text)),
    "PHP JSON three times": lambda text: encode_php_json(encode_php_json(encode_php_json(text))),
    "PHP JSON in JSON": lambda text: json.dumps([encode_php_json(text)]),
    "percent-encoded JSON": lambda text: encode_component(encode_php_json(text)),
    "percent-encoding in JSON": lambda text: encode_php_json(quote(text)),
}
URL_PAIRS = [
    ("http://old.example", "https://www.new.example/blog"),
    ("old.example", "new.example/blog"),
    ("http://bücher.example/😀", "https://café.example/🙂/x"),
    ("http://old.example/a b", "http://new.example/c d e"),
    ("http://old.example/a%20b", "http://old.example/a%20b/c%20d"),
    ("http://old.example", 'http://é.example/"x"'),
]


@pytest.mark.parametrize(("old", "new"), URL_PAIRS)
@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_replacement_uses_escapes_of_match(encode, old, new):
    prefix = "" if "/" in old else "http://www."
    original, expected = (encode(f"{prefix}{url}/shop?a=1") for url in (old, new))
    assert php.replace(original, old, new) == expected
    assert php.replace(encode_list(encode_string(original.encode())), old, new) == encode_list(
        encode_string(expected.encode())
    )


@pytest.mark.parametrize("wrap", [str, encode_php_json])
def test_wordpress_block_attributes_keep_their_escapes(wrap):
    old, new = "https://xn--bcher-kva.example", "https://xn--caf-dma.example/?a&b"
    assert php.replace(wrap(encode_wordpress_block(old)), old, new) == wrap(encode_wordpress_block(new))


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("http://a.test/caf%C3%A9", "http://a.test/café", "http://b/thé?x=1", "http://b/th%C3%A9?x=1"),
        (r'["caf\u00E9"]', "café", "thé", r'["th\u00E9"]'),
        (r'["\u0061\u0062"]', "ab", "c", r'["\u0063"]'),
        (r'["http:\u002F\u002Fa"]', "http://a", "http://b/c", r'["http:\u002F\u002Fb\u002Fc"]'),
        (r'["\/café"]', "/café", "/thé", r'["\/thé"]'),
        (r'["C:\\\/a"]', "/a", "b", r'["C:\\b"]'),
        ("a/b a%2Fb a%2fb a\\/b", "a/b", "c/d", "c/d c%2Fd c%2fd c\\/d"),
        ("1+2, 1 2 and ?q=1+2", "1 2", "3 4", "1+2, 3 4 and ?q=3+4"),
        ("report%202020", "2020", "2027", "report%202027"),
        ("LIKE '%cafe.test%'", "cafe.test", "b.test", "LIKE '%b.test%'"),
        ("http://a.test/x%2Fy", "a.test", "b.test/c", "http://b.test/c/x%2Fy"),
    ],
)
def test_escaping_is_detected_per_match(text, old, new, expected):
    assert php.replace(text, old, new) == expected


def test_percent_encoding_matches_utf8_or_given_encoding():
    assert php.replace("caf%E9 caf%C3%A9", "café", "thé", encoding="latin-1") == "th%E9 th%C3%A9"
    original, expected = (quote(text, encoding="cp932") for text in ("/ア表", "/イ"))
    assert php.replace(original, "/ア表", "/イ", encoding="cp932") == expected


def test_escaped_keys_that_would_collide_raise():
    with pytest.raises(ValueError, match="duplicate key"):
        php.replace(php.serialize({"a%2Fb": 1, "c%2Fd": 2}), "a/b", "c/d")


@pytest.mark.parametrize(
    "build_collection", [list, tuple, set, iter, dict.fromkeys, collections.deque, php.Array.from_list]
)
def test_collection_of_cells_raises(build_collection):
    with pytest.raises(TypeError, match="for each cell"):
        php.replace(build_collection(["a"]), "a", "b")


@pytest.mark.parametrize(("module", "name"), [("numpy", "array"), ("pandas", "Series"), ("pyarrow", "array")])
def test_column_of_cells_raises(module, name):
    for column in (getattr(pytest.importorskip(module), name)(["a"]), array.array("b")):
        with pytest.raises(TypeError, match="for each cell"):
            php.replace(column, "a", "b")


@pytest.mark.parametrize("cell", [None, True, math.nan, decimal.Decimal(1), datetime.date.min, re.IGNORECASE])
def test_scalar_cell_is_returned_unchanged(cell):
    assert php.replace(cell, "1", "2") is cell
