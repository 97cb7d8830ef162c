"""load() restores what save() wrote, as a fully functional table."""

import gc
import math
import os
import pickle
import sys
from pathlib import Path
from uuid import UUID, SafeUUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.allocation import assert_no_leak, sweep_allocations
from tests.files.samples import SAMPLES, VERSION_1_SAMPLES, describe_exactly
from tests.support import (
    BOXED_CAPACITY,
    LAYOUT_BUILDERS,
    IntSubclass,
    StrSubclass,
    assert_matches_model,
    run_python,
    save_and_load_table,
)
from zhash import OrderedZHash
from zhash._core.diagnostics import get_layout_traits

int64s = st.integers(-(2**63), 2**63 - 1)
scalars = st.one_of(
    st.integers(-(2**63), 2**64 - 1),
    st.floats(allow_nan=False),
    st.sampled_from([None, False, True, math.nan]),
    st.text(st.characters(codec=None), max_size=30),
    st.binary(max_size=40),
    st.builds(UUID, int=st.integers(0, 2**128 - 1), is_safe=st.sampled_from(SafeUUID)),
)
values = scalars | st.lists(scalars, max_size=4).map(tuple)
models = st.dictionaries(values | st.tuples(int64s, int64s), values) | st.lists(values).map(enumerate).map(
    dict
)
for_each_load_mode = pytest.mark.parametrize("mmap", [False, True], ids=["read", "mapped"])
for_each_wide_sample = pytest.mark.parametrize(
    "model", [SAMPLES["wide"], SAMPLES["records"]], ids=["scalars", "records"]
)
FIXTURES = Path(__file__).parent.parent / "fixtures"


@given(models, st.booleans())
def test_round_trip_preserves_items_and_next_free_key(model, mmap):
    table = save_and_load_table(OrderedZHash(model), mmap)
    assert_matches_model(table, model)
    assert describe_exactly(table.items()) == describe_exactly(model.items())
    assert all(key in table for key in model) and table.copy().append(0) == OrderedZHash(model).append(0)


def test_file_loads_in_a_process_with_another_hash_seed(tmp_path, monkeypatch):
    saved_models = [*SAMPLES.values(), {f"{n:é>{n % 50}}": n for n in range(BOXED_CAPACITY + 1)}]
    given(models)(lambda model: saved_models.append(model))()
    for index, model in enumerate(saved_models):
        OrderedZHash(model).save(tmp_path / str(index))
    (tmp_path / "models").write_bytes(pickle.dumps(saved_models))
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    source = f"""
import math, pathlib, pickle
from zhash import OrderedZHash

def restore_nan(key):
    return tuple(map(restore_nan, key)) if type(key) is tuple else key if key == key else math.nan

directory = pathlib.Path({str(tmp_path)!r})
for index, model in enumerate(pickle.loads((directory / "models").read_bytes())):
    table = OrderedZHash.load(directory / str(index), mmap=index % 2)
    assert repr(list(table)) == repr(list(model))
    assert repr([table[restore_nan(key)] for key in model]) == repr(list(model.values()))
print(index + 1)
"""
    assert run_python(source) == str(len(saved_models))


@pytest.mark.parametrize("name", SAMPLES)
@for_each_load_mode
def test_released_file_format_loads_without_a_copy(name, mmap):
    path, model = FIXTURES / f"{name}.zhash", SAMPLES[name]
    assert path.read_bytes()[8] == (1 if name in VERSION_1_SAMPLES else 2)
    table = OrderedZHash.load(path, mmap=mmap)
    assert_matches_model(table, model)
    assert describe_exactly([(key, table[key]) for key in model]) == describe_exactly(model.items())
    assert ("absent", 1) not in table and UUID(int=99) not in table
    assert "file" in get_layout_traits(table) or not model


@pytest.mark.parametrize("layout_name", [name for name in LAYOUT_BUILDERS if name != "wide"])
def test_every_layout_round_trips(layout_name):
    assert_matches_model(save_and_load_table(LAYOUT_BUILDERS[layout_name]()), LAYOUT_BUILDERS[layout_name]())


