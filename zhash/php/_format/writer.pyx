"""serialize and session_encode, without recursion.

An exact list, tuple or dict is written directly, in a quarter of the instructions that converting it
would take. Any other Python value is first converted to a PHP value.
"""

from cpython.dict cimport PyDict_Next
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy

from zhash.php._errors import format_key_path
from zhash.php._format.options import get_codec, normalize_custom_values
from zhash.php._format.payload_scan import scan_payload
from zhash.php._scalars.lossless import encode_text_losslessly

from zhash._core.compiler cimport likely, unlikely
from zhash._core.cpython cimport (
    decref, get_ascii_data, get_float_value, get_object_size, get_str_length, incref, is_ascii,
    is_exact_bytes, is_exact_float, is_exact_int, is_exact_str, read_int64,
)
from zhash._core.key cimport (
    FLOAT, INT, INT_KEY, Key, Zval, borrow_zval, box_key, make_int_key, make_int_zval, make_object_zval,
)
from zhash._core.layout cimport (
    MISSING, advance_to_entry, box_entry_key, get_entry_key, get_index_at_offset, get_value,
)
from zhash._core.runtime cimport LockState, free_buffer, grow_buffer, grow_stack, lock_object, unlock_object
from zhash._core.table cimport search_table
from zhash._core.table_object cimport TableObject, delete_entry, get_table, insert_entry
from zhash.php._model.public_types cimport Custom, EnumCase, Object, is_valid_class_name
from zhash.php._model.value_model cimport (
    Binding, Handle, Instance, Node, Reference, Variable, acquire_global_lock, build_node_from_items,
    convert_to_php, has_non_numeric_prefix, is_binding, is_node, is_shared_reference, parse_str_as_int_key,
    snapshot_array, snapshot_reference_value,
)
from zhash.php._scalars.numbers cimport MAX_NUMBER_LENGTH, ROUND_TRIP_PRECISION, write_float, write_int
from zhash.php._scalars.strings cimport ByteView, get_string_bytes, is_canonical

cimport cython


cdef enum ContainerKind:
    NODE
    LIST  # Or a tuple.
    DICT

cdef struct WriteFrame:
    # An array or object that is being written. A Node cannot change, because it is a snapshot or part of one.
    # A Python container can, so its items are copied to Writer.items[first_item:end].
    PyObject *container
    ContainerKind kind
    size_t offset  # In the Node's table, or in Writer.items.
    size_t first_item
    size_t end
    PyObject *unshared_reference  # In value_numbers only while its array is open, to terminate a cycle.

cdef enum:
    TOKEN_OVERHEAD = 2 * MAX_NUMBER_LENGTH  # Bytes for a token's tag, number and punctuation.

cdef object UTF_8 = "utf-8"


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(4)
cdef class Writer:
    cdef char *start
    cdef char *position
    cdef char *end
    cdef bytes codec
    cdef object default
    cdef dict value_counts  # From custom_values, or None.
    cdef WriteFrame *frames
    cdef Py_ssize_t depth
    cdef Py_ssize_t frame_capacity
    cdef PyObject **items  # Owned references.
    cdef Py_ssize_t item_count
    cdef Py_ssize_t item_capacity
    cdef Py_ssize_t value_count  # Also the number of the current value.
    cdef Py_ssize_t last_known_number  # The number of the first opaque payload. Later ones are unknown.
    cdef object opaque_scan  # The PayloadScan of that payload.
    cdef TableObject value_numbers  # Keyed by the address of each object and Reference. Created lazily.
    cdef dict enum_cases  # Equal cases are one object in PHP.
    cdef list retained  # Keeps alive the objects that frames and value_numbers point to. Created lazily.

    def __dealloc__(self):
        release_items(self, 0)
        PyMem_Free(self.items)
        PyMem_Free(self.frames)
        free_buffer(self.start, self.end - self.start)


cdef inline void release_items(Writer writer, Py_ssize_t first) noexcept:
    while writer.item_count > first:
        writer.item_count -= 1
        decref(writer.items[writer.item_count])


