from typing import Literal, NamedTuple

from zhash._core.table_object import TableObject

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

BOXED_CAPACITY: int

class Stats(NamedTuple):
    capacity: int
    count: int  # type: ignore[assignment]  # Hides tuple.count.
    holes: int
    packed: bool
    string_hash: Literal["djbx33a", "python", "siphash"]
    shared: bool
    chain_lengths: dict[int, int]

def check_invariants(table_object: TableObject) -> None: ...
def get_layout_traits(table_object: TableObject) -> set[str]: ...
