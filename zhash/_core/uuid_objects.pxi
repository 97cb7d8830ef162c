"""Reads and creates uuid.UUID objects through their slots. zhash does not import uuid until it needs one."""

import importlib


cdef extern from "Python.h":
    PyObject *PyImport_GetModuleDict()
    PyObject *get_dict_item "PyDict_GetItem"(PyObject *mapping, object key)
    PyObject *get_module_dict "PyModule_GetDict"(PyObject *module)
    bint is_module "PyModule_Check"(PyObject *obj)
    bint is_class "PyType_Check"(PyObject *obj)

cdef struct UuidLayout:
    Py_ssize_t int_offset
    Py_ssize_t safety_offset
    PyObject *safeties[3]  # The members of SafeUUID, by get_uuid_safety().

cdef UuidLayout uuid_layout
ctypedef bint (*FindFunction)() noexcept nogil


cdef PyTypeObject *find_uuid_module_class(object name) noexcept:
    cdef PyObject *module = get_dict_item(PyImport_GetModuleDict(), "uuid")
    if not module or not is_module(module):
        return NULL
    cdef PyObject *cls = get_dict_item(get_module_dict(module), name)
    return <PyTypeObject *>cls if cls and is_class(cls) else NULL


cdef Py_ssize_t find_slot_offset(PyTypeObject *cls, object name) noexcept:
    cdef PyObject *descriptor = lookup_type_attribute(cls, name)
    return get_member_offset(descriptor) if descriptor and is_member_descriptor(descriptor) else 0


cdef bint find_uuid_class() noexcept:
    """Set uuid_class if the uuid module is imported. It runs no Python code, so a write may call it."""
    global uuid_class, uuid_layout
    cdef PyTypeObject *cls = find_uuid_module_class("UUID")
    cdef PyTypeObject *safety_class = find_uuid_module_class("SafeUUID")
    cdef PyObject *members = lookup_type_attribute(safety_class, "_member_map_") if safety_class else NULL
    cdef UuidLayout layout
    cdef int safety
    if not cls or not members:
        return False
    layout.int_offset, layout.safety_offset = find_slot_offset(cls, "int"), find_slot_offset(cls, "is_safe")
    layout.safeties[0], layout.safeties[1] = get_dict_item(members, "unknown"), get_dict_item(members, "safe")
    layout.safeties[2] = get_dict_item(members, "unsafe")
    for safety in range(3):
        if not (layout.int_offset and layout.safety_offset and layout.safeties[safety]):
            return False
        incref(layout.safeties[safety])  # Never released, like the class.
    incref(<PyObject *>cls)
    uuid_layout = layout
    publish_pointer(<void **>&uuid_class, cls)
    return True


cdef int import_uuid_class() except -1:
    if not uuid_class:
        importlib.import_module("uuid")
        if not find_uuid_class():
            raise ImportError("uuid.UUID does not have the slots int and is_safe")
    return 0


cdef inline PyObject **get_uuid_slot(PyObject *obj, Py_ssize_t offset) noexcept nogil:
    return <PyObject **>(<char *>obj + offset)


cdef Key make_uuid_field(PyObject *obj) noexcept nogil:
    """The result is an OBJECT_KEY unless obj is an exact, well-formed UUID."""
    cdef uint64_t words[2]
    cdef PyObject *number
    cdef int safety
    # A caller without the GIL reads only stored keys, whose class has been found already.
    if unlikely(not uuid_class) and strcmp(obj.ob_type.tp_name, "UUID") == 0:
        (<FindFunction><void *>find_uuid_class)()
    number = get_uuid_slot(obj, uuid_layout.int_offset)[0] if obj.ob_type == uuid_class else NULL
    if number and is_exact_int(number) and read_uint128(number, words):
        for safety in range(3):
            if get_uuid_slot(obj, uuid_layout.safety_offset)[0] == uuid_layout.safeties[safety]:
                return Key(obj, words[0], words[1], 0, get_uuid_kind(safety))
    return Key(obj, 0, 0, 0, OBJECT_KEY)


cdef PyObject *new_uuid(Key field) noexcept:
    cdef uint64_t words[2]
    words[0], words[1] = field.first, field.second
    cdef PyObject *safety = uuid_layout.safeties[get_uuid_safety(field.kind)]
    cdef PyObject *number = new_uint128(<unsigned char *>words)
    cdef bint is_paused = pause_gc()
    cdef PyObject *result = new_instance(uuid_class, 0) if number else NULL
    resume_gc(is_paused)
    if not result:
        Py_XDECREF(number)
        return NULL
    incref(safety)
    get_uuid_slot(result, uuid_layout.int_offset)[0] = number
    get_uuid_slot(result, uuid_layout.safety_offset)[0] = safety
    return result
