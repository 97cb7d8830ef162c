"""Libraries that expect a dict accept an OrderedZHash. Where one does not, the test shows the workaround."""

import contextlib
import copy
import csv
import dataclasses
import io
import json
import logging
import multiprocessing
import pprint
import sqlite3
import string
import sys
from collections import ChainMap, Counter
from concurrent.futures import ProcessPoolExecutor
from urllib.parse import urlencode

import pytest

from tests.support import assert_matches_model
from zhash import OrderedZHash


@pytest.fixture
def table():
    return OrderedZHash(b=1, a=2)


def test_json_object_pairs_hook_builds_nested_tables():
    loaded = json.loads('{"b": {"c": 1}, "a": 2}', object_pairs_hook=OrderedZHash)
    assert repr(loaded) == "OrderedZHash({'b': OrderedZHash({'c': 1}), 'a': 2})"


def test_csv_dict_writer_accepts_table_as_row(table):
    output = io.StringIO()
    writer = csv.DictWriter(output, table.keys())
    writer.writeheader()
    writer.writerow(table)
    assert output.getvalue().split() == ["b,a", "1,2"]
    with pytest.raises(ValueError, match="'c'"):
        writer.writerow(table | {"c": 3})


def test_chain_map_copies_and_merges_tables(table):
    chain = ChainMap(OrderedZHash(a=0), table).copy()
    chain["c"] = 3
    assert list(chain.items()) == [("b", 1), ("a", 0), ("c", 3)]


def test_counter_and_urlencode_accept_table(table):
    assert Counter(table) == {"b": 1, "a": 2}
    assert urlencode(table) == "b=1&a=2"


def test_format_map_and_template_accept_table(table):
    assert "{a}{b}".format_map(table) == string.Template("$a$b").substitute(table) == "21"


def test_pprint_wraps_lines_only_after_to_dict(table):
    assert pprint.pformat(table, width=10) == repr(table)
    assert pprint.pformat(table.to_dict(), width=10, sort_dicts=False) == "{'b': 1,\n 'a': 2}"


def test_logging_accepts_table_as_arguments_and_extra(table, caplog):
    logging.getLogger(__name__).warning("%(a)s and %(b)s", table, extra=table)
    assert (caplog.messages, caplog.records[0].a) == (["2 and 1"], 2)


def test_sqlite3_named_parameters_require_to_dict(table):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        with pytest.raises(sqlite3.ProgrammingError):
            connection.execute("select :a, :b", table)
        assert connection.execute("select :a, :b", table.to_dict()).fetchone() == (2, 1)


def test_table_round_trips_through_process_with_different_hash_seed():
    table = OrderedZHash({"b": 1, 2**40: 2, "x" * 20: 3, (1, "a"): 4})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(OrderedZHash.get_many, table, list(table)).result() == [1, 2, 3, 4]
        assert_matches_model(pool.submit(copy.copy, table).result(), table)


def test_dataclasses_asdict_copies_table_field(table):
    @dataclasses.dataclass
    class Report:
        counts: OrderedZHash[str, int] = dataclasses.field(default_factory=OrderedZHash)

    fields = dataclasses.asdict(Report(table), dict_factory=OrderedZHash)
    assert_matches_model(fields["counts"], table)
    assert fields["counts"] is not table and Report() == Report()


def test_dataclasses_asdict_converts_nested_dataclasses_after_to_dict():
    point_class = dataclasses.make_dataclass("Point", ["x"])
    holder_class = dataclasses.make_dataclass("Holder", ["points"])
    points = OrderedZHash(p=point_class(1))
    checks_exact_type = sys.version_info >= (3, 13)
    assert dataclasses.asdict(holder_class(points)) == {
        "points": {"p": point_class(1) if checks_exact_type else {"x": 1}}
    }
    assert dataclasses.asdict(holder_class(points.to_dict())) == {"points": {"p": {"x": 1}}}


def test_jinja2_treats_table_as_mapping(table):
    jinja2 = pytest.importorskip("jinja2")
    source = (
        "{{ a }} {{ z.b }} {{ z is mapping }} {{ z|dictsort }} {% for k, v in z.items() %}{{ k }}{% endfor %}"
    )
    assert jinja2.Template(source).render(table, z=table) == "2 1 True [('a', 2), ('b', 1)] ba"


def test_jinja2_urlencode_accepts_table_and_tojson_accepts_to_dict(table):
    template = pytest.importorskip("jinja2").Template("{{ z.to_dict()|tojson }} {{ z|urlencode }}")
    assert template.render(z=table) == '{"a": 2, "b": 1} b=1&a=2'


def test_table_round_trips_through_yaml_with_python_tags(table):
    yaml = pytest.importorskip("yaml")
    assert_matches_model(yaml.unsafe_load(yaml.dump(table, sort_keys=False)), table)