cdef object retain_object(Writer writer, object obj):
    if writer.retained is None:
        writer.retained = []
    writer.retained.append(obj)
    return obj


# ---- Tokens

cdef int grow_output(Writer writer, Py_ssize_t extra_length) except -1:
    cdef Py_ssize_t used = writer.position - writer.start, size = max(2 * used + extra_length, 2048)
    cdef char *start = grow_buffer(writer.start, writer.end - writer.start, size)
    if not start:
        raise MemoryError
    writer.start, writer.position, writer.end = start, start + used, start + size
    return PyErr_CheckSignals()


cdef inline char *reserve_output(Writer writer, Py_ssize_t length) except NULL:
    if unlikely(writer.end - writer.position < length + TOKEN_OVERHEAD):
        grow_output(writer, length + TOKEN_OVERHEAD)
    return writer.position


cdef inline char *write_pair(char *out, char first, char second) noexcept:
    out[0], out[1] = first, second
    return out + 2


cdef inline int write_bytes(Writer writer, const char *data, Py_ssize_t length) except -1:
    memcpy(reserve_output(writer, length), data, length)
    writer.position += length
    return 0


cdef inline int write_int_token(Writer writer, char tag, int64_t number) except -1:
    cdef char *out = write_int(write_pair(reserve_output(writer, 0), tag, c':'), number)
    out[0] = c';'
    writer.position = out + 1
    return 0


cdef inline int write_float_token(Writer writer, double value) except -1:
    cdef char *out = write_pair(reserve_output(writer, 0), c'd', c':')
    out = write_float(out, value, ROUND_TRIP_PRECISION)
    out[0] = c';'
    writer.position = out + 1
    return 0


cdef inline int write_quoted_bytes(Writer writer, char tag, ByteView view, char terminator) except -1:
    cdef char *out = write_int(write_pair(reserve_output(writer, view.length), tag, c':'), view.length)
    out = write_pair(out, c':', c'"')
    memcpy(out, view.data, view.length)
    writer.position = write_pair(out + view.length, c'"', terminator)
    return 0


cdef inline object encode_string(Writer writer, object string, ByteView *view):
    """Like get_string_bytes(), but in the writer's encoding."""
    if unlikely(writer.codec is not None) and isinstance(string, str) and not is_ascii(<PyObject *>string):
        string = encode_text_losslessly(string, writer.codec.decode())
    return get_string_bytes(string, view)


cdef int write_quoted_string(Writer writer, char tag, object string, char terminator) except -1:
    cdef ByteView view
    _view_owner = encode_string(writer, string, &view)
    return write_quoted_bytes(writer, tag, view, terminator)


cdef int check_class_name(Writer writer, str class_name) except -1:
    """A multibyte character may contain an ASCII punctuation byte, which PHP rejects in a class name."""
    cdef ByteView view
    encoded = encode_string(writer, class_name, &view)
    if not is_valid_class_name(view):
        raise ValueError(f"the class name {class_name!r} is invalid in {writer.codec.decode()}: {encoded!r}")
    return 0


cdef inline int write_string_token(Writer writer, PyObject *string) except -1:
    if likely(is_exact_str(string) and is_ascii(string)):
        return write_quoted_bytes(
            writer, c's', ByteView(get_ascii_data(string), get_str_length(string)), c';'
        )
    return write_quoted_string(writer, c's', <object>string, c';')


cdef inline int write_body_size(Writer writer, Py_ssize_t size) except -1:
    writer.position = write_pair(write_int(reserve_output(writer, 0), size), c':', c'{')
    return 0


cdef inline bint try_write_scalar(Writer writer, Zval value) except -1:
    cdef PyObject *obj = value.word.object
    cdef int64_t number = value.word.integer
    if value.kind == FLOAT:
        write_float_token(writer, value.word.real)
    elif value.kind == INT or (is_exact_int(obj) and read_int64(obj, &number)):
        write_int_token(writer, c'i', number)
    elif is_exact_str(obj) or is_exact_bytes(obj):
        write_string_token(writer, obj)
    elif is_exact_float(obj):
        write_float_token(writer, get_float_value(obj))
    elif <object>obj is None:
        write_bytes(writer, "N;", 2)
    elif <object>obj is True or <object>obj is False:
        write_int_token(writer, c'b', <object>obj is True)
    else:
        return False
    return True


