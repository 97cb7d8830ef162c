"""IPython and rich format a table as they format a dict."""

import pytest

from zhash import OrderedZHash


@pytest.fixture(params=["IPython", "rich"])
def format_object(request):
    if request.param == "IPython":
        pretty = pytest.importorskip("IPython.lib.pretty").pretty
        return lambda obj: pretty(obj, max_seq_length=20)
    pretty_repr = pytest.importorskip("rich.pretty").pretty_repr
    return lambda obj: pretty_repr(obj, max_length=20)


@pytest.mark.parametrize("table", [OrderedZHash(), OrderedZHash(b=1, a=OrderedZHash({(1, 2): []}))], ids=repr)
def test_small_table_is_formatted_as_its_repr(format_object, table):
    assert format_object(table) == repr(table)


def test_large_table_is_wrapped_and_truncated_like_dict(format_object):
    def get_entry_lines(mapping):
        return [
            line.strip(" {})")
            for line in format_object(mapping).splitlines()
            if "key" in line or "..." in line
        ]

    entries = {f"key{i}": i for i in range(5000)}
    assert get_entry_lines(OrderedZHash(entries))[1:] == get_entry_lines(entries)[1:]
    assert len(get_entry_lines(entries)) == 21


def test_recursive_table_is_formatted_with_ellipsis(format_object):
    table = OrderedZHash()
    table["self"] = table
    assert format_object(table) in (
        "OrderedZHash({'self': ...})",
        "OrderedZHash({'self': OrderedZHash(...)})",
    )


def test_subclass_is_formatted_with_its_name_or_repr_override(format_object):
    class Subclass(OrderedZHash):
        pass

    class ReprOverride(OrderedZHash):
        def __repr__(self):
            return "<custom>"

    assert (format_object(Subclass(a=1)), format_object(ReprOverride(a=1))) == (
        "Subclass({'a': 1})",
        "<custom>",
    )
