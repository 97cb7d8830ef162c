"""The Arrow C data interface: custom producers, streams, corrupt data, and memory release."""

import ctypes
import errno
import gc
import sys
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import loops
from tests.batch.oracle import assert_calls_match_loops
from zhash import OrderedZHash

np = pytest.importorskip("numpy")
pa = pytest.importorskip("pyarrow")


class MinimalArray:
    """A producer that implements only __arrow_c_array__."""

    def __init__(self, array):
        self.array = array

    def __arrow_c_array__(self, requested_schema=None):
        return self.array.__arrow_c_array__()


class MinimalStream:
    def __init__(self, *chunks):
        self.chunks = pa.chunked_array(chunks)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.chunks.__arrow_c_stream__()


class SingleUseStream(MinimalStream):
    def __arrow_c_stream__(self, requested_schema=None):
        return self.__dict__.pop("chunks").__arrow_c_stream__()


@pytest.mark.parametrize("rows", [["a", None, "b"], [1, 2, None], [date(2024, 1, 1), None]], ids=repr)
def test_any_arrow_producer_is_read_as_a_column(rows):
    assert_calls_match_loops(MinimalArray(pa.array(rows)), rows)
    assert_calls_match_loops(MinimalStream(rows * 700, rows), rows * 701)
    assert OrderedZHash().factorize(SingleUseStream(rows)).tolist() == list(range(len(rows)))


def test_unsupported_type_falls_back_to_to_pylist():
    class ArrayWithPylist(MinimalArray):
        def to_pylist(self):
            return ["from to_pylist"]

    table = OrderedZHash()
    table.add_many(ArrayWithPylist(pa.array([[1]])))
    assert table == {"from to_pylist": 1}


def test_unsupported_type_without_to_pylist_requires_pyarrow(monkeypatch):
    column = MinimalArray(pa.array([[1]]))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TypeError, match="MinimalArray requires pyarrow"):
        OrderedZHash().add_many(column)


def test_stream_protocol_is_preferred_to_array_protocol():
    class BothProtocols(MinimalStream):
        def __arrow_c_array__(self, requested_schema=None):
            raise ValueError("there is more than one chunk")

    assert OrderedZHash().factorize(BothProtocols([7, 8], [7])).tolist() == [0, 1, 0]


@pytest.mark.parametrize("item", [date(2024, 1, 1), Decimal("1.50"), [1, 2]], ids=repr)
def test_single_use_stream_is_read_once_although_it_has_a_list_method(item):
    class StreamWithPylist(SingleUseStream):
        def to_pylist(self):
            return self.chunks.to_pylist()

    table = OrderedZHash()
    table.set_many(range(3), StreamWithPylist([item, None], [item]))
    assert table == {0: item, 1: None, 2: item}


def test_nested_values_are_converted_to_python_objects():
    table = OrderedZHash()
    table.set_many(["a", "b"], pa.array([{"x": [1]}, None]))
    assert table == {"a": {"x": [1]}, "b": None}


def test_result_dtype_widens_while_a_stream_is_read():
    table = OrderedZHash({0: 7, 1: 0.5, 2: "end"})
    rows = [0] * 1500 + [1, 0] * 1500
    assert table.get_many(MinimalStream(rows)).tolist() == [table[row] for row in rows]
    result = table.get_many(MinimalStream(rows, [2])).tolist()
    assert list(map(repr, result)) == [repr(table[row]) for row in [*rows, 2]]
    assert table.get_many(MinimalStream(rows), dtype="float32").tolist() == [table[row] for row in rows]


def test_keys_and_values_can_have_different_chunk_boundaries():
    table = OrderedZHash()
    table.set_many(MinimalStream([1, 2, 3], [4]), MinimalStream(["a"], ["b", "c", "d"]))
    assert table == {1: "a", 2: "b", 3: "c", 4: "d"}
    with pytest.raises(ValueError, match="amounts ended after 1 rows"):
        table.add_many(MinimalStream([8, 9]), MinimalArray(pa.array([5])))


@pytest.mark.parametrize("build_frame", [pa.table, pa.record_batch])
def test_arrow_table_and_record_batch_are_rejected_as_amounts(build_frame):
    with pytest.raises(ValueError, match="one-dimensional"):
        OrderedZHash().add_many([1], build_frame({"a": [1]}))


