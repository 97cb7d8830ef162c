"""check_layers.py reports each kind of layer violation and accepts valid sources."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / ".ci" / "check_layers.py"


def run_layer_check(package_directory, sources):
    for name, source in sources.items():
        (package_directory / name).parent.mkdir(exist_ok=True)
        (package_directory / name).write_text(f"# A first line.\n{source}\n")
    process = subprocess.run([sys.executable, SCRIPT, package_directory], capture_output=True, text=True)
    return process.returncode, process.stderr


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("_batch/a.pyx", "last = get_table(mapping).used_count - 1", "only the core may touch .used_count"),
        ("_base/a.pxd", "entry = get_bucket(table, 0)", "only the core may touch get_bucket"),
        ("php/a.pxd", "cdef Bucket *entry", "only the core may touch Bucket"),
        ("_core/a.pxd", '"#define items(o) ((PyTupleObject *)(o))"', "may name PyTupleObject"),
        ("_core/a.pyx", "from zhash._batch cimport calls", "zhash._core may not import zhash._batch.calls"),
        ("_batch/a.pyx", "from zhash._containers cimport (\n views)", "zhash._containers.views"),
        ("_base/a.pxd", "cimport zhash._batch.calls", "may not import zhash._batch.calls"),
        ("php/a.py", "    from zhash import OrderedZHash", "zhash.php may not import zhash.OrderedZHash"),
        ("php/a.py", "from .._batch import calls", "zhash.php may not import zhash._batch.calls"),
    ],
)
def test_violation_is_reported_with_its_line_number(tmp_path, name, source, message):
    exit_code, output = run_layer_check(tmp_path, {name: source})
    assert exit_code == 1 and len(output.splitlines()) == 1
    assert output.startswith(f"{tmp_path / name}:2: ") and message in output


def test_included_file_is_checked(tmp_path):
    sources = {"_batch/a.pyx": 'include "b.pxi"', "_batch/b.pxi": "cimport zhash._containers.views"}
    exit_code, output = run_layer_check(tmp_path, sources)
    assert exit_code == 1 and output.startswith(f"{tmp_path / '_batch/b.pxi'}:2: zhash._batch may not import")


def test_file_that_no_module_includes_is_reported(tmp_path):
    exit_code, output = run_layer_check(tmp_path, {"_batch/b.pxi": ""})
    assert exit_code == 1 and "never compiled" in output


def test_sources_without_violations_pass(tmp_path):
    sources = {
        "_core/table.pxd": "cdef Bucket *first = table.entry_buffer + table.head",
        "_core/cpython.pxd": '"#define items(o) ((PyTupleObject *)(o))->ob_item"',
        "_batch/calls.pyx": 'from zhash._base cimport base_mapping\n"""A Bucket."""\nframe.head(5)  # .slots',
        "_containers/mapping.pyx": "from zhash._batch cimport calls\nimport operator",
    }
    assert run_layer_check(tmp_path, sources) == (0, "")
