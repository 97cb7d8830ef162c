"""Corrupted data raises UnserializeError with the cause and the offset."""

import pickle
from random import Random

import pytest

from tests.php import fuzz_readers
from tests.php.serialized_data import corrupt_data, encode_list
from zhash import php

CORRUPTION_CASES = [
    (b"", 0, "end of data: expected a value"),
    (b" " * 30 + b"N;", 0, "no serialised value begins with b'  "),
    (b"i:1;x", 4, "trailing data after"),
    (b"i:1;\n\0", 4, "trailing data after"),
    (b'{"a":1}', 0, "no serialised value begins with b'{"),
    ("i:1;".encode("utf-16"), 0, "UTF-16"),
    ("i:1;".encode("utf-16-le"), 0, "UTF-16"),
    (b's:1:\\"a\\";', 0, "escaped with backslashes"),
    (b"i:12", 0, "truncated integer"),
    (b"i:1.5;", 0, "malformed integer"),
    (b"d:1,5;", 0, "malformed float"),
    (b"b:2;", 0, "malformed boolean"),
    (b's:-1:"";', 0, "malformed string"),
    (b's:3:"ab', 2, "length of 3 bytes but only 2 remain"),
    (b'S:1:"\\4";', 0, "backslash without two hex digits"),
    (b'S:1:"ab";', 6, "length of 1 bytes but does not end there"),
    (b"a:2:{i:0;N;}", 11, "has fewer entries than it declares"),
    (b"a:1:{i:0;N;i:1;N;}", 11, "does not end after its declared number"),
    (b"a:1:{i:0;N;", 11, "ends inside an array"),
    (b"a:1:{d:1;N;}", 9, "a key must be an integer or a string"),
    (b"a:1:{a:1:{i:0;i:0;}i:0;}", 10, "a key must be an integer or a string"),
    (b"a:1:{R:1;i:0;}", 9, "a key must be an integer or a string"),
    (b'O:3:"a-b":0:{}', 0, "b'a-b' is not a valid class name"),
    (b'O:0:"A":0:{}', 2, "class name declares a length of 0"),
    (b'O:1:"A":', 6, "ends after a class name"),
    (b'O:1:"A":-1:{}', 10, "negative size"),
    (b'O:1:"A":0{}', 9, "expected `size:{` after a class name"),
    (b'C:1:"A":1:{ab}', 12, "payload declares 1 bytes"),
    (b'E:3:"abc";', 0, "not a 'Class:Case' name"),
    (b'E:0:"a:b";', 2, "length of 0"),
    (encode_list(b"R:0;"), 13, "value 0 does not refer to an earlier value"),
    (encode_list(b"r:3;"), 13, "value 3 does not refer to an earlier value"),
    (encode_list(b"r:2;"), 13, "refers to its own element"),
    (encode_list(b"i:1;", b"r:2;"), 21, "its target is not an object"),
]


@pytest.mark.parametrize(("data", "offset", "message"), CORRUPTION_CASES)
def test_error_has_cause_and_offset(data, offset, message):
    with pytest.raises(php.UnserializeError) as caught:
        php.unserialize(data)
    assert message in str(caught.value)
    assert caught.value.offset == offset


@pytest.mark.parametrize(
    ("edit", "length"),
    [
        (lambda data: data.replace(b"http:", b"https:"), 15),
        (lambda data: data.replace(b"http://", b""), 7),
        (lambda data: data.replace(b"\n", b"\r\n"), 15),
        (lambda data: data.decode().encode("latin-1"), 13),
        (lambda data: data.decode("latin-1").encode(), 16),
    ],
)
def test_length_mismatch_error_has_both_lengths_and_likely_causes(edit, length):
    expected = f"length of 14 bytes but its apparent length is {length}; "
    expected += "a search-and-replace.*encoding.*line endings"
    with pytest.raises(php.UnserializeError, match=expected):
        php.unserialize(edit(php.serialize(["http://café\n/", "next"])))


def test_truncation_at_any_offset_is_rejected():
    data = encode_list(
        b"d:1.5;", b'S:1:"\\41";', b'O:1:"A":1:{s:1:"k";r:4;}', b'C:1:"B":2:{N;}', b'E:3:"a:b";'
    )
    assert len(php.unserialize(data)) == 5
    for length in range(len(data)):
        with pytest.raises(php.UnserializeError) as caught:
            php.unserialize(data[:length])
        assert 0 <= caught.value.offset <= length


def test_error_is_picklable_value_error():
    with pytest.raises(ValueError) as caught:
        php.unserialize(b"N;N;")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.offset, str(copy)) == (2, "trailing data after the value (at offset 2)")


@pytest.mark.filterwarnings("ignore::zhash.php.ConversionWarning")
def test_fuzz_checks_pass_for_original_and_corrupted_seeds():
    random = Random(1)
    for seed in filter(None, fuzz_readers.generate_seeds()):
        fuzz_readers.check_input(seed)
        fuzz_readers.check_input(corrupt_data(random, seed))


def test_payload_with_back_reference_to_incomplete_element_round_trips():
    data = b'a:1:{i:0;C:1:"A":4:{r:2;}}'
    assert php.serialize(php.unserialize(data)) == data
