"""Counter: collections.Counter's interface on OrderedZHash.

Each operation has a generic path that calls the counter's methods. It supports counts of any type, and
subclasses that override those methods. Otherwise count_arithmetic.pxi or a batch call is the fast path.
"""

import collections
import heapq
import operator
from collections.abc import Mapping

from zhash._containers.mapping import register_stdlib_class


cdef object StdlibCounter = collections.Counter
cdef object get_item_count = operator.itemgetter(1)
cdef tuple ACCESSOR_NAMES = (
    "__getitem__", "__missing__", "__setitem__", "__delitem__", "__contains__", "__iter__",
    "get", "items", "values",
)

ctypedef object (*CountOperator)(object count, object other_count)


cdef class Counter(OrderedZHash):
    """Counts hashable objects, as collections.Counter does. A missing key's count is 0.

    It accepts an iterable or a column of keys, or a mapping of counts, and keyword arguments.

    >>> counts = Counter("abracadabra")
    >>> counts["z"] += 1
    >>> counts.most_common(2)
    [('a', 5), ('b', 2)]
    """

    def __init__(self, iterable=None, /, **keywords):
        self.update(iterable, **keywords)

    @classmethod
    def fromkeys(cls, iterable, v=None):
        """Raise NotImplementedError, as collections.Counter.fromkeys() does."""
        raise NotImplementedError("Counter.fromkeys() is undefined.  Use Counter(iterable) instead.")

    def __missing__(self, key, /):
        return 0

    def __delitem__(self, key):
        if key in self:
            OrderedZHash.pop(self, key, None)

    def update(self, iterable=None, /, **keywords):
        """Count the keys of an iterable or a column, or add the counts of a mapping. Then add keywords."""
        if not len(self) and is_mapping(iterable):
            OrderedZHash.update(self, iterable)
        elif iterable is not None:
            merge_source(self, iterable, ADD_TO_ZERO)
        if keywords:
            self.update(keywords)

    def subtract(self, iterable=None, /, **keywords):
        """Like update(), but subtract. Counts may become zero or negative."""
        if iterable is not None:
            merge_source(self, iterable, SUBTRACT_FROM_ZERO)
        if keywords:
            self.subtract(keywords)

    def total(self):
        """Return the sum of the counts."""
        return sum_counts(self) if can_use_table(self) else sum(self.values())

    def most_common(self, n=None):
        """Return the n (key, count) pairs with the largest counts, or all. Ties keep their order."""
        if n is None:
            return sorted(create_snapshot_view(self.items()), key=get_item_count, reverse=True)
        if type(n) is int and 0 < n < len(self) and can_use_table(self):
            return find_largest_counts(self, n)
        return heapq.nlargest(n, create_snapshot_view(self.items()), key=get_item_count)

    def elements(self):
        """Return an iterator that repeats each key as often as it was counted."""
        return StdlibCounter.elements(self)

    def __repr__(self):
        enter_recursion(" while getting the repr of an object")
        try:
            arguments = repr(build_repr_dict(self)) if self else ""
        finally:
            leave_recursion()
        return f"{type(self).__name__}({arguments})"

    def _repr_pretty_(self, printer, cycle):  # IPython looks it up in the class that defines __repr__.
        OrderedZHash._repr_pretty_(self, printer, cycle)

    def _get_display_arguments(self):
        from zhash._containers.display import DisplayDict
        try:
            return [DisplayDict(self.most_common(), len(self))] if len(self) else []
        except TypeError:  # The counts are not orderable.
            return OrderedZHash._get_display_arguments(self)

    # ---- Multiset operations

    def __richcmp__(self, other, int comparison):
        if not is_counter(other):
            if comparison == Py_EQ:
                return OrderedZHash.__eq__(self, other)
            return OrderedZHash.__ne__(self, other) if comparison == Py_NE else NotImplemented
        if comparison == Py_NE:
            return not self == other
        if comparison == Py_LT:
            return self <= other and self != other
        if comparison == Py_GT:
            return self >= other and self != other
        return compare_counters(self, other, comparison)

    def __pos__(self):
        if can_use_table(self):
            return strip_non_positive_counts(Counter(self))
        return Counter({key: count for key, count in self.items() if count > 0})

    def __neg__(self):
        cdef Counter result = Counter.__new__(Counter)
        for key, count in find_negative_items(self) if can_use_table(self) else self.items():
            if count < 0:
                result[key] = 0 - count
        return result

    def __add__(self, other):
        return combine_counters(self, other, add_counts)

    def __radd__(self, other):
        return combine_counters(other, self, add_counts)

    def __sub__(self, other):
        return combine_counters(self, other, subtract_counts)

    def __rsub__(self, other):
        return combine_counters(other, self, subtract_counts)

    def __and__(self, other):
        return combine_counters(self, other, get_smaller_count)

    def __rand__(self, other):
        return combine_counters(other, self, get_smaller_count)

    def __xor__(self, other):
        return combine_counters(self, other, get_absolute_difference)

    def __rxor__(self, other):
        return combine_counters(other, self, get_absolute_difference)

    def __or__(self, other):
        if is_non_counter_dict(other):
            return self.to_dict() | other
        return combine_counters(self, other, get_larger_count)

    def __ror__(self, other):
        if is_non_counter_dict(other):
            return other | self.to_dict()
        return combine_counters(other, self, get_larger_count)

    def __iadd__(self, other):
        return strip_non_positive_counts(merge_mapping(self, other, ADD_TO_ZERO, add_count_in_place))

    def __isub__(self, other):
        merge_mapping(self, other, SUBTRACT_FROM_ZERO, subtract_count_in_place)
        return strip_non_positive_counts(self)

    def __ior__(self, other):
        return strip_non_positive_counts(merge_mapping(self, other, MAXIMUM, maximize_count_in_place))

    def __iand__(self, other):
        for key, count in self.items():
            other_count = other[key]
            if other_count < count:
                self[key] = other_count
        return strip_non_positive_counts(self)

    def __ixor__(self, other):
        for key, count in self.items():
            self[key] = get_absolute_difference(count, other[key])
        for key, count in other.items():
            if key not in self:
                self[key] = abs(count)
        return strip_non_positive_counts(self)


