"""An instance of a user's subclass behaves as an instance of the same subclass of the standard class."""

import abc
import collections
import copy
import copyreg
import dataclasses
import functools
import gc
import itertools
import pickle
import pprint
import threading
import types
import typing
import weakref
from collections.abc import Hashable, Mapping, MutableMapping, Sequence
from unittest import mock

import pytest

import zhash
from zhash import OrderedZHash

STANDARD_CLASSES = {
    OrderedZHash: dict,
    zhash.Counter: collections.Counter,
    zhash.defaultdict: collections.defaultdict,
}
T = typing.TypeVar("T")


@pytest.fixture(params=STANDARD_CLASSES, ids=lambda cls: cls.__name__)
def base(request):
    return request.param


def create_subclass(*bases, **namespace):
    return types.new_class("Subclass", bases, exec_body=lambda body: body.update(namespace))


def create_instance(cls, **entries):
    instance = cls()
    instance.update(entries)
    return instance


def assert_matches_standard_class(run_scenario, base):
    assert run_scenario(base) == run_scenario(STANDARD_CLASSES[base])


def test_isinstance_matches_the_standard_class(base):
    candidates = [*STANDARD_CLASSES.values(), collections.OrderedDict, MutableMapping, Sequence, Hashable]

    def run_scenario(base):
        instance = create_subclass(create_subclass(base))()
        return [isinstance(instance, candidate) for candidate in candidates]

    assert_matches_standard_class(run_scenario, base)


def test_proxy_equals_and_instantiates_the_real_class(base):
    subclass = create_subclass(base)
    instance = subclass()
    proxy = instance.__class__
    assert type(instance) is subclass and subclass().__class__ is proxy
    assert proxy == subclass == proxy and (proxy != subclass) is False and proxy != base
    assert {subclass: 1}[proxy] == weakref.WeakKeyDictionary({subclass: 1})[proxy] == 1
    assert issubclass(proxy, subclass) and issubclass(subclass, proxy) and issubclass(proxy, base)
    assert isinstance(instance, proxy) and not isinstance(base(), proxy)
    assert (repr(proxy), dir(proxy), vars(proxy)) == (repr(subclass), dir(subclass), vars(subclass))
    assert proxy.__bases__ == (base,)
    for created in proxy(), proxy.__new__(proxy), base.__new__(proxy):
        assert type(created) is subclass


def test_proxy_cannot_become_the_type_of_an_object(base):
    """The proxy's MRO contains classes with incompatible memory layouts."""
    proxy = create_subclass(base)().__class__
    for operation in (
        lambda: dict.__new__(proxy),
        lambda: object.__new__(proxy),
        lambda: setattr(create_subclass(__slots__=())(), "__class__", proxy),
        lambda: setattr(create_subclass(create_subclass()), "__bases__", (proxy,)),
    ):
        with pytest.raises(TypeError):
            operation()


def test_proxy_forwards_class_attribute_get_set_and_delete(base):
    class InstanceCounting(base):
        instance_count = 0

        def __init__(self):
            self.__class__.instance_count += 1

    proxy = InstanceCounting().__class__
    InstanceCounting()
    assert InstanceCounting.instance_count == proxy.instance_count == 2
    del proxy.instance_count
    assert not hasattr(InstanceCounting, "instance_count") and not hasattr(proxy, "instance_count")
    with mock.patch.object(proxy, "__init__", lambda self: None):
        InstanceCounting()
    with pytest.raises(TypeError):
        base().__class__.instance_count = 0


def test_super_follows_the_real_mro(base):
    def run_scenario(base):
        class Mixin:
            def get_names(self):
                return ["mixin"]

        class Parent(base, Mixin):
            def get_names(self):
                return ["parent", *super().get_names()]

        class Child(Parent):
            def __init__(self):
                super(self.__class__, self).__init__()
                super(self.__class__, self).__setattr__("label", "child")

            def __setitem__(self, key, value):
                super(self.__class__, self).__setitem__(key, value * 2)

            def get_names(self):
                return [self.label, *super(self.__class__, self).get_names()]

        child = Child()
        child["a"] = 1
        return child.get_names(), dict(child), super(Child, child.__class__).get_names is Parent.get_names

    assert_matches_standard_class(run_scenario, base)


def test_proxy_runs_no_class_creation_hook(base):
    events = []

    class Metaclass(type):
        def __init__(cls, *arguments):
            events.append("metaclass")

    class Parent(base, metaclass=Metaclass):
        def __init_subclass__(cls):
            events.append("subclass")

    child_class = create_subclass(Parent)
    events.clear()
    assert isinstance(child_class(), dict) and isinstance(Parent(), dict)
    assert events == [] and Parent.__subclasses__() == [child_class]


