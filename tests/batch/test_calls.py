"""Each batch call, compared with its equivalent loop, on input that needs no NumPy."""

import array
import ctypes
import itertools
import math
import mmap
import random
import signal
import sys
from collections import Counter, OrderedDict, UserDict, deque
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType, ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import loops
from tests.support import (
    BOXED_CAPACITY,
    EDGE_INTS,
    LAYOUT_BUILDERS,
    StrSubclass,
    any_key,
    any_value,
    assert_matches_model,
    capture_outcome,
    for_each_layout,
    make_colliding_strings,
    small_ints,
    string_keys,
)
from zhash import OrderedZHash

tables = st.sampled_from([OrderedZHash, *LAYOUT_BUILDERS.values()]).map(lambda build_table: build_table())
container_types = st.sampled_from([list, tuple, iter, deque])
# The keys are repeated so that a list spans several row batches.
key_lists = st.builds(
    lambda keys, repeat_count: keys * repeat_count,
    st.lists(small_ints) | st.lists(small_ints | string_keys) | st.lists(any_key),
    st.sampled_from([1, 40]),
)
amounts = st.one_of(small_ints, st.sampled_from([*EDGE_INTS, True, Fraction(1, 3)]), st.floats())


def cycle_to_length(items, count):
    return list(itertools.islice(itertools.cycle(items), count))


def assert_call_matches_loop(name, table, *arguments, wrap=list):
    model = table.to_dict()
    expected = capture_outcome(getattr(loops, name), model, *arguments)
    wrapped = [wrap(argument) if type(argument) is list else argument for argument in arguments]
    assert capture_outcome(getattr(table, name), *wrapped) == expected
    assert_matches_model(table, model)


@given(tables, st.dictionaries(any_key, any_value), key_lists, any_value, container_types)
def test_get_many_and_contains_many_match_their_loops(table, extra_entries, keys, default, wrap):
    table.update(extra_entries)
    assert_call_matches_loop("get_many", table, keys + list(table), default, wrap=wrap)
    assert_call_matches_loop("get_many", table, list(table), wrap=wrap)
    assert_call_matches_loop("get_many", table, keys, wrap=wrap)
    assert_call_matches_loop("contains_many", table, keys + list(table), wrap=wrap)


@given(tables, key_lists, st.lists(any_value, min_size=1), container_types)
def test_set_many_matches_its_loop(table, keys, values, wrap):
    assert_call_matches_loop("set_many", table, keys, cycle_to_length(values, len(keys)), wrap=wrap)


@given(tables, key_lists, st.lists(amounts, min_size=1), container_types)
def test_add_many_matches_reference_loop(table, keys, row_amounts, wrap):
    assert_call_matches_loop("add_many", table, keys, wrap=wrap)
    assert_call_matches_loop("add_many", table, keys, row_amounts[0], wrap=wrap)
    assert_call_matches_loop("add_many", table, keys, cycle_to_length(row_amounts, len(keys)), wrap=wrap)


@given(st.lists(key_lists, max_size=3), container_types)
def test_factorize_matches_its_loop(key_batches, wrap):
    table = OrderedZHash()
    for keys in key_batches:
        assert_call_matches_loop("factorize", table, keys, wrap=wrap)


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
def test_layout_can_change_within_a_row_batch(name):
    keys = [0, 1, 2, 9, "a", 1, *make_colliding_strings(20), "a", 9, StrSubclass("a"), 2.0, (), "a", 1]
    table = OrderedZHash() if name in ("set_many", "add_many", "factorize") else LAYOUT_BUILDERS["strs"]()
    assert_call_matches_loop(name, table, *loops.make_arguments(name, keys))


@pytest.mark.parametrize("make_key", [int, lambda n: n * 2**33, str], ids=["packed", "ints", "strs"])
def test_calls_on_a_large_table_match_their_loops(make_key):
    keys = [make_key(n) for n in range(BOXED_CAPACITY + 500)]
    table = OrderedZHash()
    assert_call_matches_loop("factorize", table, keys)
    for name in loops.BATCH_CALL_NAMES[:-1]:
        assert_call_matches_loop(name, table, *loops.make_arguments(name, [*keys[::50], make_key(-1), None]))


