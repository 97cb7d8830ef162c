"""One-line adapters for compilers and operating systems.

Defining ZHASH_PORTABLE selects each fallback, so that the fallbacks can be tested on any machine.
Defining ZHASH_DEBUG turns on debug_assert().
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    """
    #ifndef ZHASH_COMPILER
    #define ZHASH_COMPILER

    #if defined(__GNUC__) && !defined(ZHASH_PORTABLE)
      #define zh_prefetch(address) __builtin_prefetch(address)
      #define ZH_HAS_BIT_SCAN 1
      #define zh_highest_bit(word) (63 ^ __builtin_clzll(word))
      #define zh_likely(condition) __builtin_expect(!!(condition), 1)
      #define zh_unlikely(condition) __builtin_expect(!!(condition), 0)
    #else
      #define zh_prefetch(address) ((void)(address))
      #define ZH_HAS_BIT_SCAN 0
      #define zh_highest_bit(word) 0
      #define zh_likely(condition) (condition)
      #define zh_unlikely(condition) (condition)
    #endif

    #ifdef _MSC_VER
      #define ZH_THREAD_LOCAL __declspec(thread)
    #else
      #define ZH_THREAD_LOCAL _Thread_local
    #endif

    #ifdef ZHASH_DEBUG
      #define ZH_DEBUG 1
      #define zh_debug_assert(condition, message) ((condition) ? (void)0 : Py_FatalError(message))
    #else
      #define ZH_DEBUG 0
      #define zh_debug_assert(condition, message) ((void)0)
    #endif

    #if defined(__linux__) && !defined(ZHASH_PORTABLE)
      #include <sys/mman.h>
      #define ZH_HAS_MMAP 1
      #define zh_map(size) mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
      #define zh_remap(buffer, old_size, size) mremap(buffer, old_size, size, MREMAP_MAYMOVE)
      #define zh_unmap(buffer, size) munmap(buffer, size)
      #define zh_request_huge_pages(buffer, size) madvise(buffer, size, MADV_HUGEPAGE)
    #else
      #define ZH_HAS_MMAP 0
      #define zh_map(size) NULL
      #define zh_remap(buffer, old_size, size) NULL
      #define zh_unmap(buffer, size) ((void)0)
      #define zh_request_huge_pages(buffer, size) ((void)0)
    #endif
    #endif
    """
    void prefetch "zh_prefetch"(const void *address)
    const bint HAS_BIT_SCAN "ZH_HAS_BIT_SCAN"
    size_t find_highest_bit "zh_highest_bit"(uint64_t nonzero_word)
    bint likely "zh_likely"(bint condition)
    bint unlikely "zh_unlikely"(bint condition)

    const bint DEBUG "ZH_DEBUG"
    void debug_assert "zh_debug_assert"(bint condition, const char *message)  # Only in a debug build.

    const bint HAS_MMAP "ZH_HAS_MMAP"
    void *map_pages "zh_map"(size_t size)
    void *remap_pages "zh_remap"(void *buffer, size_t old_size, size_t size)
    void unmap_pages "zh_unmap"(void *buffer, size_t size)
    void request_huge_pages "zh_request_huge_pages"(void *buffer, size_t size)


cdef inline uint64_t load_word(const char *data) noexcept nogil:
    """Load 8 bytes at any alignment. The build requires a little-endian processor."""
    cdef uint64_t word
    memcpy(&word, data, 8)
    return word


cdef inline void store_word(char *data, uint64_t word) noexcept nogil:
    memcpy(data, &word, 8)