def test_yaml_safe_dump_requires_a_representer(table):
    yaml = pytest.importorskip("yaml")

    class Dumper(yaml.SafeDumper):
        pass

    with pytest.raises(yaml.YAMLError):
        yaml.safe_dump(table)
    Dumper.add_representer(OrderedZHash, Dumper.represent_dict)
    assert yaml.dump(table, Dumper=Dumper, sort_keys=False) == "b: 1\na: 2\n"


@pytest.mark.parametrize("library", ["json", "orjson"])
def test_json_libraries_require_to_dict_as_default(library):
    json = pytest.importorskip(library)
    nested = OrderedZHash(inner=OrderedZHash(b=1))
    with pytest.raises(TypeError):
        json.dumps(nested)
    assert json.dumps(nested, default=OrderedZHash.to_dict) == json.dumps({"inner": {"b": 1}})


def test_msgpack_requires_to_dict_as_default(table):
    msgpack = pytest.importorskip("msgpack")
    with pytest.raises(TypeError):
        msgpack.packb(table)
    assert msgpack.packb([table], default=OrderedZHash.to_dict) == msgpack.packb([{"b": 1, "a": 2}])


def test_jsonschema_validates_table_as_an_object(table):
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.validate(table, {"type": "object", "required": ["a"]})
    with pytest.raises(jsonschema.ValidationError, match="'c' is a required"):
        jsonschema.validate(table, {"required": ["c"]})


def test_pandas_accepts_table_as_series_record_and_map_argument(table):
    pd = pytest.importorskip("pandas")
    assert_matches_model(pd.Series(table).to_dict(into=OrderedZHash), table)
    assert pd.Series(table.values(), index=table.keys()).to_dict() == table
    assert pd.DataFrame([table]).to_dict("records") == [table]
    assert pd.Series(["a", "b"]).map(table).tolist() == [2, 1]


PANDAS_CALLS = {
    "frame of columns": lambda pd, cls: pd.DataFrame(cls(b=[1, 2], a=[3, 4])),
    "frame of nested tables": lambda pd, cls: pd.DataFrame(cls(x=cls(a=1), y=cls(a=2, b=3))),
    "frame by index": lambda pd, cls: pd.DataFrame.from_dict(cls(x=cls(a=1), y=cls(a=2)), orient="index"),
    "frame of values": lambda pd, cls: pd.DataFrame(cls(x={"a": 1}, y={"a": 2}).values()),
    "frame of tuple keys": lambda pd, cls: pd.DataFrame(cls({(1, "a"): 0, (2, "b"): 0}).keys()),
    "frame of items": lambda pd, cls: pd.DataFrame(cls(a=1, b=2).items(), columns=["key", "value"]),
    "series of mixed numbers": lambda pd, cls: pd.Series(cls(a=1, b=2.5).values()),
    "series with a null": lambda pd, cls: pd.Series(cls(a=1, b=None).values()),
    "empty series": lambda pd, cls: pd.Series(cls().values()),
    "index of tuple keys": lambda pd, cls: pd.Index(cls({(1, 2): 0, (3, 4): 0}).keys()).to_frame(),
    "new column": lambda pd, cls: pd.DataFrame({"a": [1, 2]}).assign(b=cls(x=1, y=2.5).values()),
    "columns by keys": lambda pd, cls: pd.DataFrame({"a": [1], "b": [2]})[cls(b=0).keys()],
    "json of cells": lambda pd, cls: pd.Series(pd.DataFrame({"m": [cls(a=cls(b=1))]}).to_json()),
    "json_normalize": lambda pd, cls: pd.json_normalize([cls(a=cls(b=1), c=2)]),
    "replace": lambda pd, cls: pd.Series(["a", "b"]).replace(cls(a="z")),
    "fillna": lambda pd, cls: pd.DataFrame({"a": [None, 1.0]}).fillna(cls(a=5)),
    "agg": lambda pd, cls: pd.DataFrame({"k": [1, 1], "v": [2, 3]}).groupby("k").agg(cls(v="sum")),
}


@pytest.mark.parametrize("call", PANDAS_CALLS.values(), ids=PANDAS_CALLS)
def test_pandas_result_matches_result_for_dict(call):
    pd = pytest.importorskip("pandas")
    pd.testing.assert_frame_equal(pd.DataFrame(call(pd, OrderedZHash)), pd.DataFrame(call(pd, dict)))


def test_numpy_does_not_treat_table_as_a_sequence():
    class Subclass(OrderedZHash):
        pass

    np = pytest.importorskip("numpy")
    assert np.array(OrderedZHash({0: 1})).shape == np.array(Subclass({0: 1})).shape == ()
