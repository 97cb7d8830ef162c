"""Builds serialized data for the tests and the fuzz target: fixed, random, corrupted or pathological."""

SCALARS = b"N; b:0; b:1; i:0; i:-7; i:9223372036854775807; d:0.1; d:-0; d:1.0E+25; d:INF; d:NAN;".split()
NONCANONICAL_SCALARS = [b"i:+07;", b"d:.5e1;", b"d:3.;", b'S:3:"a\\00\\fF";', b"i:-99999999999999999999;"]
STRINGS = [b"", b"a", b"7", b"-0", "é€".encode(), b"\xff\0", b'";}', b"it's \\"]
SYNTAX_BYTES = [bytes([byte]) for byte in b'0129-+.:;"{}|\\\0 NbidsSaOCErR']


def encode_string(content, tag=b"s", suffix=b";"):
    return b'%s:%d:"%s"%s' % (tag, len(content), content, suffix)


def encode_custom(payload, class_name=b"Box"):
    return encode_string(class_name, b"C", b":") + b"%d:{%s}" % (len(payload), payload)


def encode_list(*values):
    return b"a:%d:{%s}" % (len(values), b"".join(b"i:%d;%s" % entry for entry in enumerate(values)))


def generate_serialized_value(random, tags="vvusaaOCErR", depth=4):
    """Return one serialized value, which may have duplicate keys and invalid back references.

    `tags` lists the format tags to choose from. "v" is a canonical scalar.
    "u" is a noncanonical scalar, which PHP reads but never writes.
    """

    def generate_entries():
        count = random.randrange(5) if depth else 0
        keys = random.choices([b"i:0;", b"i:1;", b"i:2;", b"i:-5;", *map(encode_string, STRINGS)], k=count)
        return b"%d:{%s}" % (
            count,
            b"".join(key + generate_serialized_value(random, tags, depth - 1) for key in keys),
        )

    match random.choice("aaO" if depth > 3 else tags):
        case "v":
            return random.choice(SCALARS)
        case "u":
            return random.choice(NONCANONICAL_SCALARS)
        case "s":
            return encode_string(random.choice(STRINGS))
        case "a":
            return b"a:" + generate_entries()
        case "O":
            return (
                encode_string(random.choice([b"stdClass", b"stdClass", b"App\\Thing"]), b"O", b":")
                + generate_entries()
            )
        case "C":
            inner = generate_serialized_value(random, tags, depth - 1) if depth else b""
            return encode_custom(
                random.choice([inner, b"x:i:0;%s;m:a:0:{}" % inner, b"v2|" + inner, b"opaque"])
            )
        case "E":
            return encode_string(random.choice([b"Suit:Hearts", b"Suit:Spades"]), b"E")
        case tag:
            return b"%s:%d;" % (tag.encode(), random.randint(1, 4))


def generate_session(random):
    names = random.choices([b"user", b"cart", b"7", b"", "é".encode()], k=random.randrange(4))
    return b"".join(name + b"|" + generate_serialized_value(random, depth=3) for name in names)


def corrupt_data(random, data):
    """Truncate `data`, or delete, insert or replace one byte."""
    offset, new_byte = random.randrange(1, len(data)), random.choice(SYNTAX_BYTES)
    return data[:offset] + random.choice(
        [b"", data[offset + 1 :], new_byte + data[offset:], new_byte + data[offset + 1 :]]
    )


def encode_nested_arrays(depth, prefix=b"a:1:{i:0;"):
    return prefix * depth + b"N;" + b"}" * depth


def encode_fan_out(levels, tag=b"R", cyclic=False):
    """Return nested levels that each contain the next one twice, so 2**levels paths reach the last."""
    prefix = b"a:2:{" if tag == b"R" else b'O:8:"stdClass":2:{'
    data = b"%s:1;" % tag if cyclic else prefix + b"i:0;N;i:1;N;}"
    for level in range(levels, 0, -1):
        target = 1 if cyclic and level == levels else level + 1
        data = b"%si:0;%si:1;%s:%d;}" % (prefix, data, tag, target)
    return data
