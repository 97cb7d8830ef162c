"""SipHash-1-3 with a table's own seed, and the creation of seeds."""

import os


cdef uint64_t process_secret = int.from_bytes(os.urandom(8))
cdef Py_ssize_t seed_count = 0

cdef struct SipState:
    uint64_t a, b, c, d


cdef inline uint64_t rotate_left(uint64_t word, int bits) noexcept nogil:
    return (word << bits) | (word >> (64 - bits))


cdef inline void run_sip_round(SipState *state) noexcept nogil:
    state.a += state.b
    state.c += state.d
    state.b = rotate_left(state.b, 13) ^ state.a
    state.d = rotate_left(state.d, 16) ^ state.c
    state.a = rotate_left(state.a, 32) + state.d
    state.c += state.b
    state.b = rotate_left(state.b, 17) ^ state.c
    state.d = rotate_left(state.d, 21) ^ state.a
    state.c = rotate_left(state.c, 32)


cdef inline SipState init_sip_state(uint64_t seed) noexcept nogil:
    return SipState(
        seed ^ 0x736F6D6570736575ULL,
        seed ^ 0x646F72616E646F6DULL,
        seed ^ 0x6C7967656E657261ULL,
        seed ^ 0x7465646279746573ULL,
    )


cdef inline void absorb_sip_word(SipState *state, uint64_t word) noexcept nogil:
    state.d ^= word
    run_sip_round(state)
    state.a ^= word


cdef inline uint64_t finish_sip_hash(SipState *state) noexcept nogil:
    state.c ^= 0xFF
    run_sip_round(state)
    run_sip_round(state)
    run_sip_round(state)
    return state.a ^ state.b ^ state.c ^ state.d


cdef inline uint64_t hash_string_siphash(const Key *key, uint64_t seed) noexcept nogil:
    """Hash an inline string's two words, or a long string's size, complete words and last 8 bytes."""
    cdef SipState state = init_sip_state(seed)
    cdef const char *data = <const char *>key.first
    cdef size_t size = get_arena_size(key.second), word
    absorb_sip_word(&state, key.second)
    if key.kind == LONG_STRING_KEY:
        for word in range((size - 1) // 8):
            absorb_sip_word(&state, load_word(data + 8 * word))
        absorb_sip_word(&state, load_word(data + size - 8))
    else:
        absorb_sip_word(&state, key.first)
    return finish_sip_hash(&state)


cdef uint64_t new_seed() noexcept:
    """A file reveals its table's seed, so no seed may reveal another."""
    cdef SipState state = init_sip_state(process_secret)
    absorb_sip_word(&state, atomic_add(&seed_count, 1))
    return finish_sip_hash(&state)
