"""save() replaces a file atomically."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import zhash
from tests.support import run_python
from zhash import OrderedZHash

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and limits")
ROOT = Path(zhash.__file__).parent.parent


@pytest.fixture
def path(tmp_path):
    OrderedZHash(old=1).save(tmp_path / "table")
    return tmp_path / "table"


@pytest.mark.parametrize("convert_path", [str, Path, os.fsencode])
def test_str_bytes_and_pathlike_paths_are_accepted(path, convert_path):
    new_path = convert_path(path.with_name("таблица " + "x" * 230))
    OrderedZHash(a=1).save(new_path)
    assert OrderedZHash.load(new_path) == {"a": 1} and len(os.listdir(path.parent)) == 2


def test_int_path_is_rejected():
    for method in OrderedZHash().save, OrderedZHash.load:
        with pytest.raises(TypeError):
            method(0)


def test_mapped_table_stays_valid_when_its_file_is_replaced(path):
    mapped = OrderedZHash.load(path, mmap=True)
    mapped.save(path)
    OrderedZHash(new=2).save(path)
    assert mapped == {"old": 1} and OrderedZHash.load(path) == {"new": 2}


def test_save_through_a_symlink_preserves_the_link_and_mode(path):
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    OrderedZHash(new=2).save(link)
    assert (
        link.is_symlink() and path.stat().st_mode & 0o777 == 0o640 and OrderedZHash.load(path) == {"new": 2}
    )


def test_invalid_destination_raises_os_error(path):
    with pytest.raises(FileNotFoundError, match="absent/table"):
        OrderedZHash().save(path.parent / "absent" / "table")
    with pytest.raises(IsADirectoryError):
        OrderedZHash().save(path.parent)
    os.mkfifo(path.with_name("pipe"))
    with pytest.raises(OSError, match="not a regular file"):
        OrderedZHash().save(path.with_name("pipe"))


def test_write_error_keeps_the_old_file_and_removes_the_temporary_file(path):
    source = f"""
import resource
from zhash import OrderedZHash

resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
try:
    OrderedZHash.fromkeys(range(10_000), 0).save({str(path)!r})
except OSError as error:
    print(error.filename)
"""
    assert run_python(source) == str(path)
    assert OrderedZHash.load(path) == {"old": 1} and os.listdir(path.parent) == ["table"]


def test_sigkill_during_save_keeps_the_old_file(path):
    source = f"""
import os, signal
from zhash import OrderedZHash

os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
OrderedZHash(new=2).save({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", source], cwd=ROOT).returncode == -signal.SIGKILL
    assert OrderedZHash.load(path) == {"old": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_shared_vocabulary_example_reports_both_table_types():
    command = [sys.executable, ROOT / "examples" / "shared_vocabulary.py", "--words=20000", "--workers=2"]
    output = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert [line.split()[0] for line in output.splitlines()[-2:]] == ["dict", "OrderedZHash"]


@pytest.mark.skipif(sys.version_info < (3, 13), reason="requires mmap's trackfd")
def test_mapped_table_holds_no_file_descriptor(path):
    source = f"""
import resource
from zhash import OrderedZHash

resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
tables = [OrderedZHash.load({str(path)!r}, mmap=True) for _ in range(100)]
print(sum(table["old"] for table in tables))
"""
    assert run_python(source) == "100"
