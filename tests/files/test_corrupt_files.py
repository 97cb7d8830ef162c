"""load() either rejects a corrupt file or returns a valid table; it never crashes or hangs."""

import itertools
import math
import pickle
import random
import struct
from uuid import UUID, SafeUUID

import pytest

from tests.files.fuzz_load import build_seed_inputs, check_input, mutate_input
from tests.files.reference_writer import build_file, encode_field, encode_fields
from tests.files.samples import SAMPLES, save_to_bytes, try_fill_columns, try_load_table, update_checksum
from zhash import OrderedZHash

for_each_sample = pytest.mark.parametrize("model", SAMPLES.values(), ids=SAMPLES)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.zhash"


def flip_bits(data, offset, mask):
    return data[:offset] + bytes([data[offset] ^ mask]) + data[offset + 1 :]


@for_each_sample
def test_every_truncation_and_flipped_byte_is_rejected(model, path):
    data = save_to_bytes(model, path)
    for offset in range(len(data)):
        assert try_load_table(data[:offset], path, mmap=offset % 2) is None
        assert try_load_table(flip_bits(data, offset, 0xFF), path, mmap=offset % 2) is None
    assert try_load_table(data, path) is not None


@for_each_sample
def test_bit_flip_with_a_valid_checksum_is_rejected_or_gives_a_valid_table(model, path):
    data = save_to_bytes(model, path)
    bit_flips = itertools.product(range(16, len(data)), [0x01, 0x04, 0x80])
    load_results = [
        try_load_table(update_checksum(flip_bits(data, *bit_flip)), path) is not None
        for bit_flip in bit_flips
    ]
    assert any(load_results) and not all(load_results)


@pytest.mark.parametrize(
    ("corrupt_data", "cause"),
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[:5], "truncated"),
        (lambda data: data[:40], "truncated within its header"),
        (lambda data: data[:-1], "truncated: its size is"),
        (lambda data: data + b"\n", "corrupt: its size is"),
        (lambda data: data.replace(b"\r\n", b"\n"), "line endings"),
        (lambda data: pickle.dumps({}), "not in the zhash format"),
        (lambda data: flip_bits(data, 8, 1), "version 3 is newer"),
        (lambda data: flip_bits(data, 8, 2), "invalid format version 0"),
        (lambda data: flip_bits(data, 100, 1), "checksum"),
        (lambda data: update_checksum(flip_bits(data, 24, 8)), "invalid header: layout 10"),
        (lambda data: update_checksum(flip_bits(data, 40, 1)), "invalid slot count"),
        (lambda data: update_checksum(flip_bits(data, 55, 128)), "does not match the header"),
        (lambda data: update_checksum(flip_bits(data, 63, 128)), "trailer size .* exceeds"),
        (lambda data: update_checksum(flip_bits(data, 64 + 8, 1)), "entry 0 has an invalid hash or link"),
        (lambda data: update_checksum(data.replace("😀".encode("utf-32-le"), b"\0\0\x11\0")), "malformed"),
    ],
)
def test_error_names_the_file_and_the_cause(corrupt_data, cause, path):
    path.write_bytes(corrupt_data(save_to_bytes(SAMPLES["wide"], path)))
    with pytest.raises(ValueError, match=f"cannot load .*table.zhash.*{cause}"):
        OrderedZHash.load(path)


def test_checksum_of_a_large_mapped_file_is_verified(path):
    data = save_to_bytes(dict.fromkeys(range(500_000), 1), path)
    assert len(OrderedZHash.load(path)) == 500_000
    path.write_bytes(flip_bits(data, len(data) - 20, 1))  # Only the checksum covers a value.
    with pytest.raises(ValueError, match="checksum"):
        OrderedZHash.load(path, mmap=True)


def test_duplicate_key_is_rejected(path):
    colliding_key = 5 + 2**61 - 1  # Has the same hash as 5, so the chain links stay valid.
    data = save_to_bytes({5: 0, colliding_key: 0}, path).replace(
        struct.pack("<q", colliding_key), struct.pack("<q", 5)
    )
    path.write_bytes(update_checksum(data))
    with pytest.raises(ValueError, match="is a duplicate"):
        OrderedZHash.load(path)


def test_equal_keys_of_different_types_are_rejected(path):
    data = save_to_bytes({True: 0, 2**61: 0}, path).replace(struct.pack("<q", 2**61), struct.pack("<q", 1))
    path.write_bytes(update_checksum(data))
    with pytest.raises(ValueError, match="is a duplicate"):
        OrderedZHash.load(path)


@pytest.mark.parametrize("seed", [None, 12345], ids=["not keyed", "keyed"])
@pytest.mark.parametrize(
    "keys",
    [
        [(1, "a"), (1.0, "a")],
        [(True, "a" * 40), (1, "a" * 40)],
        [(0.0,), (-0.0,)],
        [(2**63, None), (2.0**63, None)],
        [(math.nan, False), (math.nan, 0)],
        [UUID(int=1), UUID(int=1, is_safe=SafeUUID.safe)],
        [(UUID(int=1, is_safe=SafeUUID.unsafe),), (UUID(int=1),)],
    ],
    ids=str,
)
def test_equal_records_with_different_bytes_are_rejected(keys, seed, path):
    path.write_bytes(build_file(keys, seed))
    with pytest.raises(ValueError, match="entry 0 is a duplicate"):
        OrderedZHash.load(path)


