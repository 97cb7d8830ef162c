# The rank index converts between positions and indices in a table with holes, in O(log n).
#
# It takes 1.5 bits for each Bucket.

from libc.stdint cimport uint32_t, uint64_t

from zhash._core.layout cimport Table


cdef struct RankIndex:
    uint32_t index_version  # The table's index_version for which this is valid.
    size_t group_count  # A group is 64 indices. The count is a power of two.
    uint64_t *live_bits  # One for each index, set for an entry.
    uint32_t *sums  # A Fenwick tree, from 1, over the number of entries in each group.

cdef RankIndex *build_rank_index(const Table *table) except NULL  # Free it with PyMem_Free.
cdef void update_rank_index(RankIndex *rank_index, size_t index, bint is_live) noexcept
cdef size_t compute_rank(const RankIndex *rank_index, const Table *table, size_t index) noexcept
cdef size_t select_by_rank(const RankIndex *rank_index, const Table *table, size_t position) noexcept
