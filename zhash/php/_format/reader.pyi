from collections.abc import Mapping
from typing import Any

from _typeshed import ReadableBuffer

from zhash.php._model.public_types import Array

__test__: dict[str, str]

def unserialize(
    data: ReadableBuffer | str,
    /,
    *,
    strings: type[str | bytes] = ...,
    max_depth: int = 4096,
    encoding: str = "utf-8",
    custom_values: Mapping[str, int] | None = None,
) -> Any: ...
def maybe_unserialize(
    cell: object,
    /,
    *,
    strings: type[str | bytes] = ...,
    max_depth: int = 4096,
    encoding: str = "utf-8",
    custom_values: Mapping[str, int] | None = None,
) -> Any: ...
def session_decode(
    data: ReadableBuffer | str,
    /,
    *,
    strings: type[str | bytes] = ...,
    max_depth: int = 4096,
    encoding: str = "utf-8",
    custom_values: Mapping[str, int] | None = None,
) -> Array: ...
def validate_data(data: bytes, is_session: bool, /) -> list[int | str]: ...
