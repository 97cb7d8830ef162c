from typing import final

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

@final
class Buffer:
    def __new__(cls, size: int) -> Buffer: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

def replace_nan(field: object) -> object: ...
