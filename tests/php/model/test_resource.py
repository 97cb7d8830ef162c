"""A Resource is closed exactly once."""

import copy
import gc
import pickle

import pytest

from zhash import php
from zhash.php import Array, Resource


def test_ids_increase_by_one():
    first, second = Resource(None, "a"), Resource(None, "a")
    assert php.to_int(second) == first.id + 1


def test_fetch_rejects_wrong_kind_and_closed_resource():
    with Resource("value", "stream") as resource:
        assert resource.fetch("stream") == "value"
        with pytest.raises(TypeError, match="of kind 'stream'"):
            resource.fetch("curl")
    with pytest.raises(TypeError, match="closed"):
        resource.fetch("stream")


def test_destructor_runs_once_after_repeated_close():
    closed = []
    with Resource("value", "stream", closed.append) as resource:
        resource.close()
    del resource
    assert closed == ["value"]


def test_destructor_runs_when_last_reference_is_released():
    closed = []
    array = Array({"nested": [Resource("value", "stream", closed.append)]})
    duplicate = array.copy()
    del array["nested"][0]
    assert closed == []
    del duplicate
    assert closed == ["value"]


def test_destructor_runs_when_a_cycle_is_collected():
    closed, array = [], Array()
    array.append(Resource(array, "stream", lambda value: closed.append(len(value))))
    del array
    gc.collect()
    assert closed == [1]


def test_resource_is_closed_when_destructor_raises():
    resource = Resource(0, "stream", lambda value: 1 / value)
    with pytest.raises(ZeroDivisionError):
        resource.close()
    resource.close()
    assert php.gettype(resource) == "resource (closed)"


def test_invalid_construction_is_rejected():
    with pytest.raises(TypeError, match="callable"):
        Resource(None, "stream", "close")
    with pytest.raises(TypeError, match="only once"):
        Resource(None, "stream").__init__(None, "other")


def test_resource_is_shared_by_copies_and_rejected_by_pickle():
    resource = Resource(None, "stream")
    assert copy.copy(resource) is copy.deepcopy(Array.from_list([resource]))[0] is resource
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(Array.from_list([resource]))


def test_subclass_with_zero_length_casts_to_true():
    class Buffer(Resource):
        def __len__(self):
            return 0

    assert php.to_bool(Buffer(None, "stream")) is True