@for_each_load_mode
def test_reads_use_the_file_image_and_the_first_write_copies_it(tmp_path, mmap):
    model = {key: value for key, value in SAMPLES["wide"].items() if value == value}
    OrderedZHash(model).save(tmp_path / "table")
    original_bytes = (tmp_path / "table").read_bytes()
    table = OrderedZHash.load(tmp_path / "table", mmap=mmap)
    assert table == model == table.to_dict() and table.get_many(list(model)) == list(model.values())
    assert table.items()[::-1] == list(reversed(model.items())) and table.setdefault("") == model[""]
    assert repr(table) == f"OrderedZHash({model!r})" and OrderedZHash(a=1) | table == {"a": 1} | model
    assert "file" in get_layout_traits(table)
    table_copy = table.copy()
    table["new"] = 1
    assert "file" not in get_layout_traits(table) and "file" in get_layout_traits(table_copy)
    assert_matches_model(table, model | {"new": 1})
    assert_matches_model(table_copy, model)
    assert (tmp_path / "table").read_bytes() == original_bytes


@pytest.mark.parametrize("max_key", [9, 2**63, 2**200])
def test_next_free_key_is_preserved_after_deletion(max_key):
    table = OrderedZHash({max_key: 0})
    del table[max_key]
    assert save_and_load_table(table).append(0) == max_key + 1


def test_shared_values_are_written_once_and_stay_shared(tmp_path):
    labels = [str(n) * 1000 for n in range(10)]
    OrderedZHash((n, labels[n * n % 10]) for n in range(2000)).save(tmp_path / "table")
    table = save_and_load_table(OrderedZHash.load(tmp_path / "table"))
    assert (tmp_path / "table").stat().st_size < 30_000 and sys.getsizeof(table) < 30_000
    table[-1] = labels[1]
    assert len(set(map(id, table.values()))) == 7
    assert list(table.values())[:-1] == [labels[n * n % 10] for n in range(2000)]


def test_nan_key_is_loaded_as_math_nan():
    assert save_and_load_table(OrderedZHash({float("nan"): 1}))[math.nan] == 1
    with pytest.raises(ValueError, match="two NaN keys"):
        save_and_load_table(OrderedZHash({float("nan"): 1, math.nan: 2}))


@pytest.mark.parametrize(
    "unsupported_object",
    [2**64, -(2**63) - 1, StrSubclass("a"), IntSubclass(1), frozenset()],
)
def test_save_rejects_unsupported_types_and_names_the_key(unsupported_object, tmp_path):
    with pytest.raises(
        TypeError, match=rf"the value of 'b': unsupported {type(unsupported_object).__name__};"
    ):
        OrderedZHash(a=1, b=unsupported_object).save(tmp_path / "table")
    with pytest.raises(TypeError, match="the key") as error_info:
        OrderedZHash({unsupported_object: 1}).save(tmp_path / "table")
    assert repr(unsupported_object) in str(error_info.value) and not os.listdir(tmp_path)


@pytest.mark.parametrize("field", [(), 2**64, StrSubclass("a"), frozenset()])
def test_save_rejects_a_tuple_with_an_unsupported_field(field):
    for model in {"a": (float("nan"), field)}, {(float("nan"), field): 1}:
        with pytest.raises(TypeError, match=f"unsupported {type(field).__name__} in a tuple;"):
            save_and_load_table(OrderedZHash(model))


def test_load_returns_an_instance_of_the_subclass():
    class Vocabulary(OrderedZHash):
        def __init__(self):
            self.unknown = -1

        def __missing__(self, key):
            return self.unknown

    table = Vocabulary()
    table["a"] = 1
    assert type(save_and_load_table(table)) is Vocabulary and save_and_load_table(table).get_many(
        ["a", "b"]
    ) == [1, -1]


@for_each_wide_sample
def test_save_output_is_deterministic(model, tmp_path):
    for name in "ab":
        OrderedZHash(model).save(tmp_path / name)
        gc.collect()
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@for_each_load_mode
@for_each_wide_sample
def test_round_trip_leaks_no_memory(model, mmap):
    assert_no_leak(lambda: save_and_load_table(OrderedZHash(model), mmap).popitem())


@pytest.mark.parametrize("name", ["wide", "records", "packed_records"])
def test_failed_allocation_leaves_a_loaded_table_unchanged(name):
    def check_table(table, has_failed):
        assert_matches_model(table, SAMPLES[name] | ({} if has_failed else {"": 1}))

    loaded = save_and_load_table(OrderedZHash(SAMPLES[name]))
    assert sweep_allocations(loaded.copy, lambda table: table.__setitem__("", 1), check_table) > 5
