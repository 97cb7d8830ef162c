"""Every use of CPython's private layouts, and its C API on raw pointers.

A private field can change in any release. The build fails on a version later than those for which these
macros, the free-threading shims of locks_header.pxi and the class proxy's type fields were checked.
Defining ZHASH_PORTABLE selects the C API for ints, bytes and string reuse, so that the fallback is tested.
"""

from cpython.object cimport PyObject, PyTypeObject
from cpython.pystate cimport PyThreadState
from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t

from zhash._core.compiler cimport likely, unlikely

cdef extern from * nogil:
    """
    #ifndef ZHASH_CPYTHON
    #define ZHASH_CPYTHON

    #if PY_VERSION_HEX >= 0x03100000
      #error "zhash uses private fields of CPython, and supports versions up to 3.15."
    #endif

    #if PyLong_SHIFT != 30 || defined(ZHASH_PORTABLE)
      #define ZH_HAS_INT_LAYOUT 0
      #define zh_digits(o) ((uint32_t *)(o))
      #define zh_digit_count(o) 0
      #define zh_sign(o) 0
      #define zh_set_int_size(o, n, neg) ((void)0)
    #elif PY_VERSION_HEX >= 0x030C0000
      #define ZH_HAS_INT_LAYOUT 1
      #define zh_long_tag(o) (((PyLongObject *)(o))->long_value.lv_tag)
      #define zh_digits(o) ((uint32_t *)((PyLongObject *)(o))->long_value.ob_digit)
      #define zh_digit_count(o) ((Py_ssize_t)(zh_long_tag(o) >> _PyLong_NON_SIZE_BITS))
      #define zh_sign(o) (1 - (Py_ssize_t)(zh_long_tag(o) & _PyLong_SIGN_MASK))
      #define zh_set_int_size(o, n, neg) (zh_long_tag(o) = (n) << _PyLong_NON_SIZE_BITS | (neg) << 1)
    #else
      #define ZH_HAS_INT_LAYOUT 1
      #define zh_digits(o) ((uint32_t *)((PyLongObject *)(o))->ob_digit)
      #define zh_digit_count(o) Py_ABS(Py_SIZE(o))
      #define zh_sign(o) ((Py_SIZE(o) > 0) - (Py_SIZE(o) < 0))
      #define zh_set_int_size(o, n, neg) Py_SET_SIZE(o, (neg) ? -(n) : (n))
    #endif
    #if ZH_HAS_INT_LAYOUT && PY_VERSION_HEX >= 0x030C0000
      #define ZH_HAS_STR_LAYOUT 1
      #define zh_reset_ascii(o, n) (((PyASCIIObject *)(o))->length = (n), ((PyASCIIObject *)(o))->hash = -1)
    #else
      #define ZH_HAS_STR_LAYOUT 0
      #define zh_reset_ascii(o, n) ((void)0)
    #endif
    #define ZH_LARGEST_CACHED_INT (PY_VERSION_HEX >= 0x030F0000 ? 1024 : 256)

    #if PY_VERSION_HEX >= 0x030C0000
      #define zh_is_compact_str(o) 1
    #else
      #define zh_is_compact_str(o) PyUnicode_IS_COMPACT(o)
    #endif

    #ifdef ZHASH_PORTABLE
      #define zh_cached_bytes_hash(o) (-1)
    #else
      /* ob_shash, which cannot be named without a deprecation warning. */
      #define zh_cached_bytes_hash(o) (((volatile Py_hash_t *)PyBytes_AS_STRING(o))[-1])
    #endif

    #if PY_VERSION_HEX >= 0x030E0000
      #define zh_cached_tuple_hash(o) (((volatile PyTupleObject *)(o))->ob_hash)
      #define zh_reset_tuple_hash(o) (((PyTupleObject *)(o))->ob_hash = -1)
    #else
      #define zh_cached_tuple_hash(o) (-1)
      #define zh_reset_tuple_hash(o) ((void)0)
    #endif

    #ifdef Py_GIL_DISABLED
      #define zh_merged_count(o) _Py_REF_SHARED(Py_REFCNT(o), _Py_REF_MERGED)
      #define zh_clear_local_count(o) ((o)->ob_ref_local = 0, (o)->ob_tid = 0)
      #define zh_merge_refcount(o) ((o)->ob_ref_shared = zh_merged_count(o), zh_clear_local_count(o))
    #else
      #define zh_merge_refcount(o) ((void)0)
    #endif

    #ifdef Py_GIL_DISABLED
      #define zh_get_innermost_tag(thread) ((thread)->critical_section)
      #define zh_get_section(tag) ((PyCriticalSection2 *)((tag) & ~(uintptr_t)3))
      #define zh_get_outer_tag(tag) (zh_get_section(tag)->_cs_base._cs_prev)
      #define zh_is_section_active(tag) ((tag) && !((tag) & 1))
      #define zh_is_first_lock(tag, o) (zh_get_section(tag)->_cs_base._cs_mutex == &(o)->ob_mutex)
      #define zh_is_second_lock(tag, o) (((tag) & 2) && zh_get_section(tag)->_cs_mutex2 == &(o)->ob_mutex)
      #define zh_section_has_lock(tag, o) (zh_is_first_lock(tag, o) || zh_is_second_lock(tag, o))
      #define zh_reset_lock(o) memset(&(o)->ob_mutex, 0, sizeof(PyMutex))
    #else
      #define zh_get_innermost_tag(thread) 0
      #define zh_get_section(tag) NULL
      #define zh_get_outer_tag(tag) 0
      #define zh_is_section_active(tag) 0
      #define zh_section_has_lock(tag, o) 0
      #define zh_reset_lock(o) ((void)0)
    #endif

    #ifdef Py_GIL_DISABLED
      #define zh_is_unique(o) PyUnstable_Object_IsUniquelyReferenced(o)
    #else
      #define zh_is_unique(o) (Py_REFCNT(o) == 1)
    #endif

    #if PY_VERSION_HEX >= 0x030D0000
      #define zh_write_uint128(o, bytes) _PyLong_AsByteArray((PyLongObject *)(o), bytes, 16, 1, 0, 0)
    #else
      #define zh_write_uint128(o, bytes) _PyLong_AsByteArray((PyLongObject *)(o), bytes, 16, 1, 0)
    #endif
    #if PY_VERSION_HEX < 0x030C0000
      #include <structmember.h>
    #endif

    #if PY_MINOR_VERSION == 12 || PY_MINOR_VERSION == 13
      #define zh_add_recursion_depth(levels) (PyThreadState_Get()->c_recursion_remaining -= (levels))
    #else
      #define zh_add_recursion_depth(levels) ((void)0)
    #endif

    /* A short string is read as the 16 bytes that end with it, which include part of the object header. */
    typedef char zh_header_is_long_enough[sizeof(PyASCIIObject) >= 16 && sizeof(PyVarObject) >= 16 ? 1 : -1];

    #define zh_pending_error() (-1)
    #define zh_call_hash_slot(o) (Py_TYPE(o)->tp_hash ? Py_TYPE(o)->tp_hash : PyObject_Hash)(o)
    #define zh_has_identity_hash(o) (Py_TYPE(o)->tp_hash == PyBaseObject_Type.tp_hash)
    #define zh_is_unhashable(o) (Py_TYPE(o)->tp_hash == PyObject_HashNotImplemented)
    #define zh_hash_buffer(data, size) (PyHash_GetFuncDef()->hash(data, size))
    #define zh_tuple_items(o) (((PyTupleObject *)(o))->ob_item)
    #define zh_cached_hash(o) (((volatile PyASCIIObject *)(o))->hash)
    #define zh_first_character(o) PyUnicode_READ_CHAR(o, 0)
    #define zh_ascii_data(o) ((char *)((PyASCIIObject *)(o) + 1))
    #define zh_has_richcompare(o, t) (Py_TYPE(o)->tp_richcompare == (t)->tp_richcompare)
    #define zh_set_subscript(t, get) (((PyTypeObject *)(t))->tp_as_mapping->mp_subscript = (binaryfunc)(get))
    #define zh_set_next(t, next) (((PyTypeObject *)(t))->tp_iternext = (iternextfunc)(next))
    #define zh_set_call(t, call) (((PyTypeObject *)(t))->tp_vectorcall = (vectorcallfunc)(call))
    #define zh_as_sequence(t) (((PyTypeObject *)(t))->tp_as_sequence)
    #define zh_clear_sequence_slots(t) (zh_as_sequence(t)->sq_item = 0, zh_as_sequence(t)->sq_ass_item = 0)
    #define zh_new_uint128(bytes) _PyLong_FromByteArray(bytes, 16, 1, 0)
    #define zh_is_member(o) Py_IS_TYPE(o, &PyMemberDescr_Type)
    #define zh_member_offset(o) (((PyMemberDescrObject *)(o))->d_member->offset)
    #define zh_has_weakrefs(o) (*(PyObject **)((char *)(o) + Py_TYPE(o)->tp_weaklistoffset) != NULL)
    #define zh_read_next(o) (Py_TYPE(o)->tp_iternext(o))
    #define zh_has_iter(o, t) (Py_TYPE(o)->tp_iter == ((PyTypeObject *)(t))->tp_iter)
    #define zh_set_type_name(t, name) (((PyTypeObject *)(t))->tp_name = (name))
    #endif
    """
    const bint HAS_INT_LAYOUT "ZH_HAS_INT_LAYOUT"  # An int is an array of 30-bit digits.
    uint32_t *get_int_digits "zh_digits"(PyObject *number)
    Py_ssize_t get_digit_count "zh_digit_count"(PyObject *number)
    Py_ssize_t get_int_sign "zh_sign"(PyObject *number)
    void set_int_size "zh_set_int_size"(PyObject *number, Py_ssize_t digits, bint negative)
    const int LARGEST_CACHED_INT "ZH_LARGEST_CACHED_INT"

    const bint HAS_STR_LAYOUT "ZH_HAS_STR_LAYOUT"  # An ASCII str caches nothing but its hash.
    void reset_ascii_str "zh_reset_ascii"(PyObject *string, Py_ssize_t length)  # At most as allocated.
    bint is_compact_str "zh_is_compact_str"(PyObject *string)  # False for 3.11's wchar_t form.
    Py_hash_t get_cached_str_hash "zh_cached_hash"(PyObject *string)  # -1 until the str is first hashed.
    Py_hash_t get_cached_bytes_hash "zh_cached_bytes_hash"(PyObject *data)
    Py_hash_t get_cached_tuple_hash "zh_cached_tuple_hash"(PyObject *items)
    bint is_unhashable "zh_is_unhashable"(PyObject *obj)
    bint has_identity_hash "zh_has_identity_hash"(PyObject *obj)
    Py_hash_t call_hash_slot "zh_call_hash_slot"(PyObject *obj)
    Py_hash_t hash_buffer "zh_hash_buffer"(const char *data, Py_ssize_t size)  # As str and bytes do.
    Py_UCS4 get_first_character "zh_first_character"(PyObject *string)  # NUL if it is empty.
    char *get_ascii_data "zh_ascii_data"(PyObject *string)
    PyObject **get_tuple_items "zh_tuple_items"(object pair)
    PyObject **get_raw_tuple_items "zh_tuple_items"(PyObject *pair)
    void reset_tuple_hash "zh_reset_tuple_hash"(PyObject *pair)
    void add_recursion_depth "zh_add_recursion_depth"(int levels)
    # Without the GIL, an object whose last decref is in another thread is freed only when its creating
    # thread next runs. With a merged reference count, any thread frees it immediately.
    void merge_refcount "zh_merge_refcount"(PyObject *new_object)
    bint has_richcompare_of "zh_has_richcompare"(PyObject *obj, PyTypeObject *cls)

    bint is_uniquely_referenced "zh_is_unique"(PyObject *obj)
    void write_uint128 "zh_write_uint128"(PyObject *number, unsigned char *output)  # number must fit.
    PyObject *new_uint128 "zh_new_uint128"(const unsigned char *data)
    bint is_member_descriptor "zh_is_member"(PyObject *obj)
    Py_ssize_t get_member_offset "zh_member_offset"(PyObject *descriptor)
    bint has_weak_references "zh_has_weakrefs"(PyObject *obj)  # Its class must support them.

    # A thread's critical sections form a stack, linked by tagged pointers. The tag 0 ends it.
    uintptr_t get_innermost_tag "zh_get_innermost_tag"(PyThreadState *thread)
    uintptr_t get_outer_tag "zh_get_outer_tag"(uintptr_t tag)
    void *get_section "zh_get_section"(uintptr_t tag)
    bint is_section_active "zh_is_section_active"(uintptr_t tag)  # If not, neither are the outer ones.
    bint section_has_lock "zh_section_has_lock"(uintptr_t tag, PyObject *obj)
    void reset_lock "zh_reset_lock"(PyObject *obj)

    void set_subscript_slot "zh_set_subscript"(type cls, void *function)
    void set_next_slot "zh_set_next"(type cls, void *function)
    void set_call_slot "zh_set_call"(type cls, void *function)
    void clear_sequence_slots "zh_clear_sequence_slots"(type cls)
    PyObject *read_next "zh_read_next"(PyObject *iterator)  # NULL at the end, or with an exception set.
    bint has_iter_of "zh_has_iter"(object obj, type cls)
    void set_type_name "zh_set_type_name"(type cls, const char *name)

