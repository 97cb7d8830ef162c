"""The readers: unserialize, maybe_unserialize and session_decode."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_XDECREF
from cpython.unicode cimport PyUnicode_Decode
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr, memcmp

from zhash._core.compiler cimport likely, load_word, unlikely
from zhash._core.cpython cimport get_ascii_data, get_str_length, is_ascii, merge_refcount, new_reference
from zhash._core.key cimport (
    STRING_OBJECT_KEY, Key, Zval, borrow_zval, box_zval, make_float_zval, make_int_key, make_int_zval,
    make_object_zval,
)
from zhash._core.layout cimport MISSING, get_first_index, get_index_at_offset, get_offset, get_value
from zhash._core.runtime cimport LockState, grow_stack, run_deferred_decrefs, unlock_object
from zhash._core.table cimport search_table, search_table_inline
from zhash._core.table_object cimport get_table, overwrite_value, presize_table
from zhash.php._format.tokens cimport (
    Cursor, find_value_in_cell, is_padding, raise_count_error, raise_parse_error, raise_token_error,
    read_body_size, read_class_name, read_closing_brace, read_constant, read_escaped_string, read_float,
    read_int, read_quoted_bytes, read_size, skip_payload,
)
from zhash.php._model.public_types cimport (
    Custom, EnumCase, get_or_create_ref, is_valid_class_name, new_object,
)
from zhash.php._model.value_model cimport (
    ZEND_HASHED, Binding, Instance, Node, acquire_global_lock, add_entry_unchecked, allocate_array_id,
    bind_to_new_reference, dereference_zval, get_reference, get_reference_value, init_zend_layout, is_binding,
    make_php_key, new_binding, new_node, set_entry, wrap_value,
)
from zhash.php._scalars.numbers cimport parse_integer_key
from zhash.php._scalars.strings cimport (
    ByteView, canonicalize_string, decode_utf8, get_string_bytes, is_string, is_whitespace,
)

cimport cython

include "back_references.pxi"
include "reader.pxi"
