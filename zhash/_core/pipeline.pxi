"""Hashes objects ahead of their lookups, and runs the prefetch stages on them."""


cdef uint32_t hash_uncommon_object(const Table *table, PyObject *obj) noexcept:
    cdef Key key
    if not try_make_builtin_key(obj, &key):
        key.second = try_hash_without_callbacks(<object>obj)
    elif is_unhashed_string(table, &key):  # If it cached its hash, the policy would treat it as reused.
        load_string_data(&key)
        key.object = NULL
    return hash_key(&key, table.hash_mode, table.parameter.seed)


cdef inline void start_probes(const Table *table, Probe *probes, PyObject **keys, size_t count) noexcept:
    cdef size_t i
    cdef Key key
    for i in range(count):
        if is_exact_int(keys[i]) and read_small_int(keys[i], &key.first):
            probes[i].hash = hash_int(key.first, table.hash_mode, table.parameter.seed)
        elif not table.hash_mode & (KEYED | PYTHON_HASHES) and try_make_short_ascii_key(keys[i], &key):
            probes[i].hash = hash_inline_string_djbx33a(&key)
        else:
            probes[i].hash = hash_uncommon_object(table, keys[i])
        prefetch_slot(table, probes[i].hash)


cdef inline bint has_truncated_buffer(const Table *table) noexcept:
    """A file has only the Buckets that are used."""
    return <size_t>(<char *>table.slots - table.entry_buffer) < <size_t>table.capacity * table.bucket_size


cdef inline Probe *get_block(Pipeline *pipeline, size_t stage) noexcept:
    return &pipeline.probes[(pipeline.key_count - stage * BLOCK_SIZE) % PROBE_COUNT]


cdef void advance_pipeline(const Table *table, Pipeline *pipeline, PyObject **keys, size_t count) noexcept:
    start_probes(table, get_block(pipeline, 0), keys, count)
    cdef Table local = table[0]  # A local copy stays in registers: no store can alias it.
    cdef Probe *first = get_block(pipeline, 1)
    cdef Probe *second = get_block(pipeline, 2)
    cdef Probe *third = get_block(pipeline, 3)
    cdef int i
    pipeline.key_count += BLOCK_SIZE
    if local.entry_layout == PACKED:
        return
    if unlikely(pipeline.index_version != local.index_version and has_truncated_buffer(&local)):
        memset(pipeline.probes, 0, sizeof(pipeline.probes))  # A stale link could point past its end.
    pipeline.index_version = local.index_version
    if has_indirect_data(&local):
        for i in range(BLOCK_SIZE):
            prefetch_indirect_data(&local, &third[i])
    for i in range(BLOCK_SIZE):
        prefetch_first_bucket(&local, &first[i])
        prefetch_next_bucket(&local, &second[i])
        prefetch_next_bucket(&local, &third[i])


cdef void prefetch_lookups(const Table *table, PyObject **keys, size_t count) noexcept:
    cdef Probe probes[BATCH_SIZE]
    cdef size_t i
    start_probes(table, probes, keys, count)
    cdef Table local = table[0]
    prefetch_chains(&local, probes, count)
    for i in range(count):
        decref(keys[i])
