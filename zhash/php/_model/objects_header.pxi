from zhash.php._model.value_model cimport Instance, Node
from zhash.php._scalars.strings cimport ByteView

cimport cython


@cython.final
cdef class Object(Instance):
    cdef readonly Properties properties


@cython.final
cdef class EnumCase(Instance):
    cdef readonly str case


@cython.final
cdef class Custom(Instance):
    cdef readonly bytes payload
    cdef str encoding  # The encoding argument of the reader, or None for UTF-8.
    cdef dict value_counts  # The custom_values argument of the reader, or None.
    # If the payload has back references: the value number that this object had when it was read, and the
    # target of each earlier number that it uses. The writer checks that both are still valid.
    cdef Py_ssize_t value_number
    cdef dict reference_targets

cdef bint is_valid_class_name(ByteView name) noexcept
cdef Object new_object(str class_name, Node properties)
