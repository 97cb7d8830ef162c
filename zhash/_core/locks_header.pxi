# Per-object locks, and deferred decrefs.
#
# A decref can run a finalizer. Without the GIL it can also block, which suspends every lock of the thread
# although no Python code runs. Either lets other code see a table that is half modified. So code that is
# using an index calls defer_decref(), and unlock_object() performs the decref:
#
#     lock_object(&lock_state, obj)
#     try:
#         ...
#     finally:
#         unlock_object(&lock_state)
#
# The locks are CPython's critical sections. With the GIL they compile to nothing.

from cpython.object cimport PyObject
from libc.stdint cimport uintptr_t

from zhash._core.compiler cimport DEBUG, likely, unlikely
from zhash._core.cpython cimport decref, get_refcount, is_exact_float, is_exact_int, is_exact_str


cdef extern from *:
    """
    #ifndef ZHASH_LOCKS
    #define ZHASH_LOCKS
    #ifdef Py_GIL_DISABLED
      #define ZH_FREE_THREADED 1
      #define zh_section PyCriticalSection2
      #define zh_begin(section, o) PyCriticalSection_Begin((PyCriticalSection *)(section), o)
      #define zh_end(section) PyCriticalSection_End((PyCriticalSection *)(section))
      #define zh_begin_two(section, o, other) PyCriticalSection2_Begin(section, o, other)
      #define zh_end_two(section) PyCriticalSection2_End(section)
      #define zh_atomic_add(counter, n) _Py_atomic_add_ssize(counter, n)
      #define zh_atomic_load(counter) _Py_atomic_load_ssize_acquire(counter)
      #define zh_publish(pointer, value) _Py_atomic_store_ptr_release(pointer, value)
      #define zh_allow_try_incref(o) PyUnstable_EnableTryIncRef(o)
      #define zh_try_incref(o) PyUnstable_TryIncRef(o)
    #else
      #define ZH_FREE_THREADED 0
      #define zh_section char
      #define zh_begin(section, o) ((void)0)
      #define zh_end(section) ((void)0)
      #define zh_begin_two(section, o, other) ((void)0)
      #define zh_end_two(section) ((void)0)
      #define zh_atomic_add(counter, n) ((*(counter) += (n)) - (n))
      #define zh_atomic_load(counter) (*(counter))
      #define zh_publish(pointer, value) (*(pointer) = (value))
      #define zh_allow_try_incref(o) ((void)0)
      #define zh_try_incref(o) (Py_REFCNT(o) > 0 && Py_NewRef(o))
    #endif
    #endif
    """
    const bint FREE_THREADED "ZH_FREE_THREADED"
    ctypedef struct Section "zh_section":
        pass
    void begin_section "zh_begin"(Section *section, PyObject *obj)
    void end_section "zh_end"(Section *section)
    void begin_two_object_section "zh_begin_two"(Section *section, PyObject *obj, PyObject *other)
    void end_two_object_section "zh_end_two"(Section *section)
    Py_ssize_t atomic_add "zh_atomic_add"(Py_ssize_t *counter, Py_ssize_t amount)  # Returns the old value.
    Py_ssize_t atomic_load "zh_atomic_load"(Py_ssize_t *counter)
    void publish_pointer "zh_publish"(void **pointer, void *value)  # After every earlier store.
    void allow_try_incref "zh_allow_try_incref"(PyObject *obj)
    bint try_incref "zh_try_incref"(PyObject *obj)  # False if obj is being deallocated.

cdef struct LockState:
    Section section  # First, so that CPython's pointer to the section is a pointer to the LockState.
    uintptr_t signature  # Distinguishes a LockState from other critical sections, for a forked child.
    PyObject *locked[2]  # The second may be NULL.
    LockState *outer  # For holds_lock(), in debug builds only.

cdef bint has_queued_decrefs  # With the GIL, this saves a call in unlock_object().

cdef void queue_decref(PyObject *owned) noexcept
cdef bint reserve_decref_queue(size_t count) noexcept
cdef void drain_decref_queue() noexcept
cdef void record_lock(LockState *lock_state) noexcept
cdef void record_unlock(LockState *lock_state) noexcept
cdef bint holds_lock(PyObject *obj) noexcept  # For debug_assert().


cdef inline void defer_decref(PyObject *owned) noexcept:
    """Decref by the next unlock_object() or run_deferred_decrefs(). Runs no code and suspends no lock."""
    if not FREE_THREADED and likely(
        get_refcount(owned) > 1 or is_exact_int(owned) or is_exact_str(owned) or is_exact_float(owned)
    ):
        decref(owned)
    else:
        queue_decref(owned)


cdef inline void run_deferred_decrefs() noexcept:
    """May run Python code. Long loops call it, as does code that writes a table without a lock."""
    if FREE_THREADED or unlikely(has_queued_decrefs):
        drain_decref_queue()


cdef inline uintptr_t compute_signature(const LockState *lock_state) noexcept:
    return ~<uintptr_t>lock_state  # Inverted, because a stack often holds pointers to itself.


cdef inline void init_lock_state(LockState *lock_state, PyObject *obj, PyObject *other) noexcept:
    if FREE_THREADED or DEBUG:
        lock_state.signature = compute_signature(lock_state)
        lock_state.locked[0], lock_state.locked[1] = obj, other
    if DEBUG:
        record_lock(lock_state)


cdef inline void invalidate_lock_state(LockState *lock_state) noexcept:
    if FREE_THREADED:
        lock_state.signature = 0  # Another critical section may reuse this stack address.
    if DEBUG:
        record_unlock(lock_state)


cdef inline void lock_object(LockState *lock_state, PyObject *obj) noexcept:
    init_lock_state(lock_state, obj, NULL)
    begin_section(&lock_state.section, obj)


cdef inline void unlock_object(LockState *lock_state) noexcept:
    """May run Python code."""
    invalidate_lock_state(lock_state)
    end_section(&lock_state.section)
    run_deferred_decrefs()


cdef inline void lock_objects(LockState *lock_state, PyObject *obj, PyObject *other) noexcept:
    init_lock_state(lock_state, obj, other)
    begin_two_object_section(&lock_state.section, obj, other)


cdef inline void unlock_objects(LockState *lock_state) noexcept:
    """May run Python code."""
    invalidate_lock_state(lock_state)
    end_two_object_section(&lock_state.section)
    run_deferred_decrefs()
