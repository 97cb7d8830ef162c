"""A bit for each entry, and a Fenwick tree of their sums."""


cdef inline size_t count_bits(uint64_t bits) noexcept:
    bits -= (bits >> 1) & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef inline uint64_t mask_bits_below(uint64_t bits, size_t bit) noexcept:
    return bits & ((1ULL << bit) - 1)


cdef RankIndex *build_rank_index(const Table *table) except NULL:
    cdef size_t group_count = (table.capacity + 63) // 64, offset = 0, index, node
    cdef RankIndex *rank_index = <RankIndex *>PyMem_Calloc(
        1, sizeof(RankIndex) + group_count * sizeof(uint64_t) + (group_count + 1) * sizeof(uint32_t)
    )
    if not rank_index:
        raise MemoryError
    rank_index.index_version, rank_index.group_count = table.index_version, group_count
    rank_index.live_bits = <uint64_t *>(rank_index + 1)
    rank_index.sums = <uint32_t *>(rank_index.live_bits + group_count)
    while advance_to_entry(table, &offset, &index):
        rank_index.live_bits[index // 64] |= 1ULL << (index % 64)
    for node in range(1, group_count + 1):
        rank_index.sums[node] += count_bits(rank_index.live_bits[node - 1])
        if node < group_count:
            rank_index.sums[node + (node & -node)] += rank_index.sums[node]
    return rank_index


cdef void update_rank_index(RankIndex *rank_index, size_t index, bint is_live) noexcept:
    """Record that the entry at index was inserted or deleted."""
    cdef size_t node = index // 64 + 1
    rank_index.live_bits[index // 64] ^= 1ULL << (index % 64)
    while node <= rank_index.group_count:
        rank_index.sums[node] += 1 if is_live else -1
        node += node & -node


cdef size_t count_entries_before(const RankIndex *rank_index, size_t index) noexcept:
    cdef size_t node = index // 64
    cdef size_t total = count_bits(mask_bits_below(rank_index.live_bits[node], index % 64))
    while node:
        total += rank_index.sums[node]
        node &= node - 1
    return total


cdef size_t compute_rank(const RankIndex *rank_index, const Table *table, size_t index) noexcept:
    cdef size_t wrapped_count = count_entries_before(rank_index, table.head)
    return (count_entries_before(rank_index, index) + table.count - wrapped_count) % table.count


cdef size_t select_by_rank(const RankIndex *rank_index, const Table *table, size_t position) noexcept:
    # Entries that wrapped round the ring come first in the buffer but last in order.
    cdef size_t rank = (position + count_entries_before(rank_index, table.head)) % table.count
    cdef size_t group = 0, step = rank_index.group_count // 2, bit = 0, entry_count
    cdef bint is_beyond
    while step:
        entry_count = rank_index.sums[group + step]
        is_beyond = entry_count <= rank
        rank -= entry_count * is_beyond
        group += step * is_beyond
        step //= 2
    step = 32
    while step:
        bit += step * (count_bits(mask_bits_below(rank_index.live_bits[group], bit + step)) <= rank)
        step //= 2
    return group * 64 + bit
