from collections.abc import Callable, Iterable
from typing import TypeVar, overload

from _typeshed import SupportsKeysAndGetItem
from typing_extensions import disjoint_base

from zhash._containers.mapping import OrderedZHash

__test__: dict[str, str]

_K = TypeVar("_K")
_V = TypeVar("_V")
_T = TypeVar("_T")

@disjoint_base
class defaultdict(OrderedZHash[_K, _V]):
    default_factory: Callable[[], _V] | None
    @overload
    def __init__(self, default_factory: Callable[[], _V] | None = None, /) -> None: ...
    @overload
    def __init__(
        self: defaultdict[str, _T], default_factory: Callable[[], _T] | None = None, /, **keywords: _T
    ) -> None: ...
    @overload
    def __init__(
        self,
        default_factory: Callable[[], _V] | None,
        source: SupportsKeysAndGetItem[_K, _V] | Iterable[tuple[_K, _V]],
        /,
        **keywords: _V,
    ) -> None: ...
    def __missing__(self, key: _K, /) -> _V: ...

def _restore_defaultdict(
    cls: type[defaultdict[_K, _V]], next_key: int, factory: Callable[[], _V] | None, /
) -> defaultdict[_K, _V]: ...
