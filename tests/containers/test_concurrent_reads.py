"""A read of all entries is atomic while another thread writes to the table."""

import collections
import copy
import pickle
import sys
import threading

import pytest

from tests.support import save_and_load_table
from zhash import Counter, OrderedZHash

READ_COUNT = 60
INITIAL_COUNTS = {key: key % 7 + 1 for key in range(0, 900, 3)}
TRANSIENT_KEY = -1
OTHER_ENTRIES = {3: 4, 5: 1}


class CounterWithMissing(Counter):
    def __missing__(self, key):
        return 0


class CounterWithItems(Counter):
    def items(self):
        return super().items()


def assert_reads_are_atomic(read, table, reference):
    """read(table) must equal read(reference), either with TRANSIENT_KEY or without it."""
    expected_results = [copy.copy(read(reference))]
    reference[TRANSIENT_KEY] = 1
    expected_results.append(read(reference))
    started, stopped = threading.Event(), threading.Event()

    def write_entries():
        while not stopped.is_set():
            table[TRANSIENT_KEY] = 1
            del table[TRANSIENT_KEY]
            started.set()

    writer = threading.Thread(target=write_entries)
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    writer.start()
    try:
        assert started.wait(timeout=60)
        for _ in range(READ_COUNT):
            assert read(table) in expected_results
    finally:
        stopped.set()
        writer.join()
        sys.setswitchinterval(switch_interval)


def format_arguments(counter):
    return repr(counter).partition("(")[2]


COUNTER_READS = {
    "most_common()": lambda counter: counter.most_common(),
    "most_common(1)": lambda counter: counter.most_common(1),
    "most_common(length)": lambda counter: counter.most_common(len(INITIAL_COUNTS)),
    "most_common(above length)": lambda counter: counter.most_common(10**6),
    "repr": format_arguments,
}


@pytest.mark.parametrize("counter_class", [Counter, CounterWithMissing, CounterWithItems])
@pytest.mark.parametrize("read", COUNTER_READS.values(), ids=COUNTER_READS)
def test_counter_read_is_atomic(read, counter_class):
    assert_reads_are_atomic(read, counter_class(INITIAL_COUNTS), collections.Counter(INITIAL_COUNTS))


def test_repr_of_unorderable_counts_is_atomic():
    counts = INITIAL_COUNTS | {0: "text"}
    assert_reads_are_atomic(format_arguments, Counter(counts), collections.Counter(counts))


MAPPING_READS = {
    "keys | set": lambda mapping: mapping.keys() | set(OTHER_ENTRIES),
    "set | keys": lambda mapping: set(OTHER_ENTRIES) | mapping.keys(),
    "keys - set": lambda mapping: mapping.keys() - set(OTHER_ENTRIES),
    "set - keys": lambda mapping: set(OTHER_ENTRIES) - mapping.keys(),
    "keys ^ set": lambda mapping: mapping.keys() ^ set(OTHER_ENTRIES),
    "set ^ keys": lambda mapping: set(OTHER_ENTRIES) ^ mapping.keys(),
    "items ^ items": lambda mapping: mapping.items() ^ OrderedZHash(OTHER_ENTRIES).items(),
    "==": lambda mapping: mapping == INITIAL_COUNTS,
    "|": lambda mapping: mapping | OTHER_ENTRIES,
    "constructor": OrderedZHash,
    "fromkeys": OrderedZHash.fromkeys,
    "pickle": lambda mapping: pickle.loads(pickle.dumps(mapping)),
    "deepcopy": copy.deepcopy,
    "list of a copy": lambda mapping: list(mapping.copy().items()),
    "to_dict": lambda mapping: mapping.to_dict() if type(mapping) is OrderedZHash else mapping,
    "save": lambda mapping: save_and_load_table(mapping) if type(mapping) is OrderedZHash else mapping,
}


@pytest.mark.parametrize("read", MAPPING_READS.values(), ids=MAPPING_READS)
def test_mapping_read_is_atomic(read):
    assert_reads_are_atomic(read, OrderedZHash(INITIAL_COUNTS), dict(INITIAL_COUNTS))
