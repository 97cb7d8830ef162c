"""Generates seeded differential test cases: PHP source, and a zhash call that must give the same result.

`python -m tests.php.differential_cases` records PHP's results for a subset, for machines without PHP.
"""

import json
import math
import random
import struct
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote_from_bytes

from tests.php.php_runner import run_php
from tests.php.support import capture_warnings
from zhash import php

RECORDED_RESULTS_PATH = Path(__file__).with_name("recorded_results.jsonl")
INT64_MAX = 2**63 - 1
INTS = [0, 1, -1, 2, 7, 10, 100, 2**31, 2**53, 2**53 + 1, INT64_MAX - 1, INT64_MAX, -INT64_MAX, -(2**63)]
FLOATS = [0.0, -0.0, 0.1, 1.5, -1.5, 1e14, 1e15, 1e-5, 1e19, -1e19, 1e100, math.inf, -math.inf, math.nan]
STRINGS = ["", "0", "a", "A", "abc", "INF", "NAN", "null", "Array", "1e1000", "-1e1000", "é", "\udcff", "-0"]
NUMERIC_FRAGMENTS = [
    *"0011789..eE+-- \t\n\v\f\r\0_afzZ",
    "0x",
    "0X",
    "0b",
    "0B",
    "0o",
    "0O",
    str(INT64_MAX),
    str(2**63),
]
ENUM_CASES = [php.EnumCase("Suit", "Hearts"), php.EnumCase("Suit", "Spades"), php.EnumCase("Size", "Small")]


@cache
def get_resources():
    """Return an open and a closed resource, with ids above those that PHP allocates at startup."""
    while (opened := php.Resource(None, "stream")).id < 10:
        pass
    with php.Resource(None, "stream") as closed:
        return [opened, closed]


def encode_utf8(string):
    return string if isinstance(string, bytes) else string.encode("utf-8", "surrogateescape")


def format_literal(value):
    """Return a PHP expression that evaluates to `value`."""
    match value:
        case None | bool():
            return json.dumps(value)
        case int():
            return "PHP_INT_MIN" if value < -INT64_MAX else f"({value})"
        case float():
            return f"({repr(value).upper()})"
        case str() | bytes():
            return f"rawurldecode('{quote_from_bytes(encode_utf8(value), safe=' +')}')"
        case list():
            return f"[{','.join(map(format_literal, value))}]"
        case dict():
            entries = (f"{format_literal(key)}=>{format_literal(item)}" for key, item in value.items())
            return f"[{','.join(entries)}]"
        case php.EnumCase():
            return f"{value.class_name}::{value.case}"
        case php.Resource():
            return "CLOSED" if value.closed else "OPEN"
    assignments = "".join(f"$o->{name}={format_literal(item)};" for name, item in value.properties.items())
    return f"(function(){{$o=new {value.class_name};{assignments}return $o;}})()"


def describe_value(value):
    """Return the same description as describe_value() in evaluate.php."""
    match value:
        case None | int():
            return json.dumps(value)
        case float():
            return "NAN" if math.isnan(value) else "f" + struct.pack(">d", value).hex()
        case str() | bytes():
            return f"'{quote_from_bytes(encode_utf8(value), safe='')}'"
        case php.Resource():
            return php.gettype(value)
    entries = ",".join(
        f"{describe_value(key)}=>{describe_value(item)}" for key, item in php.to_array(value).items()
    )
    return f"{getattr(value, 'class_name', '')}[{entries}]"


def generate_string(rng):
    string = rng.choice(
        [
            rng.choice(STRINGS),
            rng.choice(["", "", " ", "0", "+"])
            + str(rng.choice(INTS))
            + rng.choice(["", "", " ", ".0", "0"]),
            *["".join(rng.choices(NUMERIC_FRAGMENTS, k=rng.randint(1, 5)))] * 2,
        ]
    )
    return encode_utf8(string) if rng.random() < 0.1 else string


