"""save() preserves a file's permissions where possible, and never gives another user more access."""

import errno
import itertools
import json
import os
import random
import stat
import struct
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import run_python
from zhash import OrderedZHash

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="requires Linux extended attributes")
requires_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="requires root")

ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
ACL_TAGS = {"u": (1, 2), "g": (4, 8), "m": (16,), "o": (32,)}  # Without a qualifier, and with one.
OWNER_UID, SAVER_UID, NAMED_UID, OTHER_UID = 61001, 61002, 61003, 61004
OWNER_GID, SAVER_GID, NAMED_GID, OTHER_GID = 62001, 62002, 62003, 62004
READER_ACL = f"u::6 u:{NAMED_UID}:4 g::0 m::4 o::0"


def encode_acl(text):
    """Encode entries of the form tag:qualifier:bits."""
    encoded_acl = struct.pack("<I", 2)
    for entry in text.split():
        tag, qualifier, bits = entry.split(":")
        encoded_acl += struct.pack("<HHi", ACL_TAGS[tag][bool(qualifier)], int(bits), int(qualifier or -1))
    return encoded_acl


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EPERM, errno.EINVAL):
            raise
        pytest.skip(f"cannot set {name}: {error}")


def get_permissions(path):
    status = os.stat(path)
    acl = os.getxattr(path, ACCESS_ACL) if ACCESS_ACL in os.listxattr(path) else None
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), acl


def make_failing_function(error_number):
    def raise_error(*arguments):
        raise OSError(error_number, os.strerror(error_number))

    return raise_error


def save_unprivileged(paths, extra_gids=(), setup=""):
    run_python(f"""
import os
from zhash import OrderedZHash
import zhash._files.file_header  # The user may be unable to read the package.

{setup}
os.setgroups({list(extra_gids)})
os.setgid({SAVER_GID})
os.setuid({SAVER_UID})
for path in {list(map(str, paths))}:
    OrderedZHash(new=2).save(path)
""")
    assert all(OrderedZHash.load(path) == {"new": 2} for path in paths)


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as directory:  # Other users cannot reach pytest's tmp_path.
        os.chmod(directory, 0o777)
        OrderedZHash(old=1).save(Path(directory, "table"))
        yield Path(directory, "table")


@pytest.mark.parametrize("umask", [0, 0o027, 0o077])
def test_new_file_follows_the_umask(path, umask):
    previous_umask = os.umask(umask)
    try:
        OrderedZHash().save(path.with_name("new"))
    finally:
        os.umask(previous_umask)
    assert get_permissions(path.with_name("new"))[2] == 0o666 & ~umask


def test_default_acl_applies_to_a_new_file_but_not_to_a_replacement(path):
    path.chmod(0o640)
    expected = get_permissions(path)
    set_attribute(path.parent, DEFAULT_ACL, encode_acl(READER_ACL))
    OrderedZHash().save(path)
    OrderedZHash().save(path.with_name("new"))
    assert get_permissions(path) == expected
    assert get_permissions(path.with_name("new"))[2:] == (0o640, encode_acl(READER_ACL))


def test_acl_and_user_attributes_are_preserved(path):
    set_attribute(path, ACCESS_ACL, encode_acl(READER_ACL))
    set_attribute(path, "user.origin", b"\0corpus")
    OrderedZHash().save(path)
    assert get_permissions(path)[2:] == (0o640, encode_acl(READER_ACL))
    assert os.getxattr(path, "user.origin") == b"\0corpus"


@pytest.mark.parametrize("has_default_acl", [False, True])
def test_temporary_file_is_created_private(path, monkeypatch, has_default_acl):
    if has_default_acl:
        set_attribute(path.parent, DEFAULT_ACL, encode_acl(f"u::7 u:{NAMED_UID}:7 g::7 m::7 o::7"))
    path.chmod(0o644)
    original_open, created_modes = os.open, []

    def record_mode(name, flags, *arguments):
        descriptor = original_open(name, flags, *arguments)
        if flags & os.O_CREAT:
            created_modes.append(stat.S_IMODE(os.fstat(descriptor).st_mode))
        return descriptor

    monkeypatch.setattr(os, "open", record_mode)
    OrderedZHash().save(path)
    assert created_modes == [0o600]


@pytest.mark.parametrize(
    ("acl", "expected_mode"),
    [
        (READER_ACL, 0o600),  # The mask is not the owning group's permission.
        (f"u::6 u:{NAMED_UID}:0 g::4 m::4 o::4", 0o600),
        (f"u::6 g::4 g:{NAMED_GID}:0 m::4 o::4", 0o640),
        (f"u::6 u:{NAMED_UID}:6 g::6 m::4 o::4", 0o644),
    ],
)
def test_mode_is_narrowed_if_the_acl_cannot_be_set(path, monkeypatch, acl, expected_mode):
    set_attribute(path, ACCESS_ACL, encode_acl(acl))
    monkeypatch.setattr(os, "setxattr", make_failing_function(errno.EPERM))
    OrderedZHash().save(path)
    assert get_permissions(path)[2:] == (expected_mode, None)


def test_file_is_private_if_the_acl_cannot_be_read(path, monkeypatch):
    set_attribute(path, ACCESS_ACL, encode_acl(READER_ACL))
    monkeypatch.setattr(os, "getxattr", make_failing_function(errno.EIO))
    OrderedZHash().save(path)
    assert get_permissions(path)[2:] == (0o600, None)


def test_file_is_private_if_an_inherited_acl_cannot_be_removed(path, monkeypatch):
    path.chmod(0o640)
    set_attribute(path.parent, DEFAULT_ACL, encode_acl(READER_ACL))
    monkeypatch.setattr(os, "removexattr", make_failing_function(errno.EPERM))
    OrderedZHash().save(path)
    assert get_permissions(path)[2] == 0o600


