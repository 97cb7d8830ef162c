"""Class proxies, which make isinstance(mapping, dict) true although no container is a dict subclass.

Python code tests isinstance(x, dict) and then calls x's methods, which works on a container. C code
tests the real type and then reads dict's own memory: it would find a dict subclass empty, and lose
the data without an error. So only the first test must succeed. A container's __class__ is therefore
a proxy class, which isinstance() consults and C code does not.

The proxy forwards calls, comparisons and attribute access to the real class. The "stdlib classes" of a
container are those that isinstance() must accept for it, such as dict and collections.Counter.

    real_class.tp_cache = proxy
    proxy.tp_mro        = (real_class, proxy, *bases of real_class in MRO order, *stdlib classes)

* CPython does not use tp_cache, but traverses it. So a class and its proxy are collected together.
* isinstance(), issubclass() and super() read tp_mro. The stdlib classes come last, so that their
  methods shadow no others.
* No memory layout matches that MRO, so a proxy must never have an instance or a subclass.
"""

import abc
import copyreg
import operator
import sys
from collections import Counter
from types import MethodType


cdef extern from "Python.h":
    # Using tp_cache and writing tp_mro rely on CPython internals. zhash/_core/cpython.pxd bounds the
    # version: the build fails on CPython 3.16 and later.
    ctypedef struct TypeFields "PyTypeObject":
        unsigned long tp_flags
        void *tp_alloc
        void *tp_new
        TypeFields *tp_base
        PyObject *tp_mro
        PyObject *tp_cache
    ctypedef struct PyFrameObject:
        pass
    unsigned long Py_TPFLAGS_IMMUTABLETYPE
    bint PyType_IsSubtype(PyTypeObject *cls, PyTypeObject *base)
    void PyType_Modified(PyTypeObject *cls)
    object PyType_GenericAlloc(PyTypeObject *cls, Py_ssize_t item_count)
    PyFrameObject *PyEval_GetFrame()
    PyObject *PyEval_GetGlobals()

# (compiled class, stdlib class) pairs, subclasses first. Written only during import.
cdef list stdlib_classes = []
cdef dict proxy_metaclasses = {}  # Keyed by the tuple of the special method names that each forwards.
cdef tuple OPTIONAL_SPECIAL_METHODS = (
    "__bool__",
    "__contains__",
    "__delitem__",
    "__getitem__",
    "__iter__",
    "__len__",
    "__reversed__",
    "__setitem__",
    "__str__",
)


# ---- Converting between a class and its proxy

cdef object get_apparent_class(type cls):
    """Return the __class__ of an instance of cls."""
    proxy = get_proxy(cls)
    if PyType_IsSubtype(<PyTypeObject *>proxy, <PyTypeObject *>Counter) and is_called_by_pydantic_core():
        # A subclass of dict, but not of Counter.
        return get_proxy(stdlib_classes[len(stdlib_classes) - 1][0])
    return proxy


cdef bint is_called_by_pydantic_core() except -1:
    """Whether the caller is a pydantic-core that casts each instance of collections.Counter to a real dict.

    That cast raises TypeError, whereas any other mapping is a valid input for a Counter field.
    """
    module_name = get_calling_module_name()
    if not module_name.startswith("pydantic."):
        return False
    if not hasattr(sys.modules.get("pydantic_core.core_schema"), "counter_schema"):
        return False
    names = (<object>PyEval_GetFrame()).f_code.co_names  # The frame may be the one that reads __class__.
    return "isinstance" not in names and "__class__" not in names


cdef str get_calling_module_name():
    """Return the module name of the innermost Python frame, or an empty string."""
    cdef PyObject *caller_globals = PyEval_GetGlobals()
    name = (<dict>caller_globals).get("__name__") if caller_globals else None
    return name if type(name) is str else ""


cdef object get_proxy(type cls):
    """Return the proxy of cls, creating it on first use."""
    cdef TypeFields *fields = <TypeFields *>cls
    cdef LockState lock_state
    if not fields.tp_flags & Py_TPFLAGS_HEAPTYPE and fields.tp_cache:
        return <object>fields.tp_cache  # Never replaced, so it needs no lock.
    lock_object(&lock_state, <PyObject *>cls)
    proxy = <object>fields.tp_cache if has_current_proxy(fields) else None
    unlock_object(&lock_state)
    return install_proxy(cls, create_proxy(cls)) if proxy is None else proxy


cdef object get_real_class(object cls):
    """Return the real class if cls is a proxy, and otherwise cls."""
    if isinstance(cls, ForwardingMetaclass) and (<TypeFields *>cls).tp_mro:  # The collector clears tp_mro.
        return (<tuple>(<TypeFields *>cls).tp_mro)[0]
    return cls


