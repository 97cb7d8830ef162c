from collections.abc import Callable, Mapping
from typing import Any

__test__: dict[str, str]

def serialize(
    value: object,
    /,
    *,
    default: Callable[[Any], object] | None = None,
    encoding: str = "utf-8",
    custom_values: Mapping[str, int] | None = None,
) -> bytes: ...
def session_encode(
    variables: Mapping[Any, object],
    /,
    *,
    default: Callable[[Any], object] | None = None,
    encoding: str = "utf-8",
    custom_values: Mapping[str, int] | None = None,
) -> bytes: ...