@pytest.mark.parametrize(
    ("key", "fields"),
    [
        pytest.param((1, 2), b"\x80\x01\x80\x02", id="pair as a short tuple"),
        pytest.param((1, 2), b"\x87" + struct.pack("<qBq", 1, 0x87, 2), id="pair as a long tuple"),
        pytest.param((1,), b"\x88" + struct.pack("<Q", 1), id="small uint64"),
        pytest.param(("a",), b"\x3f\x80\x01a", id="short string with a size field"),
        pytest.param((math.nan,), b"\x89" + struct.pack("<d", -math.nan), id="NaN as a double"),
        pytest.param(UUID(int=1), encode_field(UUID(int=1)), id="UUID in the arena"),
    ],
)
def test_key_that_is_not_in_its_shortest_encoding_is_found_and_unique(key, fields, path):
    table = try_load_table(build_file([key], encodings=[fields]), path)
    assert table == OrderedZHash({key: 0}) == table.copy() | {key: 0} and table.get_many([key]) == [0]
    path.write_bytes(build_file([key, key], encodings=[fields, encode_fields(key)]))
    with pytest.raises(ValueError, match="is a duplicate"):
        OrderedZHash.load(path)


MALFORMED_FIELDS = {
    "pair tag": b"\x8a\x80\x01\x80\x02",
    "unused tag": b"\x92" + bytes(16),
    "truncated int": b"\x81\x01",
    "truncated double": b"\x89" + bytes(7),
    "truncated UUID": b"\x8f" + bytes(15),
    "truncated string": b"\x23ab",
    "missing size": b"\x3f",
    "size that is not an int": b"\x3f\x8b",
    "negative size": b"\x3f\x80\xfd",
    "huge size": b"\x3f\x87" + struct.pack("<q", 2**63 - 1),
    "partial character": b"\x43\xac\x20\x00",
    "string kind too wide": b"\x42a\x00",
    "invalid code point": b"\x64\x00\x00\x11\x00",
}


@pytest.mark.parametrize("fields", MALFORMED_FIELDS.values(), ids=MALFORMED_FIELDS)
def test_malformed_field_is_rejected_in_keys_values_and_columns(fields, path):
    for prefix in b"", b"\x8b" * 16:
        path.write_bytes(build_file([()], encodings=[prefix + fields]))
        with pytest.raises(ValueError, match="entry 0 is malformed"):
            OrderedZHash.load(path)
    data = save_to_bytes({0: (True,) * len(fields)}, path)
    path.write_bytes(update_checksum(data[:64] + data[64:].replace(b"\x8d" * len(fields), fields)))
    with pytest.raises(ValueError, match="the value of entry 0 is malformed"):
        OrderedZHash.load(path)
    column = bytes(16) + b"\x92" + encode_field(len(fields)) + fields + bytes(8)
    assert try_fill_columns(1, column, [0]) is try_fill_columns(1, [0], column) is None


@pytest.mark.parametrize("value", [(), (1, "a"), ("x" * 16,), (UUID(int=1), None)], ids=str)
def test_uuid_record_that_is_not_one_uuid_is_rejected(value, path):
    data = save_to_bytes({0: value}, path)
    record_offset = 64 + 16 + 24  # The header, one padded entry and the arena's header precede it.
    assert data[record_offset] & 7 == 6
    path.write_bytes(update_checksum(flip_bits(data, record_offset, 1)))
    with pytest.raises(ValueError, match="the value of entry 0 is malformed"):
        OrderedZHash.load(path)


def test_uint64_record_below_2_to_the_63_is_rejected(path):
    data = save_to_bytes({0: 2**63 + 5}, path).replace(struct.pack("<Q", 2**63 + 5), struct.pack("<Q", 5))
    path.write_bytes(update_checksum(data))
    with pytest.raises(ValueError, match="the value of entry 0 is malformed"):
        OrderedZHash.load(path)


def test_mutated_inputs_are_rejected_or_give_a_valid_table(path):
    generator, seed_inputs = random.Random(0), list(build_seed_inputs(path).values())
    assert all(check_input(data, path) for data in seed_inputs)
    results = [check_input(mutate_input(generator.choice(seed_inputs), generator), path) for _ in range(2000)]
    assert any(results) and not all(results)


def test_inserted_keys_that_collide_under_the_file_seed_have_short_chains(path):
    def compute_slot(number):
        mixed = ((number >> 6) ^ seed) * 0x9E3779B97F4A7C15 % 2**64
        return (((mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93 % 2**64 >> 32) + number) % 512

    data = save_to_bytes(dict.fromkeys(range(0, 4096 * 100, 4096), 0), path)
    (seed,) = struct.unpack_from("<Q", data, 32)
    keys = list(
        itertools.islice((number for number in itertools.count(2**40) if not compute_slot(number)), 100)
    )
    table = OrderedZHash.load(path)
    table.update(dict.fromkeys(keys, 1))
    assert data[25] == 1 and max(table.stats().chain_lengths) < 16
    assert table.get_many(keys) == [1] * 100


def generate_colliding_pairs(count):
    """Yield `count` int pairs with equal hashes, by inverting the second round of the unseeded tuple hash."""
    first_prime, second_prime, modulus = 11400714785074694791, 14029467366897019727, 2**64
    for first in itertools.count():
        state = (2870177450012600261 + first * second_prime) % modulus
        second = -((state << 31 | state >> 33) * first_prime) * pow(second_prime, -1, modulus) % modulus
        if second < 2**61 - 1:
            yield first, second
            if not (count := count - 1):
                return


def test_save_rejects_more_than_256_keys_with_one_hash(path):
    keys = list(generate_colliding_pairs(300))
    assert len(set(map(hash, keys))) == 1
    with pytest.raises(ValueError, match="cannot save the table: over 256 keys share a hash"):
        OrderedZHash.fromkeys(keys).save(path)
    assert not path.exists()
