from typing import final

from typing_extensions import disjoint_base

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

@disjoint_base
class TableObject: ...

@final
class SharedStorage: ...