def assign_class(instance, cls):
    """Perform `instance.__class__ = cls`, bypassing the __class__ property."""
    vars(object)["__class__"].__set__(instance, get_real_class(cls))


def register_stdlib_class(stdlib_class, cls):
    """Make isinstance(x, stdlib_class) true for each instance x of cls, which is a compiled class."""
    stdlib_classes.insert(0, (cls, stdlib_class))
    get_proxy(cls)


cdef object replace_class_proxies(object reduce_value):
    """Replace each proxy in reduce_value with its real class, because cloudpickle cannot pickle a proxy."""
    if type(reduce_value) is not tuple or len(reduce_value) < 2 or type(reduce_value[1]) is not tuple:
        return reduce_value
    cdef list arguments = []
    for argument in reduce_value[1]:
        arguments.append(get_real_class(argument))
    function = get_real_class(reduce_value[0])
    if function is copyreg.__newobj__ or function is copyreg.__newobj_ex__:
        # pickle requires the first argument of these two functions to be the instance's __class__ itself.
        arguments.insert(0, function)
        function = operator.call
    return (function, tuple(arguments)) + reduce_value[2:]


# ---- Creating a proxy

cdef bint has_current_proxy(TypeFields *cls) noexcept:
    """Whether cls has a proxy with its current MRO, which an assignment to __bases__ changes."""
    cdef Py_ssize_t i
    if not cls.tp_cache or not cls.tp_mro or not (<TypeFields *>cls.tp_cache).tp_mro:
        return False
    cdef PyObject *proxy_mro = (<TypeFields *>cls.tp_cache).tp_mro
    if len(<tuple>proxy_mro) <= len(<tuple>cls.tp_mro):
        return False
    for i in range(1, len(<tuple>cls.tp_mro)):
        if <PyObject *>(<tuple>cls.tp_mro)[i] != <PyObject *>(<tuple>proxy_mro)[i + 1]:
            return False
    return True


cdef object install_proxy(type cls, object proxy):
    """Install proxy on cls, unless another thread has installed one first. Return the installed proxy."""
    cdef TypeFields *fields = <TypeFields *>cls
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>cls)
    if not has_current_proxy(fields):
        previous = fields.tp_cache
        fields.tp_cache = new_reference(proxy)
        if previous:
            defer_decref(previous)
    installed = <object>fields.tp_cache
    unlock_object(&lock_state)
    return installed


cdef object create_proxy(type cls):
    """The proxy's only base is object, so no user-defined __init_subclass__ or metaclass constructor runs."""
    namespace = {"__slots__": (), "__module__": cls.__module__}
    proxy = ForwardingMetaclass.__new__(get_proxy_metaclass(type(cls)), cls.__name__, (), namespace)
    cdef TypeFields *fields = <TypeFields *>proxy
    cdef TypeFields *compiled_base = <TypeFields *>cls
    cdef PyObject *initial_mro = fields.tp_mro
    mro = (cls, proxy) + get_actual_mro(cls)[1:] + get_stdlib_classes(cls)
    while compiled_base.tp_flags & Py_TPFLAGS_HEAPTYPE:
        compiled_base = compiled_base.tp_base
    # With these two slots, dict.__new__(proxy) raises and OrderedZHash.__new__(proxy) builds the real class.
    fields.tp_new = compiled_base.tp_new
    fields.tp_alloc = <void *>allocate_real_instance
    PyType_Modified(<PyTypeObject *>proxy)
    # CPython rejects the assignment of an immutable type to an object's __class__.
    fields.tp_flags = (fields.tp_flags | Py_TPFLAGS_IMMUTABLETYPE) & ~Py_TPFLAGS_BASETYPE
    fields.tp_mro = new_reference(mro)
    decref(initial_mro)
    return proxy


cdef object allocate_real_instance(object proxy, Py_ssize_t item_count):
    cls = get_real_class(proxy)
    return PyType_GenericAlloc(<PyTypeObject *>cls, item_count)


cdef tuple get_actual_mro(object cls):
    """Return the MRO that CPython uses, ignoring any __mro__ that the metaclass defines."""
    return vars(type)["__mro__"].__get__(cls)


cdef tuple get_stdlib_classes(object cls):
    """Return the stdlib classes that are registered for cls and its bases, in MRO order."""
    cdef list classes = []
    for compiled_class, stdlib_class in stdlib_classes:
        if PyType_IsSubtype(<PyTypeObject *>cls, <PyTypeObject *>compiled_class):
            classes.append(stdlib_class)
    return tuple(classes)


