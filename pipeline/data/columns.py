"""The columns that tables of essays and of predictions share: ids, prompts and human ratings."""

import logging
import re
from collections.abc import Sequence

import pandas as pd

from pipeline.data.header import name_key
from pipeline.data.settings import Columns
from pipeline.data.table import Table
from pipeline.data.wording import natural_order
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

ONLY_PROMPT = "all"
LIKE_PROMPT = ("prompt_id", "prompt_name", "prompt_number", "essay_set")
MAX_ESSAY_CHARACTERS = 100_000


def expected_names(columns: Columns) -> list[str]:
    """Names by which to know the header row."""
    named = [columns.id, columns.text, columns.score, columns.prompt, *(columns.raters or [])]
    return ["essay_id", "text", "essay", "score", "human", "prompt", *filter(None, named)]


def id_column(table: Table, columns: Columns) -> str:
    return table.require([columns.id or "essay_id"], option="--id")


def text_column(table: Table, columns: Columns) -> str:
    return table.require([columns.text] if columns.text else ["text", "essay"], option="--text")


def refuse_repeated_ids(table: Table, column: str, *, folds: pd.Series | None = None) -> None:
    """An id may come once, or once in each fold."""
    keys = pd.DataFrame({"id": table.names(column), "fold": 0 if folds is None else folds})
    repeated = keys.duplicated()
    if repeated.any():
        first = (keys == keys[repeated].iloc[0]).all(axis="columns").idxmax()
        table.refuse(repeated, column, f"is also the id in row {first}. Give each its own id, or delete one.")


def prompt_column(table: Table, columns: Columns) -> str | None:
    return table.require([columns.prompt], option="--prompt") if columns.prompt else table.find("prompt")


def read_prompts(table: Table, columns: Columns, *, pool: bool = False) -> pd.Series:
    if column := prompt_column(table, columns):
        return table.names(column)
    if not pool:
        refuse_unnamed_prompts(table)
    logger.info("%s has no prompt column: its essays form one prompt, %r.", table.path, ONLY_PROMPT)
    return pd.Series(ONLY_PROMPT, index=table.cells.index, dtype=str)


def refuse_unnamed_prompts(table: Table) -> None:
    """For a table with no column `prompt`. Missing one would mix scales, which makes any scorer look good."""
    lookalike = table.find(*LIKE_PROMPT)
    if lookalike and table.cells[lookalike].nunique() > 1:
        raise UserError(
            f"{table.path} has no column 'prompt', but has {lookalike!r}. "
            "Name it with --prompt, or rename it if these essays share one prompt."
        )


def rater_columns(table: Table, columns: Columns) -> list[str]:
    names = columns.raters
    if names is None:
        names = natural_order(
            name for name in table.cells.columns if re.fullmatch(r"rater\d+", name_key(name))
        )
    return list(dict.fromkeys(table.require([name], option="--raters") for name in names))


def read_ratings(table: Table, raters: Sequence[str]) -> dict[str, pd.Series]:
    return {f"rater{number}": table.numbers(column) for number, column in enumerate(raters, start=1)}
