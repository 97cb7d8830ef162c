"""The state that a mapping stores in addition to its table, and the writes that maintain that state."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport UINT64_MAX

from zhash._core.cpython cimport is_above_int64
from zhash._core.key cimport decref_zval
from zhash._core.runtime cimport queue_decref
from zhash._core.table cimport prefetch_entries
from zhash._core.table_object cimport clear_table, find_key_inline, find_key_with_hint, share_table

cimport cython

include "mutation.pxi"
include "insert_buffer.pxi"