# These read only immutable objects, so they need no GIL while the caller has a reference.
cdef extern from "Python.h" nogil:
    const int PY_VERSION_HEX
    const unsigned long Py_TPFLAGS_IMMUTABLETYPE
    PyTypeObject PyBaseObject_Type, PyBytes_Type, PyTuple_Type, PyUnicode_Type
    Py_ssize_t get_refcount "Py_REFCNT"(PyObject *obj)  # Exact only with the GIL.
    bint is_exact_int "PyLong_CheckExact"(PyObject *obj)
    bint is_exact_float "PyFloat_CheckExact"(PyObject *obj)
    bint is_exact_str "PyUnicode_CheckExact"(PyObject *obj)
    bint is_exact_bytes "PyBytes_CheckExact"(PyObject *obj)
    bint is_exact_tuple "PyTuple_CheckExact"(PyObject *obj)
    bint is_tuple "PyTuple_Check"(PyObject *obj)
    bint is_str "PyUnicode_Check"(PyObject *obj)
    bint is_bytes "PyBytes_Check"(PyObject *obj)
    bint is_bool "PyBool_Check"(PyObject *obj)
    bint is_gc_type "PyType_IS_GC"(PyTypeObject *cls)
    double get_float_value "PyFloat_AS_DOUBLE"(PyObject *number)
    long long PyLong_AsLongLongAndOverflow(PyObject *number, int *overflow)
    unsigned long long get_low_64_bits "PyLong_AsUnsignedLongLongMask"(PyObject *number)
    int64_t get_bit_length "_PyLong_NumBits"(PyObject *number)
    bint is_interned "PyUnicode_CHECK_INTERNED"(PyObject *string)
    bint is_ascii "PyUnicode_IS_COMPACT_ASCII"(PyObject *string)
    Py_ssize_t get_str_length "PyUnicode_GET_LENGTH"(PyObject *string)
    int get_str_width "PyUnicode_KIND"(PyObject *string)
    void *get_str_data "PyUnicode_DATA"(PyObject *string)
    char *get_bytes_data "PyBytes_AS_STRING"(PyObject *data)
    Py_ssize_t get_object_size "Py_SIZE"(PyObject *bytes_or_sequence)
    PyObject **get_sequence_items "PySequence_Fast_ITEMS"(PyObject *list_or_tuple)

