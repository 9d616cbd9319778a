"""Writing a table of results."""

from pathlib import Path

import pandas as pd

from pipeline.atomic import atomic_path
from pipeline.escaping import for_spreadsheet

DECIMALS = 6


def write_table(table: pd.DataFrame, path: Path) -> None:
    """A CSV file in which users' text stays text."""
    texts = table.select_dtypes(exclude="number")
    guarded = {
        name: texts[name].astype(str).map(for_spreadsheet, na_action="ignore") for name in texts.columns
    }
    with atomic_path(path) as partial:
        table.assign(**guarded).to_csv(partial, index=False, float_format=_number, lineterminator="\n")


def _number(value: object) -> str:
    return f"{value:z.{DECIMALS}f}".rstrip("0").rstrip(".")
