"""The set operations of views. Their results are builtin sets, as for dict's views."""


cdef tuple BUILTIN_SET_TYPES = (set, frozenset, type({}.keys()))
cdef tuple SET_TYPES = (*BUILTIN_SET_TYPES, type({}.items()), SetView)
cdef tuple ITEMS_TYPES = (type({}.items()), zhash_items)


cdef inline bint are_views_of_same_kind(object left, object right) noexcept:
    return type(left) is type(right) and isinstance(left, SetView)


cdef bint select_stored_elements(View source, View other, bint is_member, set result) except -1:
    cdef TableObject snapshot = lock_and_take_snapshot(source.table_object), target = other.table_object
    cdef Table *table = get_table(snapshot)
    cdef LockState lock_state
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    cdef bint is_found
    lock_object(&lock_state, <PyObject *>target)
    try:
        while advance_join(&join, table, target):
            is_found = join.match != MISSING and (
                source.view_kind == KEYS
                or are_values_equal(get_value(get_table(target), join.match), get_value(table, join.index))
            )
            if is_found == is_member:
                if result is None:
                    return True
                result.add(box_element(table, join.index, source.view_kind))
    finally:
        unlock_object(&lock_state)
    return False


cdef bint select_elements(object source, object other, bint is_member, set result) except -1:
    """Add to result each element of source for which `element in other` equals is_member.

    If result is None, return whether there is such an element.
    """
    if are_views_of_same_kind(source, other):
        return select_stored_elements(source, other, is_member, result)
    # Reading these types ahead has no visible effect.
    if type(other) is zhash_keys and (type(source) in BUILTIN_SET_TYPES or type(source) in (list, tuple)):
        source = create_prefetcher((<View>other).table_object, source, None)
    for element in source:
        if (element in other) == is_member:
            if result is None:
                return True
            result.add(element)
    return False


cdef set build_selection(object source, object other, bint is_member):
    cdef set result = set()
    select_elements(source, other, is_member, result)
    return result


cdef bint is_subset(object subset, object superset) except -1:
    return not select_elements(subset, superset, False, None)


cdef object choose_iteration_order(SetView view, object other):
    """Return (operand to iterate, operand to search). other is searched only if it is a larger set."""
    return (view, other) if isinstance(other, SET_TYPES) and len(other) > len(view) else (other, view)


cdef set build_intersection(SetView view, object other):
    iterated, searched = choose_iteration_order(view, other)
    return build_selection(iterated, searched, True)


cdef set build_union(object left, object right):
    left, right = create_snapshot_view(left), create_snapshot_view(right)
    cdef set result = set(left)
    if has_hashable_elements(right) and are_views_of_same_kind(left, right):
        select_elements(right, left, False, result)
    else:
        result.update(right)
    return result


cdef bint has_hashable_elements(object operand) except -1:
    """Whether operand is a set in which no element can raise TypeError, so that some need not be hashed."""
    if type(operand) is zhash_items:
        return not may_have_object_values(get_table((<View>operand).table_object))
    return type(operand) is zhash_keys or type(operand) in BUILTIN_SET_TYPES


cdef set build_difference(object left, object right):
    left, right = create_snapshot_view(left), create_snapshot_view(right)
    if has_hashable_elements(left) and has_hashable_elements(right):
        if are_views_of_same_kind(left, right) or type(right) is zhash_keys:
            return build_selection(left, right, False)
    result = set(left)
    result.difference_update(right)
    return result


cdef set build_symmetric_difference(object left, object right):
    left, right = create_snapshot_view(left), create_snapshot_view(right)
    # The items that two items views share need not be hashable.
    are_items = isinstance(left, ITEMS_TYPES) and isinstance(right, ITEMS_TYPES)
    if are_items or are_views_of_same_kind(left, right):
        result = build_selection(left, right, False)
        select_elements(right, left, False, result)
        return result
    result = set(left)
    result.symmetric_difference_update(right)
    return result
