"""Back-reference numbering includes the values inside a `C:` payload."""

import base64
import copy
import pickle
import zlib

import pytest

from tests.php.serialized_data import encode_custom, encode_list, encode_string
from zhash import php

FIRST_OBJECT, SECOND_OBJECT = b'O:5:"First":0:{}', b'O:6:"Second":0:{}'
COPIERS = [lambda v: v, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))]
COUNTABLE_PAYLOADS = [
    (b"i:1;b:0;", 2),
    (b"x:i:1;%s,N;;m:a:0:{}" % FIRST_OBJECT, 4),
    (b"N;", 1),
    (encode_string(b"two i:1; i:2;"), 1),
    (encode_list(b"d:1.5E+30;", FIRST_OBJECT, b"r:5;", b"R:4;", b'E:3:"a:b";'), 5),
    (b"x:i:0;a:1:{i:0;i:1;};m:a:0:{}", 4),
    (b'i:6;:s:1:"a";:b:1;', 3),
    (encode_list(encode_custom(b"N;"), encode_custom(encode_list(b"N;"))), 6),
]
UNCOUNTABLE_PAYLOADS = [
    b"",
    b'{"id":7}',
    b"i:1;,i:2;",
    b"a:0:{}".hex().encode(),
    encode_list(encode_custom(b"opaque")),
    b"v2|i:1;",
    b"v2|N;",
    b"i:1;tail",
    b"a:2:{i:0;N;}",
    b'O:1:"A":99:{}',
    b'{"state":"s:1:\\"a\\";"}',
    encode_string(b"a:0:{}"),
    encode_string(b"N;"),
    zlib.compress(b"a:0:{}"),
    *map(base64.b64encode, [b"a:0:{}", b's:1:"a";', b"i:1;"]),
]


@pytest.mark.parametrize(("payload", "value_count"), COUNTABLE_PAYLOADS)
def test_back_reference_after_payload_resolves_to_its_target(payload, value_count):
    data = encode_list(encode_custom(payload), FIRST_OBJECT, SECOND_OBJECT, b"r:%d;" % (3 + value_count))
    value = php.unserialize(data)
    assert value[3] is value[1]
    assert php.serialize(value) == data


@pytest.mark.parametrize("payload", UNCOUNTABLE_PAYLOADS)
def test_back_reference_after_uncountable_payload_is_rejected(payload):
    with pytest.raises(php.UnserializeError, match="class Box.*custom_values"):
        php.unserialize(encode_list(encode_custom(payload), FIRST_OBJECT, SECOND_OBJECT, b"r:4;"))
    shared = php.Object()
    with pytest.raises(ValueError, match="number of a shared value is unknown.*class Box.*custom_values"):
        php.serialize([php.Custom("Box", payload), shared, shared])


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("name", ["Box", "box", "\\Box"])
@pytest.mark.parametrize("value_count", [0, 2])
def test_custom_values_count_is_used_and_survives_copying(value_count, name, copier):
    data = encode_list(encode_custom(b"opaque"), FIRST_OBJECT, SECOND_OBJECT, b"r:%d;" % (3 + value_count))
    value = copier(php.unserialize(data, custom_values={name: value_count}))
    assert value[3] is value[1]
    assert php.serialize(value) == data


def test_custom_values_applies_to_nested_payloads_and_writers():
    shared, outer = php.Object("First"), php.Custom("Outer", encode_list(encode_custom(b"opaque")))
    data = php.session_encode({"a": outer, "b": shared, "c": shared}, custom_values={"Box": 3})
    assert data.endswith(b"c|r:7;")
    session = php.session_decode(data, custom_values={"Box": 3})
    assert session["c"] is session["b"]


def test_string_in_spl_payload_counts_as_one_value():
    payload = b"i:0;:" + encode_string(b"a:0:{}")
    value = php.unserialize(encode_list(encode_custom(payload, b"SplQueue"), FIRST_OBJECT, b"r:5;"))
    assert value[2] is value[1]


@pytest.mark.parametrize(
    ("custom_values", "error"),
    [({"A": -1}, ValueError), ({"A": "1"}, TypeError), ({1: 1}, TypeError), ([], TypeError)],
)
def test_invalid_custom_values_is_rejected(custom_values, error):
    with pytest.raises(error, match="custom_values"):
        php.unserialize(b"N;", custom_values=custom_values)


def test_back_references_up_to_uncountable_payload_resolve():
    data = encode_list(FIRST_OBJECT, encode_custom(b"v2|i:1;"), SECOND_OBJECT, b"r:2;", b"r:3;")
    value = php.unserialize(data)
    assert value[3] is value[0] and value[4] is value[1]
    assert php.serialize(value) == data


def test_back_reference_into_payload_is_rejected():
    with pytest.raises(php.UnserializeError, match="inside a C: payload"):
        php.unserialize(encode_list(encode_custom(FIRST_OBJECT), b"r:3;"))


@pytest.mark.parametrize(
    "data",
    [
        encode_list(b"N;", FIRST_OBJECT, encode_custom(b"r:3;")),
        encode_list(b"N;", b"i:1;", encode_custom(b"R:3;")),
        encode_list(b"N;", encode_custom(encode_list(FIRST_OBJECT, b"r:5;"))),
        encode_list(b"N;", encode_custom(FIRST_OBJECT), encode_custom(b"r:4;")),
        encode_list(b"N;", FIRST_OBJECT, encode_custom(b"v2|r:3;")),
    ],
)
@pytest.mark.parametrize("copier", COPIERS)
def test_payload_with_back_references_is_written_only_if_numbering_is_unchanged(data, copier):
    value = copier(php.unserialize(data))
    value[0] = True
    assert php.serialize(value) == data.replace(b"N;", b"b:1;")
    value[0] = [1]
    with pytest.raises(ValueError, match="identifies a different value"):
        php.serialize(value)


def test_payload_is_rejected_after_its_target_is_replaced():
    value = php.unserialize(encode_list(FIRST_OBJECT, encode_custom(b"r:2;")))
    value[0] = php.Object("First")
    with pytest.raises(ValueError, match="Box refers to value number 2"):
        php.serialize(value)


def test_payload_may_be_renumbered_if_its_targets_are_not():
    value = php.unserialize(encode_list(FIRST_OBJECT, b"N;", encode_custom(b"r:2;")))
    value[1] = [None]
    assert php.serialize(value) == encode_list(FIRST_OBJECT, encode_list(b"N;"), encode_custom(b"r:2;"))


def test_deeply_nested_payloads_are_counted():
    payload = b"N;"
    for _ in range(2000):
        payload = encode_custom(payload)
    value = php.unserialize(encode_list(payload, FIRST_OBJECT, b"r:2003;"))
    assert value[2] is value[1]
