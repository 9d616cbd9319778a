"""CSV and TSV text to rows, without ever losing a row to a stray quote."""

import csv
import logging
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

from pipeline.data.files import MAX_FILE_BYTES, read_lines
from pipeline.data.header import find_header
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

DELIMITERS = "\t,;|"
_TOP_CHARACTERS = 200_000  # in which the header is sought


class _StrayQuoteError(UserError):
    def __init__(self, path: Path, row: int, line: int) -> None:
        where = f"row {row}" + (f" (line {line})" if line != row else "")
        super().__init__(
            f"{path}, {where}: a cell opens a quote (\") that isn't closed at the cell's end. Close it and "
            "double the quotes inside the cell, or save the table again from a spreadsheet."
        )


def read_delimited(path: Path, expected: Collection[str]) -> tuple[Iterator[list[str]], int, str]:
    """The rows from the header on, read as they are asked for; the header's row number; the delimiter."""
    csv.field_size_limit(MAX_FILE_BYTES)
    top = _top(path)
    headers = {mark: find_header(csv.reader(top, delimiter=mark), expected) for mark in DELIMITERS}
    delimiter = max(headers, key=lambda mark: (headers[mark].n_known, headers[mark].width))
    skipped = headers[delimiter].position
    titles = csv.reader(top, delimiter=delimiter)
    list(islice(titles, skipped))

    def lines() -> Iterator[str]:
        return islice(read_lines(path), titles.line_num, None)

    def quoted_rows() -> Iterator[list[str]]:
        return _quoted_rows(path, lines(), delimiter, first_row=skipped + 1, first_line=titles.line_num + 1)

    rows = quoted_rows()
    # Prose has commas but seldom tabs, so only a TSV can show by its shape that each line is a row.
    if delimiter == "\t":
        try:
            deque(quoted_rows(), maxlen=0)
        except _StrayQuoteError:
            if len({line.count("\t") for line in lines() if line.strip()}) > 1:
                raise
            logger.info("%s: its quotes don't pair up, so each line is read as one row.", path)
            rows = ([_unwrapped(cell) for cell in line.rstrip("\n").split("\t")] for line in lines())
    return _of_checked_width(path, rows, delimiter, first_row=skipped + 1), skipped + 1, delimiter


def _top(path: Path) -> list[str]:
    top, room = [], _TOP_CHARACTERS
    for line in read_lines(path):
        top.append(line[:room])
        if (room := room - len(line)) <= 0:
            break
    return top


def _quoted_rows(
    path: Path, lines: Iterator[str], delimiter: str, *, first_row: int, first_line: int
) -> Iterator[list[str]]:
    header = next(lines, "")
    spaced = f"{delimiter} " in header
    reader = csv.reader(chain([header], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced)
    n_rows = n_lines = 0
    try:
        for row in reader:
            if n_rows and reader.line_num - n_lines > 1 and _holds_rows(row, delimiter):
                raise csv.Error
            n_rows, n_lines = n_rows + 1, reader.line_num
            yield row
    except csv.Error as error:
        raise _StrayQuoteError(path, first_row + n_rows, first_line + n_lines) from error


def _holds_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell runs from one row's stray quote to another's, which is valid CSV but never meant.

    Such a cell's first line ends like a row, and its last line starts like one.
    """
    for column, cell in enumerate(row):
        if "\n" not in cell:
            continue
        first, last = cell.partition("\n")[0].split(delimiter), cell.rpartition("\n")[2].split(delimiter)
        n_after = len(row) - column - 1
        if len(first) <= n_after or len(last) <= column:
            continue
        pairs = zip(
            last[:column] + first[len(first) - n_after :], row[:column] + row[column + 1 :], strict=True
        )
        shapes = [(_shape(found), _shape(own)) for found, own in pairs if found.strip() and own.strip()]
        # The day of a date such as "20, 2018" looks like an id, so that alone is too little.
        codes_needed = 2 if re.match(r"\d\d?, \d{4}\b", delimiter.join(last)) and delimiter == "," else 1
        if shapes.count(("code", "code")) >= codes_needed and all(found == own for found, own in shapes):
            return True
    return False


def _shape(cell: str) -> str:
    """Ids and scores are codes: one word with a digit in it."""
    return "code" if re.search(r"\d", cell) and " " not in cell.strip() else "words"


def _unwrapped(cell: str) -> str:
    """Undo a spreadsheet's quoting in a cell whose own quotes were only partly doubled, as in ASAP."""
    if cell.startswith('"') and (cell.endswith('"') or cell.count('"') == 1):
        return re.sub('"+', '"', cell[1:].removesuffix('"'))
    return cell


def _of_checked_width(
    path: Path, rows: Iterator[list[str]], delimiter: str, *, first_row: int
) -> Iterator[list[str]]:
    header = next(rows, [])
    named = max((column + 1 for column, name in enumerate(header) if name.strip()), default=0)
    for number, row in enumerate(chain([header], rows), start=first_row):
        if any(map(str.strip, row if len(row) < named else row[len(header) :])):
            raise UserError(
                f"{path}, row {number}: the header has {named} cells, this row {len(row)}. Give it them "
                f"all, put quotes round any that holds {delimiter!r} or a line break, and delete notes."
            )
        yield row
