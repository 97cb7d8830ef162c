"""Serialized database values like WordPress's and Drupal's: small nested arrays with repeated keys."""

import random
from functools import lru_cache

from benchmarks.keys import generate_word
from zhash import php

KEY_PARTS = (
    "label type weight settings module display default required description format page view field name "
    "title text user access items options class path status id"
).split()
COMMON_STRINGS = ("", "", "hidden", "above", "default", "text", "node", "0", "1", "Descripción")
TOTAL_SIZE = 200_000  # The approximate total bytes of the rows that generate_rows() returns.


def generate_key(rng: random.Random) -> str:
    return "_".join(rng.sample(KEY_PARTS, rng.choice([1, 1, 1, 2, 2, 3])))


def generate_scalar(rng: random.Random) -> object:
    phrase = " ".join(generate_word(rng) for _ in range(rng.randint(1, 5)))
    strings = [
        *rng.sample(COMMON_STRINGS, 2),
        generate_word(rng),
        generate_key(rng),
        phrase,
        f"https://example.org/{generate_word(rng)}",
    ]
    return rng.choice([*strings, rng.randrange(-9, 99), rng.randrange(2**31), rng.random() < 0.5, None])


def generate_schema(rng: random.Random, depth: int) -> dict:
    """Return a dict that maps each key to a nested schema, or to None for a value of any type."""
    return {
        generate_key(rng): generate_schema(rng, depth - 1) if depth and rng.random() < 0.2 else None
        for _ in range(rng.randint(1, 7))
    }


def generate_value(rng: random.Random, schema: dict | None) -> object:
    if schema is not None:
        return {name: generate_value(rng, child_schema) for name, child_schema in schema.items()}
    return (
        [generate_word(rng) for _ in range(rng.choice([0, 0, 0, 1, 3]))]
        if rng.random() < 0.12
        else generate_scalar(rng)
    )


@lru_cache(maxsize=1)
def generate_rows(size: int) -> list[bytes]:
    """Return distinct rows of at least size bytes each. As on a real site, they share a few schemas."""
    rng = random.Random(0)
    schemas = [generate_schema(rng, 2) for _ in range(40)]
    rows = []
    for _ in range(TOTAL_SIZE // size):
        parts, length = {}, 0
        while length < size:
            name = f"{rng.choice(KEY_PARTS)}_{len(parts)}"
            parts[name] = generate_value(rng, rng.choice(schemas))
            length += len(name) + len(php.serialize(parts[name]))
        rows.append(php.serialize(parts))
    return rows