# Cython's own declarations of these would add increfs and decrefs.
cdef extern from "Python.h":
    void incref "Py_INCREF"(PyObject *obj)
    void decref "Py_DECREF"(PyObject *obj)
    PyObject *new_reference "Py_NewRef"(object obj)
    object steal_reference "(PyObject *)"(PyObject *owned)  # NULL raises the pending error.
    int propagate_error "zh_pending_error"() except -1  # Raises the pending error.
    PyObject *lookup_type_attribute "_PyType_Lookup"(PyTypeObject *cls, object name)
    Py_ssize_t get_argument_count "PyVectorcall_NARGS"(size_t nargsf)
    object call_with_arguments "PyObject_Vectorcall"(
        object function, PyObject **arguments, size_t nargsf, PyObject *keyword_names
    )
    PyObject *call_with_argument "PyObject_CallOneArg"(PyObject *function, PyObject *argument)
    Py_ssize_t get_dict_size "PyDict_GET_SIZE"(dict mapping)
    int Py_ReprEnter(object obj) except -1
    void Py_ReprLeave(object obj)
    PyObject *new_int "PyLong_FromLongLong"(long long number)
    PyObject *new_unsigned "PyLong_FromUnsignedLongLong"(unsigned long long number)
    PyObject *new_float "PyFloat_FromDouble"(double number)
    PyObject *new_tuple "PyTuple_New"(Py_ssize_t size)
    PyObject *new_uninitialized_str "PyUnicode_New"(Py_ssize_t length, Py_UCS4 max_character)
    PyObject *new_instance "PyType_GenericAlloc"(PyTypeObject *cls, Py_ssize_t item_count)
    void untrack_object "PyObject_GC_UnTrack"(PyObject *obj)
    dict new_presized_dict "_PyDict_NewPresized"(Py_ssize_t count)  # CPython limits count to 87,381.
    int Py_EnterRecursiveCall(const char *where) except -1
    void Py_LeaveRecursiveCall()
    int PyGC_Disable()
    int PyGC_Enable()

