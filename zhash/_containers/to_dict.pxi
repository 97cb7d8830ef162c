"""Conversion of a table to a builtin dict."""


cdef dict convert_to_dict(TableObject table_object):
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    cdef Table *table = get_table(snapshot)
    cdef size_t offset = 0, index
    cdef dict result = new_presized_dict(table.count)
    box_shared_records(snapshot)
    while advance_to_entry(table, &offset, &index):
        result[box_entry_key(table, index)] = box_zval(get_value(table, index))
    return result
