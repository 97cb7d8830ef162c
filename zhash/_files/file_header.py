"""Reading and writing the header, checksum and trailer around a table image. See docs/files.md."""

import contextlib
import mmap
import os
import struct
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator

from zhash._core.file_image import Buffer
from zhash._files.atomic_write import Path, open_replacement

MAGIC = b"\x89ZHASH\r\n"
VERSION = 2  # It adds tuples and UUIDs to version 1, so one reader serves both.
PREFIX = struct.Struct("<8sII")  # The magic number, the version, and the checksum of all that follows.
HEADER_FIELDS = struct.Struct("<QBBBxIQQQQ")  # The file size, the ImageMetadata fields, and the trailer size.
HEADER_SIZE = PREFIX.size + HEADER_FIELDS.size
THREADED_CHECKSUM_MIN_SIZE = 4 << 20

ImageMetadata = tuple[int, ...]  # The "shape" that _core/image.pxi defines.


def write_file(
    path: Path, metadata: ImageMetadata, image: Iterable[bytes | memoryview], next_key: int
) -> None:
    trailer = next_key.to_bytes((next_key.bit_length() + 7) // 8, "little")
    parts = [*image, trailer]
    parts.insert(0, HEADER_FIELDS.pack(HEADER_SIZE + sum(map(len, parts)), *metadata, len(trailer)))
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    with open_replacement(path) as file:
        file.writelines([PREFIX.pack(MAGIC, VERSION, checksum), *parts])


def check_header(header: bytes, size: int) -> None:
    if not header.startswith(MAGIC):
        if MAGIC.startswith(header):
            raise ValueError("the file is truncated" if header else "the file is empty")
        if header.startswith(MAGIC[:6]):
            raise ValueError("the magic number is corrupt, probably by a conversion of line endings")
        raise ValueError("the magic number is invalid: the file is not in the zhash format")
    if len(header) < HEADER_SIZE:
        raise ValueError("the file is truncated within its header")
    version, declared_size = PREFIX.unpack_from(header)[1], HEADER_FIELDS.unpack_from(header, PREFIX.size)[0]
    if version > VERSION:
        raise ValueError(f"format version {version} is newer than supported version {VERSION}; upgrade zhash")
    if version == 0:
        raise ValueError(f"the file is corrupt: invalid format version {version}")
    if size != declared_size:
        state = "truncated" if size < declared_size else "corrupt"
        raise ValueError(
            f"the file is {state}: its size is {size:,} bytes, but its header declares {declared_size:,}"
        )


@contextlib.contextmanager
def verify_checksum(data: memoryview) -> Iterator[None]:
    """Raise ValueError on a checksum mismatch, replacing any exception from the with block.

    A large file's checksum is computed in a thread while the block runs.
    """
    checksums: list[int] = []
    checksum_thread = threading.Thread(target=lambda: checksums.append(zlib.crc32(data[PREFIX.size :])))
    if len(data) > THREADED_CHECKSUM_MIN_SIZE:
        with contextlib.suppress(RuntimeError):  # No thread can start at shutdown.
            checksum_thread.start()
    try:
        yield
    finally:
        if checksum_thread.is_alive():
            checksum_thread.join()
        if (checksums[0] if checksums else zlib.crc32(data[PREFIX.size :])) != PREFIX.unpack_from(data)[2]:
            raise ValueError("the file is corrupt: its checksum does not match") from None


def map_file(descriptor: int, size: int) -> mmap.mmap:
    """Map a file read-only. Where Python allows it, the mapping keeps no duplicate of descriptor."""
    if sys.version_info >= (3, 13) and sys.platform != "win32":
        return mmap.mmap(descriptor, size, access=mmap.ACCESS_READ, trackfd=False)
    return mmap.mmap(descriptor, size, access=mmap.ACCESS_READ)


def read_file(path: Path, use_mmap: bool) -> memoryview:
    """Return the file's contents, checking only the header. The caller adds path to a ValueError."""
    with open(os.fspath(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_header(file.read(HEADER_SIZE), size)
        if use_mmap:
            data = memoryview(map_file(file.fileno(), size))
        else:
            data = memoryview(Buffer(size))
            file.seek(0)
            if file.readinto(data) != size:
                raise ValueError("the file was truncated while it was being read")
    return data


def split_file(data: memoryview) -> tuple[ImageMetadata, memoryview, int]:
    """Return the image metadata, the image, and the next free key, which is stored in the trailer."""
    size = len(data)
    _, *metadata, trailer_size = HEADER_FIELDS.unpack_from(data, PREFIX.size)
    if trailer_size > size - HEADER_SIZE:
        raise ValueError(f"trailer size {trailer_size:,} exceeds the {size - HEADER_SIZE:,} bytes of data")
    end = size - trailer_size
    return tuple(metadata), data[HEADER_SIZE:end], int.from_bytes(data[end:], "little")
