"""Copy a file's owner, group, mode, access control list (ACL) and extended attributes to its replacement.

If the process may not set one of them, the replacement's permissions are narrowed so that no other user
gains access. A mode is handled as the equivalent ACL of three entries.
"""

import contextlib
import errno
import os
import stat
import struct
import sys
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

# Linux stores a POSIX ACL in this attribute, as a version number and a list of entries.
ACL_ATTRIBUTE = "system.posix_acl_access"
ACL_HEADER = struct.pack("<I", 2)
ACL_ENTRY = struct.Struct("<HHI")
OWNER, NAMED_USER, OWNING_GROUP, NAMED_GROUP, MASK, OTHER = 1, 2, 4, 8, 16, 32
UNDEFINED_ID = 2**32 - 1

NFS4_ACL_ATTRIBUTE = "system.nfs4_acl"  # Copied without being parsed.
# These certify the old contents or grant privileges to them.
CONTENT_ATTRIBUTES = ("security.capability", "security.evm", "security.ima")
UNSUPPORTED_ERRNOS = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


class AclEntry(NamedTuple):
    tag: int
    bits: int  # Read, write and execute, as in one digit of a mode.
    qualifier: int = UNDEFINED_ID  # The uid of a NAMED_USER, or the gid of a NAMED_GROUP.


class Permissions(NamedTuple):
    uid: int
    gid: int
    mode: int
    acl: list[AclEntry]
    nfs4_acl: bytes | None
    attributes: dict[str, bytes]  # The extended attributes other than ACLs.


# ---- Reading


def read_permissions(path: str, status: os.stat_result) -> Permissions:
    mode = stat.S_IMODE(status.st_mode)
    try:
        attributes = read_attributes(path)
    except OSError:  # An ACL that cannot be read may deny what the mode allows.
        attributes, mode = {}, mode & ~0o077
    if encoded_acl := attributes.pop(ACL_ATTRIBUTE, None):
        acl = [AclEntry(*fields) for fields in ACL_ENTRY.iter_unpack(encoded_acl[len(ACL_HEADER) :])]
    else:
        acl = [AclEntry(tag, mode >> shift & 7) for tag, shift in ((OWNER, 6), (OWNING_GROUP, 3), (OTHER, 0))]
    nfs4_acl = attributes.pop(NFS4_ACL_ATTRIBUTE, None)
    return Permissions(status.st_uid, status.st_gid, mode, acl, nfs4_acl, attributes)


def read_attributes(file: str | int) -> dict[str, bytes]:
    """Return the readable extended attributes. Raises OSError if an ACL may exist but cannot be read."""
    attributes: dict[str, bytes] = {}
    if sys.platform == "linux" and hasattr(os, "listxattr"):
        try:
            names = os.listxattr(file)
        except OSError as error:
            if error.errno not in UNSUPPORTED_ERRNOS:
                raise
            names = []
        for name in names:
            try:
                attributes[name] = os.getxattr(file, name)
            except OSError as error:
                if name in (ACL_ATTRIBUTE, NFS4_ACL_ATTRIBUTE) and error.errno not in UNSUPPORTED_ERRNOS:
                    raise
    return attributes


# ---- Narrowing


def intersect_bits(acl: Iterable[AclEntry], *tags: int) -> int:
    """Return the permission bits that all entries with these tags have."""
    bits = 7
    for entry in acl:
        if entry.tag in tags:
            bits &= entry.bits
    return bits


def narrow_acl(permissions: Permissions, uid: int, gid: int) -> list[AclEntry]:
    """Return the ACL for a replacement that is owned by uid and gid."""
    acl = permissions.acl
    # The mask is never narrowed: if it is 0, Linux ignores the ACL, including entries that deny access.
    limits = dict.fromkeys((OWNER, NAMED_USER, OWNING_GROUP, NAMED_GROUP, MASK, OTHER), 7)
    if gid != permissions.gid:
        # Members of the new group matched any group entry or OTHER. Those of the old one now match OTHER.
        limits[OWNING_GROUP] = intersect_bits(acl, NAMED_GROUP, OTHER)
        limits[OTHER] = intersect_bits(acl, OWNING_GROUP, MASK)
    narrowed_acl = []
    for tag, bits, qualifier in acl:
        may_match_old_owner = qualifier == permissions.uid if tag == NAMED_USER else tag not in (OWNER, MASK)
        if uid != permissions.uid and may_match_old_owner:
            bits &= intersect_bits(acl, OWNER)
        narrowed_acl.append(AclEntry(tag, bits & limits[tag], qualifier))
    return narrowed_acl


