from typing_extensions import disjoint_base

from zhash._core.table_object import TableObject

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

@disjoint_base
class BaseMapping(TableObject): ...
