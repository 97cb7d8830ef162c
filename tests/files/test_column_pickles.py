"""Large tables are pickled as a key column and a value column."""

import copy
import math
import pickle
import zlib
from pathlib import Path
from uuid import UUID

import pytest

from tests.files.samples import KEYS_OF_EVERY_KIND, PADDING_ITEMS, SAMPLES, describe_exactly, pack_column
from tests.support import assert_matches_model, run_python, save_and_load_table
from zhash import OrderedZHash, _fill_columns
from zhash._core.diagnostics import check_invariants

NUMBERS = [sign * 2**bits + delta for bits in range(0, 63, 7) for sign in (1, -1) for delta in (-1, 0)]


def build_table_of_every_kind():
    keys = [
        *KEYS_OF_EVERY_KIND,
        *NUMBERS,
        (1, -(2**63)),
        *("x" * size for size in (30, 31, 32, 300)),
        "€" * 301,
    ]
    values = [*NUMBERS, -0.0, math.nan, None, True, 2**64 - 1, *range(len(keys))]
    return OrderedZHash(zip(keys, values, strict=False)) | PADDING_ITEMS


class AttributeTable(OrderedZHash):
    pass


class DoublingTable(OrderedZHash):
    def __setitem__(self, key, value):
        super().__setitem__(key, 2 * value)


class SetstateTable(OrderedZHash):
    def __setstate__(self, state):
        vars(self).update(state)


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_round_trip_preserves_items_and_next_free_key(protocol):
    table = build_table_of_every_kind()
    del table[2**64 - 1]
    restored = pickle.loads(pickle.dumps(table, protocol))
    assert_matches_model(restored, table)
    assert restored.append(0) == 2**64


def test_released_pickle_loads():
    data = (Path(__file__).parent.parent / "fixtures" / "columns.pickle.z").read_bytes()
    assert_matches_model(pickle.loads(zlib.decompress(data)), build_table_of_every_kind())


def test_released_pickle_of_records_loads():
    data = (Path(__file__).parent.parent / "fixtures" / "record_columns.pickle.z").read_bytes()
    table, model = pickle.loads(zlib.decompress(data)), SAMPLES["records"] | PADDING_ITEMS
    assert describe_exactly(table.items()) == describe_exactly(model.items())
    assert all(key in table for key in SAMPLES["records"])


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("extra_items", [{}, {frozenset(): []}], ids=["packed columns", "list columns"])
def test_round_trip_preserves_record_keys(protocol, extra_items):
    model = dict.fromkeys([*SAMPLES["records"], ("x" * 5000,) * 3, tuple(range(3000))], 1) | PADDING_ITEMS
    table = save_and_load_table(OrderedZHash(model)) | extra_items
    restored = pickle.loads(pickle.dumps(table, protocol))
    check_invariants(restored)
    assert restored == model | extra_items
    assert describe_exactly(restored.items()[:20]) == describe_exactly(table.items()[:20])


def test_round_trip_preserves_record_values_in_a_packed_column():
    model = dict(enumerate([*SAMPLES["records"], ("x" * 5000,) * 3])) | PADDING_ITEMS
    table = save_and_load_table(OrderedZHash(model))
    assert type(table.__reduce_ex__(4)[2].arguments[3]) is bytes
    restored = pickle.loads(pickle.dumps(table))
    assert describe_exactly(restored.items()[:20]) == describe_exactly(list(model.items())[:20])


def test_column_with_a_uuid_loads_before_uuid_is_imported():
    source = f"""
import sys, zhash
assert "uuid" not in sys.modules
table = zhash.OrderedZHash()
zhash._fill_columns(table, 1, {pack_column([(1, UUID(int=1))])}, {pack_column([UUID(int=2)])}, None)
print(table.to_dict())
"""
    assert run_python(source) == repr({(1, UUID(int=1)): UUID(int=2)})


