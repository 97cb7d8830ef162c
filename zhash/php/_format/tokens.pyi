from typing import Final, Self, final

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

AFTER_STRING_PATTERN: bytes

@final
class Token:
    tag: Final[str]
    start: Final[int]
    body_start: Final[int]
    size: Final[int]
    body_end: Final[int]
    end: Final[int]
    def __new__(cls, tag: str, start: int, body_start: int, size: int, end: int) -> Self: ...

def parse_token(data: bytes, start: int, limit: int, trust_length: bool = True) -> Token: ...
def skip_closing_brace(data: bytes, start: int, limit: int) -> int: ...
def find_value_start(data: bytes, start: int, end: int) -> int: ...
def is_serialized(cell: object, /) -> bool: ...
