"""Reading and writing PHP's serialize format, against phpserialize and the PHP interpreter."""

import itertools
import random
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pkgutil import resolve_name

from benchmarks.cell import MIN_STEP_COUNT, Cell, Setup, create_setup, create_setups, include_peer
from benchmarks.keys import generate_word
from benchmarks.operations import call_on_each_argument
from benchmarks.php_interpreter import include_php
from benchmarks.php_rows import generate_rows
from zhash import php

InputSource = Callable[[], list[bytes]]
MEGABYTE = 1_000_000
# Each library's reader and writer.
ZHASH = ("zhash.php:unserialize", "zhash.php:serialize")
PHPSERIALIZE = ("phpserialize:loads", "phpserialize:dumps")
ROW_SIZES = (200, 2_000, 100_000)
SERIALIZED_PREFIX = re.compile(r"N;|[bid]:[-+.\dE]+;|[sOCE]:\d+:\"|a:\d+:\{")


def generate_option(rng: random.Random) -> object:
    scalars = [True, rng.randrange(1000), generate_word(rng), f"https://example.org/{generate_word(rng)}"]
    return rng.choice([*scalars, [generate_word(rng)]])


def generate_record(rng: random.Random) -> dict:
    return {
        "id": rng.randrange(10**6),
        "name": f"{generate_word(rng)} {generate_word(rng)}",
        "email": f"{generate_word(rng)}@example.org",
        "balance": rng.randrange(10**5) / 100,
        "active": rng.random() < 0.5,
        "tags": [generate_word(rng) for _ in range(3)],
    }


def generate_number(rng: random.Random) -> float:
    return rng.choice([rng.randrange(10**9), rng.uniform(-1e6, 1e6)])


@lru_cache(maxsize=1)
def generate_payload(kind: str, size: int) -> bytes:
    """Return a serialized array of just over size bytes."""
    generators = {"options": generate_option, "records": generate_record, "numbers": generate_number}
    rng = random.Random(0)
    values = itertools.cycle([php.serialize(generators[kind](rng)) for _ in range(10_000)])
    entries, count = bytearray(), 0
    while len(entries) < size:
        key = php.serialize(f"{generate_word(rng)}_{count}") if kind == "options" else b"i:%d;" % count
        entries += key + next(values)
        count += 1
    return b"a:%d:{%b}" % (count, entries)


def repeat_payload(kind: str, size: int) -> list[bytes]:
    return [generate_payload(kind, size)] * max(1, MEGABYTE // 4 // size)


def create_library_setup(library: tuple[str, str], work: str, get_inputs: InputSource) -> Setup:
    def get_arguments() -> tuple:
        read, write = map(resolve_name, library)
        if work == "unserialize":
            return read, get_inputs()
        if work == "serialize plain":
            read = unserialize_to_builtins
        values = {payload: read(payload) for payload in set(get_inputs())}
        return write, [values[payload] for payload in get_inputs()]

    return create_setup(call_on_each_argument, get_arguments)


def unserialize_to_builtins(payload: bytes) -> object:
    return php.unserialize(payload).to_python()


def are_php_values_equal(zhash_result: object, peer_result: object) -> bool:
    """Compare as PHP values. Bytes are unserialized first, because writers format floats differently."""
    if isinstance(zhash_result, bytes):
        zhash_result, peer_result = php.unserialize(zhash_result), php.unserialize(peer_result)
    return php.strict_equal(zhash_result, peer_result)


def create_format_cell(section: str, work: str, kind: str, size: int, get_inputs: InputSource) -> Cell:
    setups = {"zhash": create_library_setup(ZHASH, work, get_inputs)}
    if size <= MEGABYTE:  # phpserialize would take minutes on the largest payloads.
        setups |= include_peer("phpserialize", create_library_setup(PHPSERIALIZE, work, get_inputs))
    if work != "serialize plain":
        setups |= include_php(work, get_inputs)
    return Cell(section, work, kind, size, setups, are_php_values_equal)


def get_is_serialized_arguments(predicate: Callable) -> tuple:
    rng, strings = random.Random(0), []
    for _ in range(MIN_STEP_COUNT):
        strings.append(rng.choice([generate_word(rng), f"https://example.org/{generate_word(rng)}", "1", ""]))
    return predicate, strings


def generate_cells() -> Iterator[Cell]:
    for size, work in itertools.product(ROW_SIZES, ("unserialize", "serialize", "serialize plain")):
        yield create_format_cell("php rows", work, "rows", size, partial(generate_rows, size))
    predicates = {"zhash": php.is_serialized, "regex": SERIALIZED_PREFIX.match}
    setups = create_setups(call_on_each_argument, get_is_serialized_arguments, predicates)
    yield Cell("php rows", "is_serialized", "plain text", 1, setups, lambda a, b: a == bool(b))
    large_payloads = itertools.product(("records", "numbers"), (MEGABYTE, 100 * MEGABYTE))
    for kind, size in (("options", 1_000), *large_payloads):
        for work in ("unserialize", "serialize"):
            yield create_format_cell("php serialize", work, kind, size, partial(repeat_payload, kind, size))
