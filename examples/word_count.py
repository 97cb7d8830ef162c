"""Count the words of text files with zhash's Counter, and compare it with collections.Counter and dict.

With no files, it reads the sources of Python's standard library.
"""

import argparse
import codecs
import collections
import itertools
import re
import sys
import sysconfig
import time
import tracemalloc
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

from zhash import Counter, OrderedZHash

CountFunction = Callable[[list[str]], Mapping[str, int]]
# UTF-32 comes first, because its little-endian byte order mark starts with UTF-16's.
ENCODINGS_BY_BOM = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
# \w excludes combining marks, so it would split Hindi or Thai words at each vowel.
COMBINING_MARKS = "".join(
    char for char in map(chr, range(0x10000)) if unicodedata.category(char).startswith("M")
)
WORD = re.compile(rf"\w[\w{COMBINING_MARKS}]*")


def count_with_dict(words):
    counts = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts


def count_with_zhash(words):
    counts = OrderedZHash()
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts


def count_with_prefetch(words):
    counts = OrderedZHash()
    for word in counts.prefetch(words):
        counts[word] = counts.get(word, 0) + 1
    return counts


METHODS: dict[str, CountFunction] = {
    "dict, loop": count_with_dict,
    "OrderedZHash, loop": count_with_zhash,
    "the same, prefetch": count_with_prefetch,
    "collections.Counter": collections.Counter,
    "zhash.Counter": Counter,
}


def read_text(path: Path) -> str:
    """Decode path by its byte order mark, or else as UTF-8. Exit with a message if that fails."""
    try:
        data = path.read_bytes()
        bom_encodings = (encoding for boms, encoding in ENCODINGS_BY_BOM.items() if data.startswith(boms))
        text = data.decode(next(bom_encodings, "utf-8")).removeprefix("\ufeff")
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    except UnicodeDecodeError as error:
        sys.exit(f"{path}: not {error.encoding.upper()} text (at byte {error.start}); convert it to UTF-8")
    if "\0" in text:
        sys.exit(f"{path}: not text (contains NUL bytes); convert it to UTF-8")
    return text


def list_stdlib_sources() -> list[Path]:
    """Exclude the tests, because some of them have deliberately invalid encodings."""
    root, excluded = Path(sysconfig.get_path("stdlib")), {"site-packages", "test", "tests", "idle_test"}
    return sorted(path for path in root.rglob("*.py") if excluded.isdisjoint(path.relative_to(root).parts))


def split_words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFC", text).lower())


def measure_seconds(count_words: CountFunction, text: str) -> float:
    words = text.split()  # New strings, as from a file: a reused str has a cached hash.
    start = time.perf_counter()
    count_words(words)
    return time.perf_counter() - start


def measure_methods(text: str) -> dict[str, float]:
    """Return each method's shortest time in three interleaved rounds."""
    rounds = [{name: measure_seconds(method, text) for name, method in METHODS.items()} for _ in range(3)]
    return {name: min(seconds[name] for seconds in rounds) for name in METHODS}


def measure_memory(count_words: CountFunction, text: str) -> tuple[Mapping[str, int], int]:
    """Return the counts and their size in bytes, including the key and value objects."""
    tracemalloc.start()
    counts = count_words(text.split())
    size, _peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return counts, size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="words to show (default: 10)")
    options = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # The terminal's encoding may lack a character.

    paths = options.files or list_stdlib_sources()
    words = [word for path in paths for word in split_words(read_text(path))]
    if not words:
        sys.exit("No words to count.")

    counts = Counter(words)
    print(f"{len(words):,} words, {len(counts):,} distinct, in {len(paths):,} file(s)\n")
    for word, count in counts.most_common(options.top):
        print(f"{count:>10,}  {word}")

    # There are far more distinct pairs than words. prefetch() gains only on a table that exceeds the cache.
    text, pair_text = " ".join(words), " ".join(map("+".join, itertools.pairwise(words)))
    word_seconds, pair_seconds = measure_methods(text), measure_methods(pair_text)
    print(f"\n{'best of 3':22}{'words':>12}{'word pairs':>12}{'word memory':>13}")
    for name, count_words in METHODS.items():
        result, size = measure_memory(count_words, text)
        assert counts == result
        timings = f"{word_seconds[name] * 1000:>9.1f} ms{pair_seconds[name] * 1000:>9.1f} ms"
        print(f"{name:22}{timings}{size / 1000:>10,.0f} kB")


if __name__ == "__main__":
    main()
