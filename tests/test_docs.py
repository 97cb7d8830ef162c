"""Runs the doctests in the manual and in the docstrings."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import pytest

import zhash
from zhash import php

ROOT = Path(__file__).resolve().parent.parent
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if b">>>" in page.read_bytes()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_page_doctests_pass(page):
    for library in ("numpy", "pyarrow"):
        if f">>> import {library}".encode() in page.read_bytes():
            pytest.importorskip(library)
    failure_count, example_count = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert example_count and not failure_count


def test_docstring_doctests_pass():
    public_names = {name: getattr(package, name) for package in (zhash, php) for name in package.__all__}
    modules = [
        importlib.import_module(module_info.name)
        for module_info in pkgutil.walk_packages(zhash.__path__, "zhash.")
        if module_info.name != "zhash._batch.arrow_types"  # It imports pyarrow, and has no doctest.
    ]
    results = [doctest.testmod(module, extraglobs=public_names) for module in modules]
    # A compiled class reports the public module as its own, so testmod() skips its docstring.
    runner = doctest.DocTestRunner()
    for name, obj in public_names.items():
        docstring_test = doctest.DocTestParser().get_doctest(obj.__doc__ or "", public_names, name, None, 0)
        results.append(runner.run(docstring_test))
    assert sum(result.attempted for result in results) > 30
    assert not any(result.failed for result in results)
