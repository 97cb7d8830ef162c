"""Matches a temporal row with a stored key of another class or time zone that denotes the same time."""

from datetime import datetime

from zhash._batch.temporal_keys import list_probes, make_aware_key
from zhash._batch.temporal_values import AmbiguousDatetime, is_temporal


cdef enum:
    SCAN_KEYS_PER_MISS = 64  # Scanning this many keys costs less than the probes of one miss.

import_datetime()


cdef object make_temporal_key(ColumnLookup lookup, object item):
    if PyDateTime_Check(item) and datetime_tzinfo(item) is not None:
        item = make_aware_key(item)
    elif lookup.column.chunk.rows.logical_type == OBJECTS and not PyDate_Check(item) and item != item:
        return None  # item is a NumPy NaT, for which tolist() gives None.
    lookup.temporal_type = type(item)
    return item


cdef inline bint needs_probes(ColumnLookup lookup, object key) noexcept:
    """Whether another stored key may denote the same time as key, the last result of make_key_object()."""
    # A DictionaryEncoder makes one object per value, so keys from a single encoded column need no probes.
    is_only_source = lookup.started_empty and lookup.column.chunk.rows.code_table != NULL
    return type(key) is lookup.temporal_type and not is_only_source


cdef void record_temporal_class(ColumnLookup lookup, object key) noexcept:
    cls = datetime if type(key) is AmbiguousDatetime else type(key)
    zone = datetime_tzinfo(key) if PyDateTime_Check(key) else None
    if lookup.common_class is None:
        lookup.common_class, lookup.common_zone = cls, zone
    lookup.has_mixed_classes |= cls is not lookup.common_class or zone is not lookup.common_zone


cdef int scan_temporal_classes(ColumnLookup lookup, TableObject snapshot) except -1:
    cdef size_t offset = 0, index
    temporal_type = non_temporal_type = None
    while not lookup.has_mixed_classes and advance_to_entry(get_table(snapshot), &offset, &index):
        if not get_key_object(get_table(snapshot), index):
            continue
        key = <object>get_key_object(get_table(snapshot), index)
        if type(key) is temporal_type or (type(key) is not non_temporal_type and is_temporal(key)):
            temporal_type = type(key)
            record_temporal_class(lookup, key)
        else:
            non_temporal_type = type(key)
    lookup.has_scanned_table = True
    return 0


cdef Py_ssize_t find_key_by_probes(ColumnLookup lookup, TableObject table_object, Key *key) except -2:
    """Replace lookup.item, a missing temporal key, by any stored key for the same time, and look it up."""
    cdef Key probe_key
    cdef Py_ssize_t index
    lookup.temporal_miss_count += 1
    record_temporal_class(lookup, lookup.item)
    if lookup.temporal_miss_count * SCAN_KEYS_PER_MISS >= lookup.table.count and not lookup.has_scanned_table:
        scan_temporal_classes(lookup, take_snapshot(table_object))
    probes = list_probes(lookup.item) if lookup.has_mixed_classes or not lookup.has_scanned_table else ()
    for probe, hash_value in probes:
        probe_key = Key(<PyObject *>probe, 0, hash_value, 0, OBJECT_KEY)
        if (index := find_key(table_object, &probe_key)) != MISSING:
            lookup.item = box_entry_key(get_table(table_object), index)
            make_key(lookup.item, key, False)
            break
    probe = probes = None  # Decref first, because a decref may let another thread change the table.
    return find_key(table_object, key)