cdef enum:
    DIGIT_BITS = 30
    DIGIT_MASK = (1 << 30) - 1


cdef inline bint read_small_int(PyObject *number, int64_t *result) noexcept nogil:
    """Read an int of up to 63 bits without a call, or return False. Always False without HAS_INT_LAYOUT."""
    cdef Py_ssize_t count = get_digit_count(number)
    cdef uint32_t *digits = get_int_digits(number)
    cdef uint64_t top
    if HAS_INT_LAYOUT and likely(count <= 1):
        result[0] = get_int_sign(number) * <int64_t>digits[0]
        return True
    if not HAS_INT_LAYOUT or count > 3:
        return False
    top = digits[count - 1] * (count - 2)  # No branch: random ids mix two and three digits.
    if unlikely(top >= 8):
        return False
    result[0] = get_int_sign(number) * <int64_t>(
        digits[0] | (<uint64_t>digits[1] << DIGIT_BITS) | (top << (2 * DIGIT_BITS))
    )
    return True


cdef inline bint read_int64(PyObject *number, int64_t *result) noexcept nogil:
    """Read an int, or return False if it does not fit."""
    cdef int overflow
    if likely(read_small_int(number, result)):
        return True
    result[0] = PyLong_AsLongLongAndOverflow(number, &overflow)
    return not overflow


