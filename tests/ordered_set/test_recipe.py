"""The recipe in docs/ordered_set.md deduplicates a file."""

import re
from pathlib import Path

import pytest

DOC_PATH = Path(__file__).parents[2] / "docs" / "ordered_set.md"


def test_recipe_keeps_the_first_row_of_each_key(tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    (recipe,) = re.findall(r"```python\n(.*?)```", DOC_PATH.read_text("utf-8"), re.S)
    assert "1_000_000" in recipe
    header = "url,status"
    rows = ["007,200", "7,200", "007,404", "NA,", ",301", "/é,200", "7,500", ",302", "null,200", "NA,1"]
    monkeypatch.chdir(tmp_path)
    Path("visits.csv").write_text("\n".join([header, *rows]), "utf-8")
    exec(recipe.replace("1_000_000", "3"), {})
    expected_rows = [rows[index] for index in (0, 1, 3, 4, 5, 8)]
    assert Path("first_visits.csv").read_text("utf-8").splitlines() == [header, *expected_rows]
