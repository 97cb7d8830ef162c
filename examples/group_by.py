"""Group a CSV or Parquet file by columns, one chunk at a time, and write one row for each group.

A file whose name ends in .parquet is Parquet, and any other is CSV. Needs pyarrow.
In CSV output, text that starts with =, +, -, @, a tab or a carriage return gets a leading apostrophe, unless
it is a signed number, so that a spreadsheet does not evaluate it as a formula. Parquet output is unchanged.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from zhash import OrderedZHash

CHUNK_ROW_COUNT = 250_000
CHUNK_BYTE_COUNT = 8 << 20
NUMBER_TYPES = [pa.int64(), pa.uint64(), pa.float64()]
ORDERED_TYPES = [*NUMBER_TYPES, pa.date32(), pa.timestamp("us")]
# The types that each operation accepts for a CSV value column, in order of preference.
CSV_VALUE_TYPES = {
    "sum": NUMBER_TYPES,
    "min": ORDERED_TYPES,
    "max": ORDERED_TYPES,
    "first": [pa.string()],
    "last": [pa.string()],
}


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def check_columns(names: list[str], file_names: list[str], hint: str = "") -> None:
    for name in names:
        if file_names.count(name) != 1:
            problem = "more than one column" if name in file_names else "no column"
            raise ValueError(f"{problem} is named {name!r}; the columns are {file_names}{hint}")


def check_summable(field: pa.Field) -> None:
    """aggregate() uses Python's +, which would concatenate strings and lists."""
    value_type = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    kinds = ["integer", "floating", "decimal", "boolean", "duration", "null"]
    if not any(getattr(pa.types, f"is_{kind}")(value_type) for kind in kinds):
        raise TypeError(f"--how sum needs numbers, but column {field.name!r} has type {value_type}")


def aggregate_batches(batches: Iterable[pa.RecordBatch], options: argparse.Namespace) -> OrderedZHash:
    groups, row_count = OrderedZHash(), 0
    try:
        for batch in batches:
            if options.value is None:
                groups.add_many(batch.select(options.by))
            else:
                groups.aggregate(batch.select(options.by), batch[options.value], options.how)
            row_count += batch.num_rows
            show_progress(f"{row_count:,} rows, {len(groups):,} groups")
    finally:
        show_progress("")
    return groups


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def group_parquet(options: argparse.Namespace, names: list[str]) -> OrderedZHash:
    with pq.ParquetFile(options.input) as file:
        check_columns(names, file.schema_arrow.names)
        if options.value is not None and options.how == "sum":
            check_summable(file.schema_arrow.field(options.value))
        return aggregate_batches(file.iter_batches(CHUNK_ROW_COUNT, columns=names), options)


def open_csv(options: argparse.Namespace, types: dict[str, pa.DataType]) -> csv.CSVStreamingReader:
    return csv.open_csv(
        options.input,
        csv.ReadOptions(block_size=CHUNK_BYTE_COUNT, encoding=options.encoding, use_threads=False),
        csv.ParseOptions(delimiter=options.delimiter, newlines_in_values=True),
        csv.ConvertOptions(column_types=types, include_columns=list(types), decimal_point=options.decimal),
    )


def read_csv_batches(options: argparse.Namespace, value_type: pa.DataType | None) -> Iterator[pa.RecordBatch]:
    """Read the keys as text, so that 007 and 7 stay different. An empty value is null."""
    types = dict.fromkeys(options.by, pa.string()) | ({options.value: value_type} if value_type else {})
    with open_csv(options, types) as reader:
        for batch in reader:
            yield batch.filter(pc.field(options.value) != "") if value_type == pa.string() else batch


def group_csv(options: argparse.Namespace, names: list[str]) -> OrderedZHash:
    with open_csv(options, {}) as reader:
        hint = f"; check --delimiter {options.delimiter!r}" if len(reader.schema) == 1 else ""
        check_columns(names, reader.schema.names, hint)
    errors = []
    # Any row can rule out a type, so each attempt starts again from the first row.
    for value_type in [None] if options.value is None else CSV_VALUE_TYPES[options.how]:
        try:
            return aggregate_batches(read_csv_batches(options, value_type), options)
        except pa.ArrowInvalid as error:
            errors.append(error)
    raise errors[: len(NUMBER_TYPES)][-1]  # float64's error names the first cell that is not a number.