cdef object construct_counter(PyObject *cls, PyObject **arguments, size_t nargsf, PyObject *keyword_names):
    """The tp_vectorcall slot: Counter(...). No iterator can reach the new counter, so it is read ahead."""
    cdef Counter counter = Counter.__new__(Counter)
    cdef LockState lock_state
    source = <object>arguments[0] if get_argument_count(nargsf) == 1 and not keyword_names else None
    if source is None or is_mapping(source):
        call_with_arguments(counter.__init__, arguments, nargsf, keyword_names)
        return counter
    lock_object(&lock_state, <PyObject *>counter)
    try:
        count_private_keys(counter, convert_to_keys(source))
    finally:
        unlock_object(&lock_state)
    return counter


cdef inline object convert_to_keys(object source):
    """Batch calls reject a string as keys, but a Counter counts its characters."""
    return iter(source) if isinstance(source, (str, bytes)) else source


cdef inline bint can_use_table(object obj) noexcept:
    """Whether obj is a Counter that overrides no accessor, so that its table can be accessed directly."""
    return isinstance(obj, Counter) and not has_override(obj, Counter, ACCESSOR_NAMES)


cdef bint is_counter(object obj) except -1:
    return isinstance(obj, Counter) or isinstance(obj, StdlibCounter)


cdef bint is_non_counter_dict(object obj) except -1:
    return is_union_operand(obj) and not is_counter(obj)


cdef bint is_mapping(object obj) except -1:
    return obj is not None and type(obj) is not list and isinstance(obj, Mapping)


cdef dict build_repr_dict(Counter counter):
    try:
        return dict(counter.most_common())
    except TypeError:  # The counts are not orderable. Unlike dict(counter), to_dict() is atomic.
        return OrderedZHash.to_dict(counter) if has_iter_of(counter, OrderedZHash) else dict(counter)


cdef bint compare_counters(object left, object right, int comparison) except -1:
    if can_use_table(left) and can_use_table(right):
        return compare_all_counts(left, right, comparison)
    for counter in (left, right):
        for key in counter:
            if not PyObject_RichCompare(left[key], right[key], comparison):
                return False
    return True