cdef tuple get_proxy_bases(object cls):
    """Return the __bases__ of the proxy of cls. singledispatch follows them to find the stdlib classes."""
    cdef list bases = []
    for base in cls.__bases__:
        bases.append(get_proxy(<type>base) if get_stdlib_classes(base) else base)
    for compiled_class, stdlib_class in stdlib_classes:
        if compiled_class is cls:
            bases.append(stdlib_class)
    return tuple(bases)


cdef object get_proxy_metaclass(object real_metaclass):
    """Return ProxyMetaclass, or a subclass that also forwards real_metaclass's operators, such as len()."""
    cdef list names = []
    for name in OPTIONAL_SPECIAL_METHODS:
        for base in get_actual_mro(real_metaclass):
            if base is not object and name in vars(base):
                names.append(name)
                break
    key = tuple(names)
    if key not in proxy_metaclasses:
        namespace = {"__module__": __name__}
        for name in names:
            namespace[name] = property(MethodType(_bind_special_method, name))
        metaclass = type("ProxyMetaclass", (ProxyMetaclass,), namespace) if names else ProxyMetaclass
        copyreg.pickle(metaclass, _reduce_proxy)
        proxy_metaclasses.setdefault(key, metaclass)
    return proxy_metaclasses[key]


def _bind_special_method(name, proxy):
    cls = get_real_class(proxy)
    return getattr(type(cls), name).__get__(cls)


def _reduce_proxy(proxy):
    # pickle rejects a class whose name resolves to another object, so store a call that returns the real one.
    return operator.getitem, ((get_real_class(proxy),), 0)


# ---- The behaviour of a proxy

def _create_real_instance(cls, /, *arguments, **keywords):
    return get_real_class(cls).__new__(get_real_class(cls), *arguments, **keywords)


cdef bint is_called_by_subclass_cache() except -1:
    """Whether the running comparison is a key lookup in the cache of an ABC or of singledispatch.

    Both cache results of issubclass(), which differ between a class and its proxy. With equal keys, the
    first of the two to be looked up would decide the result for both. Neither cache has a hook, and
    every other mapping must find the real class's entry, so the calling frame is the only criterion.
    """
    module_name = get_calling_module_name()
    if module_name != "weakref":
        return module_name == "abc"
    outer_frame = (<object>PyEval_GetFrame()).f_back  # The caller of a WeakKeyDictionary method.
    return outer_frame is not None and outer_frame.f_globals.get("__name__") == "functools"


cdef class ForwardingMetaclass(type):
    """Forwards every operation to the real class, except reads of __mro__, __bases__ and __new__."""

    def __getattribute__(cls, name):
        real_class = get_real_class(cls)
        if real_class is cls:  # While the proxy is being created or collected.
            return (<object>type).__getattribute__(cls, name)
        if name == "__mro__":
            mro = get_actual_mro(real_class)
            return (cls,) + mro[1:len(mro) - 1] + get_stdlib_classes(real_class) + (object,)
        if name == "__bases__":
            return get_proxy_bases(real_class)
        return _create_real_instance if name == "__new__" else getattr(real_class, name)

    def __setattr__(cls, name, value):
        setattr(require_real_class(cls), name, value)

    def __delattr__(cls, name):
        delattr(require_real_class(cls), name)

    def __call__(cls, /, *arguments, **keywords):
        return require_real_class(cls)(*arguments, **keywords)

    def __richcmp__(cls, other, int operation):
        if operation != Py_EQ and operation != Py_NE:
            return NotImplemented
        if cls is other:
            return operation == Py_EQ
        real_class = require_real_class(cls)
        if real_class is other and is_called_by_subclass_cache():
            return operation == Py_NE
        other = get_real_class(other)
        return real_class == other if operation == Py_EQ else real_class != other

    def __hash__(cls):
        return hash(require_real_class(cls))

    def __instancecheck__(cls, instance):
        return isinstance(instance, require_real_class(cls))

    def __subclasscheck__(cls, subclass):
        return issubclass(subclass, require_real_class(cls))

    def __dir__(cls):
        return dir(require_real_class(cls))

    def __repr__(cls):
        return repr(require_real_class(cls))

    def mro(cls):
        # Overriding it tells CPython that the proxy's attribute cache cannot rely on its bases.
        return (<object>type).mro(cls)


cdef object require_real_class(object proxy):
    real_class = get_real_class(proxy)
    if real_class is proxy:  # Forwarding to it would recurse without a limit.
        raise TypeError("the class proxy is not attached to a real class")
    return real_class


class ProxyMetaclass(ForwardingMetaclass, abc.ABCMeta):
    """The type of the proxies. It derives from ABCMeta so that a proxy and an ABC can be bases together."""

    def __new__(cls, name, bases, namespace, **keywords):
        """A class that is derived from a proxy derives from the real class."""
        return (<object>type)(name, tuple(map(get_real_class, bases)), namespace, **keywords)
