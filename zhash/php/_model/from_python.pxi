"""Converts Python values to PHP values: the slow path of convert_to_element() and convert_to_value()."""

from collections.abc import Mapping


cdef enum:
    MAX_UNCACHED_LENGTH = 8  # Converting a flat container of this length again costs less than caching it.

cdef object CONTAINER = object()


cdef Node lock_and_copy_node(Node node):
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        return copy_node(node)
    finally:
        unlock_object(&lock_state)


cdef object convert_leaf(object value, object default, bytes codec):
    """Return the PHP value, or CONTAINER if value has items to convert."""
    if type(value) is bytes or isinstance(value, (Instance, Resource)):
        return value
    if isinstance(value, (list, tuple, dict)):
        return CONTAINER
    if isinstance(value, Handle) and not (<Handle>value).has_literal_keys:
        return lock_and_snapshot_array(<Handle>value)
    if isinstance(value, Variable):
        return new_binding((<Variable>value).binding.reference, allocate_array_id())
    if isinstance(value, int):
        return convert_to_int64(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return bytes(memoryview(value))
    if type(value) is Node:
        return lock_and_copy_node(<Node>value)
    if type(value) is Binding:
        return new_binding((<Binding>value).reference, allocate_array_id())
    if isinstance(value, Mapping):
        return CONTAINER
    return convert_unsupported_type(value, default, codec)


cdef object convert_unsupported_type(object value, object default, bytes codec):
    substitute = unwrap_numpy_scalar(value)
    if substitute is value:
        if default is None:
            raise TypeError(f"PHP has no type for {type(value).__name__!r} values")
        substitute = default(value)
    if is_exact_scalar(substitute):
        return substitute
    enter_recursion(" while converting the result of default=")
    try:
        return convert_to_php(substitute, default, codec)
    finally:
        leave_recursion()


@cython.final
@cython.internal
@cython.freelist(16)
cdef class FromPythonFrame:
    """A partly converted container: its items, and the Node that receives them."""

    cdef object source
    cdef list keys  # None if the keys are 0, 1, 2...
    cdef list values  # None once the frame is complete.
    cdef Py_ssize_t position
    cdef Node node
    cdef bint has_literal_keys
    cdef bint may_repeat_keys
    cdef bint is_cached


cdef FromPythonFrame new_frame(object source, list keys, list values):
    cdef FromPythonFrame frame = FromPythonFrame.__new__(FromPythonFrame)
    frame.source, frame.keys, frame.values, frame.node = source, keys, values, new_node()
    return frame


cdef FromPythonFrame create_container_frame(object source):
    if isinstance(source, (list, tuple)):
        return new_frame(source, None, list(source))
    if type(source) is dict:
        return create_dict_frame(<dict>source)
    if isinstance(source, Handle):
        return create_handle_frame(<Handle>source)
    return create_pairs_frame(source, source.items())


cdef FromPythonFrame create_handle_frame(Handle source):
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        keys, values = list_keys_and_values(snapshot_array(source))
    finally:
        unlock_object(&lock_state)
    return new_frame(source, keys, values)


cdef FromPythonFrame create_dict_frame(dict source):
    cdef list keys = [], values = []
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>source)
    try:
        for key, value in source.items():
            keys.append(key)
            values.append(value)
    finally:
        unlock_object(&lock_state)
    return new_frame(source, keys, values)


cdef FromPythonFrame create_pairs_frame(object source, object pairs):
    cdef list keys = [], values = []
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError(
                f"item #{len(keys)} is not a (key, value) pair; for a list of values, use Array.from_list()"
            )
        key, value = pair
        keys.append(key)
        values.append(value)
    return new_frame(source, keys, values)


cdef int store_next_item(FromPythonFrame frame, object value, bytes codec) except -1:
    cdef Key key
    if frame.keys is None:
        make_int_key(frame.position, &key)
    elif codec is not None and is_string(name := frame.keys[frame.position]) and not name.isascii():
        _key_owner = decode_key_for_writing(name, codec.decode())
        try_make_builtin_key(<PyObject *>_key_owner, &key)
    else:
        _key_owner = make_php_key(frame.keys[frame.position], frame.has_literal_keys, &key)
    if not frame.position:
        presize_table(frame.node, key, len(frame.values))
        init_zend_layout(frame.node, len(frame.values), ZEND_UNINITIALIZED)
    if not set_entry(frame.node, &key, borrow_zval(value)):
        run_deferred_decrefs()
        if not frame.may_repeat_keys:
            raise ValueError(
                f"{frame.keys[frame.position]!r} and an earlier key are both {box_key(&key)!r} in PHP, "
                "so one value would be lost"
            )
    frame.position += 1
    return 0


cdef inline int cache_frame(dict frames_by_id, FromPythonFrame frame) except -1:
    if not frame.is_cached:
        frames_by_id[<size_t><PyObject *>frame.source] = frame
        frame.is_cached = True
    return 0


cdef Node convert_frames(FromPythonFrame frame, object default, bytes codec):
    """Convert depth first without recursion. A repeated container is cached unless it is short and flat."""
    cdef list stack = []
    cdef dict frames_by_id = {}
    cdef FromPythonFrame cached_frame
    while True:
        while frame.position < len(frame.values):
            item = frame.values[frame.position]
            value = item if is_exact_scalar(item) else convert_leaf(item, default, codec)
            if value is CONTAINER:
                cache_frame(frames_by_id, frame)
                cached_frame = frames_by_id.get(<size_t><PyObject *>item)
                if cached_frame is None:
                    stack.append(frame)
                    frame = create_container_frame(item)
                    continue
                if cached_frame.values is not None:
                    raise ValueError(f"the {type(item).__name__} contains itself; a PHP cycle requires a Ref")
                value = lock_and_copy_node(cached_frame.node)
            store_next_item(frame, value, codec)
        node = frame.node
        if not stack:
            return node
        if frame.position > MAX_UNCACHED_LENGTH:
            cache_frame(frames_by_id, frame)
        frame.keys = frame.values = None
        frame = stack.pop()
        store_next_item(frame, node, codec)


cdef object convert_to_php(object value, object default, bytes codec=None):
    """If default is not None, default(value) replaces each value of a type that PHP lacks.

    If codec is not None, the result is valid only for serialising in that encoding.
    """
    converted = convert_leaf(value, default, codec)
    if converted is CONTAINER:
        return convert_frames(create_container_frame(value), default, codec)
    return converted


cdef object convert_and_dereference_value(object value):
    cdef LockState lock_state
    if not isinstance(value, Variable):
        return convert_to_php(value, None)
    acquire_global_lock(&lock_state)
    try:
        return snapshot_reference_value((<Variable>value).binding.reference)
    finally:
        unlock_object(&lock_state)


cdef Node build_node_from_values(object values):
    return convert_frames(new_frame(values, None, list(values)), None, None)


cdef Node build_node_from_items(object source, bint has_literal_keys, object default=None, bytes codec=None):
    """source is a mapping or an iterable of pairs. Only pairs may repeat a key, and the last value wins."""
    cdef FromPythonFrame frame
    if isinstance(source, Handle) and (has_literal_keys or not (<Handle>source).has_literal_keys):
        return lock_and_snapshot_array(<Handle>source)
    # With a tuple of types, Cython would treat an exception from the Mapping check as True.
    if isinstance(source, dict) or isinstance(source, Mapping):
        frame = create_container_frame(source)
    else:
        frame = create_pairs_frame(source, source)
        frame.may_repeat_keys = True
    frame.has_literal_keys = has_literal_keys
    return convert_frames(frame, default, codec)
