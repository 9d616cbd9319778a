"""An Excel workbook to rows."""

import io
import warnings
from collections.abc import Collection
from pathlib import Path

import openpyxl
from openpyxl.utils.escape import unescape

from pipeline.data.files import DAMAGED_ARCHIVE, cell_text, read_archive
from pipeline.data.header import find_header
from pipeline.data.wording import listed
from pipeline.errors import UserError


def read_workbook(path: Path, expected: Collection[str]) -> tuple[list[list[str]], int]:
    """The rows from the header on, and its row number, in the visible sheet with the expected columns."""
    try:
        sheets = _visible_sheets(read_archive(path))
    except DAMAGED_ARCHIVE as error:
        raise UserError(f"{path} is not a readable .xlsx workbook. Save it again as .xlsx or CSV.") from error
    headers = {name: find_header(rows, expected) for name, rows in sheets.items()}
    most = max((header.n_known for header in headers.values()), default=0)
    best = [name for name, header in headers.items() if header.n_known == most and header.width]
    if not best:
        return [], 1
    if most and len(best) > 1:
        raise UserError(f"{path}: sheets {listed(best)} could each be the table. Join them, or keep one.")
    skipped = headers[best[0]].position
    return sheets[best[0]][skipped:], skipped + 1


def _visible_sheets(content: io.BytesIO) -> dict[str, list[list[str]]]:
    # openpyxl warns of styles and extensions that it can't keep; only the values matter here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some writers state too small a size, which would cut rows off.
                sheets[sheet.title] = [
                    list(map(_cell_text, row)) for row in sheet.iter_rows(values_only=True)
                ]
    return sheets


def _cell_text(value: object) -> str:
    return cell_text(unescape(value) if isinstance(value, str) else value)
