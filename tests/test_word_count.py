"""Runs examples/word_count.py as a subprocess."""

import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

import zhash

SCRIPT = Path(__file__).parent.parent / "examples" / "word_count.py"
TEXT = "Мир café हिन्दी\nмир, CAFÉ!\nмир\n"
EXPECTED_SUMMARY = ["6 words, 3 distinct, in 1 file(s)", "3  мир", "2  café", "1  हिन्दी"]


def run_example(*arguments, encoding="utf-8"):
    # The script must import the same zhash as the tests, which need not be installed.
    env = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(Path(zhash.__file__).parent.parent)}
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, encoding=encoding, env=env)


def parse_summary(result):
    """Return the output lines that precede the timings."""
    assert result.returncode == 0, result.stderr
    totals, top_words, _timings = result.stdout.split("\n\n")
    return [totals, *map(str.strip, top_words.splitlines())]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.txt"


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(TEXT.encode(), id="UTF-8"),
        pytest.param(TEXT.encode("utf-8-sig"), id="BOM"),
        pytest.param(TEXT.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(TEXT.encode("utf-16"), id="UTF-16"),
        pytest.param(TEXT.encode("utf-32"), id="UTF-32"),
        pytest.param(unicodedata.normalize("NFD", TEXT).encode(), id="decomposed"),
    ],
)
def test_counts_are_independent_of_encoding_and_normalization(path, data):
    path.write_bytes(data)
    assert parse_summary(run_example(path)) == EXPECTED_SUMMARY


def test_counts_are_summed_across_files(path):
    path.write_text("a b a")
    assert parse_summary(run_example("--top=1", path, path)) == ["6 words, 2 distinct, in 2 file(s)", "4  a"]


def test_each_counting_method_is_reported(path):
    path.write_text("a")
    names = [line[:22].strip() for line in run_example(path).stdout.splitlines()[-5:]]
    assert names == [
        "dict, loop",
        "OrderedZHash, loop",
        "the same, prefetch",
        "collections.Counter",
        "zhash.Counter",
    ]


def test_reported_memory_includes_key_strings(path):
    path.write_text(" ".join(f"{number:01000}" for number in range(100)))
    kilobytes = [int(line.split()[-2]) for line in run_example(path).stdout.splitlines()[-5:]]
    assert all(100 <= size < 200 for size in kilobytes)


def test_words_are_escaped_if_stdout_cannot_encode_them(path):
    path.write_bytes("é".encode())
    assert parse_summary(run_example(path, encoding="ascii"))[1] == r"1  \xe9"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "input.txt: No such file"),
        ("café au lait".encode("latin-1"), "input.txt: not UTF-8 text (at byte 3)"),
        (b"PK\0\0", "input.txt: not text"),
        (b"...\n", "No words"),
    ],
)
def test_invalid_file_reports_an_error_without_a_traceback(path, data, message):
    if data is not None:
        path.write_bytes(data)
    result = run_example(path)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
