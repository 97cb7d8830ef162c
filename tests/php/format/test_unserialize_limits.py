"""Small input cannot consume much memory, time or stack."""

import itertools
import tracemalloc

import pytest

from tests.php.serialized_data import encode_fan_out, encode_list, encode_nested_arrays, encode_string
from tests.php.support import SMALL_STACK_SIZE
from tests.support import run_python
from zhash import php

CONTAINER_PREFIXES = [b"a:1:{i:0;", b'O:1:"A":1:{i:0;']


def get_error_and_peak_memory(data):
    tracemalloc.start()
    try:
        with pytest.raises(php.UnserializeError) as caught:
            php.unserialize(data)
        return str(caught.value), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [10**8, 2**32 + 1, 2**64 + 1, 10**40])
@pytest.mark.parametrize(
    "template", [b"a:%d:{i:0;N;}", b'O:1:"A":%d:{i:0;N;}', b's:%d:"a";', b'S:%d:"a";', b'C:1:"A":%d:{a}']
)
def test_size_exceeding_data_is_rejected_without_allocating(template, size):
    message, peak_bytes = get_error_and_peak_memory(template % size)
    assert "cannot contain" in message or "declares a length" in message
    assert peak_bytes < 100_000


def test_error_never_reports_clamped_entry_count():
    with pytest.raises(php.UnserializeError, match="cannot contain the declared 1000 entries"):
        php.unserialize(b"a:1000:{}")
    with pytest.raises(php.UnserializeError, match=r"cannot contain the declared 10\*\*18 or more entries"):
        php.unserialize(b"a:%d:{}" % 10**40)


def test_nested_entry_counts_allocate_memory_linear_in_data_size():
    data = b'a:20000:{s:1:"k";' * 2000 + b"?" * 120_000
    message, peak_bytes = get_error_and_peak_memory(data)
    assert "no serialised value" in message
    assert peak_bytes < 30 * len(data)


@pytest.mark.parametrize("prefix", CONTAINER_PREFIXES)
@pytest.mark.parametrize(("options", "limit"), [({}, 4096), ({"max_depth": 3}, 3)])
def test_nesting_is_accepted_up_to_max_depth(prefix, options, limit):
    assert php.serialize(
        php.unserialize(encode_nested_arrays(limit, prefix), **options)
    ) == encode_nested_arrays(limit, prefix)
    with pytest.raises(php.UnserializeError, match=f"depth exceeds max_depth={limit}"):
        php.unserialize(encode_nested_arrays(limit + 1, prefix), **options)


def test_deep_nesting_round_trips_on_small_stack():
    source = f"""if True:
        import threading
        from zhash import php

        def run_round_trips():
            for prefix in {CONTAINER_PREFIXES}:
                data = prefix * 200_000 + b"N;" + b"}}" * 200_000
                print(php.serialize(php.unserialize(data, max_depth=0)) == data)
                try:
                    php.unserialize(data[:-1], max_depth=0)
                except php.UnserializeError as error:
                    print(error.offset == len(data) - 1)

        threading.stack_size({SMALL_STACK_SIZE})
        threading.Thread(target=run_round_trips).start()
    """
    assert run_python(source).split() == ["True"] * 4


def test_colliding_keys_round_trip():
    keys = [b"".join(parts) for parts in itertools.product([b"Ez", b"FY"], repeat=15)]
    data = b"a:%d:{%s}" % (len(keys), b"".join(encode_string(key) + b"N;" for key in keys))
    assert php.serialize(php.unserialize(data)) == data


def test_many_references_to_a_large_array_share_it():
    data = encode_list(encode_list(*[b"N;"] * 30_000), *[b"R:2;"] * 30_000)
    value = php.unserialize(data)
    assert php.serialize(value) == data
    assert len(set(map(id, value.to_python()))) == 1


@pytest.mark.parametrize("tag", [b"R", b"r"])
def test_fan_out_is_serialized_and_compared_without_visiting_every_path(tag):
    data = encode_fan_out(100, tag).replace(b"stdClass", b"AnyClass")
    value = php.unserialize(data)
    assert php.serialize(value) == data
    assert php.loose_equal(value, php.unserialize(data))
    assert not php.loose_equal(value, php.unserialize(data.replace(b"i:1;N;", b"i:1;i:5;")))


def test_fan_out_converts_to_shared_lists():
    converted = php.unserialize(encode_fan_out(100)).to_python()
    for _ in range(100):
        assert converted[0] is converted[1]
        converted = converted[0]
    assert converted == [None, None]
