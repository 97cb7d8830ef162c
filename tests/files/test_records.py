"""Files store tuples and UUIDs, as keys and as values."""

import math
import re
import subprocess
import sys
from collections import UserString, namedtuple
from pathlib import Path
from uuid import UUID, SafeUUID

import pytest

import zhash
from tests.allocation import sweep_allocations
from tests.files.reference_writer import build_file
from tests.files.samples import (
    KEYS_OF_EVERY_KIND,
    PADDING_ITEMS,
    RECORDS_OF_EVERY_KIND,
    SAMPLES,
    describe_exactly,
    save_to_bytes,
    try_load_table,
)
from tests.support import assert_matches_model, make_colliding_strings, run_python, save_and_load_table
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

for_each_table_size = pytest.mark.parametrize("padding_items", [{}, PADDING_ITEMS], ids=["small", "large"])
RECORDS = [*RECORDS_OF_EVERY_KIND, *zip(KEYS_OF_EVERY_KIND), *((b"x" * size,) for size in (30, 31, 128))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.zhash"


@pytest.mark.parametrize("seed", [None, 2**64 - 12345], ids=["not keyed", "keyed"])
def test_file_written_from_the_specification_loads(seed, path):
    table = try_load_table(build_file(RECORDS, seed), path)
    assert describe_exactly(table) == describe_exactly(RECORDS)
    assert table.get_many(RECORDS) == list(range(len(RECORDS)))


def test_save_writes_the_specified_entries_and_arena(path):
    keys = [key for key in RECORDS if key != (1, -2)]  # The reference writer has no kind for pairs.
    saved, expected = save_to_bytes(zip(keys, range(len(keys)), strict=True), path), build_file(keys)
    for start in range(64, 64 + 32 * len(keys), 32):  # The links depend on the slot count.
        assert saved[start + 12 : start + 32] == expected[start + 12 : start + 32]
    arena_size = int.from_bytes(expected[48:56], "little")
    assert saved.endswith(expected[-arena_size:])


@for_each_table_size
def test_records_of_any_length_survive_loading_writing_and_saving_again(padding_items):
    records = [*RECORDS, tuple(range(40_000)), ("€" * 70_000, b"x" * 300), (None,) * 300]
    model = dict(zip(records, reversed(records), strict=True))
    table = save_and_load_table(save_and_load_table(OrderedZHash(model | padding_items)))
    table["new"] = 0
    check_invariants(table)
    for checked in table, save_and_load_table(table), OrderedZHash({records[0]: 0}) | table:
        assert repr([checked[key] for key in model]) == repr(list(model.values()))
        assert repr(checked.keys()[: len(model)]) == repr(records)


def test_nan_fields_are_loaded_as_math_nan():
    table = save_and_load_table(OrderedZHash({(float("nan"), 1): (2, float("nan"))}))
    assert table[math.nan, 1] == (2, math.nan) and (float("nan"), 1) not in table
    for other_key in (math.nan, 1), (float("nan"), 1.0), (float("nan"), True):
        with pytest.raises(ValueError, match=r"two NaN keys|is a duplicate"):
            save_and_load_table(OrderedZHash({(float("nan"), 1): 0, other_key: 1}))


@for_each_table_size
def test_shared_records_are_written_once_and_are_one_object_after_a_write(padding_items, path):
    values = [("x" * 1000, 1), UUID(int=1, is_safe=SafeUUID.safe), (1, 2)]
    model = {-n: values[n % 3] for n in range(30)} | padding_items
    assert save_to_bytes(model, path).count(b"x" * 1000) == 1
    table = OrderedZHash.load(path)
    for _ in range(2):
        table["new"] = model["new"] = 0
        assert len({id(value) for value in table.get_many(range(0, -30, -1))}) == 3 and table == model
        table = save_and_load_table(table)


def test_failed_allocation_leaves_a_large_loaded_table_with_shared_records_unchanged():
    def check_table(table, has_failed):
        assert table.items()[:7] == list(model.items()) and table[10**6] == (0 if has_failed else 1)
        if has_failed:
            assert "file" in get_layout_traits(table)
        else:
            check_invariants(table)

    model = dict(enumerate([(1000, "ab"), UUID(int=2**100), 2**63] * 2 + [("unshared", 0.5)]))
    loaded = save_and_load_table(OrderedZHash(model | PADDING_ITEMS))
    assert sweep_allocations(loaded.copy, lambda table: table.__setitem__(10**6, 1), check_table) > 10


@pytest.mark.parametrize("name", ["records", "keyed_records"])
def test_equal_keys_of_other_types_are_found(name):
    class UuidSubclass(UUID):
        pass

    table = save_and_load_table(OrderedZHash(SAMPLES[name] | {(1, "a"): 1, UUID(int=3): 2}), mmap=True)
    assert table[True, "a"] == table[1.0, "a"] == table[namedtuple("Row", "id name")(1, "a")] == 1
    assert table[UUID(int=3, is_safe=SafeUUID.safe)] == 2 and "file" in get_layout_traits(table)
    assert table.copy()[1, UserString("a")] == 1 and table.copy()[UuidSubclass(int=3)] == 2


def test_private_copy_of_a_keyed_file_finds_its_records():
    table = save_and_load_table(OrderedZHash(SAMPLES["keyed_records"]))
    assert "keyed" in get_layout_traits(table)
    table["new"] = 0
    assert_matches_model(table, SAMPLES["keyed_records"] | {"new": 0})
    assert all(key in table for key in SAMPLES["keyed_records"])


def test_records_that_collide_without_a_seed_can_be_saved():
    strings = make_colliding_strings(20)
    for keys in [(a, b) for a in strings for b in strings], [UUID(int=n * (2**61 - 1)) for n in range(400)]:
        table = save_and_load_table(OrderedZHash.fromkeys(keys, 1))
        assert table.get_many(keys) == [1] * 400 and max(table.stats().chain_lengths) < 16


@pytest.mark.parametrize("name", ["records", "keyed_records"])
def test_numpy_fields_find_mapped_records_under_another_hash_seed(name, path, monkeypatch):
    pytest.importorskip("numpy")
    save_to_bytes(
        SAMPLES[name] | {(1, "a", b"b", 0.5, True, None, math.nan, UUID(int=3)): 7, (3, 4): 8}, path
    )
    monkeypatch.setenv("PYTHONHASHSEED", "54321")
    source = f"""
import uuid, numpy as np, zhash

table = zhash.OrderedZHash.load({str(path)!r}, mmap=True)
key = np.int64(1), np.str_("a"), np.bytes_(b"b"), np.float32(0.5), np.True_, None, np.nan, uuid.UUID(int=3)
print(table[key], table[np.uint8(3), np.float64(4)], (np.int64(2), "a") in table, table.stats().shared)
"""
    assert run_python(source) == "7 8 False True"


@pytest.mark.parametrize(
    "model",
    [
        {(1, "a"): (None,)},
        {UUID(int=1): 0},
        {0: UUID(int=1, is_safe=SafeUUID.safe)},
        {0: (1, UUID(int=1))},
        {(True, UUID(int=5)): 0, (1, 5): 1},  # The hashes are equal, so validation compares the objects.
    ],
    ids=["no UUID", "key", "value", "field", "field that collides with a pair"],
)
def test_load_imports_uuid_only_if_the_file_has_one(model, path):
    save_to_bytes(model, path)
    source = f"""
import sys, zhash
assert "uuid" not in sys.modules
print(zhash.OrderedZHash.load({str(path)!r}).to_dict(), "uuid" in sys.modules)
"""
    assert run_python(source) == f"{model} {'UUID' in repr(model)}"


def test_worker_recipe_in_the_manual_shares_the_file(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assertion = "    assert vocabulary.stats().shared\n    return "
    (tmp_path / "recipe.py").write_text(recipe.replace("    return ", assertion))
    monkeypatch.setenv("PYTHONPATH", str(Path(zhash.__file__).resolve().parent.parent))
    output = subprocess.check_output([sys.executable, "recipe.py"], cwd=tmp_path, text=True, timeout=120)
    assert recipe.endswith(f"  # {output}")