# ---- Back references

cdef Py_ssize_t find_value_number(Writer writer, object shared_value, Key *key) except -1:
    """Return the number of a Reference or object, or 0 if it has none. Set key to its value_numbers key."""
    cdef Py_ssize_t index
    if isinstance(shared_value, Variable):
        shared_value = (<Variable>shared_value).binding.reference
    if type(shared_value) is Reference and isinstance((<Reference>shared_value).value, Instance):
        shared_value = (<Reference>shared_value).value  # As in PHP, it has the object's number.
    if type(shared_value) is EnumCase:
        if writer.enum_cases is None:
            writer.enum_cases = {}
        shared_value = writer.enum_cases.setdefault(shared_value, shared_value)
    if writer.value_numbers is None:
        writer.value_numbers = TableObject.__new__(TableObject)
    make_int_key(<Py_ssize_t><PyObject *>shared_value, key)
    index = search_table(get_table(writer.value_numbers), key)
    return 0 if index == MISSING else get_value(get_table(writer.value_numbers), index).word.integer


cdef bint try_write_back_reference(Writer writer, object shared_value) except -1:
    """Write a back reference if shared_value has a number. Otherwise number it, and return False."""
    cdef Key key
    cdef Py_ssize_t number = find_value_number(writer, shared_value, &key)
    if not number:
        insert_entry(writer.value_numbers, &key, make_int_zval(writer.value_count))
        retain_object(writer, shared_value)
        return False
    if number > writer.last_known_number:
        raise ValueError(f"the number of a shared value is unknown: it {writer.opaque_scan.format_hint()}")
    if type(shared_value) is Reference:
        writer.value_count -= 1
    write_int_token(writer, c'R' if type(shared_value) is Reference else c'r', number)
    return True


cdef int write_custom(Writer writer, Custom custom) except -1:
    cdef Key key
    value_counts = (custom.value_counts or {}) | (writer.value_counts or {})
    scan = scan_payload(custom.class_name, custom.payload, value_counts)
    for number, _ in scan.back_references:
        target, expected_number = (custom.reference_targets or {}).get(number, (custom, custom.value_number))
        if number > writer.last_known_number or find_value_number(writer, target, &key) != expected_number:
            raise ValueError(
                f"the payload of a {custom.class_name} refers to value number {number} of the data that it "
                "was read from, but that number identifies a different value here"
            )
    if scan.value_count is not None:
        writer.value_count += scan.value_count
    elif writer.opaque_scan is None:
        writer.last_known_number, writer.opaque_scan = writer.value_count, scan
    write_quoted_string(writer, c'C', custom.class_name, c':')
    write_body_size(writer, len(custom.payload))
    write_bytes(writer, custom.payload, len(custom.payload))
    return write_bytes(writer, "}", 1)


# ---- Opening arrays and objects

cdef int grow_frame_stack(Writer writer) except -1:
    """Also detects a cycle of Python containers. Checking only on growth keeps the common path fast."""
    cdef Py_ssize_t level
    cdef set addresses = set() if writer.depth else None
    for level in range(writer.depth):
        if writer.frames[level].kind != NODE:
            container = <object>writer.frames[level].container
            if id(container) in addresses:
                raise ValueError(f"the {type(container).__name__} contains itself; a cycle requires a Ref")
            addresses.add(id(container))
    writer.frames = <WriteFrame *>grow_stack(writer.frames, &writer.frame_capacity, sizeof(WriteFrame))
    return 0


cdef inline int open_container(Writer writer, WriteFrame frame, Py_ssize_t count) except -1:
    if unlikely(writer.depth == writer.frame_capacity):
        grow_frame_stack(writer)
    writer.frames[writer.depth] = frame
    writer.depth += 1
    return write_body_size(writer, count)


