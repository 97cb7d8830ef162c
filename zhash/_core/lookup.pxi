"""Lookups that may run Python code."""


cdef enum:
    TABLE_CHANGED = -3


cdef inline bint are_key_objects_equal(object left, object right) except -1:
    if is_tuple(<PyObject *>left):
        left, right = unify_null_fields(left), unify_null_fields(right)
    return PyObject_RichCompareBool(left, right, Py_EQ)


cdef int call_key_equality(TableObject table_object, size_t index, const Key *key, dict cache) except -1:
    """Compare the entry at index with key as dict would. With a cache, each __eq__ runs only once."""
    cdef Key stored
    get_entry_key(&table_object.table, index, &stored)
    if compute_python_hash(stored) != compute_python_hash(key[0]):
        return False
    candidate, expected = box_entry_key(&table_object.table, index), box_key(key)
    if cache is None:
        return are_key_objects_equal(candidate, expected)
    cache_key = id(candidate) if stored.object else (type(candidate), candidate)
    if cache_key not in cache:
        cache[cache_key] = are_key_objects_equal(candidate, expected), candidate
    return cache[cache_key][0]


cdef inline bint has_table_changed(
    TableObject table_object, uint64_t version, uint32_t index_version
) noexcept:
    return table_object.table.version != version or table_object.table.index_version != index_version


cdef int adapt_hash_mode(TableObject table_object, const Key *key) except -1:
    """Ensure that key, an OBJECT_KEY, has the same hash in the table as any key that it equals."""
    if table_object.table.content_flags & HAS_MODE_DEPENDENT_KEYS:
        if not is_foreign_key(key):
            return 0
        unshare_table(table_object)
    switch_to_python_hashes(&table_object.table)
    return 0


cdef inline bint needs_python_record_hashes(const Key *key, int mode) noexcept:
    """Whether key, an OBJECT_KEY, may equal a record whose own hash cannot be computed from key."""
    return (
        is_foreign_key(key)
        or has_richcompare_of(key.object, &PyTuple_Type)
        or (mode & KEYED and uuid_class and PyObject_TypeCheck(<object>key.object, uuid_class))
    )


cdef object find_equal_number(object obj):
    """Return the exact int of 64 bits or the float that equals obj, such as a NumPy scalar, or None."""
    try:
        real = float(obj.real)
        integer = int(obj.real) if abs(real) <= 2.0 ** 64 else None
    except (AttributeError, TypeError, ValueError, OverflowError):
        return None
    if integer is not None and INT64_MIN <= integer <= UINT64_MAX and integer == obj:
        return integer
    return real if real == obj else None


cdef bint try_compute_tuple_hash(PyObject *items, int mode, uint64_t seed, uint32_t *hash) except -1:
    """Set hash to that of any record that the tuple equals, or return False. May run Python code."""
    cdef uint64_t state = start_tuple_hash()
    cdef Py_ssize_t i
    cdef Key field
    for i in range(get_object_size(items)):
        if is_builtin_tuple(get_raw_tuple_items(items)[i]):
            continue  # No record has a tuple as a field, so any hash will do.
        if not try_make_field(get_raw_tuple_items(items)[i], &field):
            make_key(<object>field.object, &field, False)
            if field.kind == OBJECT_KEY and needs_python_record_hashes(&field, mode):
                return False
            number = find_equal_number(<object>field.object) if mode & KEYED else None
            if number is not None:
                try_make_field(<PyObject *>number, &field)
        state = add_to_tuple_hash(state, compute_own_field_hash(field, mode, seed))
    hash[0] = mix_hash(finish_tuple_hash(state, get_object_size(items)), mode, seed)
    return True


cdef bint try_hash_as_record(TableObject table_object, Key *key) except -1:
    """Set key.hash and return True if key is a tuple such as (numpy.int64(1), "a"). May run Python code.

    Otherwise, ensure that key's usual hash finds any record that it equals.
    """
    cdef Table *table = &table_object.table
    cdef int mode
    cdef uint64_t seed
    while table.hash_mode & OWN_RECORD_HASHES:
        mode, seed = table.hash_mode, table.parameter.seed
        if not is_builtin_tuple(key.object):
            if not needs_python_record_hashes(key, mode):
                return False
        elif try_compute_tuple_hash(key.object, mode, seed, &key.hash):
            if table.hash_mode == mode and table.parameter.seed == seed:
                return True
            continue
        unshare_table(table_object)
        switch_to_python_record_hashes(table)
    return False


