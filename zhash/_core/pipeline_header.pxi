# Prefetching for lookups that other code will make, such as the body of a Python loop.

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from zhash._core.layout cimport Table
from zhash._core.runtime cimport FREE_THREADED


cdef enum:
    # Real text repeats its words. With 50,000 distinct ones, a Pipeline slows a word count by a tenth.
    MAX_UNPIPELINED_CAPACITY = 1 << 16
    BLOCK_SIZE = 8
    PIPELINE_LENGTH = 4 * BLOCK_SIZE  # A key is hashed at least this many positions before its lookup.
    PROBE_COUNT = 64  # A power of two, above PIPELINE_LENGTH.

cdef struct Pipeline:
    # Zeroed memory is an empty Pipeline.
    size_t key_count  # The position of the next key to add. A multiple of BLOCK_SIZE.
    uint32_t index_version  # The table's, when the pipeline last advanced.
    Probe probes[PROBE_COUNT]  # A ring, by position.

# These may run Python code, such as a time zone's, but never a key's __hash__ or __eq__.

# Add a block of count keys, and run the next stage on each earlier block.
cdef void advance_pipeline(const Table *table, Pipeline *pipeline, PyObject **keys, size_t count) noexcept
# Run every stage on up to BATCH_SIZE keys, and then decref them.
cdef void prefetch_lookups(const Table *table, PyObject **keys, size_t count) noexcept


cdef inline bint should_use_pipeline(const Table *table) noexcept:
    return table.capacity > MAX_UNPIPELINED_CAPACITY and should_prefetch(table)


cdef inline void skip_pipeline_to(Pipeline *pipeline, size_t position) noexcept:
    pipeline.key_count = max(pipeline.key_count, position - position % BLOCK_SIZE)


cdef inline void apply_pipeline_hint(Table *table, const Pipeline *pipeline, size_t position) noexcept:
    # Without the GIL it would need the table's lock, which costs more than the hint saves.
    if not FREE_THREADED and position < pipeline.key_count:
        set_hint(table, pipeline.probes[position % PROBE_COUNT].link)
