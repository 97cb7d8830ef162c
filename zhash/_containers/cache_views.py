"""LRUCache's value and item views. Those of collections.abc would mark each entry that they read as used."""

from collections.abc import ItemsView, Iterator, ValuesView

TYPE_CHECKING = False  # Importing typing would slow the import of zhash.
if TYPE_CHECKING:
    from zhash._containers.lru_cache import LRUCache


class CacheValues(ValuesView[object]):
    __slots__ = ()
    _mapping: "LRUCache[object, object]"

    def __iter__(self) -> Iterator[object]:
        return self._mapping._iterate_values()

    def __contains__(self, value: object) -> bool:
        return value in self._mapping._snapshot_values()


class CacheItems(ItemsView[object, object]):
    __slots__ = ()
    _mapping: "LRUCache[object, object]"

    def __iter__(self) -> Iterator[tuple[object, object]]:
        return self._mapping._iterate_items()

    def __contains__(self, item: object) -> bool:
        return item in self._mapping._snapshot_items()
