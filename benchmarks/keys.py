"""Key generators for the benchmarks. They are seeded, so every run uses the same keys."""

import codecs
import itertools
import random
import string
import uuid
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache

import numpy as np

KeyStream = Callable[[random.Random], Iterator[Hashable]]
CYRILLIC = "".join(map(chr, range(0x430, 0x450)))


def create_stream(generate_key: Callable[[random.Random], Hashable]) -> KeyStream:
    return lambda rng: (generate_key(rng) for _ in itertools.count())


def generate_word(rng: random.Random, alphabet: str = string.ascii_lowercase) -> str:
    return "".join(rng.choices(alphabet, k=rng.randint(3, 12)))


def generate_words(rng: random.Random, alphabet: str = string.ascii_lowercase) -> Iterator[str]:
    """Yield words like generate_word()'s. Generating them in batches is ten times faster."""
    letters = (alphabet * 10)[:256]
    while True:
        text = codecs.charmap_decode(rng.randbytes(12_000), "strict", letters)[0]
        starts = range(0, len(text), 12)
        yield from [text[i : i + 3 + (n % 10)] for i, n in zip(starts, rng.randbytes(1000), strict=True)]


def generate_uuid(rng: random.Random) -> str:
    digits = rng.randbytes(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def generate_url(rng: random.Random) -> str:
    return f"https://example.org/catalogue/{rng.getrandbits(680):0170x}"


def generate_pair(rng: random.Random) -> tuple[int, int]:
    return rng.getrandbits(20), rng.getrandbits(20)


KINDS: dict[str, KeyStream] = {
    "random ints": create_stream(lambda rng: rng.getrandbits(64) - 2**63),
    "0..n": lambda rng: itertools.count(),
    "ids with gaps": lambda rng: itertools.accumulate(rng.randint(1, 9) for _ in itertools.count()),
    "multiples of 2**32": lambda rng: itertools.count(2**32, 2**32),
    "words": generate_words,
    "new words": generate_words,
    "numbered names": lambda rng: (f"user{i}" for i in itertools.count()),
    "UUIDs": create_stream(generate_uuid),
    "URLs": create_stream(generate_url),
    "non-Latin words": lambda rng: generate_words(rng, CYRILLIC),
    "digests": create_stream(lambda rng: rng.randbytes(16)),
    "floats": create_stream(lambda rng: rng.uniform(-1e6, 1e6)),
    "pairs": create_stream(generate_pair),
    "new pairs": create_stream(generate_pair),
    "objects": create_stream(lambda rng: object()),
}
RECORD_KINDS: dict[str, KeyStream] = {
    "word pairs": lambda rng: zip(*[generate_words(rng)] * 2, strict=False),
    "word triples": lambda rng: zip(*[generate_words(rng)] * 3, strict=False),
    "int triples": create_stream(lambda rng: (rng.getrandbits(20), *generate_pair(rng))),
    "UUID objects": create_stream(lambda rng: uuid.UUID(int=rng.getrandbits(128))),
}
LABELS = [f"label {number}" for number in range(10)]
# Each creates the value of the entry with this number.
VALUE_KINDS: dict[str, Callable[[int], object]] = {
    "str values": lambda number: f"user{number}",
    "tuple values": lambda number: (1000 + number, number / 7, f"user{number}"),
    "shared labels": lambda number: LABELS[number % 10],
}


@lru_cache(maxsize=1)
def generate_key_sets(kind: str, size: int) -> tuple[list, list]:
    """Return size distinct keys to store, and min(size, 500_000) other keys for failed lookups."""
    stream, distinct, count = (KINDS | RECORD_KINDS)[kind](random.Random(size)), {}, size + min(size, 500_000)
    while len(distinct) < count:
        distinct.update(dict.fromkeys(itertools.islice(stream, count - len(distinct))))
    keys = list(distinct)
    return keys[:size], keys[size:]


def prepare_keys(kind: str, keys: list) -> list:
    """For a "new" kind, return equal copies of keys, with no cached hash. Otherwise return keys."""
    if kind == "new pairs":
        return [(x, y) for x, y in keys]
    return " ".join(keys).split() if kind == "new words" else keys


def generate_colliding_strings(count: int) -> list[str]:
    """Return count 16-byte strings with colliding DJBX33A hashes."""
    blocks = itertools.product(["Ez", "FY", "G8", "H\x17"], repeat=8)
    first_group = ["".join(parts) for parts in itertools.islice(blocks, count)]
    # first_group has at most 4**8 strings. The strings of second_group share another hash.
    second_group = itertools.product(["Fz", "GY", "H8", "I\x17"], repeat=8)
    return first_group + [
        "".join(parts) for parts in itertools.islice(second_group, count - len(first_group))
    ]


def shuffle_keys(keys: list, seed: int = 0, limit: int | None = None) -> list:
    order = np.random.default_rng(seed).permutation(len(keys))[:limit]
    return [keys[index] for index in order.tolist()]


def sample_zipf(keys: list, count: int) -> list:
    """Return count keys in random order: each key once, and the rest drawn from a Zipf distribution."""
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(keys) + 1)))
    return shuffle_keys(keys + random.Random(count).choices(keys, cum_weights=weights, k=count - len(keys)))
