"""math.nan and numpy.nan are one key, which keeps its identity through pickles, copies and files."""

import copy
import math
import pickle
import subprocess
import sys

import pytest

from tests.support import BOXED_CAPACITY, check_invariants, save_and_load_table
from zhash import Counter, LRUCache, OrderedZHash, defaultdict

np = pytest.importorskip("numpy")


class StatefulSubclass(OrderedZHash):
    def __init__(self):
        self.label = "state"

    def __setitem__(self, key, value):
        super().__setitem__(key, value)


class ItemsOverride(OrderedZHash):
    def items(self):
        return list(super().items())


CONTAINER_BUILDERS = {
    "OrderedZHash": OrderedZHash,
    "Counter": Counter,
    "defaultdict": lambda: defaultdict(int),
    "LRUCache": lambda: LRUCache(10**6),
    "StatefulSubclass": StatefulSubclass,
    "ItemsOverride": ItemsOverride,
}
COPIERS = {
    "deepcopy": copy.deepcopy,
    **{
        f"pickle {protocol}": lambda table, protocol=protocol: pickle.loads(pickle.dumps(table, protocol))
        for protocol in (0, 2, 5)
    },
}


@pytest.mark.parametrize("other_key_count", [0, BOXED_CAPACITY + 1])
@pytest.mark.parametrize("stored_nan", [math.nan, np.nan], ids=["math", "numpy"])
def test_math_nan_and_numpy_nan_share_an_entry_that_keeps_the_first_key(stored_nan, other_key_count):
    table = OrderedZHash({stored_nan: 1})
    table.update((str(number), 0) for number in range(other_key_count))
    table[math.nan] += 1
    table[np.nan] += 1
    check_invariants(table)
    assert (
        len(table) == other_key_count + 1 and table.to_dict()[stored_nan] == 3 and float("nan") not in table
    )
    assert save_and_load_table(table)[np.nan] == save_and_load_table(table)[math.nan] == 3


@pytest.mark.parametrize("other_keys", [[], range(BOXED_CAPACITY), [*range(BOXED_CAPACITY), ("a",)]], ids=len)
@pytest.mark.parametrize("build_container", CONTAINER_BUILDERS.values(), ids=CONTAINER_BUILDERS)
def test_pickle_and_deepcopy_preserve_null_key(build_container, other_keys):
    for key in (math.nan, np.nan, ("a", np.nan), (1, (math.nan,))):
        table = build_container()
        table.update(dict.fromkeys([key, *other_keys], 7))
        for name, copy_table in COPIERS.items():
            restored = copy_table(table)
            assert len(restored) == len(table) and restored.get(key) == 7, (key, name)


def test_other_nan_objects_remain_distinct_keys():
    restored = pickle.loads(pickle.dumps(OrderedZHash({float("nan"): 1, math.nan: 2, float("nan"): 3})))
    assert list(restored.values()) == [1, 2, 3] and restored[np.nan] == 2


@pytest.mark.parametrize("container", ["Series", "MultiIndex"])
def test_merged_pickles_of_counters_have_one_null_group(container):
    pd = pytest.importorskip("pandas")
    column = pd.Series(["a", None, None], dtype="str")
    if container == "MultiIndex":
        column = pd.MultiIndex.from_arrays([column, [0.5, math.nan, math.nan]])
    total = Counter(column)
    for _ in range(2):
        total.update(pickle.loads(pickle.dumps(Counter(column))))
    assert list(total.values()) == [3, 6]


def test_pickled_null_key_loads_without_numpy():
    source = """
import math, pickle, sys
sys.modules["numpy"] = None
print(pickle.loads(sys.stdin.buffer.read()) == {math.nan: 1, (math.nan,): 2})
"""
    data = pickle.dumps(OrderedZHash({np.nan: 1, (np.nan,): 2}))
    assert subprocess.check_output([sys.executable, "-c", source], input=data).strip() == b"True"
