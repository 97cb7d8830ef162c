"""A long lookup of a typed column lets other threads run, and returns a consistent result."""

import signal
import threading

import pytest

from zhash import OrderedZHash

np = pytest.importorskip("numpy")


def build_large_table(value):
    """Return a table that a read shares and does not copy, so stats().shared is true during the read."""
    return OrderedZHash.fromkeys(range(20_000), value)


@pytest.mark.parametrize(("name", "value"), [("get_many", 1), ("contains_many", True), ("get_many", "text")])
def test_other_threads_run_and_their_writes_do_not_affect_the_result(name, value):
    table, keys, finished = build_large_table(value), np.broadcast_to(5, 1_200_000), threading.Event()

    def clear_during_read():
        while not (table.stats().shared or finished.is_set()):
            pass
        table.clear()

    writer = threading.Thread(target=clear_during_read)
    writer.start()
    try:
        for _ in range(500):
            result = getattr(table, name)(keys, *[None] * (name == "get_many"))
            assert (result == result[0]).all()
            if not table:
                break
        assert not table
    finally:
        finished.set()
        writer.join()


def test_table_is_unshared_after_the_read():
    table = build_large_table(1)
    assert table.get_many(np.arange(20_000)).sum() == 20_000
    assert not table.stats().shared


def test_writes_from_missing_are_visible_to_later_rows():
    class MissingOverride(OrderedZHash):
        def __missing__(self, key):
            assert key not in self
            self[0] += 1
            return self.setdefault(key, 7)

    keys = np.array([0] * 40_000 + [1, 0, 1] * 10_000)
    assert MissingOverride({0: 0}).get_many(keys).tolist() == [0] * 40_000 + [7, 1, 7] * 10_000


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_keyboard_interrupt_aborts_the_read():
    table = build_large_table(1)

    def interrupt_during_read(*_):
        if table.stats().shared:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGVTALRM, interrupt_during_read)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
        with pytest.raises(KeyboardInterrupt):
            table.contains_many(np.broadcast_to(1, 10**9))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
