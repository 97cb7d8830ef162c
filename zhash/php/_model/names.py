"""Property names. PHP mangles a private name to "\\0Class\\0name" and a protected one to "\\0*\\0name"."""

from collections import defaultdict


def unmangle_name(key: str) -> tuple[str | None, str]:
    """Return the scope (the declaring class if private, "*" if protected, None if public) and the name."""
    scope, separator, name = key[1:].partition("\0")
    if not (key.startswith("\0") and scope and separator and name):
        return None, key
    return scope, name.partition("\0")[2] or name  # The name of an anonymous class contains a NUL.


def list_unmangled_names(class_name: str, keys: list[int | str]) -> list[int | str]:
    """Return each key's unmangled name, or "Class::name" if a more visible property has the same name."""
    names = list(keys)
    properties_by_name: defaultdict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for index, key in enumerate(keys):
        if isinstance(key, str):
            scope, name = unmangle_name(key)
            visibility = 3 if scope is None else 2 if scope == "*" else int(scope == class_name)
            declaring_class = class_name if scope in (None, "*") else str(scope)
            properties_by_name[name].append((visibility, index, declaring_class))
    for name, properties in properties_by_name.items():
        for _, index, declaring_class in properties:
            names[index] = f"{declaring_class}::{name}"
        names[max(properties)[1]] = name  # The last wins a tie, because PHP lists inherited properties first.
    if len(set(names)) < len(names):
        raise ValueError(f"two properties of a {class_name} have the same name and class; use .properties")
    return names
