"""Scope: a table of PHP variables."""

from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from typing import Any

from zhash.php._functions.operators import to_string
from zhash.php._model.public_types import Properties, Ref


class Scope(MutableMapping[str, Any]):
    """A symbol table. Scope() is a global scope, and local() makes one for a function call.

    Assignment copies arrays, as in PHP; assigning a Ref is `=&`. A name may be any
    value that to_string() accepts, so `scope[scope["name"]]` is `$$name`.

    >>> script = Scope()
    >>> script["count"] = 1
    >>> call = script.local()
    >>> call.bind_global("count")
    >>> call["count"] += 1
    >>> script["count"]
    2
    """

    __module__ = "zhash.php"

    def __init__(self) -> None:
        self._variables = Properties()
        self._globals: Scope | None = None  # Not self: a cycle would delay the destructors of resources.

    @property
    def globals(self) -> "Scope":
        """The global scope, like $GLOBALS."""
        return self if self._globals is None else self._globals

    def local(self) -> "Scope":
        """Return an empty scope with the same globals. It sees no other scope's variables."""
        scope = Scope()
        scope._globals = self.globals
        return scope

    def bind_global(self, *names: object) -> None:
        """`global $name`: bind each name to the global variable, which is created if it is missing."""
        for name in names:
            self[name] = self.globals.ref(name)

    def ref(self, name: object) -> Ref:
        """`&$name`. A missing variable is created with the value None."""
        return self._variables.ref(to_string(name))

    def isset(self, name: object, *others: object) -> bool:
        """Whether every variable exists and is not None."""
        return all(self._variables.get(to_string(variable)) is not None for variable in (name, *others))

    def unset(self, *names: object) -> None:
        """Remove each variable that exists. Other users of its reference keep the value."""
        for name in names:
            self._variables.pop(to_string(name), None)

    def setdefault(self, name: object, default: Any = None, /) -> Any:
        """Return the variable, first assigning default if it is missing. An array is the live child."""
        return self._variables.setdefault(to_string(name), default)

    def clear(self) -> None:
        self._variables.clear()

    def __getitem__(self, name: object) -> Any:
        return self._variables[to_string(name)]

    def __setitem__(self, name: object, value: Any) -> None:
        self._variables[to_string(name)] = value

    def __delitem__(self, name: object) -> None:
        del self._variables[to_string(name)]

    def __iter__(self) -> Iterator[str]:
        return map(str, self._variables)

    def values(self) -> ValuesView[Any]:
        """Return a view. Each iteration reads a snapshot, so the loop body may unset variables."""
        return self._variables.values()

    def items(self) -> ItemsView[Any, Any]:
        return self._variables.items()

    def toDict(self) -> dict[int | str, Any]:
        """Return a dict of builtin values. pandas' to_json calls this."""
        return self._variables.toDict()

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        variables = repr(self._variables).removeprefix("Properties(").removesuffix(")") or "{}"
        return f"<{'global' if self._globals is None else 'local'} Scope {variables}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_variables": Properties(self._variables)}  # So copy.copy() copies them too.