def test_metaclass_behaviour_is_forwarded(base):
    def run_scenario(base):
        class Metaclass(abc.ABCMeta):
            label = property(lambda cls: cls.__name__.upper())

            def __call__(cls, tag=None):
                return tag or super().__call__()

            def __len__(cls):
                return 3

            def __getitem__(cls, key):
                return cls.__name__, key

        class Record(base, metaclass=Metaclass):
            pass

        cls = Record().__class__
        return cls.label, cls("tag"), len(cls), cls["key"], isinstance(cls, Metaclass)

    assert_matches_standard_class(run_scenario, base)


def test_abstract_and_generic_bases_are_recognised(base):
    class Interface(abc.ABC):
        @abc.abstractmethod
        def get_name(self): ...

    class Implementation(Interface, base, typing.Generic[T]):
        def get_name(self):
            return "name"

    instance = Implementation[int]()
    assert all(isinstance(instance, cls) for cls in (Interface, dict, Mapping, Implementation))
    assert issubclass(Implementation, Interface) and issubclass(instance.__class__, Interface)
    assert instance.__class__[int] == Implementation[int] == instance.__orig_class__


def test_unhashable_class_has_a_proxy(base):
    class Metaclass(type):
        __hash__ = None

    class Unhashable(base, metaclass=Metaclass):
        pass

    assert isinstance(Unhashable(), dict) and Unhashable().__class__ == Unhashable
    with pytest.raises(TypeError):
        hash(Unhashable().__class__)


@pytest.mark.parametrize("mixin_metaclass", [type, abc.ABCMeta])
def test_class_derived_from_proxy_can_be_assigned_to_an_instance(base, mixin_metaclass):
    mixin, subclass = mixin_metaclass("Mixin", (), {}), create_subclass(base)
    instance = subclass()
    instance.__class__ = create_subclass(mixin, instance.__class__)
    assert type(instance).__bases__[1] is subclass and isinstance(instance, mixin)
    instance.__class__ = subclass().__class__
    assert type(instance) is subclass and isinstance(instance, dict) and not isinstance(instance, mixin)


def test_proxy_forwards_class_keywords(base):
    class Parent(base):
        def __init_subclass__(cls, label):
            cls.label = label

    class Child(Parent().__class__, label="child"):
        pass

    assert Child.label == "child"


def test_proxy_reflects_assignment_to_bases(base):
    old_parent, new_parent = create_subclass(base), create_subclass(base)
    instance = create_subclass(old_parent)()
    assert isinstance(instance, dict)
    type(instance).__bases__ = (new_parent,)
    assert isinstance(instance, dict) and not isinstance(instance, old_parent)
    assert issubclass(instance.__class__, new_parent)


@pytest.mark.parametrize("slots", [False, True])
def test_dataclass_subclass_supports_comparison_and_replace(base, slots):
    def run_scenario(base):
        @dataclasses.dataclass(slots=slots, order=True)
        class Point(base):
            x: int

        point = Point(1)
        match point:
            case Point(x) if isinstance(point, dict):
                return x, point == Point(1), point < Point(2), repr(dataclasses.replace(point, x=5))

    assert_matches_standard_class(run_scenario, base)


def test_dict_pattern_matches_a_subclass(base):
    match create_instance(create_subclass(base, __slots__=("label",)), a=1):
        case dict({"a": value}):
            pass
    assert value == 1


class SubclassWithSlots(OrderedZHash):
    __slots__ = ("label",)


class ReducedByCall(OrderedZHash):
    def __reduce__(self):
        return self.__class__, (self.to_dict(),)


class ReducedByRealClass(OrderedZHash):
    def __reduce__(self):
        return copyreg.__newobj__, (type(self),), None, None, iter(self.items())


class ReducedByProxy(OrderedZHash):
    def __reduce__(self):
        return copyreg.__newobj__, (self.__class__,), None, None, iter(self.items())


