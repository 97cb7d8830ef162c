"""Conversions, comparisons and programs give the same results and warnings as PHP."""

import json

import pytest

from tests.php.differential_cases import (
    RECORDED_RESULTS_PATH,
    evaluate_in_php,
    evaluate_in_zhash,
    generate_cases,
    generate_recorded_cases,
)


def find_mismatches(cases, php_results):
    rows = [
        (source, evaluate_in_zhash(call), expected)
        for (source, call), expected in zip(cases, php_results, strict=True)
    ]
    return [(source, actual, expected) for source, actual, expected in rows if actual != expected]


@pytest.mark.parametrize(
    ("category", "case_count"),
    [
        ("conversion", 4000),
        ("conversion_in_base", 3000),
        ("comparison", 5000),
        ("program", 400),
        ("layout_program", 600),
    ],
)
def test_random_cases_match_php_results(category, case_count):
    cases = generate_cases(category, case_count)
    assert find_mismatches(cases, evaluate_in_php([source for source, _ in cases])) == []


def test_random_cases_match_recorded_results():
    php_results = [
        json.loads(line) for line in RECORDED_RESULTS_PATH.read_text(encoding="ascii").splitlines()
    ]
    assert find_mismatches(generate_recorded_cases(), php_results) == []
