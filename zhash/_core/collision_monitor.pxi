"""The collision monitor, which makes a table KEYED when its chains become too long."""


cdef enum:
    # Each insert adds the cost of its chain to a total, and each later change subtracts 1. With a good
    # hash, an insert averages 0.25, and the longest chain among 10 million keys costs about 12.
    MAX_COLLISION_COST = 32
    COMPARISON_COST = 2  # The extra cost of each entry with the same 26 bits of hash.


cdef uint32_t compute_chain_cost(Table *table, size_t index) noexcept:
    """The cost of a search along the chain of the entry at index, counted to just past MAX_COLLISION_COST."""
    cdef uint32_t hash = get_entry_hash(table, index), cost = 0
    cdef ChainCursor cursor = open_unfiltered_cursor(table, hash)
    while has_next_entry(&cursor) and cost <= MAX_COLLISION_COST:
        cost += 1 + COMPARISON_COST * has_hash(get_bucket(table, advance_cursor(table, &cursor)), hash)
    # Exclude the entry at index from the cost.
    return cost - 1 - COMPARISON_COST if cost <= MAX_COLLISION_COST else cost


cdef void monitor_chain(Table *table, size_t index) noexcept:
    """Add the cost of the chain that a new entry joined. Many medium chains exceed the limit too."""
    cdef uint32_t total_cost = <uint16_t>(table.cost_expiry_version - table.version)
    if total_cost > MAX_COLLISION_COST:  # The cost has expired, and the subtraction wrapped.
        total_cost = 0
    total_cost += compute_chain_cost(table, index)
    table.cost_expiry_version = <uint16_t>(table.version + total_cost)
    if total_cost > MAX_COLLISION_COST:
        switch_to_keyed_hashes(table)


cdef void monitor_all_chains(Table *table) noexcept:
    """Check every chain, after a shrink has merged chains or a rehash has changed them."""
    cdef size_t offset = 0, index
    while not is_packed(table) and not table.hash_mode & KEYED and advance_to_entry(table, &offset, &index):
        if may_have_joined_long_chain(table, index, get_entry_hash(table, index)):
            if compute_chain_cost(table, index) > MAX_COLLISION_COST:
                switch_to_keyed_hashes(table)
