"""Runs a function in several threads concurrently."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

THREAD_COUNT = 4


def run_in_threads(function):
    """Call function(thread_index) in THREAD_COUNT concurrent threads, and return the results in order."""
    barrier = threading.Barrier(THREAD_COUNT)

    def run_after_barrier(thread_index):
        barrier.wait()
        return function(thread_index)

    previous_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREAD_COUNT) as pool:
            return list(pool.map(run_after_barrier, range(THREAD_COUNT)))
    finally:
        sys.setswitchinterval(previous_interval)
