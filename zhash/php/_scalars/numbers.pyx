"""Parses, formats and truncates numbers as PHP does."""

from cpython.conversion cimport PyOS_double_to_string, PyOS_string_to_double
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs, floor, fma, fmod, isfinite, nextafter, signbit
from libc.stdlib cimport atoi
from libc.string cimport memcpy, memset

from zhash.php._errors import emit_conversion_warning

from zhash._core.key cimport FLOAT, HOLE, INT
from zhash.php._scalars.strings cimport decode_utf8, is_digit, skip_whitespace


cdef enum:
    EXACT_POWER_COUNT = 23  # A double represents 10**22 exactly, so one multiplication by it rounds once.
    MAX_EXACT_DIGITS = 15  # No two decimals this short are the same double.
    MAX_INT_DIGITS = 19

cdef double ROUNDING_MARGIN = 1e-9  # Far more than the rounding error of a sum below 20.
cdef double powers_of_ten[EXACT_POWER_COUNT]
cdef char digit_pairs[200]
powers_of_ten[:] = list(map(float, map((10).__pow__, range(EXACT_POWER_COUNT))))
digit_pairs[:] = list("".join(map("{:02}".format, range(100))).encode())


# ---- Parsing

cdef inline const char *accumulate_digits(const char *cursor, uint64_t *total) noexcept:
    cdef uint64_t accumulated = total[0]
    while is_digit(cursor[0]):
        accumulated = accumulated * 10 + (cursor[0] - c'0')
        cursor += 1
    total[0] = accumulated
    return cursor


cdef inline const char *skip_sign(const char *cursor) noexcept:
    return cursor + (cursor[0] == c'-' or cursor[0] == c'+')


cdef const char *scan_decimal(const char *start, Number *number) except NULL:
    """Parse the longest decimal number at start into number, and return its end."""
    cdef bint negative = start[0] == c'-', has_exponent
    cdef const char *first = skip_sign(start)
    cdef const char *significant = first
    cdef const char *point
    cdef const char *end
    cdef uint64_t digits = 0, exponent = 0
    cdef Py_ssize_t integer_digits, fraction_digits = 0
    number[0] = Number(HOLE, 0, 0, 0)
    if not is_digit(first[first[0] == c'.']):
        return start
    while significant[0] == c'0':
        significant += 1
    end = point = accumulate_digits(significant, &digits)
    integer_digits = point - significant
    if point[0] == c'.':
        end = accumulate_digits(point + 1, &digits)
        fraction_digits = end - point - 1
    has_exponent = (end[0] | 32) == c'e' and is_digit(skip_sign(end + 1)[0])
    if has_exponent:
        end = accumulate_digits(skip_sign(end + 1), &exponent)

    if end == point and integer_digits <= MAX_INT_DIGITS and fits_int64(digits, negative):
        number[0] = Number(INT, 0, apply_sign(digits, negative), -<double>digits if negative else digits)
        return end
    number.kind = FLOAT
    if end == point or integer_digits > MAX_INT_DIGITS:
        number.overflow = -1 if negative else 1
    if not has_exponent and integer_digits + fraction_digits <= MAX_INT_DIGITS and (digits >> 53) == 0:
        number.real = (-<double>digits if negative else digits) / powers_of_ten[fraction_digits]
    else:
        number.real = PyOS_string_to_double(start, <char **>&point, NULL)
    return end


cdef bint scan_numeric_string(ByteView view, Number *number) except -1:
    """Parse the number at the start of view. Return whether view is one number and optional whitespace."""
    cdef const char *start = skip_whitespace(view.data)
    cdef const char *end = scan_decimal(start, number)
    if number.integer == apply_sign(1ULL << 63, True) and end[0]:
        number.kind, number.overflow = FLOAT, -1  # PHP's strcmp for INT64_MIN sees the trailing bytes.
    return number.kind != HOLE and skip_whitespace(end) == view.data + view.length


cdef bint parse_integer_key(ByteView view, int64_t *key) noexcept:
    """If view is an int exactly as PHP would format it, store the int in key and return True."""
    cdef bint negative = view.data[0] == c'-'
    cdef const char *first = view.data + negative
    cdef uint64_t digits = 0
    if not 0 < view.length - negative <= MAX_INT_DIGITS or (first[0] == c'0' and view.length > 1):
        return False
    if accumulate_digits(first, &digits) != view.data + view.length or not fits_int64(digits, negative):
        return False
    key[0] = apply_sign(digits, negative)
    return True


cdef int64_t wrap_to_int64(double value) except? -1:
    """Truncate, modulo 2**64."""
    if is_in_int64_range(value):
        return <int64_t>value
    formatted = format_float(value, ROUND_TRIP_PRECISION)
    emit_conversion_warning(f"The float {formatted} is not representable as an int, cast occurred")
    return apply_sign(<uint64_t>fmod(fabs(value), 2.0**64), value < 0) if isfinite(value) else 0


# ---- Formatting. Each write function returns the end of its output.

cdef char *write_int(char *out, int64_t number) noexcept:
    cdef uint64_t remainder = apply_sign(number, number < 0), bound = 10
    cdef char *end
    out[0] = c'-'
    out += number < 0
    end = out + 1
    while remainder >= bound:
        bound *= 10
        end += 1
    out = end
    while remainder >= 10:
        out -= 2
        memcpy(out, digit_pairs + (remainder % 100) * 2, 2)
        if remainder < 100:
            return end
        remainder //= 100
    (out - 1)[0] = c'0' + remainder
    return end


