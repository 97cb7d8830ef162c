"""Keys that collide under the unkeyed hash functions, against random keys of the same type and length."""

import random
from collections.abc import Callable, Iterator

from benchmarks.cell import Cell, create_setups
from benchmarks.keys import generate_colliding_strings, shuffle_keys
from benchmarks.operations import build_tables, look_up_keys
from zhash import OrderedZHash

KeyGenerator = Callable[[int], list]


def generate_random_strings(count: int) -> list[str]:
    rng = random.Random(count)
    return [rng.randbytes(8).hex() for _ in range(count)]


def generate_random_ints(count: int) -> list[int]:
    return random.Random(count).sample(range(count << 32), count)


def generate_colliding_ints(count: int) -> list[int]:
    """Under the identity hash, the low bits select the slot. These ints have equal low bits."""
    return [number << 32 for number in shuffle_keys(list(range(count)))]


def get_build_arguments(generate_keys: KeyGenerator, size: int) -> tuple:
    return OrderedZHash, [generate_keys(size)], range(size)


def get_hit_arguments(generate_keys: KeyGenerator, size: int) -> tuple:
    keys = generate_keys(size)
    return OrderedZHash.fromkeys(keys), shuffle_keys(keys)


KEY_GENERATORS = {
    "colliding strings": {"zhash": generate_colliding_strings, "ordinary keys": generate_random_strings},
    "colliding ints": {"zhash": generate_colliding_ints, "ordinary keys": generate_random_ints},
}
WORKLOADS = {"build": (build_tables, get_build_arguments), "hit": (look_up_keys, get_hit_arguments)}


def generate_cells() -> Iterator[Cell]:
    for kind, generators in KEY_GENERATORS.items():
        for work, (loop, get_arguments) in WORKLOADS.items():
            for size in (10_000, 100_000):
                setups = create_setups(loop, get_arguments, generators, size)
                yield Cell("collisions", work, kind, size, setups)
