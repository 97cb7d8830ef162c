"""pydantic and FastAPI serialise a container as a dict where no annotation names its class."""

import asyncio
import collections
import json
import math
from datetime import date, timedelta
from typing import Any

import pytest

import zhash
from tests.support import capture_outcome, run_python
from zhash import OrderedZHash

pydantic = pytest.importorskip("pydantic")


class Subclass(OrderedZHash):
    pass


class CounterSubclass(zhash.Counter):
    pass


def create_cache(entries):
    cache = zhash.LRUCache(100)
    cache.update(entries)
    return cache


FACTORIES = {
    "OrderedZHash": (OrderedZHash, dict),
    "subclass": (Subclass, dict),
    "Counter": (zhash.Counter, collections.Counter),
    "Counter subclass": (CounterSubclass, collections.Counter),
    "defaultdict": (lambda x: zhash.defaultdict(list, x), lambda x: collections.defaultdict(list, x)),
    "LRUCache": (create_cache, dict),
}
DUMP_OPTIONS = [
    {},
    {"serialize_as_any": True},
    {"exclude": {"value": {"nested"}}},
    {"exclude": {"value": {"nested": {"list": {0: True, 2: {"a"}}}}}},
    {"exclude": {"value": {"__all__": {"name"}}}},
    {"include": {"value": {"nested": {"list": {0, 2}}, "user": {"name"}}}},
    {"exclude_none": True, "by_alias": True},
    {"exclude_unset": True},
]


@pytest.fixture(params=FACTORIES.values(), ids=FACTORIES)
def factories(request):
    """The constructors of the container and of its test oracle."""
    return request.param


class User(pydantic.BaseModel):
    name: str = pydantic.Field("a", serialization_alias="Name")
    email: str | None = None


class Admin(User):
    password: str = "secret"


def create_document(create_mapping):
    nested = create_mapping({"name": "b", "list": [1, 2, create_mapping({"a": 1, "b": 2})]})
    scalars = {1: date(2020, 1, 1), (1, 2): None, "duration": timedelta(1), "bytes": b"a", "inf": math.inf}
    return create_mapping({"nested": nested, "user": Admin(), "empty": create_mapping({}), **scalars})


def dump_in_every_mode(annotation, value, options):
    model = pydantic.create_model("Model", value=(annotation, ...))(value=value)
    python_value = model.model_dump(**options)
    return repr(python_value), model.model_dump(mode="json", **options), model.model_dump_json(**options)


@pytest.mark.parametrize("options", DUMP_OPTIONS, ids=str)
@pytest.mark.parametrize("annotation", [Any, dict, dict[Any, object]], ids=str)
def test_untyped_field_is_dumped_as_a_dict(factories, annotation, options):
    actual, expected = (dump_in_every_mode(annotation, create_document(f), options) for f in factories)
    assert actual == expected


@pytest.mark.parametrize("options", DUMP_OPTIONS, ids=str)
@pytest.mark.parametrize(
    "annotate",
    [
        lambda cls: cls[str, User],
        lambda cls: pydantic.SerializeAsAny[cls[str, User]],
        lambda cls: cls[str, pydantic.SerializeAsAny[User]],
    ],
)
def test_typed_field_is_dumped_as_any_on_request(annotate, options):
    value = {"user": Admin(), "nested": User()}
    actual, expected = (dump_in_every_mode(annotate(cls), value, options) for cls in (OrderedZHash, dict))
    assert actual == expected


def test_unserialisable_contents_raise_as_in_a_dict(factories):
    def run_scenario(create_mapping):
        dump_json, cyclic = pydantic.TypeAdapter(Any).dump_json, create_mapping({})
        cyclic["self"] = cyclic
        unserializable = create_mapping({"a": range})
        return (
            capture_outcome(dump_json, cyclic),
            capture_outcome(dump_json, unserializable),
            dump_json(unserializable, fallback=repr),
        )

    assert run_scenario(factories[0]) == run_scenario(factories[1])


@pytest.mark.parametrize(
    "annotation",
    [collections.Counter[str], collections.defaultdict[str, int], collections.OrderedDict[str, int]],
    ids=str,
)
def test_field_of_a_standard_class_validates_a_container(factories, annotation):
    def run_scenario(create_mapping):
        model_class = pydantic.create_model("Model", value=(annotation, ...))
        value = create_mapping({"b": "1", "a": 2})
        return (
            repr(pydantic.TypeAdapter(annotation).validate_python(value)),
            model_class(value=value).model_dump_json(),
            capture_outcome(model_class.model_validate, {"value": create_mapping({"a": "invalid"})}),
        )

    assert run_scenario(factories[0]) == run_scenario(factories[1])


@pytest.mark.parametrize("response_model", [None, dict, dict[str, Any], Any], ids=str)
def test_fastapi_response_matches_response_for_dict(factories, response_model):
    fastapi = pytest.importorskip("fastapi")

    def get_response_body(create_mapping):
        app, messages = fastapi.FastAPI(), []

        @app.get("/", response_model=response_model)
        async def get_document():
            return create_mapping({"days": [create_mapping({"first": date(2020, 1, 1)})], "user": Admin()})

        async def send(message):
            messages.append(message)

        scope = {"type": "http", "method": "GET", "path": "/", "query_string": b"", "headers": []}
        asyncio.run(app(scope, None, send))
        return json.loads(messages[-1]["body"])

    assert get_response_body(factories[0]) == get_response_body(factories[1])


@pytest.mark.parametrize("is_installed", [False, True])
def test_inspection_does_not_need_or_import_pydantic(is_installed):
    source = f"""
import inspect, sys, zhash
if not {is_installed}:
    sys.modules["pydantic"] = sys.modules["pydantic_core"] = None
for container in zhash.OrderedZHash(), zhash.Counter(), zhash.defaultdict(), zhash.LRUCache(1):
    assert "__pydantic_serializer__" in dir(container) and container.__pydantic_serializer__ is None
    inspect.getmembers(container), inspect.getmembers(type(container))
print(sys.modules.get("pydantic"), sys.modules.get("pydantic_core"))
"""
    assert run_python(source) == "None None"
