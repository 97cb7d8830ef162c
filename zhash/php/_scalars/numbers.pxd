from libc.stdint cimport int64_t, uint64_t

from zhash.php._scalars.strings cimport ByteView


cdef struct Number:
    int kind  # INT, FLOAT, or HOLE if the string has no number.
    int overflow  # 1 or -1, the sign, if it is a FLOAT because its integer part overflows an INT.
    int64_t integer
    double real  # Set for both kinds.

cdef enum:
    MAX_NUMBER_LENGTH = 32  # The buffer size that write_int() and write_float() require.
    ROUND_TRIP_PRECISION = 17  # Selects the fewest digits that parse back to the same float.
    DISPLAY_PRECISION = 14  # PHP's default `precision`.

cdef const char *scan_decimal(const char *start, Number *number) except NULL
cdef bint scan_numeric_string(ByteView view, Number *number) except -1
cdef bint parse_integer_key(ByteView view, int64_t *key) noexcept
cdef int64_t wrap_to_int64(double value) except? -1
cdef char *write_int(char *out, int64_t number) noexcept
cdef char *write_float(char *out, double value, int precision) except NULL
cdef str format_float(double value, int precision)


cdef inline int64_t apply_sign(uint64_t magnitude, bint negative) noexcept:
    return <int64_t>(-magnitude if negative else magnitude)


cdef inline bint fits_int64(uint64_t magnitude, bint negative) noexcept:
    return magnitude < (1ULL << 63) + negative


cdef inline bint is_in_int64_range(double value) noexcept:
    return -9223372036854775808.0 <= value < 9223372036854775808.0
