"""Parses serialised data into PHP values, without recursion and without running code that it names."""

from zhash.php._errors import emit_conversion_warning
from zhash.php._format.options import get_codec, normalize_custom_values
from zhash.php._scalars.lossless import encode_text_losslessly, is_lossless_decoding


cdef enum KeyCoercion:
    ARRAY_KEYS  # "7" is 7.
    LITERAL_KEYS  # A class with __serialize may write either.
    STRING_KEYS  # stdClass has no such method, so 7 is "7".

cdef struct ReadFrame:  # An array or object that is being read.
    PyObject *node  # Borrowed from the element that stores it.
    Py_ssize_t count
    Py_ssize_t remaining
    KeyCoercion coercion

cdef enum:
    MIN_ENTRY_LENGTH = 6  # i:0;N;
    KEY_CACHE_BITS = 11
    MAX_CACHED_KEY_LENGTH = 64
    MAX_POOLED_FRAMES = 256
    SIGNAL_INTERVAL = 1 << 16

cdef object NOT_A_NUMBER = float("nan")
cdef object UTF_8 = "utf-8"


@cython.internal
cdef class BackReferenceFound(Exception):
    """Restarts the parse with a BackReferenceTable. The first pass has none, since most data needs none."""


@cython.final
@cython.internal
@cython.no_gc
cdef class Workspace:
    """The key cache and the frame stack, which are pooled between calls."""

    # Recent ASCII keys, which rows repeat. Without this cache, reading rows takes 1.5 times the instructions.
    cdef PyObject *key_cache[1 << KEY_CACHE_BITS]
    cdef ReadFrame *frames
    cdef Py_ssize_t capacity  # Of frames.

    def __cinit__(self):
        merge_refcount(<PyObject *>self)

    def __dealloc__(self):
        cdef int i
        PyMem_Free(self.frames)
        for i in range(1 << KEY_CACHE_BITS):
            Py_XDECREF(self.key_cache[i])


cdef Workspace pooled_workspace = None


cdef Workspace exchange_workspace(Workspace workspace):
    global pooled_workspace
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    workspace, pooled_workspace = pooled_workspace, workspace
    unlock_object(&lock_state)
    return workspace


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(4)
cdef class Reader:
    cdef Cursor cursor
    cdef bint returns_bytes
    cdef bint accepts_padding  # Around a database cell.
    cdef bint validates_only  # If set, a back reference that depends on a payload is not an error.
    cdef Py_ssize_t max_depth
    cdef bytes codec
    cdef dict value_counts  # From custom_values, or None.
    cdef Py_ssize_t presize_budget  # Entries that the data could still contain. Limits preallocation.
    cdef ReadFrame *frames  # Equal to workspace.frames.
    cdef Py_ssize_t depth
    cdef BackReferenceTable back_references  # None in the first pass.
    cdef dict enum_cases
    cdef object key_owner  # Keeps the current key's object alive, unless key_cache does.
    cdef Workspace workspace


cdef int raise_reader_error(Reader reader, str message) except -1:
    return raise_parse_error(&reader.cursor, reader.cursor.position, message)


# ---- Decoding

cdef str decode_with_codec(Reader reader, ByteView view, str description, bint is_name):
    """Raises UnserializeError if encoding the result would not reproduce the bytes of view."""
    cdef str decoded = PyUnicode_Decode(view.data, view.length, reader.codec, "surrogateescape")
    if is_ascii(<PyObject *>decoded) and len(decoded) == view.length:
        return decoded
    data, encoding = view.data[:view.length], reader.codec.decode()
    is_lossless = is_lossless_decoding(decoded, data, encoding)
    # A name is stored in canonical form, in which surrogate escapes that are valid UTF-8 are merged.
    if not is_lossless or (is_name and canonicalize_string(decoded) != decoded):
        option = "encoding='latin-1'" if is_name else "strings=bytes"
        message = f"the {description} {data[:80]!r} does not round-trip in {encoding}"
        raise_reader_error(reader, f"{message}; {option} preserves the bytes")
    return decoded


cdef inline str decode_name(Reader reader, ByteView view, str description):
    if likely(reader.codec is None):
        return decode_utf8(view.data, view.length)
    return decode_with_codec(reader, view, description, True)


# ---- Keys

cdef str decode_key(Reader reader, const char *data, Py_ssize_t length):
    return decode_name(reader, ByteView(data, length), "key")


