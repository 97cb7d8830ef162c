"""The recipes in docs/batch.md that need other libraries or files produce the documented results."""

import re
from pathlib import Path

import pytest

DOC_PATH = Path(__file__).parents[2] / "docs" / "batch.md"


def run_recipe(keyword):
    (recipe,) = (
        code
        for code in re.findall(r"```python\n(.*?)```", DOC_PATH.read_text("utf-8"), re.S)
        if keyword in code
    )
    exec(recipe, namespace := {})
    return namespace


def test_polars_recipe_matches_polars_left_join():
    pytest.importorskip("numpy")
    pytest.importorskip("polars")
    namespace = run_recipe("polars")
    assert namespace["joined"].equals(
        namespace["orders"].join(namespace["customers"], on="email", how="left")
    )


def test_csv_and_parquet_recipes_count_urls(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    visits = pytest.importorskip("pandas").DataFrame({"url": ["007", "/é", "007"], "status": 200})
    monkeypatch.chdir(tmp_path)
    visits.to_csv("visits.csv")
    visits.to_parquet("visits.parquet")
    namespace = run_recipe("visits")
    assert namespace["from_csv"] == namespace["from_parquet"] == {"007": 2, "/é": 1}