cdef Py_ssize_t search_by_equality(TableObject table_object, Key *key, dict cache) except -2:
    """Return the index of key, MISSING, or TABLE_CHANGED if a callback changed the table."""
    cdef Table *table = &table_object.table
    cdef uint64_t version
    cdef uint32_t index_version
    cdef Py_ssize_t index
    cdef ChainCursor cursor
    cdef bint is_equal
    cdef bint has_record_hash = may_equal_record(table, key) and try_hash_as_record(table_object, key)
    if needs_foreign_type_check(table, key):
        adapt_hash_mode(table_object, key)
    version, index_version = table.version, table.index_version
    if table.entry_layout == PACKED:
        index = search_table(table, key)
        if index != NEEDS_SLOW_PATH:
            return index
        index = search_packed(table, compute_python_hash(key[0]))
        is_equal = call_key_equality(table_object, index, key, cache)
        if has_table_changed(table_object, version, index_version):
            return TABLE_CHANGED
        return index if is_equal else MISSING
    if not has_record_hash:
        key.hash = hash_for_table(table, key)
    cursor = open_cursor(table, key.hash)
    while True:
        index = scan_chain(table, &cursor, key, ANY_KIND, False)
        if index != NEEDS_SLOW_PATH:
            return index
        index = advance_cursor(table, &cursor)
        is_equal = call_key_equality(table_object, index, key, cache)
        if has_table_changed(table_object, version, index_version):
            return TABLE_CHANGED
        if is_equal:
            return index


cdef Py_ssize_t find_key(TableObject table_object, Key *key) except -2:
    return find_key_inline(table_object, key)


cdef Py_ssize_t find_key_slow(TableObject table_object, Key *key) except -2:
    cdef Py_ssize_t index = search_by_equality(table_object, key, None)
    cdef uint64_t version
    cdef uint32_t index_version
    while index == TABLE_CHANGED:
        # dict terminates even if each __eq__ inserts or deletes another key. Caching the results does too.
        cache = {}
        while index == TABLE_CHANGED:
            index = search_by_equality(table_object, key, cache)
        version, index_version = table_object.table.version, table_object.table.index_version
        cache = None  # May run the finalizer of a key that was removed.
        if has_table_changed(table_object, version, index_version):
            index = TABLE_CHANGED
    return index


cdef Py_ssize_t find_object_slow(TableObject table_object, object obj, Key *result) except -2:
    cdef Py_ssize_t index = NEEDS_SLOW_PATH
    if type(obj) is tuple:
        index = find_tuple_fast(&table_object.table, <PyObject *>obj, result)
    return index if index != NEEDS_SLOW_PATH else find_any_object(table_object, obj, result)


cdef Py_ssize_t find_any_object(TableObject table_object, object obj, Key *result) except -2:
    cdef Table *table = &table_object.table
    cdef Key key  # A local stays in registers.
    cdef Py_ssize_t index
    make_key(obj, &key, omits_values(table))
    if is_unhashed_string(table, &key):
        result[0] = key
        return find_unhashed_string(table_object, result)
    if not is_packed(table) and key.kind != OBJECT_KEY:
        if not table.hash_mode & PYTHON_HASHES:
            load_string_data(&key)
        index = find_hinted_entry(table, &key, ANY_KIND, True)
        if index != MISSING:
            return index
    index = find_key_inline(table_object, &key)
    record_lookup_result(table, index)
    if index == MISSING:
        result[0] = key
    return index


cdef Py_ssize_t find_unhashed_string(TableObject table_object, Key *key) except -2:
    """find_key(), after which a table that is mostly read with new strings may switch to its own hashes."""
    cdef Py_ssize_t index = find_key(table_object, key)
    # A read must not clone a shared table.
    if index == MISSING or not record_unhashed_hit(&table_object.table) or is_shared(table_object):
        return index
    unshare_table(table_object)
    adapt_to_unhashed_strings(&table_object.table, key)
    return find_key(table_object, key)
