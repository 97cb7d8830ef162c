from collections.abc import Callable
from typing import Any, Self, final

from zhash._batch.column import Chunk

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

@final
class ResultBuilder: ...

@final
class DictionaryEncoder:
    def __new__(cls, make_items: Callable[[list[Any]], list[Any]]) -> Self: ...
    def wrap_chunk(self, raw_chunk: Chunk) -> Chunk: ...
    def decode_item(self, raw_chunk: Chunk, row: int, value: object) -> object: ...