@pytest.mark.parametrize("cls", [SubclassWithSlots, ReducedByCall, ReducedByRealClass, ReducedByProxy])
@pytest.mark.parametrize("module_name", ["pickle", "cloudpickle"])
def test_pickle_and_copy_keep_the_real_class(cls, module_name):
    dumps, instance = pytest.importorskip(module_name).dumps, cls(a=1)
    copies = [pickle.loads(dumps(instance, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    for copied in *copies, copy.copy(instance), copy.deepcopy(instance):
        assert type(copied) is cls and copied == {"a": 1}
    assert pickle.loads(pickle.dumps(instance.__class__)) is cls


def test_unreferenced_subclass_is_garbage_collected(base):
    for _ in range(50):  # Later classes reuse the addresses of earlier ones.
        subclass = create_subclass(base)
        subclass.instance = subclass()
        assert isinstance(subclass.instance, Mapping) and type(subclass.instance.__class__()) is subclass
        references = weakref.ref(subclass), weakref.ref(subclass.instance.__class__)
        del subclass
        gc.collect(0)
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_proxy_keeps_its_class_alive(base):
    proxy = create_subclass(base, label="label")().__class__
    gc.collect()
    assert proxy().label == "label"


def test_threads_get_the_same_proxy(base):
    instances, barrier = [create_subclass(base)() for _ in range(200)], threading.Barrier(4)
    proxies_by_thread = []

    def read_proxies():
        barrier.wait()
        proxies_by_thread.append([instance.__class__ for instance in instances])

    threads = [threading.Thread(target=read_proxies) for _ in range(barrier.parties)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    expected = [id(instance.__class__) for instance in instances]
    assert [list(map(id, proxies)) for proxies in proxies_by_thread] == [expected] * barrier.parties


def test_pandas_reads_a_subclass_as_a_dict(base):
    pd = pytest.importorskip("pandas")

    def run_scenario(base):
        columns = create_subclass(base)()
        columns["a"], columns["b"] = [1, 2], [3, 4]
        labels = create_instance(create_subclass(base, __missing__=lambda self, key: -1), a=5)
        return pd.DataFrame(columns).to_dict("list"), pd.Series(["a", "z"]).map(labels).tolist()

    assert_matches_standard_class(run_scenario, base)


# ---- Caches that are keyed by class


def create_dispatcher(registered_classes, is_method):
    """Return a generic function that returns the label of the dispatched class, and its dispatch()."""
    decorator = functools.singledispatchmethod if is_method else functools.singledispatch
    generic = decorator(lambda *_: "object")
    for label, cls in registered_classes.items():
        generic.register(cls, lambda *_, label=label: label)
    if is_method:
        return create_subclass(get_label=generic)().get_label, generic.dispatcher.dispatch
    return generic, generic.dispatch


@pytest.mark.parametrize("is_method", [False, True])
@pytest.mark.parametrize("is_mixin_first", [False, True])
def test_singledispatch_is_independent_of_call_order(base, is_mixin_first, is_method):
    def create_hierarchy(parent):
        mixin = create_subclass()
        subclass = create_subclass(*((mixin, parent) if is_mixin_first else (parent, mixin)))
        classes = {"dict": dict, "Mapping": Mapping, "parent": parent, "mixin": mixin, "subclass": subclass}
        return classes | {"standard": STANDARD_CLASSES[base]}, [parent, subclass, create_subclass(subclass)]

    classes, concrete_classes = create_hierarchy(base)
    oracle_classes, oracle_concrete_classes = create_hierarchy(create_subclass(STANDARD_CLASSES[base]))
    for labels in itertools.chain(*(itertools.combinations(classes, count) for count in (1, 2, 3))):
        registered_classes = {label: classes[label] for label in labels}
        oracle, _ = create_dispatcher({label: oracle_classes[label] for label in labels}, is_method)
        for cls, oracle_class in zip(concrete_classes, oracle_concrete_classes, strict=True):
            get_label, dispatch = create_dispatcher(registered_classes, is_method)
            class_label = dispatch(cls)()
            assert get_label(cls()) == oracle(oracle_class()), labels
            get_label, dispatch = create_dispatcher(registered_classes, is_method)
            assert (get_label(cls()), dispatch(cls)()) == (oracle(oracle_class()), class_label), labels


@pytest.mark.parametrize("is_class_checked_first", [False, True])
@pytest.mark.parametrize("is_subclass", [False, True])
def test_abc_with_dict_registered_is_independent_of_call_order(base, is_subclass, is_class_checked_first):
    json_object = abc.ABCMeta("JsonObject", (), {})
    json_object.register(dict)
    cls = create_subclass(base) if is_subclass else base
    if is_class_checked_first:
        assert not issubclass(cls, json_object)
    assert isinstance(cls(), json_object) and not issubclass(cls, json_object)


def test_abc_registration_applies_to_the_class_and_its_proxy(base):
    for get_class in type, lambda instance: instance.__class__:
        interface, instance = abc.ABCMeta("Interface", (), {}), create_subclass(base)()
        assert not isinstance(instance, interface)
        interface.register(get_class(instance))
        assert isinstance(instance, interface) and issubclass(type(instance), interface)


def test_pprint_formats_subclass_as_its_repr(base):
    instance = create_instance(create_subclass(base), a=1)
    assert pprint.pformat(instance) == repr(instance)


def test_typing_dict_checks_only_the_real_type(base):
    """docs/migrating.md documents this limitation."""
    assert not isinstance(base(), typing.Dict)  # noqa: UP006