@pytest.mark.parametrize("is_function_missing", [False, True])
def test_mode_is_preserved_without_attributes_or_chown(path, monkeypatch, is_function_missing):
    path.chmod(0o664)
    for name in "listxattr", "getxattr", "setxattr", "removexattr", "fchown":
        if is_function_missing:
            monkeypatch.delattr(os, name)
        else:
            monkeypatch.setattr(os, name, make_failing_function(errno.ENOTSUP))
    OrderedZHash().save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o664


def test_save_succeeds_on_a_file_system_without_chmod(path, monkeypatch):
    monkeypatch.setattr(os, "chmod", make_failing_function(errno.EPERM))
    OrderedZHash(new=2).save(path)
    assert OrderedZHash.load(path) == {"new": 2}


@requires_root
@pytest.mark.parametrize("mode", [0o640, 0o444, 0o046, 0o6755])
def test_root_preserves_owner_group_and_mode(path, mode):
    os.chown(path, OWNER_UID, OWNER_GID)
    path.chmod(mode)
    OrderedZHash().save(path)
    assert get_permissions(path) == (OWNER_UID, OWNER_GID, mode, None)


@requires_root
def test_file_capabilities_are_dropped(path):
    set_attribute(path, "security.capability", struct.pack("<5I", 0x02000000, 1, 0, 0, 0))
    OrderedZHash().save(path)
    assert "security.capability" not in os.listxattr(path)


@requires_root
@pytest.mark.parametrize(
    ("uid", "extra_gids", "mode", "expected_gid", "expected_mode"),
    [
        (OWNER_UID, [OWNER_GID], 0o660, OWNER_GID, 0o660),
        (OWNER_UID, [OWNER_GID], 0o6775, OWNER_GID, 0o2775),
        (OWNER_UID, [OWNER_GID], 0o466, OWNER_GID, 0o444),
        (OWNER_UID, [], 0o6755, SAVER_GID, 0o755),
        (SAVER_UID, [], 0o6750, SAVER_GID, 0o4700),
        (SAVER_UID, [], 0o664, SAVER_GID, 0o644),
        (SAVER_UID, [], 0o604, SAVER_GID, 0o600),
    ],
)
def test_unprivileged_save_preserves_the_permitted_group_and_mode_bits(
    path, uid, extra_gids, mode, expected_gid, expected_mode
):
    os.chown(path, uid, OWNER_GID)
    path.chmod(mode)
    save_unprivileged([path], extra_gids)
    assert get_permissions(path) == (SAVER_UID, expected_gid, expected_mode, None)


@requires_root
def test_named_user_keeps_access_when_the_group_changes(path):
    os.chown(path, SAVER_UID, OWNER_GID)
    set_attribute(path, ACCESS_ACL, encode_acl(f"u::6 u:{NAMED_UID}:4 g::4 m::4 o::0"))
    save_unprivileged([path])
    assert get_permissions(path) == (SAVER_UID, SAVER_GID, 0o640, encode_acl(READER_ACL))


@requires_root
def test_unprivileged_save_preserves_attributes_of_a_read_only_file(path):
    set_attribute(path, "user.origin", b"corpus")
    os.chown(path, SAVER_UID, SAVER_GID)
    path.chmod(0o444)
    save_unprivileged([path])
    assert (get_permissions(path)[2], os.getxattr(path, "user.origin")) == (0o444, b"corpus")


def query_access(paths):
    """Return each (path, uid, gids, access flag) that the kernel allows, for users other than the saver."""
    gid_lists = [
        gids for size in range(4) for gids in itertools.combinations([OWNER_GID, SAVER_GID, NAMED_GID], size)
    ]
    output = run_python(f"""
import itertools, json, os

allowed = []
for uid, gids in itertools.product({[OWNER_UID, NAMED_UID, OTHER_UID]}, {gid_lists}):
    os.setgroups(gids)
    os.setresgid({OTHER_GID}, 0, 0)  # os.access() checks the real ids.
    os.setresuid(uid, 0, 0)
    for path, flag in itertools.product({list(map(str, paths))}, (os.R_OK, os.W_OK, os.X_OK)):
        if os.access(path, flag):
            allowed.append(repr((path, uid, gids, flag)))
print(json.dumps(allowed))
""")
    return set(json.loads(output))


@requires_root
@pytest.mark.parametrize("extra_gids", [[], [OWNER_GID]])
@pytest.mark.parametrize("setup", ["", "del os.setxattr"])
def test_no_user_gains_access_from_an_unprivileged_save(path, extra_gids, setup):
    generator = random.Random(0)
    paths = [path.with_name(f"table{index}") for index in range(150)]
    for target in paths:
        target.touch()
        os.chown(target, generator.choice([OWNER_UID, SAVER_UID]), OWNER_GID)
        entries = ["u:", f"u:{OWNER_UID}", f"u:{NAMED_UID}", "g:", f"g:{NAMED_GID}", "m:", "o:"]
        if generator.random() < 0.3:
            entries = ["u:", "g:", "o:"]
        entries = [entry for entry in entries if entry.endswith(":") or generator.random() < 0.6]
        acl = " ".join(f"{entry}:{generator.randrange(8)}" for entry in entries)
        set_attribute(target, ACCESS_ACL, encode_acl(acl))
    set_attribute(path.parent, DEFAULT_ACL, encode_acl(f"u::7 u:{OTHER_UID}:7 g::7 m::7 o::7"))
    previous_access = query_access(paths)
    save_unprivileged(paths, extra_gids, setup)
    assert set() < query_access(paths) <= previous_access
