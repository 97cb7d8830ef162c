from typing_extensions import Buffer

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

def djbx33a(data: str | Buffer, /) -> int: ...