cdef int check_encoded_keys_unique(Writer writer, Node node) except -1:
    """A lossy encoding may encode two different keys as the same bytes."""
    cdef size_t offset = 0, index
    cdef dict keys = {}
    encoding = writer.codec.decode()
    while advance_to_entry(get_table(node), &offset, &index):
        key = box_entry_key(get_table(node), index)
        try:
            encoded_key = key.encode(encoding, "surrogateescape") if type(key) is str else key
        except UnicodeEncodeError:
            return 0  # write_key() raises this error again, with the key path.
        if keys.setdefault(encoded_key, key) != key:
            raise ValueError(
                f"the keys {keys[encoded_key]!r} and {key!r} of {format_key_path(get_key_path(writer))} "
                f"are both {encoded_key!r} in {encoding}, so one value would be lost"
            )
    return 0


cdef inline int open_node(Writer writer, Node node, PyObject *unshared_reference) except -1:
    if unlikely(writer.codec is not None):
        check_encoded_keys_unique(writer, node)
    cdef WriteFrame frame = WriteFrame(<PyObject *>node, NODE, 0, 0, 0, unshared_reference)
    return open_container(writer, frame, get_table(node).count)


cdef inline int reserve_items(Writer writer, Py_ssize_t count) except -1:
    while writer.item_capacity - writer.item_count < count:
        writer.items = <PyObject **>grow_stack(writer.items, &writer.item_capacity, sizeof(PyObject *))
    return 0


cdef inline void push_item(Writer writer, PyObject *item) noexcept:
    incref(item)
    writer.items[writer.item_count] = item
    writer.item_count += 1


cdef inline bint is_normalized_key(Writer writer, PyObject *key) noexcept:
    """Whether PHP stores key without coercion, so that it cannot become equal to another key."""
    cdef int64_t number
    if is_exact_str(key) and likely(has_non_numeric_prefix(key)):
        return True
    if is_exact_int(key):
        return read_int64(key, &number)
    if not is_canonical(key) or (writer.codec is not None and not is_ascii(key)):
        return False
    return not parse_str_as_int_key(<str>key, &number)


cdef bint try_push_items(Writer writer, object container) except -1:
    """Push the items onto writer.items. Stop and return False at a dict key that needs conversion."""
    cdef Py_ssize_t position = 0
    cdef PyObject *key
    cdef PyObject *value
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>container)
    try:
        if type(container) is not dict:
            reserve_items(writer, get_object_size(<PyObject *>container))
            for position in range(get_object_size(<PyObject *>container)):
                push_item(writer, PySequence_Fast_ITEMS(container)[position])
            return True
        reserve_items(writer, 2 * len(<dict>container))
        while PyDict_Next(container, &position, &key, &value):
            if unlikely(not is_normalized_key(writer, key)):
                return False
            push_item(writer, key)
            push_item(writer, value)
        return True
    finally:
        unlock_object(&lock_state)