cdef PyObject *decode_and_cache_key(Reader reader, ByteView view, PyObject **cache_slot) except NULL:
    cdef PyObject *evicted = cache_slot[0]
    name = decode_key(reader, view.data, view.length)
    if is_ascii(<PyObject *>name) and view.length <= MAX_CACHED_KEY_LENGTH:
        hash(name)  # Caches the hash in the str, where tables reuse it.
        cache_slot[0] = new_reference(name)
        Py_XDECREF(evicted)
        return cache_slot[0]
    reader.key_owner = name
    return <PyObject *>reader.key_owner


cdef inline uint64_t load_first_word(const char *data, Py_ssize_t length) noexcept:
    """Return the first min(length, 8) bytes. The load may start in the object header before data."""
    if length >= 8:
        return load_word(data)
    return load_word(data + length - 8) >> (64 - 8 * length) if length else 0


cdef inline PyObject *intern_key(Reader reader, ByteView view) except NULL:
    """Return the key as a str. The reference is borrowed, and is valid until the next key is read."""
    cdef uint64_t first_word = load_first_word(view.data, view.length)
    cdef uint64_t last_word = load_word(view.data + view.length - 8) if view.length > 8 else 0
    cdef PyObject **cache_slot = &reader.workspace.key_cache[
        ((first_word * 31 + last_word) * 0x9E3779B97F4A7C15ULL) >> (64 - KEY_CACHE_BITS)
    ]
    cdef PyObject *name = cache_slot[0]
    if unlikely(
        not name
        or get_str_length(name) != view.length
        or load_first_word(get_ascii_data(name), view.length) != first_word
        or (view.length > 8 and load_word(get_ascii_data(name) + view.length - 8) != last_word)
        or (view.length > 16 and memcmp(get_ascii_data(name), view.data, view.length))
    ):
        return decode_and_cache_key(reader, view, cache_slot)
    return name


cdef inline int read_key(Reader reader, KeyCoercion coercion, Key *key) except -1:
    cdef Cursor *cursor = &reader.cursor
    cdef ByteView view
    cdef int64_t number
    cdef Key key_copy  # Passing the address of key to a call would force key out of registers.
    if cursor.position[0] == c's':
        read_quoted_bytes(cursor, c';', &view)
        if unlikely(view.data[0] <= c'9') and coercion == ARRAY_KEYS and parse_integer_key(view, &number):
            make_int_key(number, key)
        else:
            key[0] = Key(intern_key(reader, view), 0, 0, 0, STRING_OBJECT_KEY)
    elif likely(cursor.position[0] == c'i' and coercion != STRING_KEYS):
        make_int_key(read_int(cursor), key)
    else:
        reader.key_owner = make_php_key(read_rare_key(reader), coercion != ARRAY_KEYS, &key_copy)
        key[0] = key_copy
    return 0


cdef str read_rare_key(Reader reader):
    cdef Cursor *cursor = &reader.cursor
    cdef char tag = cursor.position[0]
    cdef bytes name
    if tag == c'S':
        name = read_escaped_string(cursor)
        return decode_key(reader, name, len(name))
    if tag == c'i':
        return str(read_int(cursor))
    if tag == c'd':
        read_float(cursor)
    elif tag == c'a':
        read_size(cursor, c':', c'{')
    elif tag in b"rR":
        read_size(cursor, c';', 0)
    elif tag not in b"OCE":
        read_constant(cursor)
    raise_reader_error(reader, "a key must be an integer or a string")


# ---- Values

cdef inline object make_string_value(Reader reader, ByteView view):
    if unlikely(reader.returns_bytes):
        return view.data[:view.length]
    if likely(reader.codec is None):
        return decode_utf8(view.data, view.length)
    return decode_with_codec(reader, view, "string", False)


cdef inline Node open_container(Reader reader, Py_ssize_t count, KeyCoercion coercion):
    cdef Node node = new_node()
    if unlikely(reader.depth >= reader.max_depth):
        raise_reader_error(reader, f"the nesting depth exceeds max_depth={reader.max_depth}")
    if unlikely(reader.depth == reader.workspace.capacity):
        reader.frames = <ReadFrame *>grow_stack(reader.frames, &reader.workspace.capacity, sizeof(ReadFrame))
        reader.workspace.frames = reader.frames
    init_zend_layout(node, count, ZEND_HASHED)
    reader.frames[reader.depth] = ReadFrame(<PyObject *>node, count, count, coercion)
    reader.depth += 1
    return node


