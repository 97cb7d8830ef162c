"""Counter and defaultdict with IPython, rich, pandas, pydantic and Dask."""

import collections
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import run_on_dask_cluster
from zhash import Counter, defaultdict

ROOT = Path(__file__).parent.parent.parent


@pytest.mark.parametrize("table", [Counter("abb"), Counter(), defaultdict(None, a=1)], ids=repr)
@pytest.mark.parametrize("printer", ["IPython.lib.pretty:pretty", "rich.pretty:pretty_repr"])
def test_pretty_printer_matches_repr_and_wraps_large_tables(printer, table):
    module, name = printer.split(":")
    format_object = getattr(pytest.importorskip(module), name)
    assert format_object(table) == repr(table)
    large_table = table.copy()
    large_table.set_many(range(100), range(100))
    assert len(format_object(large_table).splitlines()) >= 100


def test_pandas_map_uses_missing_and_data_frame_accepts_defaultdict():
    pd = pytest.importorskip("pandas")
    assert pd.Series(["a", "z"]).map(Counter("aa")).tolist() == [2, 0]
    assert pd.DataFrame(defaultdict(list, a=[1], b=[2])).to_dict("list") == {"a": [1], "b": [2]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strict", [False, True])
def test_pydantic_fields_validate_and_serialize(strict):
    create_adapter = pytest.importorskip("pydantic").TypeAdapter
    counts = create_adapter(Counter[str]).validate_json('{"a": 2}', strict=strict)
    assert (type(counts), create_adapter(Counter[str]).dump_json(counts)) == (Counter, b'{"a":2}')
    groups_adapter = create_adapter(defaultdict[str, list[int]])
    groups = groups_adapter.validate_json('{"a": [1]}', strict=strict)
    assert (type(groups), groups["b"], groups_adapter.dump_json(groups)) == (
        defaultdict,
        [],
        b'{"a":[1],"b":[]}',
    )
    assert (
        groups_adapter.validate_python(defaultdict(list.__call__), strict=strict).default_factory
        == list.__call__
    )


def test_dask_recipe_matches_stdlib_counter(tmp_path):
    if not find_spec("distributed"):
        pytest.skip("needs dask.distributed")
    markdown = (ROOT / "docs" / "collection_types.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```python\n(import dask.*?)```", markdown, re.DOTALL)
    texts = [
        " ".join(f"wörd{(n * n) % (50 + file_index)}" for n in range(400)) + "\r\nend\n"
        for file_index in range(11)
    ]
    for file_index, text in enumerate(texts):
        (tmp_path / f"{file_index}.txt").write_bytes(text.encode())
    pattern = str(tmp_path / "*.txt")
    expression = f"(type(counts := count_words({pattern!r})) is Counter, sorted(counts.items()))"
    expected = collections.Counter(" ".join(texts).split())
    assert run_on_dask_cluster(recipe, expression, tmp_path) == ascii((True, sorted(expected.items())))
