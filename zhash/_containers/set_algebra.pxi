"""The set operations of OrderedSet. Between two tables they work on stored keys, and create no objects."""


cdef type DICT_KEYS_TYPE = type({}.keys())
cdef tuple BUILTIN_COLLECTION_TYPES = (list, tuple, set, frozenset, range, dict, DICT_KEYS_TYPE)

cdef enum:
    # An operand that is this many times as large as the other one is not iterated, if that can be avoided.
    SIZE_RATIO = 8

cdef enum KeyAction:  # Bits: what merge_keys() does with a key of its source.
    INSERT_IF_MISSING = 1
    REMOVE_IF_PRESENT = 2


@cython.final
@cython.internal
cdef class OffsetList:
    """A list of the offsets of entries in one snapshot."""

    cdef uint32_t *offsets
    cdef Py_ssize_t count
    cdef Py_ssize_t capacity

    def __dealloc__(self):
        PyMem_Free(self.offsets)


cdef inline int append_offset(OffsetList selection, size_t offset, bint is_selected) except -1:
    """Has no branch on is_selected, which is unpredictable."""
    if unlikely(selection.count == selection.capacity):
        selection.offsets = <uint32_t *>grow_stack(selection.offsets, &selection.capacity, sizeof(uint32_t))
    selection.offsets[selection.count] = offset
    selection.count += is_selected
    return 0


cdef int compare_offsets(const void *left, const void *right) noexcept nogil:
    return <int>(<const uint32_t *>left)[0] - <int>(<const uint32_t *>right)[0]


# ---- Operands. As in set, a subclass of set, frozenset or OrderedSet is read without its methods.


cdef bint is_set(object operand) except -1:
    return isinstance(operand, (OrderedSet, set, frozenset)) or isinstance(operand, Set)


cdef TableObject get_key_table(object operand):
    """Return the table object whose keys operand consists of, or None."""
    if isinstance(operand, OrderedSet):
        return operand
    if isinstance(operand, OrderedZHash) and has_iter_of(operand, OrderedZHash):
        return operand
    return get_key_view_table(operand)


cdef TableObject take_key_snapshot(object operand):
    cdef TableObject table_object = get_key_table(operand)
    return None if table_object is None else lock_and_take_snapshot(table_object)


cdef bint is_searchable(object operand) except -1:
    """Whether searching operand and iterating it give the same result, so that either can be chosen."""
    if isinstance(operand, (set, frozenset)) or type(operand) is dict or type(operand) is DICT_KEYS_TYPE:
        return True
    return get_key_table(operand) is not None


cdef Py_ssize_t get_set_size(object operand) except -1:
    if isinstance(operand, (set, frozenset)):
        return PySet_Size(operand)
    cdef TableObject table_object = get_key_table(operand)
    return len(operand) if table_object is None else lock_and_get_count(table_object)


cdef inline bint has_key(object operand, TableObject table_object, object key) except -1:
    """table_object is get_key_table(operand)."""
    if table_object is not None:
        return lock_and_test_membership(table_object, key)
    return PySet_Contains(operand, key) if isinstance(operand, (set, frozenset)) else key in operand


cdef object bypass_iter_override(object operand):
    if type(operand) is set or type(operand) is frozenset or not isinstance(operand, (set, frozenset)):
        return operand
    cdef object base = set if isinstance(operand, set) else frozenset
    return base.__iter__(operand)


cdef list lock_and_list_column_keys(TableObject target, object column):
    """Return the keys that a batch call on target would make from column."""
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>target)
    try:
        return list_column_keys(target, column)
    finally:
        unlock_object(&lock_state)


cdef object convert_to_iterable(object operand, TableObject target):
    """Return operand's keys, which will be looked up in target."""
    if is_key_column(operand):
        operand = lock_and_list_column_keys(target, operand)
    if type(operand) in BUILTIN_COLLECTION_TYPES:
        return create_prefetcher(target, operand, None)
    return bypass_iter_override(operand)


cdef object convert_to_searchable(OrderedSet left, object right):
    """For the right operand of & or -. As in its own operators, an abc.Set decides membership by `in`."""
    return right if is_searchable(right) else build_selection(left, right, True)


cdef inline bint has_object_keys(TableObject snapshot) noexcept:
    return may_have_object_keys(get_table(snapshot))


cdef inline OrderedSet copy_set(OrderedSet source):
    return lock_and_share_entries(OrderedSet.__new__(OrderedSet), source)


cdef inline OrderedSet build_set(object iterable):
    return add_all(OrderedSet.__new__(OrderedSet), iterable, True)


cdef OrderedSet fill_subset(OrderedSet result, TableObject snapshot, OffsetList selection):
    """result must be new, and unreachable by other code."""
    cdef Table *table = get_table(result)
    if selection.count and not clone_keys(get_table(snapshot), selection.offsets, selection.count, table):
        raise MemoryError
    return result


# ---- Selecting the keys of one operand by their membership in another


cdef bint select_stored_keys(
    TableObject source, TableObject other, bint is_member, OffsetList selection
) except -1:
    """source is a snapshot. If selection is None, return whether any key is selected.

    other is not one, because each lookup of a foreign key in a new snapshot would rehash a clone.
    """
    cdef LockState lock_state
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    cdef bint is_selected
    lock_object(&lock_state, <PyObject *>other)
    try:
        while advance_join(&join, get_table(source), other):
            is_selected = (join.match >= 0) == is_member
            if selection is not None:
                append_offset(selection, get_offset(get_table(source), join.index), is_selected)
            elif is_selected:
                return True
        return False
    finally:
        unlock_object(&lock_state)


