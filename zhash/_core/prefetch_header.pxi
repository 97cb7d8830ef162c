# The stages that request the cache lines of a future lookup: its slot, its Buckets, and what they point to.
#
# Each stage reads what the one before requested. A batch call runs each stage on a whole batch of keys.
# A Pipeline runs each stage on a different block of keys.

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from zhash._core.compiler cimport prefetch
from zhash._core.key cimport uses_arena
from zhash._core.layout cimport (
    HAS_FILE_RECORDS, HAS_KEY_REFERENCES, HAS_OBJECT_VALUES, HAS_REFERENCES, PACKED, RECORD_TAG, Bucket,
    Table, get_bucket, get_cell, get_index_at_offset, get_key_kind,
)


cdef enum:
    PREFETCH_THRESHOLD = 1 << 14  # A smaller table gains nothing from prefetching.
    PREFETCH_DISTANCE = 16  # This distance makes a queue of a million entries 1.8 times as fast.

cdef struct Probe:
    # The state of one lookup. Every use masks it by the current capacity, so it may be stale.
    uint32_t hash
    uint32_t link

cdef inline bint should_prefetch(const Table *table) noexcept nogil:
    return table.count > PREFETCH_THRESHOLD


cdef inline void prefetch_object(PyObject *obj) noexcept nogil:
    prefetch(obj)
    prefetch(<char *>(<size_t>obj + 48))


cdef inline void prefetch_slot(const Table *table, uint32_t hash) noexcept nogil:
    """The first stage. For a packed table it is the only one, and hash is the key."""
    if table.entry_layout == PACKED:
        prefetch(get_cell(table, get_index_at_offset(table, hash - <uint64_t>table.parameter.first_key)))
    else:
        prefetch(get_slot(table, hash))


cdef inline void prefetch_bucket(const Table *table, uint32_t link) noexcept nogil:
    cdef Bucket *bucket = get_bucket(table, get_link_index(table, link))
    prefetch(&bucket.value)
    prefetch(&bucket.key)  # A quarter of all narrow Buckets cross a cache line.


cdef inline void prefetch_first_bucket(const Table *table, Probe *probe) noexcept nogil:
    cdef ChainCursor cursor = open_cursor(table, probe.hash)
    probe.link = cursor.link & -<uint32_t>has_next_entry(&cursor)
    prefetch_bucket(table, probe.link)


cdef inline void skip_mismatched_bucket(const Table *table, Probe *probe) noexcept nogil:
    """Uses a mask, because a branch on whether the Bucket matches would be unpredictable."""
    cdef Bucket *bucket = get_bucket(table, get_link_index(table, probe.link))
    cdef uint32_t should_skip = (not has_hash(bucket, probe.hash)) & (probe.link >> 31)
    probe.link ^= (probe.link ^ bucket.next) & -should_skip


cdef inline void prefetch_next_bucket(const Table *table, Probe *probe) noexcept nogil:
    skip_mismatched_bucket(table, probe)
    prefetch_bucket(table, probe.link)


cdef inline bint has_indirect_data(const Table *table) noexcept nogil:
    return table.arena or table.content_flags & HAS_REFERENCES


cdef inline void prefetch_indirect_data(const Table *table, const Probe *probe) noexcept nogil:
    """Request the long key or the objects that the probe's Bucket points to."""
    cdef Bucket *bucket = get_bucket(table, get_link_index(table, probe.link))
    cdef size_t arena = <size_t>table.arena
    cdef bint is_record
    if uses_arena(get_key_kind(bucket)):
        prefetch(<char *>(arena + <size_t>bucket.key.integer))
        prefetch(<char *>(arena + <size_t>bucket.key.integer + 32))
    elif table.content_flags & HAS_KEY_REFERENCES:
        prefetch(bucket.key.object)
    if table.content_flags & (HAS_OBJECT_VALUES | HAS_FILE_RECORDS):
        is_record = (bucket.value.integer | table.content_flags) & RECORD_TAG
        prefetch_object(<PyObject *>(<size_t>bucket.value.integer + (arena if is_record else 0)))


cdef inline void prefetch_chains(const Table *table, Probe *probes, size_t count) noexcept nogil:
    """Run the stages after prefetch_slot() on a batch."""
    cdef size_t i
    if table.entry_layout == PACKED:
        return
    for i in range(count):
        prefetch_first_bucket(table, &probes[i])
    for i in range(count):
        prefetch_next_bucket(table, &probes[i])
    if has_indirect_data(table):
        for i in range(count):
            prefetch_indirect_data(table, &probes[i])


cdef inline void prefetch_evictions(const Table *table, size_t index, Py_ssize_t direction) noexcept nogil:
    """After an eviction at index, prefetch the slots, objects and chains of the next ones in direction."""
    cdef Bucket *far_bucket
    cdef Bucket *near_bucket
    if table.used_count > PREFETCH_THRESHOLD and table.entry_layout != PACKED:
        far_bucket = get_bucket(table, get_link_index(table, index + direction * PREFETCH_DISTANCE))
        near_bucket = get_bucket(table, get_link_index(table, index + direction * (PREFETCH_DISTANCE >> 1)))
        prefetch(get_slot(table, far_bucket.tags))
        if table.content_flags & HAS_KEY_REFERENCES:
            prefetch(far_bucket.key.object)
        if table.content_flags & HAS_OBJECT_VALUES:
            prefetch(far_bucket.value.object)
        prefetch_bucket(table, get_slot(table, near_bucket.tags)[0])
