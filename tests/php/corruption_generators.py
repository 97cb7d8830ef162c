"""Generates pairs of data corrupted by a byte-level search-and-replace and the expected repair result."""

from dataclasses import dataclass
from random import Random

from tests.php.serialized_data import encode_custom, encode_string

PLACEHOLDER = b"<URL>"
WORDPRESS_TEXTS = [
    b"",
    b"1",
    b"publish",
    "Café menu".encode(),
    b"<URL>",
    b"<URL>/wp-content/uploads/2024/01/logo.png",
    b'<a href="<URL>/shop/">Shop</a>\n<img src="<URL>/a.jpg" style="width:10px;">',
    b'a:before{content:"";} body{background:url("<URL>/bg.png");}',
    b'.icon:after{content:"\\f101";}',
    b'var home="<URL>";',
    b'<script>var a="x";var b="<URL>";if(a){b="";}</script>',
    b'{"url":"<URL>","ids":[1,2]}',
]
QUOTE_FRAGMENTS = [b"<URL>", b"<URL>", b"a", b"text ", b'"', b";", b'";', b'";}', b"}", b'="', b"|", b"\n"]
TOKEN_FRAGMENTS = [
    *QUOTE_FRAGMENTS,
    *(b'";i:1;', b'";N;', b'";}}', b's:1:"', b'";s:1:"x";', b'";i:1;s:3:"', b"a:1:{", b'a:1:{i:0;s:1:"x";}'),
]
TEXT_GENERATORS = {
    "wordpress": lambda random: random.choice(WORDPRESS_TEXTS),
    "quotes": lambda random: b"".join(random.choices(QUOTE_FRAGMENTS, k=random.randrange(5))),
    "tokens": lambda random: b"".join(random.choices(TOKEN_FRAGMENTS, k=random.randrange(5))),
}


@dataclass
class Container:
    kind: str  # "array", "object", "session", "nested" or "payload".
    entries: list


def generate_value(random, generate_text, depth):
    if not depth or (depth < 3 and random.random() < 0.55):
        return generate_text(random) if random.random() < 0.8 else random.choice([None, 7, 1234])
    kind = random.choices(["array", "object", "nested", "payload"], [12, 2, 5, 0.5])[0]
    if kind in ("nested", "payload"):
        inner = generate_value(random, generate_text, depth - 1)
        return Container(kind, [inner if random.random() < 0.2 else Container("array", [(0, inner)])])
    entries = []
    for index in range(random.randint(1, 4)):
        name = b"key%d" % index
        keys = [index, index, name, name] if kind == "array" else [name, b"\0*\0" + name, b"\0Post\0" + name]
        key = PLACEHOLDER + name if random.random() < 0.03 else random.choice(keys)
        entries.append((key, generate_value(random, generate_text, depth - 1)))
    return Container(kind, entries)


def serialize_value(value, url):
    """Serialize value with url in place of PLACEHOLDER, without using zhash."""
    if isinstance(value, bytes):
        return encode_string(value.replace(PLACEHOLDER, url))
    if not isinstance(value, Container):
        return b"N;" if value is None else b"i:%d;" % value
    if value.kind in ("nested", "payload"):
        return (encode_string if value.kind == "nested" else encode_custom)(
            serialize_value(value.entries[0], url)
        )
    if value.kind == "session":
        return b"".join(name + b"|" + serialize_value(item, url) for name, item in value.entries)
    body = b"".join(serialize_value(part, url) for entry in value.entries for part in entry)
    return b"%s:%d:{%s}" % (b"a" if value.kind == "array" else b'O:4:"Post"', len(value.entries), body)


def generate_repair_cases(text_kind, seed, count):
    """Yield `count` pairs of corrupted data and expected data."""
    random, generate_text = Random(seed), TEXT_GENERATORS[text_kind]
    while count:
        if random.random() < 0.1:
            values = [generate_value(random, generate_text, 2) for _ in range(random.randint(1, 3))]
            value = Container("session", [(b"var%d" % index, item) for index, item in enumerate(values)])
        else:
            value = generate_value(random, generate_text, 3)
        old_url, new_url = (b"http://%s.test" % (letter * random.randrange(1, 25)) for letter in (b"o", b"w"))
        corrupted, expected = (
            serialize_value(value, old_url).replace(old_url, new_url),
            serialize_value(value, new_url),
        )
        if corrupted != expected:
            count -= 1
            yield corrupted, expected