EDGE_BYTES = list(b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xf8\xff")


@given(
    st.lists(st.lists(st.sampled_from(EDGE_BYTES), max_size=4).map(bytes), min_size=30), st.integers(0, 40)
)
def test_utf8_decoding_and_errors_match_python(byte_strings, padding):
    for byte_string in byte_strings:
        column, table = pa.array([b"first", b"x" * padding + byte_string]).view(pa.string()), OrderedZHash()
        try:
            expected = column.to_pylist()
        except UnicodeDecodeError:
            with pytest.raises(UnicodeDecodeError):
                table.add_many(column)
            expected = ["first"]
        else:
            table.add_many(column)
        assert list(table) == expected


def test_data_in_null_slots_is_not_read():
    string_array = pa.array([b"a", b"\xff", b"a"])
    column = pa.Array.from_buffers(pa.string(), 3, [pa.py_buffer(b"\x05"), *string_array.buffers()[1:]])
    assert_calls_match_loops(column, ["a", None, "a"])
    codes = pa.array(np.array([0, 99, 0]), mask=np.array([False, True, False]))
    assert_calls_match_loops(pa.DictionaryArray.from_arrays(codes, ["a"]), ["a", None, "a"])


def test_out_of_bounds_offsets_and_codes_are_rejected():
    offsets = np.array([0, 1, 2], "int32")
    string_array = pa.Array.from_buffers(pa.string(), 2, [None, pa.py_buffer(offsets), pa.py_buffer(b"ab")])
    offsets[1] = 1000
    views = np.array([20, 0, 0, 0] * 2, "int32")
    view_array = pa.Array.from_buffers(
        pa.binary_view(), 2, [None, pa.py_buffer(views), pa.py_buffer(bytes(20))]
    )
    views[3] = 1
    for column in (string_array, view_array, pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False)):
        with pytest.raises(ValueError, match="outside its buffer|invalid code 5"):
            OrderedZHash().add_many(column)


def test_stream_error_raises_os_error_with_its_errno():
    class FailingStream(MinimalStream):
        """A pyarrow stream whose get_next() returns ENOSPC."""

        get_next = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: errno.ENOSPC)

        def __arrow_c_stream__(self, requested_schema=None):
            capsule = super().__arrow_c_stream__()
            get_pointer_prototype = ctypes.PYFUNCTYPE(
                ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
            )
            fields = get_pointer_prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(
                capsule, b"arrow_array_stream"
            )
            fields[1] = ctypes.cast(self.get_next, ctypes.c_void_p)
            return capsule

    with pytest.raises(OSError, match="Arrow stream failed") as caught:
        OrderedZHash().add_many(FailingStream([1]))
    assert caught.value.errno == errno.ENOSPC


def test_consumed_capsules_are_rejected():
    class ConsumedArray:
        capsules = pa.array([1]).__arrow_c_array__()

        def __arrow_c_array__(self, requested_schema=None):
            return self.capsules

    pa.array(ConsumedArray())
    with pytest.raises(ValueError, match="already been consumed"):
        OrderedZHash().add_many(ConsumedArray())


COLUMN_CALLS = {
    **{
        name: lambda column, name=name: getattr(OrderedZHash(), name)(*loops.make_arguments(name, column))
        for name in loops.BATCH_CALL_NAMES
    },
    "missing key": lambda column: pytest.raises(KeyError, OrderedZHash().get_many, column),
    "lengths differ": lambda column: pytest.raises(ValueError, OrderedZHash().set_many, column, [1]),
    "invalid amount": lambda column: pytest.raises(TypeError, OrderedZHash().add_many, column, None),
}


@pytest.mark.parametrize("call", COLUMN_CALLS.values(), ids=COLUMN_CALLS)
@pytest.mark.parametrize("wrap", [lambda array: array, lambda array: MinimalStream(array, array)])
@pytest.mark.parametrize("item", ["text", date(2024, 1, 1)])
def test_memory_is_released_on_every_path(call, wrap, item):
    gc.collect(0)
    before = pa.total_allocated_bytes()
    call(wrap(pa.array([item] * 300).dictionary_encode()))
    gc.collect(0)  # pytest's ExceptionInfo is part of a reference cycle.
    assert pa.total_allocated_bytes() <= before
