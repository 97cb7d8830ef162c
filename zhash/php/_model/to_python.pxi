"""Converts PHP values to lists and dicts, without recursion."""

from zhash.php._model.names import list_unmangled_names


@cython.final
@cython.internal
@cython.freelist(16)
cdef class ToPythonFrame:
    """A partly converted array or object, and the list or dict that receives its elements."""

    cdef Node node
    cdef size_t offset
    cdef object result
    cdef object names  # An iterator over the unmangled names that replace the keys, or None.
    cdef object source  # The Instance, or the Reference whose value is the array, or None.
    cdef object key_in_parent
    cdef bint has_unshared_reference
    cdef bint is_finished


@cython.final
@cython.internal
cdef class ToPythonConverter:
    cdef bint keeps_objects  # If true, objects are not converted and a cycle raises ValueError.
    cdef object object_hook
    cdef list stack
    cdef dict frames_by_source  # Only a Reference or an object can be reached twice or form a cycle.

    def __cinit__(self):
        self.stack, self.frames_by_source = [], {}


cdef ToPythonFrame push_frame(ToPythonConverter converter, Node node, bint as_dict, object source):
    cdef ToPythonFrame frame = ToPythonFrame.__new__(ToPythonFrame)
    frame.node, frame.source = node, source
    frame.result = [] if not as_dict and is_list(node) else {}
    converter.stack.append(frame)
    if source is not None:
        converter.frames_by_source[<size_t><PyObject *>source] = frame
    return frame


cdef object push_instance_frame(ToPythonConverter converter, Instance instance):
    cdef Node properties = instance.snapshot_properties()
    cdef ToPythonFrame frame
    if properties is None:
        builtin_value = instance.get_builtin_value()
        if type(builtin_value) is not dict:
            return builtin_value
        frame = push_frame(converter, new_node(), True, instance)
        frame.result = builtin_value
    else:
        frame = push_frame(converter, properties, True, instance)
        if properties.zend_state.may_have_mangled_keys:
            frame.names = iter(list_unmangled_names(instance.class_name, list_keys_and_values(properties)[0]))
    return frame.result


cdef object begin_conversion(ToPythonConverter converter, object value, object source):
    """Return the builtin value. For a new array or object, push a frame and return its unfilled result."""
    cdef ToPythonFrame existing_frame = None
    if isinstance(value, Instance) and not converter.keeps_objects:
        source = value
    elif type(value) is not Node:
        return value
    if source is not None:
        existing_frame = converter.frames_by_source.get(<size_t><PyObject *>source)
    if existing_frame is None:
        if type(value) is Node:
            return push_frame(converter, <Node>value, False, source).result
        return push_instance_frame(converter, <Instance>value)
    if not existing_frame.is_finished and converter.keeps_objects:
        raise ValueError("the array contains itself, through a reference")
    if not existing_frame.is_finished and converter.object_hook is not None and source is value:
        raise ValueError(f"a {value.class_name} contains itself, so object_hook cannot convert it")
    return existing_frame.result


cdef int convert_element(ToPythonConverter converter, ToPythonFrame parent, size_t index) except -1:
    cdef Zval value = get_value(get_table(parent.node), index)
    cdef Py_ssize_t depth = len(converter.stack)
    reference = get_reference(value) if is_binding(value) else None
    item = begin_conversion(converter, snapshot_element(parent.node, index), reference)
    if type(parent.result) is list:
        key = len(<list>parent.result)
        (<list>parent.result).append(item)
    else:
        key = box_entry_key(get_table(parent.node), index) if parent.names is None else next(parent.names)
        (<dict>parent.result)[key] = item
    if len(converter.stack) > depth:
        (<ToPythonFrame>converter.stack[depth]).key_in_parent = key
        (<ToPythonFrame>converter.stack[depth]).has_unshared_reference = (
            reference is not None and not is_shared_reference(parent.node, index)
        )
    return 0


cdef object finish_frames(ToPythonConverter converter):
    """Complete every frame on the stack, and return the outermost result."""
    cdef list stack = converter.stack
    cdef ToPythonFrame frame, parent
    cdef size_t index
    while True:
        frame = <ToPythonFrame>stack[len(stack) - 1]
        if advance_to_entry(get_table(frame.node), &frame.offset, &index):
            convert_element(converter, frame, index)
            continue
        stack.pop()
        frame.is_finished = True
        if not isinstance(frame.source, Instance):
            if frame.has_unshared_reference:  # A copy of the parent array must get its own result.
                del converter.frames_by_source[<size_t><PyObject *>frame.source]
        elif converter.object_hook is not None:
            frame.result = converter.object_hook(frame.source.class_name, frame.result)
            if stack:
                parent = <ToPythonFrame>stack[len(stack) - 1]
                parent.result[frame.key_in_parent] = frame.result
        if not stack:
            return frame.result
        PyErr_CheckSignals()


cdef object convert_to_builtin(object value, bint as_dict, bint keeps_objects, object object_hook):
    cdef ToPythonConverter converter = ToPythonConverter.__new__(ToPythonConverter)
    cdef LockState lock_state
    converter.keeps_objects, converter.object_hook = keeps_objects, object_hook
    acquire_global_lock(&lock_state)
    try:
        if type(value) is Node:
            push_frame(converter, <Node>value, as_dict, None)
        else:
            value = begin_conversion(converter, value, None)
        return finish_frames(converter) if converter.stack else value
    finally:
        unlock_object(&lock_state)


cdef object convert_arrays_to_builtins(Handle handle):
    return convert_to_builtin(lock_and_snapshot_array(handle), handle.has_literal_keys, True, None)


cdef dict convert_to_builtin_dict(Handle handle):
    return convert_to_builtin(lock_and_snapshot_array(handle), True, False, None)


def to_python(value, /, *, object_hook=None):
    """Convert value to builtin types: an array to a list or dict, and an enum case to its name.

    An object becomes a dict keyed by unmangled property names, or object_hook(class_name, that_dict).
    Values shared through references or objects stay shared, and cycles are preserved.

    >>> to_python([Object("User", {"\\0*\\0id": 7}), EnumCase("Suit", "Hearts")])
    [{'id': 7}, 'Hearts']
    """
    if object_hook is not None and not callable(object_hook):
        raise TypeError(f"object_hook must be callable or None, not {type(object_hook).__name__}")
    if isinstance(value, Handle):
        snapshot = lock_and_snapshot_array(<Handle>value)
        return convert_to_builtin(snapshot, (<Handle>value).has_literal_keys, False, object_hook)
    return convert_to_builtin(convert_to_value(value), False, False, object_hook)
