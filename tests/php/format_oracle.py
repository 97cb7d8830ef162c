"""Runs format_oracle.php once, and caches the results for the tests of the format and the dumps."""

import json
import struct
from functools import cache
from random import Random

from tests.php.php_runner import run_php
from tests.php.serialized_data import corrupt_data, generate_serialized_value
from zhash import php

SEED = 1
ROUND_COUNT = 300
KEYS = [0, 1, 2, -(2**63), "7.0", "", "key", "é", "\udcff\0"]


def generate_float(random):
    return random.choice(
        [
            struct.unpack("d", random.randbytes(8))[0],
            float(f"{random.randrange(10 ** random.randint(1, 17))}e{random.randint(-22, 8)}"),
            2.0 ** random.randint(-1074, 1023),
        ]
    )


def generate_value(random, shared, depth=3):
    """Return a random value. `shared` collects the objects and Refs that later elements may repeat."""

    def generate_entries():
        keys = random.sample(KEYS, random.randrange(5))
        return {key: generate_value(random, shared, depth - 1) for key in keys}

    match random.choice("vaoRrec" if depth else "vr"):
        case "a":
            return random.choice([dict, php.Array, lambda items: list(items.values())])(generate_entries())
        case "o":
            shared.append(instance := php.Object("Modern"))
            instance.properties.update(generate_entries())
            return instance
        case "R":
            shared.append(reference := php.Ref([]))
            reference.value = generate_entries()
            return reference
        case "r" if shared:
            return random.choice(shared)
        case "e":
            return php.EnumCase("Suit", random.choice(["Hearts", "Spades"]))
        case "c":
            return php.Custom("Box", php.serialize([1, [php.Object()]]))
    return random.choice([None, True, False, 2**63 - 1, -3, generate_float(random), "é€", b"\xfe\0", ""])


@cache
def generate_inputs():
    random = Random(SEED)
    noncanonical = [
        generate_serialized_value(random, "vvvussaaOrR", random.randint(2, 4))
        for _ in range(10 * ROUND_COUNT)
    ]
    noncanonical = [data.replace(b'9:"App\\Thing"', b'8:"stdClass"') for data in noncanonical]
    # PHP loses a reference to the root, which zhash keeps.
    noncanonical = [data for data in noncanonical if b"R:1;" not in data]
    return {
        "zhash_values": [php.serialize([generate_value(random, [])]) for _ in range(2 * ROUND_COUNT)],
        "zhash_floats": [php.serialize(generate_float(random)) for _ in range(20 * ROUND_COUNT)],
        "noncanonical": noncanonical,
        "corrupted": [corrupt_data(random, data) for data in noncanonical],
        "zhash_sessions": [
            php.session_encode({name: generate_value(random, shared) for name in ("a", "é b", "c;")})
            for shared in ([] for _ in range(ROUND_COUNT))
        ],
    }


def decode_hex(value):
    if isinstance(value, list):
        return [decode_hex(part) for part in value]
    return bytes.fromhex(value) if isinstance(value, str) else value


@cache
def get_php_results():
    data = {group: [item.hex() for item in items] for group, items in generate_inputs().items()}
    request = {"seed": SEED, "round_count": ROUND_COUNT, "sessions": data.pop("zhash_sessions"), "data": data}
    response = json.loads(run_php("format_oracle.php", json.dumps(request).encode()))
    return {group: decode_hex(items) for group, items in response.items()}


def get_input_result_pairs(group):
    """Pair each input in `group` with PHP's result: the reserialized bytes or the error offset."""
    return zip(generate_inputs()[group], get_php_results()[group], strict=True)
