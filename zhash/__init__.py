"""PHP's hash table for Python: an ordered mapping that is faster and smaller than dict."""

from zhash._batch.temporal_values import AmbiguousDatetime, TemporalValue
from zhash._containers.counter import Counter
from zhash._containers.defaultdict import _restore_defaultdict as _restore_defaultdict
from zhash._containers.defaultdict import defaultdict
from zhash._containers.lru_cache import LRUCache
from zhash._containers.mapping import OrderedZHash
from zhash._containers.mapping import _fill_columns as _fill_columns
from zhash._containers.mapping import _refill as _refill
from zhash._containers.mapping import _restore as _restore
from zhash._containers.mapping import _restore_null_key as _restore_null_key
from zhash._containers.ordered_set import OrderedSet
from zhash._core.diagnostics import Stats
from zhash._core.key import djbx33a

# Released pickles refer to the private functions above by name.
__all__ = [
    "AmbiguousDatetime",
    "Counter",
    "LRUCache",
    "OrderedSet",
    "OrderedZHash",
    "Stats",
    "TemporalValue",
    "defaultdict",
    "djbx33a",
]
