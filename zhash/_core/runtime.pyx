"""The allocator for tables, and locks with their deferred decrefs."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.pystate cimport (
    PyInterpreterState, PyInterpreterState_ThreadHead, PyThreadState, PyThreadState_Get, PyThreadState_Next,
)
from libc.string cimport memcpy

from zhash._core.compiler cimport HAS_MMAP, map_pages, remap_pages, request_huge_pages, unmap_pages
from zhash._core.cpython cimport (
    get_innermost_tag, get_outer_tag, get_section, is_section_active, reset_lock, section_has_lock,
)

include "allocator.pxi"
include "locks.pxi"
include "fork_recovery.pxi"
