"""Helpers that run an action from inside a callback, such as __hash__, __eq__ or __del__.

A test fills a container with keys from CallbackInjector.make_key(), then calls the method under test
inside `with injector.inject_action(action, delay)`. sweep_callbacks() repeats the test for each delay.
"""

import contextlib
import gc
import itertools


class CallbackInjector:
    def __init__(self):
        self.action = None
        self.countdown = 0
        self.has_fired = False

    @contextlib.contextmanager
    def inject_action(self, action, delay=0):
        """Call action() once, after skipping `delay` callbacks."""
        self.action, self.countdown, self.has_fired = action, delay, False
        try:
            yield
        finally:
            self.action = None

    def handle_callback(self):
        self.countdown -= 1
        if self.action and self.countdown < 0:
            action, self.action, self.has_fired = self.action, None, True
            action()

    def make_key(self, number):
        return CallbackKey(self, number)

    def iterate_items(self, items):
        for item in items:
            self.handle_callback()
            yield item
        self.handle_callback()


class CallbackKey:
    """An int proxy whose methods call the injector. Its hash is number % 2, to force collisions."""

    def __init__(self, injector, number):
        self.injector, self.number = injector, number

    def __index__(self):
        self.injector.handle_callback()
        return self.number

    def __hash__(self):
        return self.__index__() % 2

    def __eq__(self, other):
        return self.__index__() == getattr(other, "number", other)

    def __lt__(self, other):
        return self.__index__() < getattr(other, "number", other)

    def __gt__(self, other):
        return self.__index__() > getattr(other, "number", other)

    def __add__(self, other):
        return CallbackKey(self.injector, self.__index__() + getattr(other, "number", other))

    __radd__ = __add__

    def __repr__(self):
        return f"CallbackKey({self.__index__()})"

    def __reduce__(self):
        return int, (self.__index__(),)

    def __del__(self):
        self.injector.handle_callback()


def sweep_callbacks(run_attempt):
    """Call run_attempt(injector, delay) for delay = 0, 1, 2... and return the number of callbacks.

    The sweep ends at the first delay for which the injector does not fire.
    """
    for delay in itertools.count():
        injector = CallbackInjector()
        run_attempt(injector, delay)
        if not injector.has_fired:
            return delay


@contextlib.contextmanager
def run_during_gc(action):
    """Trigger a garbage collection at almost every allocation, and call action() from each one.

    Python 3.11 collects inside the allocation; later versions collect at the next signal check.
    """

    def handle_collection(phase, info):
        if phase == "start":
            action()

    thresholds = gc.get_threshold()
    gc.callbacks.append(handle_collection)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(handle_collection)
