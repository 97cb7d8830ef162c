"""repr() of PHP values. Sharing can give 2**40 paths to one array, so repeated output is limited."""


cdef enum:
    MAX_REPEATED_LENGTH = 1_000_000  # The most characters to output for values that were already written.


@cython.final
@cython.internal
cdef class ReprWriter:
    cdef list fragments
    cdef dict written  # Maps the identity of each value that could recur to that value.
    cdef set open_identities
    cdef Py_ssize_t repeat_depth
    cdef Py_ssize_t repeated_length

    def __cinit__(self):
        self.fragments, self.written, self.open_identities = [], {}, set()


cdef int write_fragment(ReprWriter writer, str fragment) except -1:
    if writer.repeat_depth:
        writer.repeated_length += len(fragment)
    writer.fragments.append(fragment)
    return 0


cdef int write_elements(ReprWriter writer, Node node) except -1:
    cdef size_t offset = 0, index
    cdef bint is_reference
    separator = ""
    write_fragment(writer, "{")
    while advance_to_entry(get_table(node), &offset, &index):
        write_fragment(writer, f"{separator}{box_entry_key(get_table(node), index)!r}: ")
        is_reference = is_binding(get_value(get_table(node), index))
        write_value(writer, snapshot_element(node, index), "Array", is_reference)
        separator = ", "
    return write_fragment(writer, "}")


cdef int write_shareable_value(ReprWriter writer, object value, str type_name) except -1:
    cdef Node node = value if type(value) is Node else None
    if isinstance(value, Instance):
        node = (<Instance>value).snapshot_properties()
    if node is None:
        return write_fragment(writer, repr(value))
    write_fragment(writer, f"{type_name}(" if node is value else f"Object({value.class_name!r}, ")
    enter_recursion(" while getting the repr of an object")
    try:
        write_elements(writer, node)
    finally:
        leave_recursion()
    return write_fragment(writer, ")")


cdef int write_value(ReprWriter writer, object value, str type_name, bint is_reference) except -1:
    cdef bint is_repeat
    if type(value) is Node:
        if not get_table(<Node>value).count:
            return write_fragment(writer, f"{type_name}()")
        identity = get_table_identity(<Node>value)
    elif isinstance(value, Instance) or (is_reference and isinstance(value, (str, bytes))):
        identity = id(value)
    else:
        return write_fragment(writer, repr(value))
    is_repeat = identity in writer.written
    if identity in writer.open_identities or (is_repeat and writer.repeated_length > MAX_REPEATED_LENGTH):
        return write_fragment(writer, "...")
    writer.written.setdefault(identity, value)
    writer.open_identities.add(identity)
    if is_repeat:
        writer.repeat_depth += 1
    write_shareable_value(writer, value, type_name)
    if is_repeat:
        writer.repeat_depth -= 1
    writer.open_identities.discard(identity)
    return 0


cdef str format_repr(object value):
    """value is a Handle, an Object or a Ref. For a Ref, return the repr of its value."""
    cdef ReprWriter writer = ReprWriter.__new__(ReprWriter)
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        if isinstance(value, Handle):
            write_value(writer, snapshot_array(<Handle>value), type(value).__name__, False)
        elif isinstance(value, Variable):
            write_value(writer, snapshot_reference_value((<Variable>value).binding.reference), "Array", False)
        else:
            write_value(writer, value, "Array", False)
    finally:
        unlock_object(&lock_state)
    return "".join(writer.fragments)
