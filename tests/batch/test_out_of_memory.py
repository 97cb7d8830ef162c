"""The table stays valid when any allocation fails during a batch call on a column."""

import array

import pytest

from tests import loops
from tests.allocation import sweep_allocations
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants

ROWS = array.array("q", [10**12 + number % 5 for number in range(600)])


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
def test_table_stays_valid_when_any_allocation_fails(name):
    arguments = loops.make_arguments(name, ROWS)

    def run_batch_call(table):
        return getattr(table, name)(*arguments)

    run_batch_call(OrderedZHash())  # The first call imports the column readers.
    assert sweep_allocations(
        lambda: OrderedZHash({10**12: 0}), run_batch_call, lambda table, _: check_invariants(table)
    )
