"""The atheris fuzz target for the readers, repair and replace. `nox -s fuzz` builds and runs it.

The first argument is the corpus directory, which main() seeds. The other arguments go to libFuzzer.
"""

import contextlib
import inspect
import re
import sys
import warnings
from pathlib import Path
from random import Random

from tests.php.serialized_data import (
    encode_fan_out,
    encode_nested_arrays,
    generate_serialized_value,
    generate_session,
)
from zhash import php
from zhash.php._functions import dump as _dump

BOM = b"\xef\xbb\xbf"
DIGITS = re.compile(rb"[-+\d]")  # The size of a payload may have a sign.
FORMATS = [(php.unserialize, php.serialize), (php.session_decode, php.session_encode)]


@contextlib.contextmanager
def suppress_value_error(*message_parts):
    """Suppress a ValueError, but no subclass, if its message contains one of `message_parts`."""
    try:
        yield
    except ValueError as error:
        if type(error) is not ValueError or not any(part in str(error) for part in message_parts):
            raise


def check_value(value, read, write):
    with suppress_value_error("payload", "cannot be an int"):
        serialized = write(value)
        if not serialized.startswith(BOM):  # The reader would strip a BOM from the first session name.
            assert write(read(serialized, strings=bytes)) == serialized
    if isinstance(value, php.Array | php.Object):
        with suppress_value_error("contains itself"):
            getattr(value, "properties", value).to_python()
    with suppress_value_error("same name and class"):
        php.to_python(value)
    for dump in (php.var_dump, php.print_r, php.var_export, php.debug_zval_dump):
        with suppress_value_error("the dump would exceed"):
            dump(value)


def assert_readable(data):
    is_session = not php.is_serialized(data) and b"|" in data
    read = php.session_decode if is_session else php.maybe_unserialize
    try:
        read(data.rstrip(b" \t\n\r\v\f\0"), max_depth=0)
    except php.UnserializeError as error:  # An uncountable C: payload is not corruption.
        assert "C: payload" in str(error) and "back reference" in str(error), error


def check_repair(data, is_valid):
    try:
        repaired = php.repair(data)
    except php.UnserializeError as error:
        assert not is_valid and 0 <= error.offset, error
        return
    assert_readable(repaired)
    assert php.repair(repaired) == repaired
    assert repaired == data if is_valid else DIGITS.sub(b"", repaired) == DIGITS.sub(b"", data)


def check_replace(data, is_valid):
    """Check that valid data stays valid, and that only the matches and digits change."""
    try:
        replaced = php.replace(data, "a", "a~~")
    except ValueError as error:
        assert "value" in str(error), error
        return
    if is_valid:
        php.unserialize(replaced)
    if b"%" not in data and b"\\u" not in data:  # An escaped match gets an escaped replacement.
        assert DIGITS.sub(b"", replaced.replace(b"~", b"")) == DIGITS.sub(b"", data.replace(b"~", b""))


def check_input(data):
    successful_readers = []
    for read, write in FORMATS:
        try:
            value = read(data)
        except php.UnserializeError as error:
            assert 0 <= error.offset <= len(data), error
        else:
            successful_readers.append(read)
            check_value(value, read, write)
    is_valid = php.unserialize in successful_readers
    assert php.is_serialized(data.replace(b"\f", b" ")) or not is_valid
    check_repair(data, is_valid)
    check_replace(data, is_valid)


def generate_seeds():
    random = Random(1)
    yield from (
        encode_nested_arrays(40),
        encode_fan_out(6),
        encode_fan_out(6, b"r", cyclic=True),
        BOM + b"N;\r\n",
    )
    for _ in range(300):
        yield generate_serialized_value(random, depth=random.randint(1, 4))
        yield generate_session(random)
        yield generate_serialized_value(random, depth=2).replace(b"it's", random.choice([b"it", b'x";}']))


def main():
    import atheris

    corpus_directory = Path(sys.argv[1])
    corpus_directory.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(generate_seeds()):
        (corpus_directory / f"seed-{index}").write_bytes(seed)
    warnings.simplefilter("ignore", php.ConversionWarning)
    _dump.MAX_LENGTH = 1 << 18  # Reaching the real limit takes seconds.
    # The compiled modules have native coverage counters. Instrument the pure Python modules here.
    for name in "editor escapes length_deltas payload_scan repair replace substitution tokenizer".split():
        module = sys.modules[f"zhash.php._format.{name}"]
        namespaces = [module, *(member for member in vars(module).values() if isinstance(member, type))]
        for function in (member for namespace in namespaces for member in vars(namespace).values()):
            if inspect.isfunction(function) and function.__module__ == module.__name__:
                atheris.instrument_func(function)
    atheris.Setup(sys.argv, check_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