def escape_formulas(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Prefix an apostrophe to text that a spreadsheet would evaluate. A signed number is unchanged."""
    is_number = pc.match_substring_regex(texts, r"^[+-][0-9]*[.,]?[0-9]*$")
    return pc.if_else(is_number, texts, pc.replace_substring_regex(texts, r"^([=+\-@\t\r])", r"'\1"))


def write_table(table: pa.Table, path: Path) -> None:
    if is_parquet(path):
        pq.write_table(table, path)
        return
    text_types = (pa.large_string(), pa.large_binary())  # The CSV writer writes bytes as text too.
    columns = [escape_formulas(column) if column.type in text_types else column for column in table]
    csv.write_csv(pa.table(columns, escape_formulas(pa.array(table.column_names)).to_pylist()), path)


def write_table_atomically(table: pa.Table, path: Path) -> None:
    """If writing fails, path is unchanged."""
    target_path = path.resolve()
    with tempfile.TemporaryDirectory(dir=target_path.parent) as directory:
        temporary_path = Path(directory, path.name)
        write_table(table, temporary_path)
        if target_path.exists():
            shutil.copymode(target_path, temporary_path)
        temporary_path.replace(target_path)


def describe_error(error: Exception, options: argparse.Namespace) -> str:
    message = " ".join(str(error).split())
    if is_parquet(options.input):
        return message
    if isinstance(error, UnicodeError) or "invalid UTF8" in message or "\0" in message:
        return f"not valid text for --encoding {options.encoding}"
    if "CSV parse error" in message and "columns, got" in message:
        return f"{message}; correct the row, or check --delimiter {options.delimiter!r}"
    return message


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--by", nargs="+", required=True, metavar="COLUMN", help="the key columns")
    parser.add_argument("--value", metavar="COLUMN", help="the column to aggregate (default: count the rows)")
    parser.add_argument("--how", choices=CSV_VALUE_TYPES, help="the operation on --value (default: sum)")
    parser.add_argument("--delimiter", default=",", help=r"of a CSV input; \t is a tab (default: a comma)")
    parser.add_argument("--decimal", default=".", help="the decimal point of a CSV input (default: a period)")
    parser.add_argument("--encoding", default="utf-8", help="of a CSV input (default: utf-8)")
    options = parser.parse_args()
    if options.how and options.value is None:
        parser.error(f"--how {options.how} needs --value")
    options.how = options.how or "sum"
    options.delimiter = options.delimiter.replace(r"\t", "\t")
    return options


def main() -> None:
    options = parse_options()
    names = options.by if options.value is None else [*options.by, options.value]
    result_name = "count" if options.value is None else f"{options.value}_{options.how}"
    while result_name in options.by:
        result_name += "_"
    path = options.input
    try:
        if len(set(names)) < len(names):
            raise ValueError(f"--by and --value must name different columns, not {names}")
        for option, character in [("--delimiter", options.delimiter), ("--decimal", options.decimal)]:
            if len(character) != 1 or not character.isascii():
                raise ValueError(f"{option} must be one ASCII character, not {character!r}")
        if not options.output.parent.is_dir():
            raise ValueError(f"the output directory {options.output.parent} does not exist")
        if options.output.exists() and not options.output.is_file():
            raise ValueError(f"the output {options.output} is not a regular file")
        if options.output.exists() and options.output.samefile(path):
            raise ValueError("the output would overwrite the input")
        groups = (group_parquet if is_parquet(path) else group_csv)(options, names)
        path = options.output
        write_table_atomically(groups.to_arrow([*options.by, result_name]), path)
    except (OSError, ValueError, TypeError, LookupError, pa.ArrowException) as error:
        sys.exit(f"{path}: {describe_error(error, options)}")
    print(f"Wrote {len(groups):,} groups to {path}")


if __name__ == "__main__":
    main()
