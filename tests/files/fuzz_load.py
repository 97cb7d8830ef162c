"""Fuzzes load() and the reader of pickle columns. Run with `nox -s fuzz`.

An input is a file if it starts with the magic number's first byte. Its size and checksum are then corrected,
so that it reaches structural validation. Any other input is an item count, in one byte, and a column.
"""

import random
import struct
import sys
import tempfile
from pathlib import Path

from tests.files.samples import (
    SAMPLES,
    pack_column,
    save_to_bytes,
    try_fill_columns,
    try_load_table,
    update_checksum,
)
from zhash import OrderedZHash

MAGIC = b"\x89ZHASH\r\n"
# The first and last tag of each kind of field, and the unused tags next to them.
FIELD_TAGS = [0, 31, 32, 63, 64, 95, 96, 127, 128, *range(135, 148)]


def build_seed_inputs(path):
    files = {name: save_to_bytes(model, path) for name, model in SAMPLES.items()}
    return files | {
        f"{name}_column": bytes([len(SAMPLES[name])]) + pack_column(SAMPLES[name])
        for name in ("wide", "records")
    }


def mutate_input(data, generator):
    """Return data with one to three changes, which favor field tags, key kinds and record types."""
    data = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 3])):
        offset, source = generator.randrange(len(data)), generator.randrange(len(data))
        size = generator.choice([1, 2, 4, 8, 17, 32])
        match generator.randrange(7):
            case 0:
                data[offset] ^= 1 << generator.randrange(8)
            case 1:
                data[offset] = generator.choice(FIELD_TAGS)
            case 2:  # The key kind of a wide entry.
                offset = min(offset // 32 * 32 + 15, len(data) - 1)
                data[offset] = data[offset] & 0xC3 | generator.randrange(16) << 2
            case 3:  # The type of a record.
                data[offset & ~3] = data[offset & ~3] & ~7 | generator.randrange(8)
            case 4:  # A size or an offset.
                data[offset] = (data[offset] + generator.choice([-8, -4, -1, 1, 4, 8])) % 256
            case 5:
                chunk = data[source : source + size]
                data[offset : offset + len(chunk)] = chunk
            case 6:
                data[offset + 1 : offset + 1 + size] = generator.randbytes(generator.randrange(4))
    return bytes(data)


def check_input(data, path):
    """Return whether data was accepted."""
    if not data.startswith(MAGIC[:1]):
        count, column = data[0] if data else 0, data[1:]
        try_fill_columns(count, list(range(count)), column)
        return try_fill_columns(count, column, column) is not None
    file_data = MAGIC + struct.pack("<IIQ", 2, 0, max(len(data), 24)) + data[24:]
    table = try_load_table(update_checksum(file_data), path, mmap=sum(data) % 2)
    if table is not None:  # save() reads the file's keys and records without creating objects.
        saved_path = path.with_suffix(".saved")
        table.save(saved_path)
        assert repr(OrderedZHash.load(saved_path)) == repr(table)
    return table is not None


def main():
    import atheris  # The tests import this module without it.

    def run_mutator(data, max_size, seed):
        if seed % 2 or not data:
            return atheris.Mutate(data, max_size)
        return mutate_input(data, random.Random(seed))[:max_size]

    corpus_directory = Path(sys.argv[1])
    corpus_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input")
        for name, data in build_seed_inputs(path).items():
            (corpus_directory / name).write_bytes(data)
        atheris.Setup(sys.argv, lambda data: check_input(data, path), custom_mutator=run_mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
