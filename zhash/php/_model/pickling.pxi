"""Pickle and copy support for arrays."""

import copyreg


@cython.final
@cython.internal
cdef class ReduceResult:
    """Wraps the result of a subclass's __reduce_ex__ for copy.copy(), which otherwise prefers __copy__."""

    cdef object reduced

    def __init__(self, reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def _reduce_node(Node node not None, /):
    keys, values = lock_and_list_items(node)
    for position, value in enumerate(values):
        if type(value) is Binding:
            values[position] = get_or_create_ref(new_binding((<Binding>value).reference, 0))
    return _restore_array, (keys, values) + get_node_state(node)


def _restore_array(list keys, list values, int64_t next_free, pointer, tuple php_layout=None, /):
    """Rebuild an Array from its entries and Node state. Stored pickles call this by name."""
    cdef Node node = build_node_from_items(zip(keys, values, strict=True), True)
    if pointer is not False:
        pointer = keys[keys.index(pointer)] if pointer in keys else None
    restore_node_state(node, next_free, pointer, php_layout)
    return new_handle(node)


def _restore_slots(cls, value, /):
    """Return an instance of cls on value, a Node or Handle. Stored pickles call this by name."""
    cdef BaseArray array = cls.__new__(cls)
    array.node = <Node>value if type(value) is Node else lock_and_snapshot_array(<Handle?>value)
    return array


_restore_array.__module__ = _restore_slots.__module__ = "zhash.php"
copyreg.pickle(Node, _reduce_node)