@pytest.mark.parametrize(
    "row_amounts",
    [
        [2**63 - 1, 1, -1],
        [-(2**63), -1],
        [2**62] * 5,
        [2**53 + 1, 0.0],
        [math.inf, -math.inf, 1],
        [Decimal(1), 2],
    ],
    ids=repr,
)
def test_sums_match_python_arithmetic(row_amounts):
    assert_call_matches_loop("add_many", OrderedZHash(), ["k"] * len(row_amounts), row_amounts)


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
@pytest.mark.parametrize("typecode", "bBhHiIlLqQfd")
def test_array_and_memoryview_are_read_as_their_lists(name, typecode):
    numbers = array.array(typecode, [3, 0, 127, 3, 9] * 60)
    for source in (numbers, memoryview(numbers)[::-2].toreadonly()):
        table, model = OrderedZHash({3: 0}), {3: 0}
        expected = capture_outcome(getattr(loops, name), model, *loops.make_arguments(name, source.tolist()))
        assert capture_outcome(getattr(table, name), *loops.make_arguments(name, source)) == expected
        assert_matches_model(table, model)


@pytest.mark.parametrize(
    "source",
    [
        bytearray(b"ab"),
        memoryview(b"ab").cast("c"),
        (ctypes.c_int32.__ctype_be__ * 2)(-1, 258),
        (ctypes.c_char * 2)(b"a", b"b"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_other_buffers_are_read_by_iteration(source):
    table = OrderedZHash()
    table.add_many(source)
    assert_matches_model(table, dict.fromkeys(source, 1))


def test_buffer_is_released_even_after_an_error():
    numbers = array.array("q", [1])
    with pytest.raises(KeyError):
        OrderedZHash().get_many(numbers)
    numbers.append(2)  # Raises BufferError if the buffer is still exported.
    assert len(numbers) == 2


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        ("ab", TypeError, "single str"),
        (StrSubclass("ab"), TypeError, "single StrSubclass"),
        (b"ab", TypeError, "single bytes"),
        (memoryview(b"abcd").cast("B", (2, 2)), ValueError, "one-dimensional"),
        (5, TypeError, "keys must be iterable"),
    ],
)
def test_invalid_keys_are_rejected_before_any_mutation(name, keys, error, message):
    table = OrderedZHash()
    with pytest.raises(error, match=message):
        getattr(table, name)(keys, *[[1, 2]] * (name == "set_many"))
    assert not table


@pytest.mark.parametrize("name", ["set_many", "add_many"])
@pytest.mark.parametrize("wrap", [list, deque, lambda numbers: array.array("q", numbers)])
@pytest.mark.parametrize("count", [0, 299, 301])
def test_known_length_mismatch_is_rejected_before_any_mutation(name, wrap, count):
    table = OrderedZHash()
    with pytest.raises(ValueError, match=f"differ in length: 300 and {count}"):
        getattr(table, name)(wrap(range(300)), wrap(range(count)))
    assert not table


@pytest.mark.parametrize("name", ["set_many", "add_many"])
@pytest.mark.parametrize(("wrap_keys", "wrap_values"), [(iter, list), (list, iter), (iter, iter)])
@pytest.mark.parametrize(("key_count", "value_count"), [(2, 3), (3, 2)])
def test_iterator_of_the_wrong_length_raises_as_strict_zip_does(
    name, wrap_keys, wrap_values, key_count, value_count
):
    table = OrderedZHash()
    with pytest.raises(ValueError, match="differ in length: .* ended after 2 rows"):
        getattr(table, name)(wrap_keys(range(key_count)), wrap_values(range(value_count)))
    assert_matches_model(table, {0: 0, 1: 1})


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
def test_items_before_an_unhashable_key_stay_applied(name):
    assert_call_matches_loop(name, OrderedZHash(), *loops.make_arguments(name, [*range(200), [], 200]))


def test_sums_before_an_invalid_amount_stay_applied():
    assert_call_matches_loop("add_many", OrderedZHash(), ["a", "b", "c"], [1, None, 1])


def test_stop_iteration_from_hash_propagates():
    class StopIterationKey:
        def __hash__(self):
            raise StopIteration

    with pytest.raises(StopIteration):
        OrderedZHash().get_many(iter([1, StopIterationKey(), 2]), None)


def test_generator_argument_observes_earlier_writes():
    table = OrderedZHash()
    table.set_many(range(3), (len(table) for _ in range(3)))
    table.add_many(len(table) for _ in range(2))
    assert_matches_model(table, {0: 0, 1: 1, 2: 2, 3: 1, 4: 1})


@pytest.mark.parametrize("reported_length", [0, 2, 5])
def test_wrong_len_does_not_change_the_result(reported_length):
    class WrongLengthList(list):
        def __len__(self):
            return reported_length

    assert OrderedZHash().factorize(WrongLengthList("aba")) == [0, 1, 0]


@for_each_layout
def test_table_can_be_its_own_argument(build_table):
    table = build_table()
    table.add_many(table, table.values())
    assert table.get_many(table.keys()) == [2 * value for value in build_table().values()]


def test_get_many_raises_key_error_with_the_missing_key():
    with pytest.raises(KeyError) as caught:
        OrderedZHash(a=1).get_many(["a", (1, 2), "b"])
    assert caught.value.args == ((1, 2),)


def test_get_many_calls_missing_only_without_a_default():
    class MissingOverride(OrderedZHash):
        def __missing__(self, key):
            return self.setdefault(key, len(self))

    table = MissingOverride()
    assert table.get_many(["a", "b", "a"]) == [0, 1, 0]
    assert table.get_many(["b", "c"], default=None) == [1, None]


INVALIDATING_MUTATIONS = {
    "delete": lambda table: table.pop("b"),
    "evict": lambda table: table.popitem(last=False),
    "sort": lambda table: table.sort(reverse=True),
    "move": lambda table: table.move_to_end("b"),
    "overwrite": lambda table: table.update(b=7),
    "float code": lambda table: table.update(b=1.0),
    "bool code": lambda table: table.update(b=True),
    "insert": lambda table: table.update(z=0),
    "count": lambda table: table.add_many(["c"]),
}


@pytest.mark.parametrize("mutate", INVALIDATING_MUTATIONS.values(), ids=INVALIDATING_MUTATIONS)
@pytest.mark.parametrize("is_during_call", [False, True])
def test_factorize_rejects_values_that_differ_from_their_indices(mutate, is_during_call):
    def mutate_and_yield_key():
        mutate(table)
        yield "new"

    table = OrderedZHash()
    table.factorize(list("abc"))
    with pytest.raises(ValueError, match="positions"):
        table.factorize(mutate_and_yield_key() if is_during_call else list(mutate_and_yield_key()))
    assert "new" not in table


def test_factorize_accepts_any_table_whose_values_equal_their_indices():
    table = OrderedZHash(a=0, deleted=1, b=1, last=2)
    del table["deleted"]
    assert table.copy().factorize(["b", "c"]) == [1, 3]
    assert table.factorize(["last"]) == [2]
    table.popitem()
    assert table.keys()[table.factorize(["d"])[0]] == "d"


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("name", ["set_many", "add_many"])
@pytest.mark.parametrize("is_typed", [False, True])
def test_keyboard_interrupt_aborts_a_call_that_runs_no_python_code(name, is_typed):
    length = 10**15
    long_column = (
        pytest.importorskip("numpy").broadcast_to(1, length) if is_typed else itertools.repeat(1, length)
    )
    table = OrderedZHash()

    def interrupt_after_first_write(*_):
        if table:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGVTALRM, interrupt_after_first_write)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
        with pytest.raises(KeyboardInterrupt):
            getattr(table, name)(long_column, long_column)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
    assert list(table) == [1]