def convert_acl_to_mode(acl: list[AclEntry]) -> int:
    """Return the widest mode that grants no user more than acl does."""
    group_bits = intersect_bits(acl, OWNING_GROUP, NAMED_USER, MASK)
    other_bits = intersect_bits(acl, OTHER)
    if any(entry.tag in (NAMED_USER, NAMED_GROUP) for entry in acl):
        other_bits &= intersect_bits(acl, NAMED_USER, NAMED_GROUP, MASK)
    return intersect_bits(acl, OWNER) << 6 | group_bits << 3 | other_bits


# ---- Writing


def copy_attributes(descriptor: int, permissions: Permissions) -> None:
    """Set the extended attributes that the process may set, other than ACLs."""
    for name, value in permissions.attributes.items():
        if name not in CONTENT_ATTRIBUTES and not name.startswith("system."):
            try_set_attribute(descriptor, name, value)


def apply_permissions(file: BinaryIO, permissions: Permissions) -> None:
    """Give permissions to a private file. No intermediate state grants more than they do."""
    status = os.fstat(file.fileno())
    if status.st_gid != permissions.gid:
        try_set_ownership(file.fileno(), -1, permissions.gid)
    # Before the owner changes too: a process may have the right to chown but not to chmod afterwards.
    set_acl_and_mode(file, permissions)
    if status.st_uid != permissions.uid and try_set_ownership(file.fileno(), permissions.uid, -1):
        set_acl_and_mode(file, permissions)


def set_acl_and_mode(file: BinaryIO, permissions: Permissions) -> None:
    """Set the widest ACL and mode that are safe for the current owner and group, or leave file private."""
    descriptor = file.fileno()
    status = os.fstat(descriptor)  # Some file systems ignore chown without an error.
    if permissions.nfs4_acl is not None:
        if (status.st_uid, status.st_gid) == (permissions.uid, permissions.gid):
            try_set_attribute(descriptor, NFS4_ACL_ATTRIBUTE, permissions.nfs4_acl)  # Also sets the mode.
        return
    acl = narrow_acl(permissions, status.st_uid, status.st_gid)
    encoded_acl = ACL_HEADER + b"".join(ACL_ENTRY.pack(*entry) for entry in acl)
    if any(entry.tag == MASK for entry in acl) and try_set_attribute(descriptor, ACL_ATTRIBUTE, encoded_acl):
        mode = intersect_bits(acl, OWNER) << 6 | intersect_bits(acl, MASK) << 3 | intersect_bits(acl, OTHER)
    elif try_remove_acl(descriptor):  # chmod would activate the entries inherited from the directory.
        mode = convert_acl_to_mode(acl)
    else:
        return
    mode |= permissions.mode & stat.S_ISVTX
    if status.st_uid == permissions.uid:
        mode |= permissions.mode & stat.S_ISUID
    if status.st_gid == permissions.gid:
        mode |= permissions.mode & stat.S_ISGID
    try:
        os.chmod(descriptor if os.chmod in os.supports_fd else file.name, mode)
    except OSError as error:
        if not isinstance(error, PermissionError) and error.errno not in UNSUPPORTED_ERRNOS:
            raise


def try_set_ownership(descriptor: int, uid: int, gid: int) -> bool:
    if sys.platform != "win32" and hasattr(os, "fchown"):
        with contextlib.suppress(OSError):
            os.fchown(descriptor, uid, gid)
            return True
    return False


def try_set_attribute(descriptor: int, name: str, value: bytes) -> bool:
    if sys.platform == "linux" and hasattr(os, "setxattr"):
        with contextlib.suppress(OSError):
            os.setxattr(descriptor, name, value)
            return True
    return False


def try_remove_acl(descriptor: int) -> bool:
    """Return whether the file is now known to have no POSIX ACL."""
    try:
        if sys.platform == "linux" and ACL_ATTRIBUTE in read_attributes(descriptor):
            os.removexattr(descriptor, ACL_ATTRIBUTE)
    except OSError:
        return False
    return True
