# Node: the value of a PHP array, which is a table, its next free key and its internal pointer.
#
# Users access a Node only through a Handle. Copies of an array share their nested Nodes, so only an
# exclusive Handle may mutate one. Every change of a Node's keys goes through this file or node.pxi.
#
# PHP's next free key and internal pointer depend on the layout of its own hash table, so each Node
# emulates that layout in a ZendState. An entry's *bucket* is its index in PHP's table, counting holes.

from cpython.object cimport PyObject
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.cpython cimport get_first_character
from zhash._core.key cimport INT_KEY, OBJECT, Key, Zval
from zhash._core.layout cimport MISSING
from zhash._core.table cimport search_table
from zhash._core.table_object cimport TableObject, get_table, insert_entry_inline, overwrite_value

cimport cython


cdef extern from "Python.h":
    PyObject *Py_False

cdef enum:  # The layouts of PHP's table. Pickles store these numbers.
    ZEND_UNINITIALIZED = 0
    ZEND_PACKED = 1  # Each entry's bucket equals its key.
    ZEND_HASHED = 2  # Buckets are assigned in insertion order.

cdef enum:
    ZEND_MIN_SIZE = 8

cdef struct ZendState:
    int64_t next_free  # nNextFreeElement. INT64_MIN until an int key is stored.
    uint32_t size  # nTableSize: the number of buckets.
    uint32_t used  # nNumUsed: the last entry's bucket plus 1.
    uint32_t pointer_bucket  # nInternalPointer. Valid only while the pointer is past the end.
    uint8_t layout
    uint8_t may_have_int_keys
    uint8_t may_have_mangled_keys  # The keys of private and protected properties start with NUL.


@cython.final
cdef class Node(TableObject):
    cdef ZendState zend_state
    cdef PyObject *pointer  # Owned: the current key. NULL at the first entry, Py_False past either end.
    # The fingerprints of the keys in the last buckets, including deleted keys. It gives the number of holes
    # before the last entry. None unless the layout is ZEND_HASHED and has had holes between entries.
    cdef TableObject insertion_log
    cdef uint64_t array_id  # The same for the successive Nodes of one nested array. 0 until first requested.

cdef Node new_node()
cdef uint64_t allocate_array_id() noexcept
cdef int add_entry_slow(Node node, Key *key, Zval value) except -1
cdef int append_value(Node node, Zval value, Key *key) except -1
cdef bint is_list(Node node) noexcept
cdef Py_ssize_t find_pointer_index(Node node) noexcept
cdef void reset_pointer(Node node) noexcept
cdef int move_pointer(Node node, size_t offset, Py_ssize_t step) except -1
cdef tuple get_node_state(Node node)
cdef int restore_node_state(Node node, int64_t next_free, object pointer, tuple php_layout) except -1


cdef inline bint is_node(Zval value) noexcept:
    return value.kind == OBJECT and type(<object>value.word.object) is Node


cdef inline uint64_t get_array_id(Node node) noexcept:
    if not node.array_id:
        node.array_id = allocate_array_id()
    return node.array_id


cdef inline void init_zend_layout(Node node, Py_ssize_t count, int layout) noexcept:
    """Size a new Node as PHP sizes a literal (ZEND_UNINITIALIZED) or an unserialised array (ZEND_HASHED)."""
    while node.zend_state.size < min(count, 1 << 30):
        node.zend_state.size *= 2
    node.zend_state.layout = layout


cdef inline void record_new_key(ZendState *zend_state, const Key *key) noexcept:
    if key.kind == INT_KEY:
        zend_state.may_have_int_keys = True
        # While packed, the next free key follows the newest key, so it can decrease after deletes.
        if key.first >= zend_state.next_free or zend_state.layout == ZEND_PACKED:
            zend_state.next_free = key.first if key.first == INT64_MAX else key.first + 1
    elif key.object and unlikely(not get_first_character(key.object)):
        zend_state.may_have_mangled_keys = True


cdef inline int add_entry_unchecked(Node node, Key *key, Zval value) except -1:
    """Like add_entry(), but requires that key takes the next bucket and that the bucket exists."""
    insert_entry_inline(node, key, value)
    node.zend_state.used += 1
    record_new_key(&node.zend_state, key)
    return 0


cdef inline int add_entry(Node node, Key *key, Zval value) except -1:
    """Append key. Requires that the last search was for key and missed, and key.object if it is mangled."""
    cdef ZendState *zend_state = &node.zend_state
    cdef bint takes_next_bucket = zend_state.layout == ZEND_HASHED or (
        zend_state.layout == ZEND_PACKED and key.kind == INT_KEY and key.first == zend_state.used
    )
    if unlikely(
        not takes_next_bucket
        or zend_state.used == zend_state.size
        or node.pointer == Py_False
        or node.insertion_log is not None
    ):
        return add_entry_slow(node, key, value)
    return add_entry_unchecked(node, key, value)


cdef inline bint set_entry(Node node, Key *key, Zval value) except -1:
    """Insert or overwrite, and return whether key is new. Requires that node has no Handle."""
    cdef Py_ssize_t index = search_table(get_table(node), key)
    if likely(index == MISSING):
        add_entry(node, key, value)
    else:
        overwrite_value(node, index, value)
    return index == MISSING