cdef inline bint read_uint128(PyObject *number, uint64_t *words) noexcept nogil:
    """Read an int as its low and high words, or return False if it is negative or does not fit."""
    cdef uint32_t *digits = get_int_digits(number)
    cdef int overflow
    if HAS_INT_LAYOUT and likely(get_digit_count(number) * get_int_sign(number) == 5 and digits[4] < 256):
        words[0] = digits[0] | (<uint64_t>digits[1] << 30) | (<uint64_t>digits[2] << 60)
        words[1] = (digits[2] >> 4) | (<uint64_t>digits[3] << 26) | (<uint64_t>digits[4] << 56)
        return True
    if PyLong_AsLongLongAndOverflow(number, &overflow) < 0 and overflow <= 0:
        return False
    if get_bit_length(number) > 128:
        return False
    write_uint128(number, <unsigned char *>words)
    return True


cdef inline bint is_above_int64(PyObject *number) noexcept nogil:
    cdef int overflow
    PyLong_AsLongLongAndOverflow(number, &overflow)
    return overflow > 0


cdef inline void rewrite_int(PyObject *number, uint64_t magnitude, bint negative, int digits) noexcept:
    """Overwrite an int that was allocated with `digits` digits, and that has no other reference."""
    set_int_size(number, digits, negative)
    get_int_digits(number)[0] = magnitude & DIGIT_MASK
    if digits > 1:
        get_int_digits(number)[1] = (magnitude >> DIGIT_BITS) & DIGIT_MASK
        get_int_digits(number)[digits - 1] = (magnitude >> ((digits - 1) * DIGIT_BITS)) & DIGIT_MASK


cdef inline int enter_recursion(const char *where) except -1:
    """Count one level as ten: Python 3.12 and 3.13 allow 10,000 levels, which overflow the C stack."""
    Py_EnterRecursiveCall(where)
    add_recursion_depth(9)
    return 0


cdef inline void leave_recursion() noexcept:
    add_recursion_depth(-9)
    Py_LeaveRecursiveCall()


cdef inline bint pause_gc() noexcept:
    """Before 3.12, allocating a container can start a collection, and so run Python code."""
    return PY_VERSION_HEX < 0x030C0000 and PyGC_Disable()


cdef inline void resume_gc(bint paused) noexcept:
    if paused:
        PyGC_Enable()