@pytest.mark.parametrize(
    "make_collection", [set, frozenset, deque, dict.fromkeys, lambda keys: range(len(keys))]
)
def test_buffered_key_collection_matches_its_loop(make_collection):
    keys = make_collection(range(0, 900, 3))
    table = OrderedZHash()
    table.set_many(keys, (len(table) for _ in keys))
    assert_matches_model(table, {key: index for index, key in enumerate(keys)})
    assert table.get_many(keys) == list(range(300))


def test_list_result_distinguishes_ints_that_collide_in_its_cache():
    values = [sign * (1000 + 4096 * step) for step in (0, 1, 2**40) for sign in (1, -1)]
    table = OrderedZHash()
    table.set_many(range(6), array.array("q", values))
    keys = [0, 0, 1, 2, 0, 3, 4, 4, 5] * 1000
    assert table.get_many(keys) == [values[key] for key in keys]


@pytest.mark.parametrize(
    "make_key", [int, str, float, lambda n: b"%d" % n], ids=["int", "str", "float", "bytes"]
)
def test_calls_on_a_table_larger_than_the_cpu_cache_match_counter(make_key):
    rng, table, model = random.Random(0), OrderedZHash(), Counter()
    for _ in range(3):
        keys = [make_key(rng.randrange(60_000)) for _ in range(30_000)]
        assert table.get_many(keys, 0) == [model[key] for key in keys]
        table.add_many(keys)
        model.update(keys)
        for key in list(model)[::3]:
            del table[key], model[key]
    assert_matches_model(table, model)


