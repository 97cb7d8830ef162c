"""Arithmetic on all the counts of a table, without creating an object for each key or count."""

from heapq import heapify, heapreplace

# Merges one key's count through the counter's methods. It is the slow path of merge_counts().
ctypedef int (*MergeFunction)(object counter, object key, object count) except -1


cdef inline bint is_count_less(Zval left, Zval right) except -1:
    """May run Python code."""
    if likely(left.kind == INT and right.kind == INT):
        return left.word.integer < right.word.integer
    if left.kind == FLOAT and right.kind == FLOAT:
        return left.word.real < right.word.real
    return bool(box_zval(left) < box_zval(right))


cdef inline Zval get_count(const Table *table, size_t index) noexcept:
    return unbox_zval(get_value(table, index))


cdef bint has_only_numbers(TableObject counter) except -1:
    """Whether every count is an int of 64 bits, or a float other than NaN."""
    cdef TableObject snapshot = lock_and_take_snapshot(counter)
    cdef size_t offset = 0, index
    while advance_to_entry(&snapshot.table, &offset, &index):
        if get_count(&snapshot.table, index).kind not in (INT, FLOAT):
            return False
    return True


cdef inline bint try_merge_ints(Zval current, Zval count, Operation operation, Zval *result) noexcept:
    """Return False unless current, count and the result are all unboxed ints."""
    return current.kind == INT and count.kind == INT and combine_numbers(operation, current, count, result)


cdef int merge_counts(
    BaseMapping counter, TableObject source, Operation operation, MergeFunction fallback
) except -1:
    """Merge each count of source into counter. A missing key's count is 0."""
    cdef TableObject snapshot = lock_and_take_snapshot(source)  # Keeps the keys and counts alive.
    cdef Table *table = &snapshot.table
    cdef Zval total
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>counter)
    try:
        while advance_join(&join, table, counter):
            total = make_int_zval(0) if join.match == MISSING else get_count(&counter.table, join.match)
            if likely(try_merge_ints(total, get_count(table, join.index), operation, &total)):
                put_entry(counter, join.match, join.key, total)
            else:
                fallback(counter, box_entry_key(table, join.index), box_zval(get_count(table, join.index)))
            if join.index % BATCH_SIZE == 0:
                run_deferred_decrefs()
                PyErr_CheckSignals()
    finally:
        unlock_object(&lock_state)
    return 0


cdef int remove_non_positive_counts(BaseMapping counter) except -1:
    cdef TableObject snapshot  # Iterated instead of counter, whose indices change as entries are removed.
    cdef size_t offset = 0, index
    cdef Py_ssize_t found
    cdef Key key
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>counter)
    try:
        snapshot = take_snapshot(counter)
        while advance_to_entry(&snapshot.table, &offset, &index):
            if not is_count_less(make_int_zval(0), get_count(&snapshot.table, index)):
                get_entry_key(&snapshot.table, index, &key)
                found = find_key(counter, &key)
                if found != MISSING:
                    remove_entry(counter, found)
                    run_deferred_decrefs()
    finally:
        unlock_object(&lock_state)
    return 0


cdef list find_negative_items(TableObject counter):
    cdef TableObject snapshot = lock_and_take_snapshot(counter)
    cdef size_t offset = 0, index
    cdef list items = []
    while advance_to_entry(&snapshot.table, &offset, &index):
        if is_count_less(get_count(&snapshot.table, index), make_int_zval(0)):
            items.append((box_entry_key(&snapshot.table, index), box_zval(get_value(&snapshot.table, index))))
    return items


cdef inline bint compare_counts(Zval left, Zval right, int comparison) except -1:
    """May run Python code."""
    cdef int64_t first = left.word.integer, second = right.word.integer
    if likely(left.kind == INT and right.kind == INT):
        return (first == second) or comparison == (Py_LE if first < second else Py_GE)
    return bool(PyObject_RichCompare(box_zval(left), box_zval(right), comparison))


cdef Py_ssize_t count_shared_keys(
    TableObject counter, TableObject other, int comparison, bint is_swapped
) except -2:
    """Compare each count with other's. Return the number of shared keys, or -1 if a comparison is false."""
    cdef Py_ssize_t shared_count = 0
    cdef Zval count, other_count
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    while advance_join(&join, &counter.table, other):
        count = get_count(&counter.table, join.index)
        other_count = make_int_zval(0) if join.match == MISSING else get_count(&other.table, join.match)
        if is_swapped:
            count, other_count = other_count, count
        if not compare_counts(count, other_count, comparison):
            return -1
        shared_count += join.match != MISSING
    return shared_count


cdef bint compare_all_counts(TableObject left, TableObject right, int comparison) except -1:
    """comparison is Py_EQ, Py_LE or Py_GE. A missing key's count is 0."""
    cdef Py_ssize_t shared_count
    left, right = lock_and_take_snapshot(left), lock_and_take_snapshot(right)
    try:
        shared_count = count_shared_keys(left, right, comparison, False)
        if shared_count < 0 or shared_count == right.table.count:
            return shared_count >= 0
        return count_shared_keys(right, left, comparison, True) >= 0
    finally:
        run_deferred_decrefs()  # A lookup by a foreign key may have cloned a snapshot.


cdef object sum_counts(TableObject counter):
    cdef TableObject snapshot = lock_and_take_snapshot(counter)
    cdef size_t offset = 0, index
    cdef Zval count, total = make_int_zval(0)
    while advance_to_entry(&snapshot.table, &offset, &index):
        count = get_count(&snapshot.table, index)
        if not try_merge_ints(total, count, ADD_TO_ZERO, &total):
            return sum(create_iterator(snapshot, VALUES, False))
    return total.word.integer


cdef list find_largest_counts(TableObject counter, Py_ssize_t n):
    """Return the n items with the largest counts, for n > 0. Equal counts keep their order."""
    cdef TableObject snapshot = lock_and_take_snapshot(counter)
    cdef Table *table = &snapshot.table
    cdef size_t offset = 0, index
    cdef Zval smallest_count
    cdef list heap = []  # A min-heap of (count, -offset, index).
    while len(heap) < n and advance_to_entry(table, &offset, &index):
        heap.append((box_zval(get_value(table, index)), -<Py_ssize_t>offset, index))
    if not heap:
        return heap
    heapify(heap)
    smallest_count = get_count(table, heap[0][2])
    while advance_to_entry(table, &offset, &index):
        if is_count_less(smallest_count, get_count(table, index)):
            heapreplace(heap, (box_zval(get_value(table, index)), -<Py_ssize_t>offset, index))
            smallest_count = get_count(table, heap[0][2])
    heap.sort(reverse=True)
    items = []
    for count, _, index in heap:
        items.append((box_entry_key(table, index), count))
    return items
