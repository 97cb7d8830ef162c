"""Formatting of a table's entries for repr()."""


cdef str format_entries(TableObject table_object):
    """Return the "key: value" list of a repr, or "..." if table_object's repr is already in progress."""
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    cdef Table *table = get_table(snapshot)
    cdef size_t offset = 0, index
    cdef list entries = []
    if Py_ReprEnter(table_object):
        return "..."
    try:
        while advance_to_entry(table, &offset, &index):
            entries.append(f"{box_entry_key(table, index)!r}: {box_zval(get_value(table, index))!r}")
    finally:
        Py_ReprLeave(table_object)
    return ", ".join(entries)