cdef bint select_keys(object source, object other, bint is_member, OrderedSet result) except -1:
    """Add to result each key of source for which `key in other` equals is_member. One is an OrderedSet.

    If result is None, return whether there is such a key.
    """
    cdef TableObject source_table = take_key_snapshot(source), other_table = get_key_table(other)
    cdef OffsetList selection = None
    if source_table is not None and other_table is not None:
        if result is None:
            return select_stored_keys(source_table, other_table, is_member, None)
        selection = OffsetList.__new__(OffsetList)
        select_stored_keys(source_table, other_table, is_member, selection)
        fill_subset(result, source_table, selection)
        return False
    if source_table is None:
        source = convert_to_iterable(source, other_table)
    else:
        source = create_iterator(source_table, KEYS, False)
    for key in source:
        if has_key(other, other_table, key) == is_member:
            if result is None:
                return True
            add_key(result, key)
            if is_member and other_table is not None:
                if get_table(result).count >= lock_and_get_count(other_table):
                    break  # As in set. source may be infinite.
    return False


cdef inline bint has_selected_key(object source, object other, bint is_member) except -1:
    return select_keys(source, other, is_member, None)


cdef OrderedSet build_selection(object source, object other, bint is_member):
    cdef OrderedSet result = OrderedSet.__new__(OrderedSet)
    select_keys(source, other, is_member, result)
    return result


cdef bint is_subset(object subset, object superset) except -1:
    return get_set_size(subset) <= get_set_size(superset) and not has_selected_key(subset, superset, False)


cdef inline bint should_iterate_left(OrderedSet left, object right) except -1:
    """Whether to look the keys of left up in right, rather than the reverse."""
    return is_searchable(right) and get_set_size(right) * SIZE_RATIO >= lock_and_get_count(left)


cdef OrderedSet build_intersection(OrderedSet left, object right):
    """If right is much smaller, or is not searchable, its matches are sorted into the order of left."""
    if should_iterate_left(left, right):
        return build_selection(left, right, True)
    cdef TableObject source = take_key_snapshot(right)
    if source is None or has_object_keys(source):  # A foreign key must rehash left, not its snapshot.
        source = build_selection(right, left, True)
    cdef TableObject snapshot = lock_and_take_snapshot(left)
    cdef OffsetList selection = OffsetList.__new__(OffsetList)
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    while advance_join(&join, get_table(source), snapshot):
        append_offset(selection, get_offset(get_table(snapshot), join.match), join.match >= 0)
    run_deferred_decrefs()
    if selection.count:
        qsort(selection.offsets, selection.count, sizeof(uint32_t), compare_offsets)
    return fill_subset(OrderedSet.__new__(OrderedSet), snapshot, selection)


cdef OrderedSet build_difference(OrderedSet left, object right):
    if should_iterate_left(left, right):
        return build_selection(left, right, False)
    return discard_all(copy_set(left), right)


# ---- Operations in place. Each returns its target.


cdef OrderedSet merge_keys(OrderedSet target, TableObject snapshot, int actions):
    cdef LockState lock_state
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    lock_object(&lock_state, <PyObject *>target)
    try:
        if actions == INSERT_IF_MISSING and get_table(target).count:
            reserve_entries(target, get_table(snapshot).count)
        while advance_join(&join, get_table(snapshot), target):
            if join.match == MISSING:
                if actions & INSERT_IF_MISSING:
                    add_entry(target, join.key, make_int_zval(0))
            elif actions & REMOVE_IF_PRESENT:
                remove_entry(target, join.match)
    finally:
        unlock_object(&lock_state)
    return target


cdef OrderedSet add_all(OrderedSet target, object source, bint is_private):
    """is_private means that source has no reference to target, so it may be read ahead."""
    if isinstance(source, OrderedSet) and is_private and not get_table(target).count:
        return lock_and_share_entries(target, source)
    snapshot = take_key_snapshot(source)
    if snapshot is not None:
        return merge_keys(target, snapshot, INSERT_IF_MISSING)
    source = bypass_iter_override(source)
    if is_private or type(source) in BUILTIN_COLLECTION_TYPES or is_key_column(source):
        insert_keys(target, source, make_int_zval(0))
    else:
        for key in source:
            add_key(target, key)
    return target


cdef OrderedSet discard_all(OrderedSet target, object source):
    if is_searchable(source) and get_set_size(source) > SIZE_RATIO * lock_and_get_count(target):
        source = build_selection(target, source, True)
    snapshot = take_key_snapshot(source)
    if snapshot is not None:
        return merge_keys(target, snapshot, REMOVE_IF_PRESENT)
    for key in convert_to_iterable(source, target):
        discard_key(target, key)
    return target


cdef OrderedSet toggle_all(OrderedSet target, object source):
    cdef TableObject snapshot = take_key_snapshot(source)
    if snapshot is None:
        snapshot = build_set(lock_and_list_column_keys(target, source) if is_key_column(source) else source)
    return merge_keys(target, snapshot, INSERT_IF_MISSING | REMOVE_IF_PRESENT)


cdef OrderedSet retain_all(OrderedSet target, tuple sources):
    """If a source raises, target is unchanged. A key that another thread adds meanwhile is kept."""
    cdef OrderedSet original = copy_set(target), common = OrderedSet.intersection(original, *sources)
    cdef LockState lock_state
    if get_table(common).count == get_table(original).count:
        return target
    lock_objects(&lock_state, <PyObject *>target, <PyObject *>common)
    try:
        if get_table_identity(target) == get_table_identity(original):
            share_entries(target, common)
            return target
    finally:
        unlock_objects(&lock_state)
    return discard_all(target, build_selection(original, common, False))
