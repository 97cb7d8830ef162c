"""Callbacks that mutate a value while it is being serialized."""

import gc
from collections import UserDict

import pytest

from tests.callbacks import run_during_gc, sweep_callbacks
from tests.php.serialized_data import encode_list
from tests.support import FREE_THREADED
from zhash import php

LONG_STRING = "x" * 3000  # Forces the output buffer to grow, which runs pending garbage collections.
requires_gc_threshold = pytest.mark.skipif(
    FREE_THREADED, reason="the free-threaded GC ignores a low threshold"
)


def test_output_is_unchanged_when_mapping_clears_enclosing_containers():
    def run_attempt(injector, delay):
        class MutatingMapping(UserDict):
            def items(self):
                return injector.iterate_items(list(self.data.items()))

        array = php.Array({"a": [LONG_STRING]})
        outer = [array, MutatingMapping(k=1, n=2), {"z": LONG_STRING}]
        expected = php.serialize(outer)
        with injector.inject_action(lambda: (array["a"].clear(), outer.clear()), delay):
            assert php.serialize(outer) == expected

    assert sweep_callbacks(run_attempt) == 3


def build_object_graph(on_close):
    """Return an array with each kind of container, and C: payloads, whose scan runs Python code."""

    def build_element():
        return [php.Custom("Box", encode_list(b"N;")), LONG_STRING, php.Resource(None, "stream", on_close)]

    shared, instance = php.Ref(build_element()), php.Object("A", {"p": build_element()})
    value = php.Array(
        {
            "array": build_element(),
            "unshared": build_element(),
            "a": shared,
            "b": shared,
            "o": instance,
            "p": instance,
        }
    )
    value.ref("unshared")
    return value


def clear_all_containers(value):
    value["o"].properties.clear()
    for key in ("array", "unshared", "a"):
        value[key].clear()
    value.clear()


def replace_all_elements(value):
    value["o"].__init__("B")
    for key in list(value):
        value.ref(key).value = php.Object()


@requires_gc_threshold
@pytest.mark.parametrize("mutate", [clear_all_containers, replace_all_elements])
@pytest.mark.parametrize(
    ("write", "read"), [(php.serialize, php.unserialize), (php.session_encode, php.session_decode)]
)
def test_output_is_valid_when_gc_callback_mutates_value(mutate, write, read):
    def run_attempt(injector, delay):
        value = build_object_graph(
            on_close=lambda _: value.clear() if injector.has_fired and not is_mutating else None
        )
        is_mutating = False

        def run_mutation():
            nonlocal is_mutating
            is_mutating = True
            mutate(value)
            is_mutating = False

        with run_during_gc(injector.handle_callback), injector.inject_action(run_mutation, delay):
            data = write(value)
        result = read(data)
        assert list(result) in ([], ["array", "unshared", "a", "b", "o", "p"])
        assert write(result) == data

    assert sweep_callbacks(run_attempt) > 3


def test_resource_referenced_only_by_writer_is_closed_after_write():
    serialized_on_close = []

    class MutatingMapping(UserDict):
        def items(self):
            array.clear()
            return []

    array = php.Array.from_list(
        [php.Resource(None, "f", lambda _: serialized_on_close.append(php.serialize(array)))]
    )
    assert php.serialize([array, MutatingMapping()]) == encode_list(encode_list(b"i:0;"), encode_list())
    gc.collect()
    assert serialized_on_close == [b"a:0:{}"]


@requires_gc_threshold
def test_gc_callback_can_serialize_and_unserialize_during_unserialize():
    data = encode_list(b'O:1:"A":0:{}', *[b'C:1:"B":4:{r:2;}'] * 20, b"r:2;")
    nested_results = []
    with run_during_gc(lambda: nested_results.append(php.serialize(php.unserialize(b"a:1:{i:0;R:1;}")))):
        value = php.unserialize(data)
    assert php.serialize(value) == data
    assert set(nested_results) == {b"a:1:{i:0;R:1;}"}
