"""Reports on a table: its statistics and, for the tests, its layout and a check of its invariants."""

from cpython.object cimport PyObject

from zhash._core.cpython cimport is_bytes, is_str
from zhash._core.key cimport (
    ANY_KIND, CONSTANT_KEY, KEYED, NEEDS_SLOW_PATH, OBJECT, OBJECT_KEY, OWN_RECORD_HASHES, PAIR_KEY,
    PYTHON_HASHES, RECORD, Key, Zval, get_arena_size, get_record_size, has_second_word, is_foreign_key,
    is_record_kind, is_string_kind, uses_arena,
)
from zhash._core.layout cimport (
    BOXED_CAPACITY, HAS_BOXED_KEYS, HAS_FILE_RECORDS, HAS_OBJECT_KEYS, HAS_OBJECT_VALUES, HAS_PAIRS,
    HAS_RECORD_KEYS, HAS_STRING_LIKE_KEYS, HAS_STRINGS, PACKED, WIDE, Arena, Table, advance_to_entry,
    align_arena_size, get_entry_key, get_first_index, get_key_object, get_last_index, get_value, is_hole,
)
from zhash._core.runtime cimport LockState, lock_object, unlock_object
from zhash._core.table cimport (
    ChainCursor, advance_cursor, get_chain_length, hash_for_table, open_cursor, scan_chain, search_table,
)
from zhash._core.table_object cimport (
    RankIndex, compute_rank, get_share_count, is_shared, lock_and_take_snapshot, select_by_rank,
    take_snapshot,
)

include "stats.pxi"
include "invariants.pxi"
