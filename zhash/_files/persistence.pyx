"""save() and load(): write a mapping's table and next free key to a file, and read them back."""

from cpython.object cimport PyObject

import os

from zhash._core.runtime import import_module_before_fork

from zhash._base.base_mapping cimport get_next_free_key, set_next_free_key, share_entries
from zhash._core.file_image cimport attach_image, build_image
from zhash._core.layout cimport omit_values, omits_values
from zhash._core.runtime cimport LockState, lock_object, lock_objects, unlock_object, unlock_objects
from zhash._core.table_object cimport take_snapshot


import_module_before_fork("zhash._files.file_header")


cdef int save_mapping(BaseMapping mapping, object path) except -1:
    from zhash._files import file_header
    cdef LockState lock_state
    path = os.fspath(path)
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        snapshot = take_snapshot(mapping)
        next_key = get_next_free_key(mapping)
    finally:
        unlock_object(&lock_state)
    metadata, image = build_image(snapshot)
    snapshot = None  # So that a write by another thread need not clone the table.
    file_header.write_file(path, metadata, image, next_key)
    return 0


cdef int load_mapping(BaseMapping mapping, object path, bint use_mmap) except -1:
    from zhash._files import file_header
    cdef BaseMapping loaded = BaseMapping.__new__(BaseMapping)
    cdef LockState lock_state
    path = os.fsdecode(path)
    if omits_values(&mapping.table):
        omit_values(&loaded.table)
    try:
        data = file_header.read_file(path, use_mmap)
        with file_header.verify_checksum(data):
            metadata, image, next_key = file_header.split_file(data)
            attach_image(loaded, metadata, image)
    except ValueError as cause:
        raise ValueError(f"cannot load {path!r}: {cause}") from None
    set_next_free_key(loaded, next_key)
    lock_objects(&lock_state, <PyObject *>mapping, <PyObject *>loaded)
    try:
        return share_entries(mapping, loaded)
    finally:
        unlock_objects(&lock_state)
