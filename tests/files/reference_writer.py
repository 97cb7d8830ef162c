"""Writes files of tuple and UUID keys from the specification in docs/files.md, without using zhash.

Unlike save(), it can write duplicate keys and any bytes as fields, with correct hashes and links.
"""

import math
import struct
import zlib
from uuid import UUID, SafeUUID

MASK_32, MASK_64 = 2**32 - 1, 2**64 - 1
CONSTANTS = [None, False, True, math.nan]
SAFETIES = [SafeUUID.unknown, SafeUUID.safe, SafeUUID.unsafe]


def encode_string(string):
    """Return the string kind and the bytes."""
    if type(string) is bytes:
        return 0, string
    max_character = max(map(ord, string), default=0)
    string_kind = 1 + (max_character > 0xFF) + (max_character > 0xFFFF)
    return string_kind, b"".join(ord(char).to_bytes(1 << (string_kind - 1), "little") for char in string)


def encode_field(field):
    for code, constant in enumerate(CONSTANTS):
        if field is constant:
            return bytes([139 + code])
    if type(field) is UUID:
        return bytes([143 + SAFETIES.index(field.is_safe)]) + field.int.to_bytes(16, "little")
    if type(field) is float:
        return struct.pack("<Bd", 137, field)
    if type(field) is int:
        if field >= 2**63:
            return struct.pack("<BQ", 136, field)
        size = max(field, ~field).bit_length() // 8 + 1
        return bytes([127 + size]) + field.to_bytes(size, "little", signed=True)
    string_kind, data = encode_string(field)
    size_field = encode_field(len(data)) if len(data) >= 31 else b""
    return bytes([string_kind << 5 | min(len(data), 31)]) + size_field + data


def encode_fields(record):
    return b"".join(map(encode_field, record if type(record) is tuple else [record]))


def rotate_left(word, bit_count):
    return (word << bit_count | word >> (64 - bit_count)) & MASK_64


def compute_siphash(words, seed):
    def run_round(a, b, c, d):
        a, c = (a + b) & MASK_64, (c + d) & MASK_64
        b, d = rotate_left(b, 13) ^ a, rotate_left(d, 16) ^ c
        a, c = (rotate_left(a, 32) + d) & MASK_64, (c + b) & MASK_64
        return a, rotate_left(b, 17) ^ c, rotate_left(c, 32), rotate_left(d, 21) ^ a

    a, b, c, d = (seed ^ word for word in struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes"))
    for word in words:
        a, b, c, d = run_round(a, b, c, d ^ word)
        a ^= word
    a, b, c, d = run_round(*run_round(*run_round(a, b, c ^ 0xFF, d)))
    return (a ^ b ^ c ^ d) & MASK_32


def pack_inline_bytes(data, string_kind=0):
    return data if len(data) == 16 else bytes([string_kind << 4 | len(data)]) + data.rjust(15, b"\0")


def hash_string(string, seed):
    string_kind, data = encode_string(string)
    if seed is None:
        result = 5381
        for byte in data:
            result = (result * 33 + byte) & MASK_32
        return result
    if len(data) <= 16:
        return compute_siphash(struct.unpack("<2Q", pack_inline_bytes(data, string_kind))[::-1], seed)
    words = struct.unpack_from(f"<{(len(data) - 1) // 8}Q", data) + struct.unpack("<Q", data[-8:])
    return compute_siphash([len(data) << 2 | string_kind, *words], seed)


def hash_field(field, seed):
    if type(field) in (str, bytes):
        return hash_string(field, seed)
    if type(field) is UUID and seed is not None:
        return compute_siphash(divmod(field.int, 2**64), seed)
    if type(field) in (int, bool, float) and field is not math.nan and seed is not None:
        if not (-(2**63) <= field < 2**64 and field == int(field)):
            return compute_siphash([4, *struct.unpack("<Q", struct.pack("<d", field))], seed)
        return compute_siphash([2 + (field >= 2**63), int(field) & MASK_64], seed)
    return -1 if field is None else -4 if field is math.nan else hash(field)


def hash_record(record, seed):
    if type(record) is tuple:
        h = 2870177450012600261
        for field in record:
            h = rotate_left((h + hash_field(field, seed) * 14029467366897019727) & MASK_64, 31)
            h = h * 11400714785074694791 & MASK_64
        h = (h + (len(record) ^ 2870177450012600261 ^ 3527539)) & MASK_64
    else:
        h = hash_field(record, seed)
    if seed is None:
        return h & MASK_32
    x = (h >> 6 ^ seed) * 0x9E3779B97F4A7C15 & MASK_64
    return ((((x ^ x >> 32) * 0xD6E8FEB86659FD93 & MASK_64) >> 32) + h) & MASK_32


def build_file(keys, seed=None, encodings=None):
    """Return a wide file that maps each key to its index. encodings replaces the keys' fields."""
    capacity = max(8, 1 << (len(keys) - 1).bit_length())
    entries, slots, arena = b"", [0] * capacity, b""
    for index, (key, fields) in enumerate(zip(keys, encodings or map(encode_fields, keys), strict=True)):
        if type(key) is UUID and key.is_safe is SafeUUID.unknown and not encodings:
            kind, words = 13, fields[1:]
        elif len(fields) < 16:
            kind, words = 14, pack_inline_bytes(fields)
        else:
            kind, words = 15, struct.pack("<2Q", 24 + len(arena), len(fields) << 2 | (type(key) is UUID))
            arena += fields + bytes(-len(fields) % 4)
        key_hash = hash_record(key, seed)
        link = slots[key_hash % capacity]
        entries += struct.pack("<qII", index, link, 1 << 30 | kind << 26 | key_hash % 2**26) + words
        slots[key_hash % capacity] = ((link | key_hash * 0x9E3779C0 | 1 << 31) & -capacity | index) & MASK_32
    if arena:
        arena = struct.pack("<3Q", 24 + len(arena), 24 + len(arena), 0) + arena
    image = entries + struct.pack(f"<{capacity}I", *slots) + arena
    shape = 2, seed is not None, len(keys), seed or 0, capacity, len(arena)
    contents = struct.pack("<QBBxxIQQQQ", 64 + len(image), *shape, 0) + image
    return b"\x89ZHASH\r\n" + struct.pack("<II", 2, zlib.crc32(contents)) + contents