def test_iterable_with_invalid_len_is_read_until_exhausted():
    class ProgressBar:
        def __iter__(self):
            return iter("aba")

        def __len__(self):
            return None

    assert OrderedZHash().factorize(ProgressBar()) == [0, 1, 0]


def test_non_iterable_values_raise_type_error_with_the_parameter_name():
    with pytest.raises(TypeError, match="values must be iterable, not int"):
        OrderedZHash().set_many([1, 2], 0)


@given(tables, key_lists, container_types)
def test_delete_many_matches_its_loop(table, keys, wrap):
    assert_call_matches_loop("delete_many", table, keys + list(table)[::2], wrap=wrap)


def test_delete_many_stays_correct_while_a_large_table_shrinks():
    table = OrderedZHash.fromkeys(range(0, 60_000, 3))
    assert table.delete_many(array.array("q", range(3, 60_000))) == 19_999
    assert_matches_model(table, {0: None})


@pytest.mark.parametrize(
    "mapping_class", [dict, Counter, OrderedDict, OrderedZHash, MappingProxyType, UserDict]
)
def test_add_many_adds_a_mappings_values(mapping_class):
    table, amounts = OrderedZHash(a=1), {"a": 5, "b": 0.5, **dict.fromkeys(range(300), 2**70)}
    table.add_many(mapping_class(amounts))
    assert_matches_model(table, {**amounts, "a": 6})
    for name, arguments in [
        ("add_many", (list(amounts), mapping_class(amounts))),
        ("set_many", (list(amounts), mapping_class(amounts))),
        ("add_many", (mapping_class(amounts), 2)),
    ]:
        with pytest.raises(TypeError, match="mapping"):
            getattr(table, name)(*arguments)
    assert_matches_model(table, {**amounts, "a": 6})


@for_each_layout
def test_table_can_be_added_to_itself(build_table):
    table = build_table()
    table.add_many(table)
    assert_matches_model(table, {key: 2 * value for key, value in build_table().items()})


def test_add_many_does_not_affect_a_copy():
    table = OrderedZHash()
    table.add_many(range(300))
    snapshot = table.copy()
    table.add_many(range(300))
    assert (set(snapshot.values()), set(table.values())) == ({1}, {2})


def test_mmap_is_read_as_bytes_items_not_integers():
    table = OrderedZHash()
    with mmap.mmap(-1, 2) as memory_map:
        table.set_many([0, 1], memory_map)
    assert_matches_model(table, {0: b"\0", 1: b"\0"})


@pytest.mark.parametrize("name", ["numpy", "numpy.ma", "pandas", "pandas.api.extensions", "polars"])
def test_partially_imported_library_does_not_break_batch_calls(monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, ModuleType(name))
    assert OrderedZHash().factorize(iter([0.5, (), 0.5])) == [0, 1, 0]
    assert OrderedZHash().factorize(array.array("d", [math.nan, 1, math.nan])) == [0, 1, 0]


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
def test_lookup_cache_distinguishes_similar_repeated_keys(name):
    words = ["", "a", "\0a", "a\0", "x" * 15, "x" * 16, *make_colliding_strings(4)]
    candidate_keys = [*words * 5, b"a", "é", StrSubclass("a"), 97, None]
    keys = ["a", *random.Random(0).choices(candidate_keys, k=3000)]
    assert_call_matches_loop(name, OrderedZHash(a=0), *loops.make_arguments(name, keys))