@pytest.mark.parametrize(
    ("count", "column", "cause"),
    [
        (2, [0], "it has 1 items, not 2"),
        (2, bytes(25), "its 25 bytes cannot hold 2 items"),
        (2, bytes(16) + b"\x8b\xff" + bytes(8), "invalid data at offset 17"),
        (1, bytes(16) + b"\x92\x80\x01\x8a" + bytes(8), "invalid data at offset 19"),
        (1, bytes(16) + b"\x80\x01\x8b" + bytes(8), "invalid data at offset 18"),
    ],
)
def test_error_names_the_column_and_the_offset(count, column, cause):
    valid_column = list(range(count))
    for name, columns in ("key", (column, valid_column)), ("value", (valid_column, column)):
        with pytest.raises(ValueError, match=f"invalid table pickle: the {name} column is corrupt: {cause}"):
            _fill_columns(OrderedZHash(), count, *columns, None)


def test_protocol_5_passes_columns_out_of_band():
    table, buffers = OrderedZHash((f"key {n}", f"value {n}") for n in PADDING_ITEMS | {0: 0}), []
    data = pickle.dumps(table, 5, buffer_callback=buffers.append)
    unaligned_buffers = [memoryview(b" " + buffer.raw())[1:] for buffer in buffers]
    assert len(data) < 200 and len(buffers) == 2
    assert_matches_model(pickle.loads(data, buffers=unaligned_buffers), table)


@pytest.mark.parametrize("copy_table", [copy.deepcopy, lambda table: pickle.loads(pickle.dumps(table))])
def test_round_trip_preserves_shared_references_and_cycles(copy_table):
    shared_list, table = [], AttributeTable(PADDING_ITEMS)
    table.update({(1, "a"): shared_list, "same": shared_list, "me": table})
    table.tag = table
    restored = copy_table(table)
    assert list(restored) == list(table) and restored["me"] is restored.tag is restored
    assert restored[1, "a"] is restored["same"] is not shared_list


def test_shared_string_is_unpickled_as_one_object():
    restored = pickle.loads(pickle.dumps(OrderedZHash.fromkeys([0, *PADDING_ITEMS], "label" * 100)))
    assert len(set(map(id, restored.values()))) == 1


def test_loaded_table_can_be_pickled():
    table = save_and_load_table(build_table_of_every_kind() | {"text": "value"})
    assert repr(pickle.loads(pickle.dumps(table))) == repr(table)


def test_shared_string_of_a_loaded_table_is_copied_as_one_object():
    table = save_and_load_table(OrderedZHash.fromkeys([0, *PADDING_ITEMS], "label" * 100))
    for copied in pickle.loads(pickle.dumps(table)), table.to_dict(), OrderedZHash({0: 0}) | table:
        assert copied == table and len(set(map(id, copied.values()))) == 1
    assert table.stats().shared


class GetattrTable(OrderedZHash):
    __getattr__ = OrderedZHash.__getitem__


def test_subclass_with_getattr_can_be_pickled():
    table = GetattrTable(PADDING_ITEMS | {"a": 1})
    assert pickle.loads(pickle.dumps(table)).a == 1


def test_subclasses_that_override_setitem_or_setstate_can_be_pickled():
    assert pickle.loads(pickle.dumps(DoublingTable(PADDING_ITEMS | {0: 1})))[0] == 2
    assert len(pickle.loads(pickle.dumps(SetstateTable(PADDING_ITEMS | {0: 1})))) == len(PADDING_ITEMS) + 1


def test_corrupt_columns_are_rejected_or_give_a_valid_table():
    table = build_table_of_every_kind()
    _, count, keys, values, _ = table.__reduce_ex__(4)[2].arguments
    rejected_count = 0
    for offset in range(16, 330):
        restored = OrderedZHash()
        try:
            _fill_columns(
                restored,
                count,
                keys[:offset] + bytes([keys[offset] ^ 0x55]) + keys[offset + 1 :],
                values,
                None,
            )
        except ValueError:
            rejected_count += 1
        if offset % 16 == 0:
            check_invariants(restored)
    assert rejected_count > 50
    for arguments in (
        (count + 1, keys, values),
        (count, keys[:-1], values),
        (2**40, keys, values),
        (1, [], [0]),
    ):
        with pytest.raises(ValueError, match="column is corrupt"):
            _fill_columns(OrderedZHash(), *arguments, None)
