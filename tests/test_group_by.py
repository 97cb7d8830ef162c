"""Runs examples/group_by.py, and the Dask recipe of docs/group_by.md."""

import csv
import re
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import run_on_dask_cluster

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

ROOT = Path(__file__).parent.parent
ORDERS = 'city,code,total\nZürich,007,1\n"Ro\nme",7,2\nZürich,007,3\nNA,,4\nZürich,7,\n'
SUM_OPTIONS = ["--by", "city", "code", "--value", "total"]
EXPECTED_SUMS = [("Zürich", "007", 4), ("Ro\nme", "7", 2), ("NA", "", 4)]


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    def run_script(data, *arguments, input_name="in.csv", output_name="out.parquet"):
        if isinstance(data, pa.Table):
            input_name = "in.parquet"
            pq.write_table(data, input_name)
        elif data is not None:
            Path(input_name).write_bytes(data.encode() if isinstance(data, str) else data)
        monkeypatch.setattr(sys, "argv", ["group_by.py", input_name, output_name, *arguments])
        try:
            runpy.run_path(str(ROOT / "examples" / "group_by.py"), run_name="__main__")
        except SystemExit as error:
            return SimpleNamespace(returncode=1, stderr=f"{error.code}\n")
        return SimpleNamespace(returncode=0, stderr=capsys.readouterr().err)

    monkeypatch.chdir(tmp_path)
    return run_script


def read_rows(result, directory):
    assert (result.returncode, result.stderr) == (0, "")
    return [tuple(row.values()) for row in pq.read_table(directory / "out.parquet").to_pylist()]


@pytest.mark.parametrize(
    ("data", "arguments"),
    [
        ("\ufeff" + ORDERS.replace("\n", "\r\n").replace("Ro\r", "Ro") + "\r\n", []),
        (ORDERS.replace(",", ";").rstrip().encode("cp1252"), ["--delimiter", ";", "--encoding", "cp1252"]),
        (ORDERS.replace(",", "\t").encode("utf-16"), ["--delimiter", r"\t", "--encoding", "utf-16"]),
    ],
    ids=["BOM and CRLF", "semicolons in cp1252", "tabs in UTF-16"],
)
def test_spreadsheet_csv_gives_the_same_sums(run_example, tmp_path, data, arguments):
    assert read_rows(run_example(data, *SUM_OPTIONS, *arguments), tmp_path) == EXPECTED_SUMS


def test_float_after_the_first_chunk_makes_every_sum_a_float(run_example, tmp_path):
    data = "k,v\n" + f"{'a' * 999},1\n" * 9000 + "b,0.5\n"
    rows = read_rows(run_example(data, "--by", "k", "--value", "v"), tmp_path)
    assert rows == [("a" * 999, 9000.0), ("b", 0.5)]


def test_last_value_skips_empty_cells(run_example, tmp_path):
    result = run_example("k,v\na,01\na,02\na,\n", "--by", "k", "--value", "v", "--how", "last")
    assert read_rows(result, tmp_path) == [("a", "02")]


def test_parquet_rows_are_counted_and_formulas_stay_text(run_example, tmp_path):
    pq.write_table(pa.table({"=k": ["=1+1", "-5", "=1+1", "@a", "x=1"]}), tmp_path / "in.parquet")
    assert run_example(None, "--by", "=k", input_name="in.parquet", output_name="out.csv").returncode == 0
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert rows == [["'=k", "count"], ["'=1+1", "2"], ["-5", "1"], ["'@a", "1"], ["x=1", "1"]]


@pytest.mark.parametrize(
    ("data", "names", "message"),
    [
        (None, {}, "No such file"),
        ("", {}, "Empty CSV"),
        (ORDERS.replace("city", "town"), {}, r"no column is named 'city'; the columns are \['town'"),
        (ORDERS + "Oslo,1,many\n", {}, "invalid value 'many'"),
        (ORDERS.replace(",", ";"), {}, "check --delimiter ','"),
        (ORDERS + "Oslo,1\n", {}, "Expected 3 columns, got 2.*check --delimiter"),
        ("city,code,total,total\na,b,1,2\n", {}, "more than one column is named 'total'"),
        (pa.table({"city": [1], "code": [2], "total": ["3"]}), {}, "column 'total' has type string"),
        (ORDERS, {"output_name": "missing/out.csv"}, "directory missing does not exist"),
        (ORDERS, {"output_name": "."}, "not a regular file"),
        (ORDERS.encode("cp1252"), {}, "--encoding"),
        (ORDERS.encode("utf-16"), {}, "--encoding"),
        (ORDERS, {"input_name": "in.parquet"}, "not a parquet file"),
        (ORDERS, {"output_name": "in.csv"}, "overwrite the input"),
    ],
)
def test_invalid_input_gives_a_one_line_error(run_example, tmp_path, data, names, message):
    result = run_example(data, *SUM_OPTIONS, **names)
    assert result.returncode == 1 and re.fullmatch(rf"in\.\w+: .*{message}.*\n", result.stderr)
    assert not (tmp_path / "out.parquet").exists()


def test_formula_in_a_binary_column_stays_text(run_example, tmp_path):
    assert run_example(pa.table({"k": [b"=1+1"]}), "--by", "k", output_name="out.csv").returncode == 0
    assert (tmp_path / "out.csv").read_text("utf-8") == """"k","count"\n"'=1+1",1\n"""


def test_failed_write_preserves_the_previous_output(run_example, tmp_path):
    (tmp_path / "out.csv").write_bytes(b"previous")
    assert run_example(pa.table({"k": [b"\xff"]}), "--by", "k", output_name="out.csv").returncode == 1
    assert (tmp_path / "out.csv").read_bytes() == b"previous"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "out.csv"]


def test_progress_is_shown_on_a_terminal(run_example, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "5 rows, 3 groups" in run_example(ORDERS, *SUM_OPTIONS).stderr


def test_dask_recipe_matches_one_pass(tmp_path):
    if not find_spec("distributed"):
        pytest.skip("needs dask.distributed")
    (recipe,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "group_by.md").read_text("utf-8"), re.S)
    rows = [{"a": f"é{n % 7}", "b": n % 3 or None, "v": n * 37 % 101} for n in range(300)]
    paths = [str(tmp_path / f"{index}.parquet") for index in range(4)]  # The last file is empty.
    for index, path in enumerate(paths):
        pq.write_table(pa.Table.from_pylist(rows).slice(100 * index, 100), path)
    groups = {}
    for row in rows:
        groups.setdefault((row["a"], row["b"]), []).append(row["v"])
    expected = [
        [{"a": a, "b": b, "v": combine(values)} for (a, b), values in groups.items()]
        for combine in (sum, max, lambda values: values[-1])
    ]
    expression = f"[group_files({paths}, ['a', 'b'], 'v', how).to_pylist() for how in ('sum', 'max', 'last')]"
    assert run_on_dask_cluster(recipe, expression, tmp_path) == ascii(expected)
