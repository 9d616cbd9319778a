"""A user's table as a stream of rows of text, whatever the kind of file."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from pipeline.data.delimited import read_delimited
from pipeline.data.files import read_bytes
from pipeline.data.records import read_json_lines, read_parquet
from pipeline.data.workbook import read_workbook
from pipeline.errors import UserError

# The number that a spreadsheet would show, and the cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Rows:
    path: Path
    header: list[str]
    body: Iterator[Row]  # trimmed, and without the empty rows
    decimal_comma: bool


def read_rows(path: Path, expected: Collection[str]) -> Rows:
    """Read CSV, TSV, xlsx, Parquet or JSON Lines. The `expected` column names tell the header from titles."""
    rows: Iterable[list[str]]
    mark, header_row, delimiter = read_bytes(path, 4), 0, None
    if mark == b"PK\x03\x04":
        rows, header_row = read_workbook(path, expected)
    elif mark == b"PAR1":
        rows = read_parquet(path)
    elif path.suffix.lower() in {".jsonl", ".ndjson"}:
        rows = read_json_lines(path)
    else:
        rows, header_row, delimiter = read_delimited(path, expected)
    filled = (row for row in enumerate(map(trimmed, rows), start=header_row) if any(row[1]))
    if len(top := list(islice(filled, 2))) < 2:
        raise UserError(f"{path} holds no table. It needs a row of column names, and rows of data below.")
    return Rows(path, top[0][1], chain(top[1:], filled), decimal_comma=delimiter == ";")


def trimmed(cells: list[str]) -> list[str]:
    # Pasted cells bring zero-width marks, which would make two ids of one.
    return [cell.strip().strip("\ufeff\u200b\u200e\u200f").strip() for cell in cells]