cdef bint try_open_builtin_container(Writer writer, object container) except -1:
    cdef ContainerKind kind = DICT if type(container) is dict else LIST
    cdef Py_ssize_t first = writer.item_count, pushed_count
    if kind == LIST and type(container) is not list and type(container) is not tuple:
        return False
    if not try_push_items(writer, container):
        release_items(writer, first)
        return False
    pushed_count = writer.item_count - first
    write_bytes(writer, "a:", 2)
    cdef WriteFrame frame = WriteFrame(<PyObject *>container, kind, first, first, writer.item_count, NULL)
    open_container(writer, frame, pushed_count // 2 if kind == DICT else pushed_count)
    return True


# ---- Values. For an array or object, these write the header and push a frame.

cdef int write_shared_value(Writer writer, object value, bint is_unshared) except -1:
    """Write a Reference, an object or a resource."""
    cdef PyObject *unshared_reference = <PyObject *>value if is_unshared else NULL
    if is_unshared and type((<Reference>value).value) is not Node:
        value = (<Reference>value).value
    if isinstance(value, (Reference, Instance)) and try_write_back_reference(writer, value):
        return 0
    if type(value) is Reference:
        value = retain_object(writer, snapshot_reference_value(<Reference>value))
    if unlikely(writer.codec is not None) and isinstance(value, Instance):
        check_class_name(writer, value.class_name)
    if type(value) is Node:
        write_bytes(writer, "a:", 2)
        open_node(writer, <Node>value, unshared_reference)
    elif type(value) is Object:
        properties = retain_object(writer, snapshot_array((<Object>value).properties))
        write_quoted_string(writer, c'O', (<Object>value).class_name, c':')
        open_node(writer, <Node>properties, NULL)
    elif type(value) is EnumCase:
        write_quoted_string(writer, c'E', f"{value.class_name}:{value.case}", c';')
    elif type(value) is Custom:
        write_custom(writer, <Custom>value)
    elif not try_write_scalar(writer, borrow_zval(value)):
        write_int_token(writer, c'i', 0)  # PHP writes a resource as 0.
    return 0


cdef int write_non_scalar(Writer writer, Zval value, bint is_unshared) except -1:
    if is_node(value):
        write_bytes(writer, "a:", 2)
        return open_node(writer, <Node>value.word.object, NULL)
    if is_binding(value):
        return write_shared_value(writer, (<Binding>value.word.object).reference, is_unshared)
    return write_shared_value(writer, <object>value.word.object, False)


cdef inline int write_element(Writer writer, Node node, size_t index) except -1:
    cdef Zval value = get_value(get_table(node), index)
    writer.value_count += 1
    if try_write_scalar(writer, value):
        return 0
    return write_non_scalar(writer, value, not is_shared_reference(node, index))


cdef int convert_and_write_item(Writer writer, object item) except -1:
    value = retain_object(writer, convert_to_php(item, writer.default, writer.codec))
    return try_write_scalar(writer, borrow_zval(value)) or write_non_scalar(writer, borrow_zval(value), False)


cdef inline int write_python_value(Writer writer, PyObject *item) except -1:
    writer.value_count += 1
    if try_write_scalar(writer, make_object_zval(item)) or try_open_builtin_container(writer, <object>item):
        return 0
    return convert_and_write_item(writer, <object>item)


cdef inline int write_key(Writer writer, Node node, size_t index) except -1:
    cdef Key key
    get_entry_key(get_table(node), index, &key)
    if key.kind == INT_KEY:
        return write_int_token(writer, c'i', key.first)
    if likely(key.object != NULL):
        return write_string_token(writer, key.object)
    return write_quoted_string(writer, c's', box_key(&key), c';')


cdef int close_container(Writer writer) except -1:
    cdef WriteFrame *frame = &writer.frames[writer.depth - 1]
    cdef Key key
    writer.depth -= 1
    if frame.kind != NODE:
        release_items(writer, frame.first_item)
    elif frame.unshared_reference:
        make_int_key(<Py_ssize_t>frame.unshared_reference, &key)  # By address: its value may have changed.
        delete_entry(writer.value_numbers, search_table(get_table(writer.value_numbers), &key))
    return write_bytes(writer, "}", 1)


cdef int write_open_containers(Writer writer) except -1:
    cdef WriteFrame *frame
    cdef PyObject *node
    cdef size_t index
    while writer.depth:
        frame = &writer.frames[writer.depth - 1]
        node = frame.container
        if frame.kind == NODE and advance_to_entry(get_table(<Node>node), &frame.offset, &index):
            write_key(writer, <Node>node, index)
            write_element(writer, <Node>node, index)
        elif frame.kind != NODE and frame.offset < frame.end:
            index = frame.offset
            if frame.kind == DICT:
                frame.offset += 2
                try_write_scalar(writer, make_object_zval(writer.items[index]))
            else:
                frame.offset += 1
                write_int_token(writer, c'i', index - frame.first_item)
            write_python_value(writer, writer.items[frame.offset - 1])
        else:
            close_container(writer)
    return 0


# ---- Entry points

cdef list get_key_path(Writer writer):
    """Return the keys from the root to the value that is being written."""
    cdef WriteFrame frame
    cdef Py_ssize_t level
    cdef list keys = []
    for level in range(writer.depth):
        frame = writer.frames[level]
        if frame.kind == NODE:
            table = get_table(<Node>frame.container)
            keys.append(box_entry_key(table, get_index_at_offset(table, frame.offset - 1)))
        elif frame.kind == DICT:
            keys.append(<object>writer.items[frame.offset - 2])
        else:
            keys.append(frame.offset - 1 - frame.first_item)
    return keys


cdef Writer create_writer(object default, object encoding, object custom_values):
    cdef Writer writer = Writer.__new__(Writer)
    if default is not None and not callable(default):
        raise TypeError(f"default must be callable or None, not {type(default).__name__}")
    writer.default, writer.last_known_number = default, PY_SSIZE_T_MAX
    if encoding is not UTF_8:
        writer.codec = get_codec(encoding)
    if custom_values is not None:
        writer.value_counts = normalize_custom_values(custom_values)
    return writer


cdef int write_root(Writer writer, object value) except -1:
    cdef Reference reference = None
    if isinstance(value, Variable):
        value = retain_object(writer, snapshot_reference_value((<Variable>value).binding.reference))
    elif isinstance(value, Handle):
        reference = (<Handle>value).reference
    if reference is not None and reference.is_root:
        writer.value_count += 1
        write_shared_value(writer, reference, False)
    else:
        write_python_value(writer, <PyObject *>value)
    return write_open_containers(writer)


def serialize(value, /, *, default=None, encoding="utf-8", custom_values=None):
    """Return the bytes that PHP's serialize writes. Lists, tuples and mappings are arrays.

    default(value) returns a substitute for a value of a type that PHP lacks. Raises ValueError if
    a Custom payload makes the number of a back reference unknown or wrong.

    >>> serialize({"id": 7})
    b'a:1:{s:2:"id";i:7;}'
    """
    cdef Writer writer = create_writer(default, encoding, custom_values)
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        write_root(writer, value)
    except UnicodeEncodeError as error:
        error.reason = f"{error.reason}, in {format_key_path(get_key_path(writer))}"
        raise
    finally:
        unlock_object(&lock_state)
    return writer.start[:writer.position - writer.start]


cdef int write_session_variable(Writer writer, Node variables, size_t index) except -1:
    cdef ByteView view
    name = box_entry_key(get_table(variables), index)
    if type(name) is not str:
        raise ValueError(f"a session variable name cannot be an int, which PHP would drop: {name!r}")
    if "|" in name:
        raise ValueError(f"a session variable name cannot contain '|': {name!r}")
    try:
        encoded = encode_string(writer, name, &view)
        if memchr(view.data, c'|', view.length):
            raise ValueError(
                f"a session variable name cannot contain the delimiter '|': "
                f"{name!r} is {encoded!r} in {writer.codec.decode()}"
            )
        write_bytes(writer, view.data, view.length)
        write_bytes(writer, "|", 1)
        write_element(writer, variables, index)
        write_open_containers(writer)
    except UnicodeEncodeError as error:
        error.reason = f"{error.reason}, in {format_key_path([name] + get_key_path(writer))}"
        raise
    return 0


def session_encode(variables, /, *, default=None, encoding="utf-8", custom_values=None):
    """Return a mapping of variables in PHP's default session format. The options are those of serialize.

    A name cannot be an int, and its encoded bytes cannot contain "|".

    >>> session_encode({"visits": 3})
    b'visits|i:3;'
    """
    cdef Writer writer = create_writer(default, encoding, custom_values)
    cdef Node node = build_node_from_items(variables, False, default, writer.codec)
    cdef size_t offset = 0, index
    cdef LockState lock_state
    reserve_output(writer, 0)
    acquire_global_lock(&lock_state)
    try:
        if writer.codec is not None:
            check_encoded_keys_unique(writer, node)
        while advance_to_entry(get_table(node), &offset, &index):
            write_session_variable(writer, node, index)
    finally:
        unlock_object(&lock_state)
    return writer.start[:writer.position - writer.start]
