"""Helpers that inject allocation failures and detect memory leaks."""

import gc
import itertools
import sys
import tracemalloc

import pytest

clear_interpreter_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


def run_with_failing_allocation(operation, subject, failing_index, is_persistent=False):
    """Call operation(subject) and fail the allocation at failing_index.

    If is_persistent, fail all later allocations too. Return whether operation raised MemoryError.
    """
    testcapi = pytest.importorskip("_testcapi")
    try:
        testcapi.set_nomemory(failing_index, 0 if is_persistent else failing_index + 1)
        try:
            operation(subject)
        finally:
            testcapi.remove_mem_hooks()
    except MemoryError:
        return True
    return False


def sweep_allocations(build_subject, operation, check_subject):
    """Fail each allocation of operation(build_subject()) in turn; return the MemoryError count.

    check_subject(subject, has_failed) runs after each attempt. An operation may recover from one
    failure, so the sweep ends only when it succeeds with is_persistent=True.
    """
    failure_count = 0
    was_gc_enabled = gc.isenabled()
    gc.disable()  # Allocations in unrelated finalizers must not fail.
    try:
        for failing_index in itertools.count():
            for is_persistent in (False, True):
                subject = build_subject()
                has_failed = run_with_failing_allocation(operation, subject, failing_index, is_persistent)
                check_subject(subject, has_failed)
                failure_count += has_failed
            if not has_failed:
                return failure_count
    finally:
        if was_gc_enabled:
            gc.enable()


def assert_no_leak(action, repeats=50):
    """Assert that repeated calls of action() stop increasing memory use once caches are full."""

    def get_traced_size(should_collect):
        if should_collect:
            gc.collect()
            clear_interpreter_caches()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        # A collection is slow and rarely needed, so the first rounds omit it.
        for should_collect in (False, False, False, True, True, True):
            initial_size = get_traced_size(should_collect)
            for _ in range(repeats):
                action()
            growth = get_traced_size(should_collect) - initial_size
            if growth < 16 * repeats:  # 16 bytes is the size of the smallest object.
                return
    finally:
        tracemalloc.stop()
    pytest.fail(f"each call of action() leaks {growth / repeats:.0f} bytes")