cdef inline bint find_16_or_17_digits(double value, double scale, int64_t *digits) noexcept:
    """Find the shortest digits of a value that needs 16 or 17. value * scale has 17 integer digits.

    The product is known exactly, as two doubles. The nearest multiple of 10, or else of 1, is the result
    if it is within half an ULP. Return False for a borderline case, which needs find_digits_slow().
    Without this function, formatting such a float takes 6 times the instructions.
    """
    cdef double rounded = value * scale, rounding_error = fma(value, scale, -rounded)  # Their sum is exact.
    cdef double half_ulp = (value - nextafter(value, 0)) * scale / 2  # Anything nearer parses as value.
    cdef double remainder, distance
    cdef int64_t integer = <int64_t>rounded, unit, adjustment
    for unit in (10, 1):
        remainder = integer % unit + rounding_error
        adjustment = <int64_t>floor(remainder / unit + 0.5) * unit
        distance = fabs(remainder - adjustment)
        if fabs(distance - half_ulp) < ROUNDING_MARGIN or distance > unit * 0.5 - ROUNDING_MARGIN:
            break
        if distance < half_ulp:
            digits[0] = integer - integer % unit + adjustment
            return True
    return False


cdef inline bint find_digits_fast(double value, int precision, int64_t *digits, int *point) noexcept:
    """Find the digits with one multiplication. Return False if its rounding could affect them.

    Without this function, formatting a price takes 4.6 times the instructions.
    """
    cdef int digit_count = min(precision, MAX_EXACT_DIGITS), shift
    cdef double scaled
    if not 1e-4 <= value < powers_of_ten[digit_count]:
        return False
    shift = digit_count + 3
    while value * powers_of_ten[shift] >= powers_of_ten[digit_count]:
        shift -= 1
    scaled = value * powers_of_ten[shift]
    digits[0] = <int64_t>(scaled + 0.5)
    point[0] = -shift
    if precision != ROUND_TRIP_PRECISION:
        return fabs(digits[0] - scaled) < 0.48  # Below 10**14, the product is off by 2**-7 at most.
    if digits[0] / powers_of_ten[shift] == value:
        return True
    point[0] -= 2
    return find_16_or_17_digits(value, powers_of_ten[shift + 2], digits)


cdef int find_digits_slow(double value, int precision, int64_t *digits, int *point) except -1:
    cdef bint is_round_trip = precision == ROUND_TRIP_PRECISION
    cdef char style = c'r' if is_round_trip else c'e'
    cdef char *buffer = PyOS_double_to_string(value, style, 0 if is_round_trip else precision - 1, 0, NULL)
    cdef const char *dot
    cdef const char *end
    digits[0] = 0
    dot = accumulate_digits(buffer, <uint64_t *>digits)
    end = accumulate_digits(dot + 1, <uint64_t *>digits) if dot[0] == c'.' else dot
    point[0] = (atoi(end + 1) if end[0] else 0) - max(end - dot - 1, 0)
    PyMem_Free(buffer)
    return 0


cdef inline char *write_bytes(char *out, const char *data, int length) noexcept:
    memcpy(out, data, length)
    return out + length


cdef inline char *write_zeros(char *out, int count) noexcept:
    memset(out, c'0', count)
    return out + count


cdef char *write_float(char *out, double value, int precision) except NULL:
    cdef char buffer[MAX_NUMBER_LENGTH]
    cdef int64_t digits
    cdef int point, count  # The number is 0.<buffer> * 10 ** point.
    if value != value:
        return write_bytes(out, "NAN", 3)
    out = write_bytes(out, "-", signbit(value) != 0)
    value = fabs(value)
    if not value or not isfinite(value):
        return write_bytes(out, "INF", 3) if value else write_zeros(out, 1)
    if not find_digits_fast(value, precision, &digits, &point):
        if precision == DISPLAY_PRECISION and 1e14 <= value < 1e15 and fmod(value, 100) == 5:
            write_int(buffer, <int64_t>value)  # PHP rounds this tie down, and then trims no zeros.
            out = write_bytes(write_bytes(out, buffer, 1), ".", 1)
            return write_bytes(write_bytes(out, buffer + 1, 13), "E+14", 4)
        find_digits_slow(value, precision, &digits, &point)
    while digits % 10000 == 0:
        digits //= 10000
        point += 4
    count = write_int(buffer, digits) - buffer
    point += count
    while buffer[count - 1] == c'0':
        count -= 1
    if point < -3 or point > precision:
        out = write_bytes(write_bytes(out, buffer, 1), ".", 1)
        out = write_bytes(out, buffer + 1, count - 1) if count > 1 else write_zeros(out, 1)
        return write_int(write_bytes(out, "E+", 1 + (point > 0)), point - 1)
    if point <= 0:
        return write_bytes(write_zeros(write_bytes(out, "0.", 2), -point), buffer, count)
    if count <= point:
        return write_zeros(write_bytes(out, buffer, count), point - count)
    return write_bytes(write_bytes(write_bytes(out, buffer, point), ".", 1), buffer + point, count - point)


def format_round_trip_float(double value, /):
    return format_float(value, ROUND_TRIP_PRECISION)


def format_display_float(double value, /):
    return format_float(value, DISPLAY_PRECISION)


cdef str format_float(double value, int precision):
    cdef char buffer[MAX_NUMBER_LENGTH]
    return decode_utf8(buffer, write_float(buffer, value, precision) - buffer)
