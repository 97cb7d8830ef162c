"""PHP 8's `==`, `===` and `<=>`."""


cdef enum:
    UNORDERED = 1  # PHP's result for values that have no order, whichever operand is first.
    COMPARE_ERROR = 2
    COMPARE_ENTRIES = 3  # Two arrays, or two objects of one class: the result depends on their entries.


cdef inline int compare_ints(int64_t left, int64_t right) noexcept:
    return (left > right) - (left < right)


cdef inline int compare_bytes(ByteView left, ByteView right) noexcept:
    cdef int difference = memcmp(left.data, right.data, min(left.length, right.length))
    return compare_ints(difference, 0) if difference else compare_ints(left.length, right.length)


cdef inline int compare_numbers(Number left, Number right) noexcept:
    if left.kind == INT and right.kind == INT:
        return compare_ints(left.integer, right.integer)
    return 0 if left.real == right.real else -1 if left.real < right.real else 1


cdef inline Number make_number(object value, PhpType kind) except *:
    cdef int64_t integer
    if kind == DOUBLE:
        return Number(FLOAT, 0, 0, get_float_value(<PyObject *>value))
    integer = convert_to_int64(value) if kind == INTEGER else (<Resource>value).id
    return Number(INT, 0, integer, integer)


cdef int compare_strings(object left, object right, bint strict) except COMPARE_ERROR:
    cdef ByteView left_view, right_view
    cdef Number first, second
    _left_owner = get_string_bytes(left, &left_view)
    _right_owner = get_string_bytes(right, &right_view)
    if strict or not scan_numeric_string(left_view, &first) or not scan_numeric_string(right_view, &second):
        return compare_bytes(left_view, right_view)
    overflows_match = first.overflow != 0 and first.overflow == second.overflow
    if first.real == second.real and (overflows_match or not isfinite(first.real)):
        return compare_bytes(left_view, right_view)  # Rounding to float may have hidden a difference.
    if (first.kind == INT and second.overflow) or (second.kind == INT and first.overflow):
        return first.overflow - second.overflow
    return compare_numbers(first, second)


cdef int compare_with_string(object value, PhpType kind, object string, int sign) except COMPARE_ERROR:
    """Compare a number or a resource with string. sign is 1 if string is the right operand, or else -1."""
    cdef Number number = make_number(value, kind), parsed
    cdef char digits[MAX_NUMBER_LENGTH]
    cdef char *end
    cdef ByteView view
    _view_owner = get_string_bytes(string, &view)
    if number.real != number.real:
        return UNORDERED
    if scan_numeric_string(view, &parsed) or kind == RESOURCE:
        return sign * compare_numbers(number, parsed)
    if kind == DOUBLE:
        end = write_float(digits, number.real, DISPLAY_PRECISION)
    else:
        end = write_int(digits, number.integer)
    return sign * compare_bytes(ByteView(&digits[0], end - digits), view)


cdef bytes fold_class_name(object instance):
    return instance.class_name.encode("utf-8", "surrogateescape").lower()  # PHP folds only ASCII.


cdef int compare_with_instance(object instance, object other, PhpType kind, int sign) except COMPARE_ERROR:
    """kind, the type of other, is not null or boolean. sign is 1 if other is the right operand, or -1."""
    if instance is other:
        return 0
    if type(instance) is type(other) and fold_class_name(instance) == fold_class_name(other):
        if isinstance(instance, Object):
            return COMPARE_ENTRIES
        return instance.case != other.case if type(other) is EnumCase else instance.payload != other.payload
    if kind == INSTANCE or isinstance(instance, EnumCase):
        return UNORDERED
    if kind != INTEGER and kind != DOUBLE:
        return sign
    warn_object_conversion(instance, "int" if kind == INTEGER else "float")
    return compare_loosely(1, other) if sign > 0 else compare_loosely(other, 1)


cdef int compare_loosely(object left, object right) except COMPARE_ERROR:
    cdef PhpType left_kind = get_php_type(left), right_kind = get_php_type(right)
    if left_kind == STRING and right_kind == STRING:
        return compare_strings(left, right, False)
    if (left_kind == NULL_TYPE and right_kind == STRING) or (left_kind == STRING and right_kind == NULL_TYPE):
        return compare_ints(bool(left), bool(right))  # null compares as "", so "0" is greater.
    if is_null_or_boolean(left_kind) or is_null_or_boolean(right_kind):
        return compare_ints(cast_to_bool(left), cast_to_bool(right))
    if left_kind == INSTANCE:
        return compare_with_instance(left, right, right_kind, 1)
    if right_kind == INSTANCE:
        return compare_with_instance(right, left, left_kind, -1)
    if left_kind == ARRAY or right_kind == ARRAY:
        return COMPARE_ENTRIES if left_kind == right_kind else 1 if left_kind == ARRAY else -1
    if right_kind == STRING:
        return compare_with_string(left, left_kind, right, 1)
    if left_kind == STRING:
        return compare_with_string(right, right_kind, left, -1)
    return compare_numbers(make_number(left, left_kind), make_number(right, right_kind))


