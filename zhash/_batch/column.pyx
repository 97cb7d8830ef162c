"""Reads the rows of a column, in any supported library's memory layout."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeUTF8

from zhash._core.compiler cimport prefetch
from zhash._core.cpython cimport decref, incref
from zhash._core.key cimport (
    FLOAT, INT, NAN_CODE, NONE_CODE, OBJECT_KEY, borrow_zval, make_constant_key, make_int_zval,
    make_object_zval, try_make_builtin_key,
)

cimport cython

include "chunk.pxi"
include "column_reader.pxi"
include "arrow_abi.pxi"
include "arrow_import.pxi"
