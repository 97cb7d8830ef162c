"""Counter, defaultdict and LRUCache in pickles and saved files."""

import collections
import pickle
from functools import partial
from pathlib import Path

import pytest

from tests.support import assert_matches_model
from zhash import Counter, LRUCache, defaultdict

ROOT = Path(__file__).parent.parent.parent


def test_stored_pickle_loads():
    """Version 0.2.0 wrote this file and every later release must load it. Never regenerate it."""
    counter, groups, cache = pickle.loads((ROOT / "tests" / "fixtures" / "family.pickle").read_bytes())
    assert (type(counter), type(groups), type(cache)) == (Counter, defaultdict, LRUCache)
    assert (groups.default_factory, cache.maxsize, cache.on_evict) == (list, 3, print)
    assert_matches_model(counter, {"é": 2, 7: -1, (1, 2): 0.5})
    assert_matches_model(groups, {"a": [1], "b": []})
    assert_matches_model(cache, {"b": 2, "a": 1})


@pytest.mark.parametrize("build_table", [Counter, partial(defaultdict, int)])
def test_large_table_round_trips_through_column_pickle_and_file(build_table, tmp_path):
    table, buffers = build_table({f"word{number}": number for number in range(20_000)}), []
    unpickled = pickle.loads(pickle.dumps(table, 5, buffer_callback=buffers.append), buffers=buffers)
    table.save(tmp_path / "counts")
    loaded = type(table).load(tmp_path / "counts", mmap=True)
    assert buffers and type(unpickled) is type(loaded) is type(table) and unpickled == loaded == table
    assert unpickled["new"] == 0


def test_memory_mapped_counter_supports_arithmetic(tmp_path):
    entries = {"a": 2, "b": 2**63 - 1, "c": 0.5, "d": True}
    Counter(entries).save(tmp_path / "counts")
    loaded, model = Counter.load(tmp_path / "counts", mmap=True), collections.Counter(entries)
    assert (loaded.most_common(2), loaded.total()) == (model.most_common(2), model.total())
    assert_matches_model(loaded + loaded, model + model)
    loaded.update(loaded)
    assert_matches_model(loaded, model + model)


def test_pickles_reference_no_private_module():
    assert b"zhash._" not in pickle.dumps([Counter("a"), defaultdict(list), LRUCache(1)], 0)
