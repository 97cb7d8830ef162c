"""Pickles, deep copies and files."""

import copy
import itertools
import math
import pickle

import pytest

from tests.files.samples import KEYS_OF_EVERY_KIND, update_checksum
from tests.ordered_set.support import assert_has_keys, for_each_layout
from tests.support import LARGE_COUNT, make_colliding_strings
from zhash import Counter, OrderedSet, OrderedZHash
from zhash._core.diagnostics import check_invariants

COPIERS = {
    "protocol 2": lambda obj: pickle.loads(pickle.dumps(obj, 2)),
    "protocol 5": lambda obj: pickle.loads(pickle.dumps(obj, 5)),
    "deepcopy": copy.deepcopy,
}
for_each_copier = pytest.mark.parametrize("copy_object", COPIERS.values(), ids=COPIERS)
SAMPLES = {
    "empty": [],
    "packed": [0, 1, 2],
    "narrow": [5, 0.5, None],
    "wide": [*KEYS_OF_EVERY_KIND, (1, -2), ("a", 1)],
    "keyed": make_colliding_strings(16),
}
SET_FLAG_OFFSET = 26


class LabelledSet(OrderedSet):
    pass


class Node:
    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return self.number


@pytest.fixture
def path(tmp_path):
    return tmp_path / "set.zhash"


@for_each_layout
def test_every_layout_can_be_pickled(build_set):
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        subject = build_set()
        assert_has_keys(pickle.loads(pickle.dumps(subject, protocol)), subject)


@for_each_copier
@pytest.mark.parametrize("extra_keys", [[], [math.nan], [math.nan, frozenset()]], ids=repr)
@pytest.mark.parametrize("count", [3, LARGE_COUNT])
def test_copy_preserves_order_and_the_null_key(copy_object, extra_keys, count):
    keys = [*range(count, 0, -1), *extra_keys]
    result = copy_object(OrderedSet(keys))
    check_invariants(result)
    assert type(result) is OrderedSet and list(result) == keys


@for_each_copier
def test_key_can_refer_to_its_set(copy_object):
    node = Node(1)
    node.owner = OrderedSet(["a", node])
    result = copy_object(node.owner)
    assert result[1].owner is result and result[1] in result


@pytest.mark.parametrize("copy_object", [*COPIERS.values(), copy.copy], ids=[*COPIERS, "copy"])
def test_copy_of_a_subclass_has_its_type_and_attributes(copy_object):
    subject = LabelledSet([2, 1])
    subject.label = "a"
    result = copy_object(subject)
    assert type(result) is LabelledSet and result.label == "a"
    assert_has_keys(result, [2, 1])


@pytest.mark.parametrize("keys", SAMPLES.values(), ids=SAMPLES)
@pytest.mark.parametrize("mmap", [False, True])
def test_loaded_set_can_be_read_and_written(keys, mmap, path):
    OrderedSet(keys).save(path)
    data = path.read_bytes()
    loaded = LabelledSet.load(path, mmap=mmap)
    assert type(loaded) is LabelledSet and loaded == set(keys)
    assert_has_keys(loaded, keys)
    loaded.add("new")
    assert_has_keys(loaded, [*keys, "new"])
    assert path.read_bytes() == data


def test_file_has_the_documented_layout(path):
    OrderedSet([5, 3]).save(path)
    data = path.read_bytes()
    assert data[SET_FLAG_OFFSET] == 1 and data[64:72] == bytes(8)
    assert [int.from_bytes(data[offset : offset + 8], "little") for offset in (80, 96)] == [5, 3]


@pytest.mark.parametrize("keys", [[], [5, 3]])
@pytest.mark.parametrize(
    ("saved_type", "loaded_type"),
    [(OrderedSet, OrderedZHash), (OrderedSet, Counter), (Counter, OrderedSet)],
)
def test_loading_the_other_kind_of_container_names_both(keys, saved_type, loaded_type, path):
    saved_type(keys).save(path)
    with pytest.raises(ValueError, match="OrderedSet.*OrderedZHash|OrderedZHash.*OrderedSet"):
        loaded_type.load(path)


@pytest.mark.parametrize("keys", [[0, 1, 2], [5, 0.5, None], ["a", "a text for the arena", ("a", 1)]])
def test_bit_flip_with_a_valid_checksum_is_rejected_or_gives_a_valid_set(keys, path):
    OrderedSet(keys).save(path)
    data = path.read_bytes()
    for offset, mask in itertools.product(range(16, len(data)), [0x01, 0x02, 0x80, 0xC0]):
        path.unlink()
        path.write_bytes(update_checksum(data[:offset] + bytes([data[offset] ^ mask]) + data[offset + 1 :]))
        try:
            loaded = OrderedSet.load(path)
        except ValueError:
            continue
        assert offset != SET_FLAG_OFFSET
        loaded_keys = list(loaded)
        assert_has_keys(loaded, loaded_keys)
        loaded.add(frozenset())
        assert_has_keys(loaded, [*loaded_keys, frozenset()])