cdef inline Node read_array(Reader reader):
    cdef Py_ssize_t count = read_size(&reader.cursor, c':', c'{')
    if not count:
        read_closing_brace(&reader.cursor)
        return new_node()
    if unlikely(count > (reader.cursor.end - reader.cursor.position) // 2):  # PHP's bound, so offsets match.
        raise_count_error(&reader.cursor, reader.cursor.position, count, "entries")
    return open_container(reader, count, ARRAY_KEYS)


cdef object read_object(Reader reader):
    cdef ByteView view
    read_class_name(&reader.cursor, &view)
    cdef str name = decode_name(reader, view, "class name")
    cdef Py_ssize_t count = read_body_size(&reader.cursor, True)
    cdef bint is_std_class = len(name) == 8 and name.lower() == "stdclass"
    return new_object(name, open_container(reader, count, STRING_KEYS if is_std_class else LITERAL_KEYS))


cdef Custom read_custom(Reader reader):
    cdef ByteView name
    read_class_name(&reader.cursor, &name)
    cdef Py_ssize_t length = read_body_size(&reader.cursor, False)
    cdef const char *start = reader.cursor.position
    skip_payload(&reader.cursor, length)
    cdef Custom custom = Custom(decode_name(reader, name, "class name"), start[:length])
    custom.value_counts = reader.value_counts
    if reader.codec is not None:
        custom.encoding = reader.codec.decode()
    if reader.back_references is not None:
        register_payload(reader.back_references, custom)
    elif b"r:" in custom.payload or b"R:" in custom.payload:
        raise BackReferenceFound
    return custom


cdef EnumCase read_enum_case(Reader reader):
    cdef const char *token = reader.cursor.position
    cdef ByteView view
    read_quoted_bytes(&reader.cursor, c';', &view)
    name = view.data[:view.length]
    if reader.enum_cases is None:
        reader.enum_cases = {}
    if name not in reader.enum_cases:
        class_name, _, case = name.partition(b":")
        if not case or not is_valid_class_name(ByteView(view.data, len(class_name))):
            error_position = token if name else token + 2
            raise_parse_error(&reader.cursor, error_position, f"{name[:80]!r} is not a 'Class:Case' name")
        reader.enum_cases[name] = EnumCase(
            decode_name(reader, ByteView(class_name, len(class_name)), "class name"),
            decode_name(reader, ByteView(case, len(case)), "enum case"),
        )
    return reader.enum_cases[name]


cdef Py_ssize_t find_element_offset(Node node, Key key) noexcept:
    """Return the offset of key in node, or the offset that it will have once it is appended."""
    cdef Py_ssize_t index = search_table(get_table(node), &key)
    return get_table(node).count if index == MISSING else get_offset(get_table(node), index)


cdef object read_back_reference(Reader reader, Node node, Key key):
    cdef bint is_reference = reader.cursor.position[0] == c'R'
    cdef Py_ssize_t number = read_size(&reader.cursor, c';', 0)
    if reader.back_references is None:
        raise BackReferenceFound
    if reader.validates_only and depends_on_payload(reader.back_references, number):
        return None
    try:
        offset = find_element_offset(node, key)
        return resolve_back_reference(reader.back_references, number, is_reference, node, offset)
    except LookupError as error:
        message = f"the back reference to value {number} {error}"
    raise_reader_error(reader, message)


cdef object read_rare_value(Reader reader, Node node, Key key):
    cdef char tag = reader.cursor.position[0]
    cdef bytes string
    if tag == c'O':
        return read_object(reader)
    if tag == c'C':
        return read_custom(reader)
    if tag == c'E':
        return read_enum_case(reader)
    if tag in b"rR":
        return read_back_reference(reader, node, key)
    if tag == c'S':
        string = read_escaped_string(&reader.cursor)
        return make_string_value(reader, ByteView(string, len(string)))
    raise_token_error(&reader.cursor)


cdef int replace_element(Node node, Key key, Zval value) except -1:
    set_entry(node, &key, value)
    run_deferred_decrefs()
    return 0


cdef inline int read_element(Reader reader, Node node, Key *key) except -1:
    """Read a value into node[key]. An array or object is stored empty, and filled by the caller."""
    cdef char tag = reader.cursor.position[0]
    cdef Zval value
    cdef ByteView view
    if unlikely(reader.back_references is not None) and tag != c'R':
        register_element(reader.back_references, node, find_element_offset(node, key[0]))
    if tag == c'i':
        value = make_int_zval(read_int(&reader.cursor))
    elif tag == c'b' or tag == c'N':
        value = make_object_zval(read_constant(&reader.cursor))
    elif tag == c'd':
        value = make_float_zval(read_float(&reader.cursor))
        if unlikely(value.word.real != value.word.real):
            value = borrow_zval(NOT_A_NUMBER)
    else:
        if tag == c's':
            read_quoted_bytes(&reader.cursor, c';', &view)
            obj = make_string_value(reader, view)
        else:
            obj = read_array(reader) if tag == c'a' else read_rare_value(reader, node, key[0])
        value = borrow_zval(obj)
    if likely(search_table_inline(get_table(node), key) == MISSING):
        return add_entry_unchecked(node, key, value)
    return replace_element(node, key[0], value)


cdef int read_open_containers(Reader reader) except -1:
    cdef PyObject *node
    cdef ReadFrame *frame
    cdef Key key
    cdef size_t element_count = 0
    while True:
        while reader.depth and not reader.frames[reader.depth - 1].remaining:
            read_closing_brace(&reader.cursor)
            reader.depth -= 1
        if not reader.depth:
            return 0
        element_count += 1
        if unlikely(element_count % SIGNAL_INTERVAL == 0):
            PyErr_CheckSignals()
        frame = &reader.frames[reader.depth - 1]
        node = frame.node
        read_key(reader, frame.coercion, &key)
        if frame.remaining == frame.count and frame.count <= reader.presize_budget:
            reader.presize_budget -= frame.count
            presize_table(<Node>node, key, frame.count)
        frame.remaining -= 1
        read_element(reader, <Node>node, &key)


cdef int read_and_append_value(Reader reader, Node values) except -1:
    """Read one complete value and append it to values, so that back references have an element to target."""
    cdef Key key
    make_int_key(get_table(values).count, &key)
    read_element(reader, values, &key)
    return read_open_containers(reader)


cdef object read_root(Reader reader):
    if reader.back_references is None and reader.cursor.position[0] == c'a':  # Saves one Node.
        root = read_array(reader)
        read_open_containers(reader)
        return root
    cdef Node values = new_node()
    read_and_append_value(reader, values)
    return box_zval(get_value(get_table(values), get_first_index(get_table(values))))


# ---- Entry points

ctypedef object (*ParseFunction)(Reader reader)


cdef inline bint is_at_end(Reader reader) noexcept:
    """Whether only whitespace, or padding if it is accepted, follows the cursor."""
    cdef const char *position = reader.cursor.position
    while position < reader.cursor.end and (
        is_whitespace(position[0]) or (reader.accepts_padding and is_padding(position[0]))
    ):
        position += 1
    return position == reader.cursor.end


cdef object parse_single_value(Reader reader):
    cdef LockState lock_state
    value = read_root(reader)
    if not is_at_end(reader):
        raise_reader_error(reader, "trailing data after the value")
    if type(value) is not Binding:
        return wrap_value(value)
    (<Binding>value).reference.is_root = True
    acquire_global_lock(&lock_state)
    try:
        return get_reference_value((<Binding>value).reference)
    finally:
        unlock_object(&lock_state)


cdef object parse_session(Reader reader):
    cdef Cursor *cursor = &reader.cursor
    cdef Node values = new_node(), variables = new_node()
    cdef const char *separator
    cdef Key key
    cdef Py_ssize_t offset
    names = []
    while not is_at_end(reader):
        separator = <const char *>memchr(cursor.position, c'|', cursor.end - cursor.position)
        if not separator:
            raise_reader_error(reader, "a session variable name is not followed by '|'")
        names.append(decode_key(reader, cursor.position, separator - cursor.position))
        cursor.position = separator + 1
        read_and_append_value(reader, values)
    table = get_table(values)
    for offset in range(len(names)):
        _key_owner = make_php_key(names[offset], False, &key)
        set_entry(variables, &key, get_value(table, get_index_at_offset(table, offset)))
    return wrap_value(variables)


cdef Reader create_reader(object strings, Py_ssize_t max_depth, object encoding, object custom_values):
    cdef Reader reader = Reader.__new__(Reader)
    if strings is not str and strings is not bytes:
        raise ValueError(f"strings must be the type str or bytes, not {strings!r}")
    if max_depth < 0:
        raise ValueError(f"max_depth must be non-negative, not {max_depth}")
    reader.returns_bytes, reader.max_depth = strings is bytes, max_depth
    if encoding is not UTF_8:
        reader.codec = get_codec(encoding)
    if custom_values is not None:
        reader.value_counts = normalize_custom_values(custom_values)
    return reader


cdef inline object run_parser(Reader reader, ByteView view, Py_ssize_t start, ParseFunction parse):
    reader.cursor = Cursor(view.data + start, view.data, view.data + view.length, False)
    reader.depth, reader.presize_budget = 0, view.length // MIN_ENTRY_LENGTH
    return parse(reader)


cdef object read_data(Reader reader, object data, ParseFunction parse):
    cdef Py_ssize_t start = 0
    cdef ByteView view
    if not is_string(data):
        data = bytes(memoryview(data))
    elif unlikely(reader.codec is not None) and isinstance(data, str):
        data = encode_text_losslessly(str.__str__(data), reader.codec.decode())
    _view_owner = get_string_bytes(data, &view)
    if view.length >= 3 and not memcmp(view.data, b"\xef\xbb\xbf", 3):  # A UTF-8 byte order mark.
        start = 3
    if reader.accepts_padding and parse == parse_single_value:  # A session name may start with padding.
        while start < view.length and is_padding(view.data[start]):
            start += 1
    reader.max_depth = reader.max_depth or view.length
    reader.workspace = exchange_workspace(None)
    if reader.workspace is None:  # Another thread, or an outer call, is using the pooled one.
        reader.workspace = Workspace.__new__(Workspace)
    reader.frames = reader.workspace.frames
    try:
        try:
            result = run_parser(reader, view, start, parse)
        except BackReferenceFound:
            reader.back_references = BackReferenceTable()
        if reader.back_references is not None:
            result = run_parser(reader, view, start, parse)
    finally:
        if reader.workspace.capacity <= MAX_POOLED_FRAMES:
            exchange_workspace(reader.workspace)
    if reader.cursor.has_clamped_int and not reader.validates_only:
        emit_conversion_warning("unserialize(): Numerical result out of range")
    return result


def unserialize(data, /, *, strings=str, Py_ssize_t max_depth=4096, encoding="utf-8", custom_values=None):
    """Read one value in PHP's serialize format, from a bytes-like object or a str.

    With strings=bytes, string values (not keys) are returned as bytes. As in PHP, max_depth=0
    disables the nesting limit. custom_values maps a class name to the number of values in its
    `C:` payload. Raises UnserializeError for corrupt data.

    >>> unserialize(b'a:1:{s:2:"id";i:7;}')
    Array({'id': 7})
    """
    return read_data(create_reader(strings, max_depth, encoding, custom_values), data, parse_single_value)


def maybe_unserialize(
    cell, /, *, strings=str, Py_ssize_t max_depth=4096, encoding="utf-8", custom_values=None
):
    """Unserialise cell if is_serialized(cell), or else return it. Corrupt data raises UnserializeError.

    >>> maybe_unserialize("i:7;"), maybe_unserialize("plain"), maybe_unserialize(None)
    (7, 'plain', None)
    """
    cdef Reader reader = create_reader(strings, max_depth, encoding, custom_values)
    reader.accepts_padding = True
    return read_data(reader, cell, parse_single_value) if find_value_in_cell(cell) >= 0 else cell


def session_decode(data, /, *, strings=str, Py_ssize_t max_depth=4096, encoding="utf-8", custom_values=None):
    """Read a session in PHP's default format into an Array. The options are those of unserialize.

    >>> session_decode(b"visits|i:3;")
    Array({'visits': 3})
    """
    return read_data(create_reader(strings, max_depth, encoding, custom_values), data, parse_session)


def validate_data(bytes data not None, bint is_session, /):
    """Raise UnserializeError if data is corrupt. Return the variable names if is_session, or else []."""
    cdef Reader reader = create_reader(bytes, 0, UTF_8, None)
    reader.validates_only = reader.accepts_padding = True
    if is_session:
        return list(read_data(reader, data, parse_session))
    read_data(reader, data, parse_single_value)
    return []
