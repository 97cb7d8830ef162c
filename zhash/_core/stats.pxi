"""A table's statistics and, for the tests, the traits of its layout."""

from collections import namedtuple


globals()["BOXED_CAPACITY"] = BOXED_CAPACITY
Stats = namedtuple("Stats", "capacity count holes packed string_hash shared chain_lengths", module="zhash")
Stats.__doc__ = "A table's layout. chain_lengths maps each chain length to its number of slots."


cdef dict count_chain_lengths(const Table *table):
    cdef list slots_by_length = []
    cdef size_t slot, length
    if table.entry_layout != PACKED:
        for slot in range(<size_t>table.slot_mask + 1):
            length = get_chain_length(table, slot)
            while <size_t>len(slots_by_length) <= length:
                slots_by_length.append(0)
            slots_by_length[length] += 1
    return {length: slots for length, slots in enumerate(slots_by_length) if slots}


cdef str get_string_hash_name(const Table *table):
    if table.hash_mode & PYTHON_HASHES:
        return "python"
    return "siphash" if table.hash_mode & KEYED else "djbx33a"


cdef object compute_stats(TableObject table_object):
    cdef LockState lock_state
    cdef Table table
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        table, shared = table_object.table, is_shared(table_object)
        snapshot = take_snapshot(table_object)
    finally:
        unlock_object(&lock_state)
    return Stats(
        capacity=table.capacity,
        count=table.count,
        holes=table.used_count - table.count,
        packed=table.entry_layout == PACKED,
        string_hash=get_string_hash_name(&table),
        shared=shared,
        chain_lengths=count_chain_lengths(&(<TableObject>snapshot).table),
    )


def get_layout_traits(TableObject table_object not None):
    """Return a set of words that describe the layout, so that a test can assert which one it covers."""
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    cdef Table *table = &snapshot.table
    cdef size_t offset = 0, index
    cdef Key key
    traits = {("packed", "narrow", "wide")[table.entry_layout], get_string_hash_name(table)}
    while advance_to_entry(table, &offset, &index):
        get_entry_key(table, index, &key)
        traits.add("boxed keys" if get_key_object(table, index) else "unboxed keys")
        kind = get_value(table, index).kind
        traits.add("boxed values" if kind == OBJECT else "records" if kind == RECORD else "unboxed values")
        if uses_arena(key.kind):
            traits.add("arena")
    flags = {
        "keyed": table.hash_mode & KEYED,
        "own record hashes": table.hash_mode & OWN_RECORD_HASHES,
        "holes": table.used_count > table.count,
        "wrapped": table.head + table.used_count > table.capacity,
        "file": snapshot.storage is not None and snapshot.storage.file is not None,
    }
    return traits | {name for name in flags if flags[name]}