# ---- In-place operations

cdef int add_count_with_get(object counter, object key, object count) except -1:
    counter[key] = count + counter.get(key, 0)
    return 0


cdef int subtract_count_with_get(object counter, object key, object count) except -1:
    counter[key] = counter.get(key, 0) - count
    return 0


cdef int add_count_in_place(object counter, object key, object count) except -1:
    counter[key] += count
    return 0


cdef int subtract_count_in_place(object counter, object key, object count) except -1:
    counter[key] -= count
    return 0


cdef int maximize_count_in_place(object counter, object key, object count) except -1:
    if count > counter[key]:
        counter[key] = count
    return 0


cdef Counter merge_mapping(Counter counter, object source, Operation operation, MergeFunction merge_key):
    if can_use_table(counter) and (can_use_table(source) or type(source) is OrderedZHash):
        merge_counts(counter, source, operation, merge_key)
    else:
        for key, count in source.items():
            merge_key(counter, key, count)
    return counter


cdef int merge_source(Counter counter, object source, Operation operation) except -1:
    """Implement update() and subtract(). source is a mapping of counts or an iterable of keys."""
    cdef MergeFunction merge_key = add_count_with_get if operation == ADD_TO_ZERO else subtract_count_with_get
    cdef LockState lock_state
    if is_mapping(source):
        merge_mapping(counter, source, operation, merge_key)
        return 0
    keys = convert_to_keys(source)
    lock_object(&lock_state, <PyObject *>counter)
    try:
        if can_use_table(counter):
            return add_many(counter, keys, 1) if operation == ADD_TO_ZERO else subtract_many(counter, keys)
        if is_key_column(keys) or is_key_frame(keys):
            keys = list_column_keys(counter, keys)
    finally:
        unlock_object(&lock_state)
    for key in keys:
        merge_key(counter, key, 1)
    return 0


cdef Counter strip_non_positive_counts(Counter counter):
    """Remove the keys whose counts are not positive."""
    if can_use_table(counter):
        remove_non_positive_counts(counter)
    else:
        for key, count in list(counter.items()):
            if not count > 0:
                del counter[key]
    return counter


# ---- Binary operators

cdef object add_counts(object count, object other_count):
    return count + other_count


cdef object subtract_counts(object count, object other_count):
    return count - other_count


cdef object get_absolute_difference(object count, object other_count):
    return abs(count - other_count)


cdef object get_larger_count(object count, object other_count):
    return other_count if count < other_count else count


cdef object get_smaller_count(object count, object other_count):
    return count if count < other_count else other_count


cdef object combine_counters(object left, object right, CountOperator combine):
    if not (is_counter(left) and is_counter(right)):
        return NotImplemented
    # These three operators keep a count whose key is missing from right, so they can start from a copy.
    if combine in (add_counts, subtract_counts, get_larger_count) and can_use_table(left):
        if can_use_table(right) and has_only_numbers(left) and has_only_numbers(right):
            result = Counter(left)
            if combine == add_counts:
                result += right
            elif combine == subtract_counts:
                result -= right
            else:
                result |= right
            return result
    return combine_by_key(left, right, combine)


cdef Counter combine_by_key(object left, object right, CountOperator combine):
    cdef Counter result = Counter.__new__(Counter)
    for key, count in left.items():
        store_combined_count(result, key, combine(count, right[key]), combine)
    if combine != get_smaller_count:
        for key, count in right.items():
            if key not in left:
                store_combined_count(result, key, combine_with_missing_left(count, combine), combine)
    return result


cdef object combine_with_missing_left(object count, CountOperator combine):
    """Return the result for a key that only the right operand contains."""
    if combine == get_absolute_difference:
        return abs(count) if count else 0
    if combine == subtract_counts:
        return (0 - count) if count < 0 else 0
    return count


cdef inline int store_combined_count(
    Counter counter, object key, object count, CountOperator combine
) except -1:
    if bool(count) if combine == get_absolute_difference else (count > 0):
        counter[key] = count
    return 0


inherit_dealloc(Counter)
set_call_slot(Counter, <void *>construct_counter)
set_type_name(Counter, "zhash.Counter")
register_stdlib_class(StdlibCounter, Counter)