cdef int compare_strictly(object left, object right) except COMPARE_ERROR:
    """Return 0 if left === right, or COMPARE_ENTRIES for two arrays."""
    cdef PhpType kind = get_php_type(left)
    if kind != get_php_type(right):
        return UNORDERED
    if kind == STRING:
        return compare_strings(left, right, True)
    if kind == INTEGER or kind == DOUBLE or isinstance(left, EnumCase):
        return compare_loosely(left, right)
    return COMPARE_ENTRIES if kind == ARRAY else left is not right


@cython.final
@cython.internal
@cython.freelist(16)
cdef class ComparisonFrame:
    """Two tables, and the offsets up to which they are equal."""

    cdef Node left
    cdef Node right
    cdef size_t left_offset
    cdef size_t right_offset
    cdef tuple identities
    cdef tuple containers  # Kept alive, so that the identities are not reused.


cdef object get_container_identity(object container):
    return get_table_identity(<Node>container) if type(container) is Node else <size_t><PyObject *>container


cdef Node get_container_node(object container):
    return <Node>container if type(container) is Node else snapshot_array((<Object>container).properties)


cdef inline Py_ssize_t find_right_index(ComparisonFrame frame, size_t index, bint strict) noexcept:
    """Return the index in frame.right of the left key at index, or MISSING. If strict, it must be next."""
    cdef size_t right_index
    cdef Key key, right_key
    get_entry_key(get_table(frame.left), index, &key)
    if not strict:
        return search_table(get_table(frame.right), &key)
    advance_to_entry(get_table(frame.right), &frame.right_offset, &right_index)
    get_entry_key(get_table(frame.right), right_index, &right_key)
    return <Py_ssize_t>right_index if are_keys_equal(&key, &right_key) else MISSING


cdef int compare_containers(object left, object right, bint strict) except COMPARE_ERROR:
    """Compare depth first without recursion. Each pair of tables is compared once, even if shared."""
    cdef list stack = []
    cdef set open_identities = set()
    cdef dict equal_frames = {}
    cdef int order = COMPARE_ENTRIES
    cdef ComparisonFrame frame
    cdef size_t index
    cdef Py_ssize_t right_index
    while True:
        if order == COMPARE_ENTRIES:
            identities = get_container_identity(left), get_container_identity(right)
            order = 0
            if identities[0] != identities[1] and identities not in equal_frames:
                if identities[0] in open_identities:
                    raise RecursionError("Nesting level too deep - recursive dependency?")
                frame = ComparisonFrame.__new__(ComparisonFrame)
                frame.left, frame.right = get_container_node(left), get_container_node(right)
                frame.identities, frame.containers = identities, (left, right)
                order = compare_ints(get_table(frame.left).count, get_table(frame.right).count)
                open_identities.add(identities[0])
                stack.append(frame)
        if order or not stack:
            return order
        frame = <ComparisonFrame>stack[len(stack) - 1]
        if advance_to_entry(get_table(frame.left), &frame.left_offset, &index):
            right_index = find_right_index(frame, index, strict)
            if right_index == MISSING:
                return UNORDERED
            left, right = snapshot_element(frame.left, index), snapshot_element(frame.right, right_index)
            order = compare_strictly(left, right) if strict else compare_loosely(left, right)
        else:
            open_identities.remove(frame.identities[0])
            equal_frames[frame.identities] = stack.pop()
            PyErr_CheckSignals()


cdef inline int compare_values(object left, object right, bint strict) except COMPARE_ERROR:
    cdef LockState lock_state
    left, right = convert_to_value(left), convert_to_value(right)
    cdef int order = compare_strictly(left, right) if strict else compare_loosely(left, right)
    if order != COMPARE_ENTRIES:
        return order
    acquire_global_lock(&lock_state)
    try:
        return compare_containers(left, right, strict)
    finally:
        unlock_object(&lock_state)


def compare(left, right, /):
    """Return PHP's `<=>`: -1, 0 or 1. Values that have no order give 1, whichever is first.

    So PHP's `a > b` is `compare(b, a) < 0`. Raises RecursionError for a cycle that PHP rejects.
    """
    return compare_values(left, right, False)


def loose_equal(left, right, /):
    """Return PHP's `==`.

    >>> loose_equal("1e3", "1000"), loose_equal("abc", 0)
    (True, False)
    """
    return compare_values(left, right, False) == 0


def strict_equal(left, right, /):
    """Return PHP's `===`: the same type and value; for arrays, the same order too."""
    return compare_values(left, right, True) == 0
