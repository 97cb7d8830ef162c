"""Helpers that transfer a subclass's entries and attributes to a pickle or a copy."""

TYPE_CHECKING = False  # Importing typing would slow the import of zhash.
if TYPE_CHECKING:
    from typing import Any


class PickledCall:
    """An object that is unpickled, or deep-copied, as function(*arguments)."""

    def __init__(self, function: object, *arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> "tuple[Any, ...]":
        return self.function, self.arguments


def apply_state(instance: object, state: "Any") -> None:
    """Apply state, a result of __getstate__, to instance as pickle does."""
    if state is None:
        return
    if hasattr(type(instance), "__setstate__"):
        instance.__setstate__(state)  # type: ignore[attr-defined]
        return
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(instance).update(attributes)
    for name, value in slots.items():
        setattr(instance, name, value)
