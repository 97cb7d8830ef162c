"""Reading and writing leak no memory, and handle the failure of any allocation."""

import sys

import pytest

from tests.allocation import assert_no_leak, sweep_allocations
from tests.php.serialized_data import encode_custom, encode_list, encode_nested_arrays, encode_string
from zhash import php

UNSHARED_DATA = encode_list(
    b'a:3:{s:1:"k";d:0.30000000000000004;s:2:"\xc3\xa9";i:4611686018427387905;i:9;d:NAN;}',
    b'O:1:"A":1:{s:4:"\0*\0k";s:2:"\xff\xfe";}',
    b'E:3:"a:b";',
    encode_nested_arrays(20),
    encode_string(b"x" * 5000),
)
SHARED_DATA = encode_list(
    b'O:1:"A":1:{i:0;r:2;}', b"a:1:{i:0;R:4;}", encode_custom(encode_list(b"r:2;")), b"R:4;"
)
NONCANONICAL_DATA = b'a:3:{S:2:"\\41b";S:2:"\\41b";i:1;a:1:{i:0;N;}i:1;N;}'
CASES = {
    "unshared": (php.unserialize, php.serialize, UNSHARED_DATA, UNSHARED_DATA),
    "shared": (php.unserialize, php.serialize, SHARED_DATA, SHARED_DATA),
    "noncanonical": (php.unserialize, php.serialize, NONCANONICAL_DATA, b'a:2:{s:2:"Ab";s:2:"Ab";i:1;N;}'),
    "session": (php.session_decode, php.session_encode, *[b"one|%stwo|r:2;" % SHARED_DATA] * 2),
}
for_each_case = pytest.mark.parametrize(("read", "write", "data", "expected"), CASES.values(), ids=CASES)


def skip_if_interpreter_would_crash(data):
    if sys.version_info >= (3, 15) and b"C:" in data:
        pytest.skip("payloads are scanned in Python, and in 3.15.1 a failed list.append frees its item twice")


@for_each_case
def test_reading_succeeds_or_raises_memory_error(read, write, data, expected):
    skip_if_interpreter_would_crash(data)

    def check_result(results, failed):
        assert failed or write(results[0]) == expected

    assert sweep_allocations(list, lambda results: results.append(read(data)), check_result)


@for_each_case
def test_failed_write_leaves_value_unchanged(read, write, data, expected):
    skip_if_interpreter_would_crash(data)

    def check_result(value, failed):
        assert write(value) == expected

    assert sweep_allocations(lambda: read(data), write, check_result)


@for_each_case
def test_round_trip_does_not_leak(read, write, data, expected):
    assert_no_leak(lambda: write(read(data)), repeats=20)


@pytest.mark.parametrize("data", [UNSHARED_DATA, NONCANONICAL_DATA], ids=["unshared", "noncanonical"])
def test_allocation_failure_does_not_leak(data):
    def run_sweep():
        sweep_allocations(lambda: data, lambda data: php.serialize(php.unserialize(data)), lambda *_: None)

    assert_no_leak(run_sweep, repeats=5)


def test_rejected_input_does_not_leak():
    renumbered = [None, php.unserialize(SHARED_DATA)]

    def trigger_errors():
        for data in (
            UNSHARED_DATA[:-1],
            UNSHARED_DATA[:-9],
            SHARED_DATA[:-1],
            SHARED_DATA.replace(b"R:4", b"R:99"),
        ):
            with pytest.raises(php.UnserializeError):
                php.unserialize(data)
        with pytest.raises(ValueError):
            php.serialize(renumbered)

    assert_no_leak(trigger_errors, repeats=20)


def test_dumps_do_not_leak():
    value = php.unserialize(SHARED_DATA)
    assert_no_leak(lambda: (php.debug_zval_dump(value), php.print_r(value)), repeats=20)
