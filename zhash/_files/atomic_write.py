"""Replace a file atomically: write a temporary file, sync it and rename it."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from zhash._files.permissions import Permissions, apply_permissions, copy_attributes, read_permissions

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@contextlib.contextmanager
def open_replacement(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file that replaces path, with its permissions, once it is complete and on disk."""
    target_path = os.path.realpath(os.fsdecode(path))  # Follows symbolic links, as open() does.
    directory = os.path.dirname(target_path)
    temporary_path = os.path.join(directory, f".zhash-{os.urandom(8).hex()}.tmp")
    try:
        status = os.stat(target_path)
    except FileNotFoundError:
        status = None
    if status is not None and not stat.S_ISREG(status.st_mode):
        error_class = IsADirectoryError if stat.S_ISDIR(status.st_mode) else OSError
        raise error_class(f"cannot save to {os.fsdecode(path)!r}: the path is not a regular file")
    permissions = None if status is None else read_permissions(target_path, status)
    try:
        with create_file(temporary_path, permissions) as file:
            if permissions is not None:
                copy_attributes(file.fileno(), permissions)  # First, as a security label restricts access.
            yield file
            file.flush()
            if permissions is not None:
                apply_permissions(file, permissions)  # Last, as a write clears the setuid and setgid bits.
            os.fsync(file.fileno())
        os.replace(temporary_path, target_path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary_path)
        if isinstance(error, OSError) and error.filename in (None, temporary_path) and error.errno:
            error.filename = os.fspath(path)
        raise
    sync_directory(directory)


def create_file(path: str, permissions: Permissions | None) -> BinaryIO:
    """Create a file that is private if it will get permissions, and otherwise has open()'s defaults."""
    # A later chmod would not revoke a descriptor that another user had already opened.
    mode = 0o666 if permissions is None else permissions.mode & 0o600
    if permissions is not None and any(name.startswith("user.") for name in permissions.attributes):
        mode |= stat.S_IWUSR  # Setting these attributes requires write permission.
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def sync_directory(directory: str) -> None:
    """Make a rename durable, on the systems that can sync a directory."""
    with contextlib.suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
