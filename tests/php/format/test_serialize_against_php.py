"""Seeded random data round-trips between zhash and the PHP interpreter."""

import re

import pytest

from tests.php.format_oracle import get_input_result_pairs, get_php_results
from zhash import php

CUSTOM_VALUES = {"Opaque": 0}


def collect_identities(elements, seen, ids):
    """Append to `ids` an id for each element's reference and object, as format_oracle.php does."""

    def record_identity(obj):
        """Append the id of `obj`, and return whether this is its first appearance."""
        was_seen = id(obj) in seen
        ids.append(seen.setdefault(id(obj), (len(seen), obj))[0])
        return not was_seen

    for key in elements:
        reference = elements.ref(key)
        value = reference.value
        if record_identity(reference) and isinstance(value, php.Array):
            collect_identities(value, seen, ids)
        is_object = isinstance(value, php.Object | php.Custom | php.EnumCase)
        if is_object and record_identity(value) and value.class_name in ("stdClass", "Account", "Modern"):
            collect_identities(value.properties, seen, ids)
    return ids


def reserialize_data(data):
    try:
        return php.serialize(php.unserialize(data))
    except php.UnserializeError as error:
        return error.offset


def test_php_output_covers_every_tag():
    serialized = b"".join(data for data, _ in get_php_results()["graphs"])
    assert set(re.findall(rb"[;{}](\w)[:;]", serialized)) >= {bytes([tag]) for tag in b"NbidsaOCErR"}


@pytest.mark.parametrize("strings", [str, bytes])
def test_php_output_round_trips_through_zhash(strings):
    for data, _ in get_php_results()["graphs"]:
        assert php.serialize(php.unserialize(data, strings=strings, custom_values=CUSTOM_VALUES)) == data


def test_back_references_resolve_to_same_targets_as_in_php():
    for data, expected in get_php_results()["graphs"]:
        assert collect_identities(php.unserialize(data, custom_values=CUSTOM_VALUES), {}, []) == expected, (
            data
        )


def test_php_floats_parse_exactly_and_round_trip():
    data = get_php_results()["floats"][0]
    floats = php.unserialize(data)
    assert [x.hex() for x in floats.values()] == [float(x).hex() for x in re.findall(rb"d:(.*?);", data)]
    assert php.serialize(floats) == data


@pytest.mark.parametrize("group", ["zhash_values", "zhash_floats"])
def test_zhash_output_round_trips_through_php(group):
    for zhash_data, php_data in get_input_result_pairs(group):
        assert zhash_data == php_data


@pytest.mark.filterwarnings("ignore::zhash.php.ConversionWarning")
def test_noncanonical_data_gives_same_value_or_error_offset_as_php():
    for data, expected in get_input_result_pairs("noncanonical"):
        assert reserialize_data(data) == expected, data


@pytest.mark.filterwarnings("ignore::zhash.php.ConversionWarning")
def test_corrupted_data_is_rejected_at_same_offset_as_in_php():
    for data, expected in get_input_result_pairs("corrupted"):
        if isinstance(expected, bytes):  # The class may be unknown, and then PHP changes its keys.
            assert isinstance(reserialize_data(data), bytes), data
        else:
            assert reserialize_data(data) == expected, data
