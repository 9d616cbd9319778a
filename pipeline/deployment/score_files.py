"""The file of scores, in the format that its name asks for."""

import io
from pathlib import Path

import pandas as pd

from pipeline.atomic import atomic_path, check_writable
from pipeline.csv_file import write_table
from pipeline.errors import UserError

_SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")


def check_score_file(path: Path, inputs: list[Path], *, overwrite: bool) -> None:
    """Fail now, rather than after scoring."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise UserError(f"Cannot write scores as {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise UserError(f"The scores would overwrite {path}, which they are made from. Choose another --out.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists. Choose another --out, or replace it with --overwrite.")
    check_writable(path)


def write_scores(scores: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_table(scores, path)
        return
    with atomic_path(path) as partial:
        if suffix == ".parquet":
            scores.to_parquet(partial, index=False)
        elif suffix == ".jsonl":
            scores.to_json(partial, orient="records", lines=True, force_ascii=False)
        else:
            partial.write_bytes(_workbook(scores))


def _workbook(scores: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("scores")

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if value != value else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"  # never a formula
        return text

    for row in [list(scores.columns), *scores.to_numpy(object).tolist()]:
        sheet.append([cell(value) for value in row])
    book.save(content := io.BytesIO())
    return content.getvalue()
