"""pydantic support for OrderedZHash[K, V] fields, including subclasses, and for untyped fields."""

import collections
import sys
from collections.abc import Callable
from types import GenericAlias
from typing import Any, get_args, get_origin

from zhash._containers.counter import Counter
from zhash._containers.defaultdict import defaultdict
from zhash._containers.lru_cache import LRUCache
from zhash._containers.mapping import OrderedZHash

_untyped_serializer: object = None  # Created on first use.


def resolve_key_and_value_types(annotation: Any) -> tuple[Any, ...]:
    """Follow a class's bases up to OrderedZHash, substituting type variables."""
    cls, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if cls is Counter:
        return *(arguments or (Any,)), int
    if cls is OrderedZHash:
        return arguments or (Any, Any)
    bases = vars(cls).get("__orig_bases__", cls.__bases__)
    base = next(base for base in bases if issubclass(get_origin(base) or base, OrderedZHash))
    variables = getattr(base, "__parameters__", ()) if get_origin(base) else ()
    if not variables:
        return resolve_key_and_value_types(base if get_origin(base) or not arguments else base[arguments])
    substitutions = dict(zip(vars(cls).get("__parameters__", variables), arguments, strict=False))
    return resolve_key_and_value_types(
        base[tuple(substitutions.get(variable, variable) for variable in variables)]
    )


def convert_to_dict(value: object) -> object:
    """Return any other value unchanged, for dict's schema to validate: it may match another union member."""
    if isinstance(value, defaultdict):
        return collections.defaultdict(value.default_factory, value.to_dict())
    if isinstance(value, Counter):
        return collections.Counter(value.to_dict())
    if isinstance(value, LRUCache):
        return dict(value.items())
    return value.to_dict() if isinstance(value, OrderedZHash) else value


def build_core_schema(cls: type, annotation: Any, handler: Any) -> object:
    """Validate and serialise as dict[K, V] does, but produce an instance of cls."""
    from pydantic_core import core_schema  # type: ignore[import-not-found, unused-ignore]

    def build_instance(entries: Any) -> object:
        return (
            cls(entries.default_factory, entries) if stdlib_class is collections.defaultdict else cls(entries)
        )

    stdlib_class = collections.defaultdict if issubclass(cls, defaultdict) else dict
    lax_schema = handler.generate_schema(GenericAlias(stdlib_class, resolve_key_and_value_types(annotation)))
    strict = {**lax_schema, "strict": True}
    # Strict mode accepts no other mapping as a dict. JSON must reach dict's schema unconverted,
    # or its strings would no longer be accepted as dates and int keys.
    strict_schema_with_conversion = core_schema.json_or_python_schema(
        json_schema=strict,
        python_schema=core_schema.no_info_before_validator_function(convert_to_dict, strict),
    )
    return core_schema.no_info_after_validator_function(
        build_instance,
        core_schema.lax_or_strict_schema(lax_schema, strict_schema_with_conversion),
        serialization=core_schema.wrap_serializer_function_ser_schema(serialize_as_dict, schema=lax_schema),
    )


def serialize_as_dict(value: object, serialize: Callable[[object], object]) -> object:
    """A wrap serializer, because pydantic applies no include or exclude to the result of a plain one."""
    return serialize(convert_to_dict(value))


def get_untyped_serializer() -> object:
    """The serializer that pydantic uses for a table wherever it infers the type from the value.

    None unless pydantic is in use, so that inspecting a table's attributes neither imports it nor raises.
    """
    global _untyped_serializer
    if _untyped_serializer is None and sys.modules.get("pydantic_core"):
        from pydantic_core import SchemaSerializer, core_schema

        serialization = core_schema.wrap_serializer_function_ser_schema(serialize_as_dict)
        _untyped_serializer = SchemaSerializer(core_schema.any_schema(serialization=serialization))
    return _untyped_serializer
