"""User code for zhash.php, which mypy and pyright must accept."""

from collections.abc import MutableMapping
from typing import Any, assert_type

from zhash import php


class Rows(php.Array):
    pass


array = php.Array({"a": [1], 2: None})
array["a"].append(2)
array[1.0] = array.ref("a")
assert_type(array.append("x"), int)
assert_type(array.key(), int | str | None)
assert_type(Rows.from_list([1]).copy(), Rows)
mapping: MutableMapping[int | str, Any] = array
for key in array:
    assert_type(key, int | str)

user = php.Object("User", {"id": 1})
assert_type(user.class_name, str)
assert_type(user.properties, php.Properties)
assert_type(php.to_object([1]), php.Object)
assert_type(php.to_object(php.EnumCase("Suit", "Hearts")), php.EnumCase)

with php.Resource("log.txt", "stream", print) as stream:
    assert_type(stream.id, int)

scope = php.Scope().local()
scope["alias"] = scope.ref("name")
assert_type(scope.isset("alias"), bool)

assert_type(php.to_int("1f", base=16), int)
assert_type(php.compare(array, user), int)
assert_type(php.loose_equal("1", 1), bool)

assert_type(php.is_serialized(None), bool)
assert_type(php.replace("cell", "a", "b"), str)
assert_type(php.replace(b"cell", "a", b"b", encoding="latin-1"), bytes)
assert_type(php.replace(None, "a", "b"), None)
assert_type(php.repair('s:2:"a";'), bytes)
assert_type(php.serialize({1}, default=sorted, encoding="cp1252"), bytes)
php.to_python(
    php.maybe_unserialize(None, custom_values={"Token": 2}), object_hook=lambda name, fields: fields
)
