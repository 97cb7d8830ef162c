"""pydantic treats OrderedZHash[K, V] as it treats dict[K, V]."""

from datetime import date
from typing import Annotated, Generic, TypeVar

import pytest

from tests.support import assert_matches_model, capture_outcome
from zhash import OrderedZHash

pydantic = pytest.importorskip("pydantic")
K, V = TypeVar("K"), TypeVar("V")


@pytest.fixture
def table():
    return OrderedZHash(b=1, a=2)


def test_table_validates_as_dict_or_model(table):
    assert pydantic.TypeAdapter(dict[str, int]).validate_python(table) == table
    assert pydantic.create_model("Pair", a=(int, ...), b=(int, ...)).model_validate(table).a == 2


def test_ordered_zhash_field_validates_and_round_trips_through_json(table):
    class Report(pydantic.BaseModel):
        counts: OrderedZHash[str, int]
        notes: OrderedZHash = OrderedZHash()

    report = Report(counts=OrderedZHash(b="1", a=2))
    assert_matches_model(report.counts, table)
    assert report.model_dump_json() == '{"counts":{"b":1,"a":2},"notes":{}}'
    assert_matches_model(Report.model_validate_json(report.model_dump_json()).counts, table)
    assert Report.model_json_schema()["properties"]["counts"]["additionalProperties"] == {"type": "integer"}
    with pytest.raises(pydantic.ValidationError):
        Report(counts={"a": "invalid"})


def test_strict_field_accepts_a_table(table):
    adapter = pydantic.TypeAdapter(OrderedZHash[str, int])
    assert_matches_model(adapter.validate_python(table, strict=True), table)


class Point(pydantic.BaseModel):
    x: int


ANNOTATIONS = {
    "dates": lambda cls: cls[int, date],
    "unparameterized": lambda cls: cls,
    "models": lambda cls: cls[str, Point],
    "nested": lambda cls: cls[str, cls[str, int]],
    "or a list": lambda cls: cls[str, str] | list[str],
    "after a list": lambda cls: list[str] | cls[str, str] | None,
    "two tables": lambda cls: cls[str, int] | cls[str, str],
    "or a model": lambda cls: cls[str, str] | Point,
    "strict": lambda cls: Annotated[cls[int, date], pydantic.Strict()],
}
DOCUMENTS = ["{}", '{"1":"2020-01-01"}', '{"a":"1"}', '{"x":1}', '{"a":{"x":1}}', '["en","de"]', "null", "[]"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strict", [None, True])
@pytest.mark.parametrize("annotate", ANNOTATIONS.values(), ids=ANNOTATIONS)
def test_validation_and_serialization_match_dict(annotate, strict):
    def validate_and_dump(adapter, document):
        value = adapter.validate_json(document, strict=strict)
        value = adapter.validate_python(value, strict=strict)
        return repr(adapter.dump_python(value)), adapter.dump_json(value)

    table_adapter, dict_adapter = (
        pydantic.TypeAdapter(annotate(OrderedZHash)),
        pydantic.TypeAdapter(annotate(dict)),
    )
    for document in DOCUMENTS:
        expected = capture_outcome(validate_and_dump, dict_adapter, document)
        assert capture_outcome(validate_and_dump, table_adapter, document) == expected, document


@pytest.mark.parametrize("mode", ["validation", "serialization"])
@pytest.mark.parametrize("annotate", ANNOTATIONS.values(), ids=ANNOTATIONS)
def test_json_schema_matches_dict(annotate, mode):
    table_adapter, dict_adapter = (
        pydantic.TypeAdapter(annotate(OrderedZHash)),
        pydantic.TypeAdapter(annotate(dict)),
    )
    assert table_adapter.json_schema(mode=mode) == dict_adapter.json_schema(mode=mode)


def test_min_length_constraint_is_enforced():
    adapter = pydantic.TypeAdapter(Annotated[OrderedZHash[str, int], pydantic.Field(min_length=1)])
    assert adapter.validate_python({"a": 1}) == {"a": 1}
    assert capture_outcome(adapter.validate_python, {}) is pydantic.ValidationError


class DateTable(OrderedZHash[int, date]):
    pass


class DateTableSubclass(DateTable):
    pass


class IntKeyTable(OrderedZHash[int, V]):
    pass


class SwappedParametersTable(OrderedZHash[K, V], Generic[V, K]):
    pass


class UntypedTable(OrderedZHash):
    pass


@pytest.mark.parametrize(
    "annotation",
    [
        DateTable,
        DateTableSubclass,
        IntKeyTable[date],
        SwappedParametersTable[date, int],
        UntypedTable[int, date],
    ],
)
def test_subclass_is_validated_with_type_arguments_of_its_bases(annotation):
    adapter = pydantic.TypeAdapter(annotation)
    value = adapter.validate_json('{"1": "2020-01-01"}')
    assert (type(value), value) == (getattr(annotation, "__origin__", annotation), {1: date(2020, 1, 1)})
    assert capture_outcome(adapter.validate_python, {1: "invalid"}) is pydantic.ValidationError
