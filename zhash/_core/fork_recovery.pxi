"""Resets the locks that other threads owned when the process forked.

os.fork() stops the other threads at points where their critical sections are suspended, so every table
is valid in the child. But a mutex can be handed directly to a waiting thread, which then owns it while
stopped, and does not exist in the child. A thread waits only for the locks of its innermost section.
"""

import os
import sys


cdef extern from *:
    """
    #if defined(Py_GIL_DISABLED) && defined(HAVE_FORK)
      #include <pthread.h>
      #define zh_register_child_handler(handler) pthread_atfork(NULL, NULL, handler)
    #else
      #define zh_register_child_handler(handler) ((void)(handler), 0)
    #endif
    """
    int register_child_handler "zh_register_child_handler"(void (*handler)() noexcept)  # Nonzero on failure.
    PyInterpreterState *PyInterpreterState_Get()


cdef bint is_locked_by_thread(PyObject *obj, PyThreadState *thread) noexcept:
    cdef uintptr_t tag = get_innermost_tag(thread)
    while is_section_active(tag):
        if section_has_lock(tag, obj):
            return True
        tag = get_outer_tag(tag)
    return False


cdef void reset_orphaned_locks() noexcept:
    """Runs inside fork(), before CPython deletes the other thread states or runs any Python code."""
    cdef PyThreadState *current_thread
    cdef PyThreadState *thread
    cdef LockState *lock_state
    cdef size_t i
    if not (<ThreadState *>thread_memory).is_forking:
        return  # C code forked without stopping the other threads, so their state may be inconsistent.
    current_thread = PyThreadState_Get()
    thread = PyInterpreterState_ThreadHead(PyInterpreterState_Get())
    while thread:
        lock_state = <LockState *>get_section(get_innermost_tag(thread))
        if thread != current_thread and lock_state and lock_state.signature == compute_signature(lock_state):
            for i in range(2):
                if lock_state.locked[i] and not is_locked_by_thread(lock_state.locked[i], current_thread):
                    reset_lock(lock_state.locked[i])
        thread = PyThreadState_Next(thread)


def begin_fork():
    (<ThreadState *>thread_memory).is_forking = True


def end_fork():
    (<ThreadState *>thread_memory).is_forking = False


def import_module_before_fork(str module_name):
    """Register a module that is imported lazily. A child would block on an import that a thread had begun."""
    def import_module_if_threaded():
        threading = sys.modules.get("threading")
        if threading is not None and threading.active_count() > 1:
            __import__(module_name)  # Waits for an import in progress.

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=import_module_if_threaded)


if FREE_THREADED and hasattr(os, "register_at_fork"):
    if register_child_handler(reset_orphaned_locks):
        raise MemoryError("cannot register the fork handler")
    os.register_at_fork(before=begin_fork, after_in_parent=end_fork, after_in_child=end_fork)