def generate_value(rng, depth=0):
    match rng.randrange(11 if depth < 2 else 8):
        case 0:
            return rng.choice([None, True, False])
        case 1:
            return rng.choice(INTS)
        case 2:
            return rng.choice(FLOATS + [float(number) for number in INTS])
        case 3:
            return round(rng.uniform(-1, 1), rng.randint(1, 17)) * 10.0 ** rng.randint(-8, 22)
        case 4 | 5 | 6:
            return generate_string(rng)
        case 7:
            return rng.choice(ENUM_CASES + get_resources())
        case 8:
            return [generate_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    entries = {key: generate_value(rng, depth + 1) for key in rng.sample(["a", "b", "c"], rng.randrange(3))}
    if depth or rng.random() < 0.5:
        return entries
    flat = {key: item for key, item in entries.items() if not isinstance(item, list | dict)}
    return php.Object(rng.choice(["stdClass", "Point"]), flat)


def generate_similar_value(rng, value):
    """Return a variant of `value`. Independent random values usually differ in their first entry."""
    if isinstance(value, list):
        return [generate_similar_value(rng, item) for item in value]
    if isinstance(value, dict):
        return {key: generate_similar_value(rng, value[key]) for key in rng.sample(list(value), len(value))}
    if isinstance(value, php.Object):
        return php.Object(value.class_name, generate_similar_value(rng, dict(value.properties.items())))
    cast = rng.choice([php.to_string, php.to_float, php.to_int, None, None])
    return capture_warnings(cast, value)[0] if cast and not isinstance(value, php.EnumCase) else value


CONVERSIONS = {
    "(bool) $v": php.to_bool,
    "(int) $v": php.to_int,
    "(float) $v": php.to_float,
    "(string) $v": php.to_string,
    "(array) $v": php.to_array,
    "(object) $v": php.to_object,
    "is_numeric($v)": php.is_numeric,
    "gettype($v)": php.gettype,
    "[$v => 1]": lambda value: php.Array([(value, 1)]),
}
COMPARISONS = {"==": php.loose_equal, "===": php.strict_equal, "<=>": php.compare}


def generate_conversion(rng):
    value, (source, function) = generate_value(rng), rng.choice(list(CONVERSIONS.items()))
    return f"$v={format_literal(value)}; return {source};", partial(function, value)


def generate_conversion_in_base(rng):
    value = generate_string(rng) if rng.random() < 0.9 else rng.choice(INTS + FLOATS)
    base = rng.choice([0, 0, 0, 2, 2, 8, 8, 16, 16, 10, 3, 36, 1, 37, -2])
    return f"$v={format_literal(value)}; $b={base}; return intval($v, $b);", partial(php.to_int, value, base)


def generate_comparison(rng):
    left, (operator, function) = generate_value(rng), rng.choice(list(COMPARISONS.items()))
    left, right = rng.sample(
        [left, generate_similar_value(rng, left) if rng.random() < 0.4 else generate_value(rng)], 2
    )
    return (
        f"$l={format_literal(left)}; $r={format_literal(right)}; return $l {operator} $r;",
        partial(function, left, right),
    )


# Programs. Each statement runs on zhash as it is generated, so the next can select an existing array.

KEYS = [0, 1, 2, 3, 5, -4, "a", "b", "1", "07", True]
LITERALS = [1, 2, "x", None, 1.5, [], [1, 2, 3], [[1], [2, [3]]], {"a": {"b": [4]}, 3: 5}]
VARIABLES = {"a": LITERALS[-1], "b": LITERALS[-2], "c": [0], "r": None}


def choose_array(rng, scope):
    """Return the PHP expression for a random nested array in `scope`, and that live array."""
    name = rng.choice("abc")
    source, array = f"${name}", scope[name]
    while rng.random() < 0.6:
        keys = [key for key, item in array.items() if isinstance(item, php.Array)]
        if not keys:
            break
        key = rng.choice(keys)
        source, array = f"{source}[{key!r}]", array[key]
    return source, array


def execute_random_statement(rng, scope, log):
    """Execute one random statement on `scope`, and return its PHP source.

    References point only to scalars or new arrays, so no cycle forms.
    """
    array_path, array = choose_array(rng, scope)
    key, literal = rng.choice(KEYS), rng.choice(LITERALS)
    element, value = f"{array_path}[{json.dumps(key)}]", format_literal(literal)
    match rng.randrange(14):
        case 0 | 1:
            array[key] = literal
            return f"{element}={value};"
        case 2:
            array.append(literal)
            return f"{array_path}[]={value};"
        case 3 if key in array:
            del array[key]
            return f"unset({element});"
        case 4 if array:
            method, function = rng.choice([("shift", "array_shift"), ("pop_last", "array_pop")])
            log.append(describe_value(getattr(array, method)()))
            return f"$log[]=describe_value({function}({array_path}));"
        case 5:
            log.append(array.unshift(literal, 0))
            return f"$log[]=array_unshift({array_path},{value},0);"
        case 6 if array:
            pointer_method = rng.choice(["next", "next", "prev", "end", "reset"])
            log.append(describe_value([getattr(array, pointer_method)(), array.key()]))
            return f"$log[]=describe_value([{pointer_method}({array_path}),key({array_path})]);"
        case 7:
            scope[name := rng.choice("abc")] = array
            return f"${name}={array_path};"
        case 8 if "reference" not in php.debug_zval_dump(array):
            target_path, target_array = choose_array(rng, scope)
            target_array[key] = array
            return f"$t={array_path}; {target_path}[{json.dumps(key)}]=$t; unset($t);"
        case 9 if not isinstance(array.get(key), php.Array):
            scope["r"] = array.ref(key)
            return f"$r=&{element};"
        case 10:
            scope.unset("r")
            scope["r"] = literal
            array[key] = scope.ref("r")
            return f"unset($r); $r={value}; {element}=&$r;"
        case 11:
            scope["r"] = literal
            return f"$r={value};"
        case 12:
            iterated_keys = []
            for iterated_key in array:
                iterated_keys.append(iterated_key)
                array.append(0)
            log.append(iterated_keys)
            body = f"$t[]=$k; {array_path}[]=0;"
            return f"$t=[]; foreach ({array_path} as $k=>$v) {{{body}}} $log[]=$t; unset($v);"
    log.append([array.key(), array.is_list(), len(array)])
    return f"$log[]=[key({array_path}),array_is_list({array_path}),count({array_path})];"


def generate_program(rng, step_count=25):
    scope, log = php.Scope(), []
    scope.update(VARIABLES)
    source = "".join(f"${name}={format_literal(item)};" for name, item in VARIABLES.items())
    source += "$log=[];" + " ".join(execute_random_statement(rng, scope, log) for _ in range(step_count))
    return f"{source} return [$log,$a,$b,$c,$r];", lambda: [log, *(scope[name] for name in "abcr")]


def generate_layout_program(rng, step_count=120):
    """Generate writes and pointer moves on one flat array. The results depend on PHP's table layout."""
    names = [f"k{number}" for number in range(rng.choice([0, 0, 3, 20]))]
    keys = [*range(rng.choice([4, 10, 40])), *names]
    initial_entries = dict.fromkeys(
        rng.choice([range(rng.randrange(10)), rng.sample(keys, rng.randrange(4))]), 0
    )
    is_unserialized = rng.random() < 0.3
    scope, log = php.Scope(), []
    scope["a"] = php.unserialize(php.serialize(initial_entries)) if is_unserialized else initial_entries
    literal = format_literal(initial_entries)
    source = f"$a=unserialize(serialize({literal}));" if is_unserialized else f"$a={literal};"
    kinds = rng.choices(range(9), [rng.choice([0, 1, 4]) + (kind < 2) for kind in range(9)], k=step_count)
    pointer_may_be_on_hole = False  # If so, a copy in PHP moves the pointer to an unrelated entry.
    for kind in kinds:
        array, key = scope["a"], rng.choice(keys)
        match kind:
            case 0:
                array[key] = 1
                source += f"$a[{key!r}]=1;"
            case 1 if array:
                key = rng.choice([*array][rng.choice([0, -1]) :])
                pointer_may_be_on_hole |= key == array.key()
                if pointer_may_be_on_hole and "b" in scope:
                    del scope["b"]
                    source += "unset($b);"
                del array[key]
                source += f"unset($a[{key!r}]);"
            case 2:
                array.append(2)
                source += "$a[]=2;"
            case 3 if array:
                array.end(), array.next()
                source += "end($a);next($a);"
            case 4 if array:
                getattr(array, pointer_method := rng.choice(["next", "prev", "reset"]))()
                source += f"{pointer_method}($a);"
            case 5 if array and rng.random() < 0.2:
                method, function = rng.choice([("shift", "array_shift"), ("pop_last", "array_pop")])
                getattr(array, method)()
                source += f"{function}($a);"
            case 6 if rng.random() < 0.1:
                array.unshift(3)
                source += "array_unshift($a,3);"
            case 7 if rng.random() < 0.2 and not pointer_may_be_on_hole:
                scope["b"] = array
                source += "$b=$a;"
        log.append(array.key())
        source += "$log[]=key($a);"
    return f"{source} return [$log,$a];", lambda: [log, scope["a"]]


CASE_GENERATORS = {
    "conversion": generate_conversion,
    "conversion_in_base": generate_conversion_in_base,
    "comparison": generate_comparison,
    "program": generate_program,
    "layout_program": generate_layout_program,
}
RECORDED_CASE_COUNTS = {"conversion": 150, "conversion_in_base": 150, "comparison": 150, "program": 12}


def generate_cases(category, count):
    return [CASE_GENERATORS[category](random.Random(seed)) for seed in range(count)]


def evaluate_in_zhash(call):
    try:
        result, messages = capture_warnings(call)
    except TypeError:
        return ["throws", []]
    return [describe_value(result), messages]


def evaluate_in_php(sources):
    lines = "\n".join([str(get_resources()[0].id), *sources])
    return [json.loads(line) for line in run_php("evaluate.php", lines.encode()).splitlines()]


def generate_recorded_cases():
    """Return the cases with recorded results. Resources are excluded because their ids vary."""
    cases = [
        case for category, count in RECORDED_CASE_COUNTS.items() for case in generate_cases(category, count)
    ]
    return [(source, call) for source, call in cases if "OPEN" not in source and "CLOSED" not in source]


if __name__ == "__main__":
    results = evaluate_in_php([source for source, _ in generate_recorded_cases()])
    RECORDED_RESULTS_PATH.write_text(
        "".join(json.dumps(result) + "\n" for result in results), encoding="ascii"
    )
