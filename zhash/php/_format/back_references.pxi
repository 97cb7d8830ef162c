"""Resolves back references while reading. As in PHP, a number identifies an element, not its value.

The reader removes no elements, so an element's offset in its Node is stable.
"""

from zhash.php._format.payload_scan import scan_payload


@cython.final
@cython.internal
cdef class BackReferenceTable:
    # Index number - 1 has the element's Node and offset; for a value in a payload, the Custom and its number.
    cdef list containers, offsets
    cdef Py_ssize_t last_known_number  # The number of the first opaque payload. Later ones are unknown.
    cdef object opaque_scan  # The PayloadScan of that payload.

    def __cinit__(self):
        self.containers, self.offsets = [], []
        self.last_known_number = PY_SSIZE_T_MAX


cdef int register_element(BackReferenceTable references, Node node, Py_ssize_t offset) except -1:
    references.containers.append(node)
    references.offsets.append(offset)
    return 0


cdef bint depends_on_payload(BackReferenceTable references, Py_ssize_t number) noexcept:
    if number > references.last_known_number:
        return True
    return 0 < number <= len(references.containers) and type(references.containers[number - 1]) is Custom


cdef object resolve_back_reference(
    BackReferenceTable references, Py_ssize_t number, bint is_reference, Node node, Py_ssize_t offset
):
    """Return the Binding (for `R:`) or object (for `r:`) to store in the element of node at offset.

    Raises LookupError with the end of an error message if number cannot be resolved.
    """
    if number > references.last_known_number:
        raise LookupError(references.opaque_scan.format_hint())
    if depends_on_payload(references, number):
        raise LookupError("refers to a value inside a C: payload, which only its own class can read")
    if not 0 < number <= len(references.offsets):
        raise LookupError("does not refer to an earlier value")
    cdef Node container = references.containers[number - 1]
    cdef Py_ssize_t target_offset = references.offsets[number - 1]
    if container is node and target_offset == offset:
        raise LookupError("refers to its own element")
    if target_offset >= get_table(container).count:
        raise LookupError("does not refer to an earlier value")
    index = get_index_at_offset(get_table(container), target_offset)
    cdef Zval value = get_value(get_table(container), index)
    if not is_reference:
        if not isinstance(target := box_zval(dereference_zval(value)), Instance):
            raise LookupError("is an r:, but its target is not an object")
        return target
    if is_binding(value):
        return new_binding(get_reference(value), allocate_array_id())
    cdef Binding binding = bind_to_new_reference(value)
    overwrite_value(container, get_index_at_offset(get_table(container), target_offset), borrow_zval(binding))
    return new_binding(binding.reference, allocate_array_id())


cdef int register_payload(BackReferenceTable references, Custom custom) except -1:
    """Reserve the numbers of the values in custom.payload, and record the targets of its back references."""
    cdef Py_ssize_t custom_number = len(references.offsets)
    scan = scan_payload(custom.class_name, custom.payload, custom.value_counts or {})
    targets = {}
    if scan.back_references:
        custom.value_number, custom.reference_targets = custom_number, targets
    for number, is_reference in scan.back_references:
        if 0 < number < custom_number and type(references.containers[number - 1]) is Custom:
            targets[number] = references.containers[number - 1], references.offsets[number - 1]
        elif number < custom_number:
            try:
                target = resolve_back_reference(references, number, is_reference, None, 0)
            except LookupError:
                continue  # The writer then requires custom to have the same value_number.
            targets[number] = get_or_create_ref(<Binding>target) if is_reference else target, number
    if scan.value_count is not None:
        references.containers += [custom] * scan.value_count
        references.offsets += [custom_number] * scan.value_count
    elif references.opaque_scan is None:
        references.last_known_number, references.opaque_scan = custom_number, scan
    return 0
