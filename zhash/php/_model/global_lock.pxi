"""Creates the object whose lock is the global lock."""


global_lock = new_reference(object())
