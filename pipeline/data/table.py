"""A user's table, in memory. Every cell stays text until a column is asked for as numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pipeline.data.files import cell_text
from pipeline.data.header import name_key
from pipeline.data.rows import Row, Rows, read_rows, trimmed
from pipeline.data.wording import listed, quoted
from pipeline.errors import UserError

# How R, pandas, databases and spreadsheets write an absent number.
NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null")
NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,2})?"
_ROWS_AT_ONCE = 20_000  # as Python strings, which take more room than pandas' own


@dataclass(frozen=True)
class Table:
    """A file's cells as stripped text, indexed by the row numbers that a spreadsheet would show."""

    path: Path
    cells: pd.DataFrame
    decimal_comma: bool = False  # the file's form shows that a comma in a number is the decimal mark

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that is present, whatever its case and spacing."""
        for name in names:
            matches = [column for column in self.cells if name_key(str(column)) == name_key(name)]
            if len(matches) > 1:
                raise UserError(
                    f"{self.path} has {len(matches)} columns called {name!r}. Rename all but one."
                )
            if matches:
                return str(matches[0])
        return None

    def require(self, names: Sequence[str], *, option: str) -> str:
        """As `find`; `option` is how the user can name another column."""
        column = self.find(*names)
        if column is None:
            raise UserError(
                f"{self.path} has no column {' or '.join(map(repr, names))}. "
                f"Name the right one with {option}; it has {listed(self.cells.columns, most=30)}."
            )
        return column

    def where(self, keep: pd.Series) -> Self:
        return replace(self, cells=self.cells[keep])

    def refuse(self, faulty: pd.Series, column: str, problem: str) -> None:
        """Stop at the first faulty row. `problem` follows the cell's value, and ends with the mend."""
        rows = faulty.index[faulty]
        if len(rows):
            value = str(self.cells.at[rows[0], column])
            others = f" ({len(rows):,} rows have this fault.)" if len(rows) > 1 else ""
            raise UserError(
                f"{self.path}, row {rows[0]}, column {column!r}: "
                f"{quoted(value) if value else 'an empty cell'} {problem}{others}"
            )

    def names(self, column: str) -> pd.Series:
        """A column of ids or labels, as typed."""
        self.refuse(self.cells[column] == "", column, "names nothing. Fill it in, or delete the row.")
        return self.cells[column]

    def has_numbers(self, column: str) -> bool:
        return bool(self._numerals(column).str.fullmatch(NUMBER).any())

    def numbers(self, column: str) -> pd.Series:
        """A column of floats, NaN where there is none."""
        cells = self._numerals(column)
        absent = cells.isin(NO_NUMBER)
        self.refuse(
            ~absent & ~cells.str.fullmatch(NUMBER), column, "is not a number. Mend or empty the cell."
        )
        grouped = cells.str.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
        if not (self.decimal_comma or (cells.str.contains(",") & ~grouped).any()):
            self.refuse(grouped, column, "may be thousands or a decimal. Drop the comma, or write a point.")
        values = cells.mask(absent, "nan").str.replace(",", ".")
        return pd.Series(np.array(values.tolist(), dtype=float), index=cells.index)

    def numbers_or_gaps(self, column: str) -> pd.Series:
        """As `numbers`, with NaN also for any other text."""
        return (
            self.where(self._numerals(column).str.fullmatch(NUMBER)).numbers(column).reindex(self.cells.index)
        )

    def _numerals(self, column: str) -> pd.Series:
        return self.cells[column].str.lower().str.replace("\N{MINUS SIGN}", "-")


def read_table(path: Path, expected: Collection[str]) -> Table:
    """The whole of `read_rows`."""
    return collected(read_rows(path, expected))


def collected(rows: Rows) -> Table:
    """A column with neither a name nor any content is left out."""
    parts = map(_grid, iter(lambda: list(islice(rows.body, _ROWS_AT_ONCE)), []))
    grid = pd.concat([_grid([(-1, rows.header)]), *parts]).fillna("").astype(str)
    grid = grid.loc[:, (grid != "").any(axis="index")]
    names = [_name(name, position) for position, name in grid.iloc[0].items()]
    return Table(rows.path, grid.iloc[1:].set_axis(names, axis="columns"), rows.decimal_comma)


def header_of(rows: Rows) -> Table:
    """A table with no rows, in which to find columns. They keep their places."""
    names = [_name(name, position) for position, name in enumerate(rows.header)]
    return Table(rows.path, pd.DataFrame(columns=names, dtype=str))


def table_of(frame: pd.DataFrame, name: str) -> Table:
    """A DataFrame as the same table in a file would be read. Its rows are counted from 1."""
    # A gap turns pandas' whole numbers into floats, and prompt 7 must not become "7.0".
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [trimmed(list(map(cell_text, row))) for row in values]
    names = list(map(cell_text, frame.columns))
    return Table(Path(name), pd.DataFrame(rows, range(1, len(rows) + 1), names, dtype=str))


def _grid(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame([cells for _, cells in rows], [number for number, _ in rows], dtype=str)


def _name(header: str, position: object) -> str:
    return header or f"Unnamed: {position}"
