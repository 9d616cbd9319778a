"""Anyone's table of ratings: who gave which score to which essay, on which item."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pipeline.data.columns import LIKE_PROMPT, rater_columns
from pipeline.data.item_scales import settle_item_scales
from pipeline.data.scale import Scale
from pipeline.data.settings import Columns, ScaleDeclaration
from pipeline.data.table import Table, read_table
from pipeline.data.wording import listed, natural_order
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

KEYS = ["essay_id", "rater", "item"]
ID_NAMES = ["essay_id", "examinee"]
PROMPT_NAMES = ["prompt", *LIKE_PROMPT]
ONLY_ITEM = "score"
_RATER_OPTIONS = "--rater, or a column of scores for each rater with --raters"


@dataclass(frozen=True, kw_only=True)
class RatingColumns:
    """The user's names for the columns. None stands for the usual name."""

    id: str | None = None  # essay_id or examinee
    rater: str | None = None  # rater
    item: str | None = None  # item; without it there is one item
    score: str | None = None  # score
    prompt: str | None = None  # one of PROMPT_NAMES; without it there is one prompt
    items: Sequence[str] | None = None  # a column of scores for each criterion, instead of item and score
    raters: Sequence[str] | None = None  # a column of scores for each rater, instead of rater and score

    def __post_init__(self) -> None:
        for field in ("items", "raters"):
            object.__setattr__(self, field, as_names(getattr(self, field)))


def as_names(names: Sequence[str] | str | None) -> list[str]:
    """One name alone is not a sequence of letters."""
    return [names] if isinstance(names, str) else [] if names is None else list(map(str, names))


@dataclass(frozen=True)
class RatingTable:
    """One row for each rating, with ids as typed and scores on the user's scale."""

    rows: pd.DataFrame  # essay_id, rater, item, score
    scales: dict[str, Scale]  # by item


def read_rating_table(
    source: Path | pd.DataFrame | Table,
    columns: RatingColumns | None = None,
    scales: ScaleDeclaration = None,
    *,
    known_scales: Mapping[str, Scale] | None = None,
    prompts: Sequence[str] | None = None,
) -> RatingTable:
    """Read a row for each rating, or a table with a column of scores for each criterion or each rater.

    An empty score is no rating. Rows without an essay id are left out, and counted aloud.
    `known_scales` are those of an earlier calibration. `prompts` are those to read, or all if it is empty,
    and they must share their scales. With None, prompts are ignored.
    """
    columns = columns or RatingColumns()
    table = source if isinstance(source, Table) else _as_table(source, columns)
    ids = table.require([columns.id] if columns.id else ID_NAMES, option="--id")
    has_id = table.cells[ids] != ""
    if not has_id.all():
        logger.warning("%s: rows with an empty %r are left out (%d).", table.path, ids, (~has_id).sum())
    table, of_row = table.where(has_id), None
    if prompts is not None:
        table, of_row = _with_prompts(table, columns, prompts)
    rows = _long_rows(table, ids, columns)
    if known_scales and ONLY_ITEM not in known_scales and set(rows["item"]) == {ONLY_ITEM}:
        raise UserError(
            f"{table.path} names no item, and the anchor has {listed(known_scales, most=20)}. "
            "Add a column 'item', or name the columns with --item or --items."
        )
    _refuse_repeats(table, rows, ids)
    item_scales = settle_item_scales(table, rows, scales, known_scales or {}, of_row)
    return RatingTable(rows[[*KEYS, "score"]].reset_index(drop=True), item_scales)


def _as_table(source: Path | pd.DataFrame, columns: RatingColumns) -> Table:
    if not isinstance(source, pd.DataFrame):
        named = [columns.id, columns.rater, columns.item, columns.score, columns.prompt]
        named += [*(columns.items or []), *(columns.raters or [])]
        return read_table(Path(source), [*ID_NAMES, *KEYS, "score", *filter(None, named)])
    # A gap turns pandas' whole numbers into floats, and rater 7 must not become "7.0".
    cells = source.rename(columns=str).convert_dtypes().astype(str).fillna("")
    return Table(Path("The DataFrame"), cells.apply(lambda column: column.str.strip()).reset_index(drop=True))


def _with_prompts(
    table: Table, columns: RatingColumns, chosen: Sequence[str]
) -> tuple[Table, pd.Series | None]:
    """The rows of the chosen prompts, and the prompt of each."""
    names = [columns.prompt] if columns.prompt else PROMPT_NAMES
    if not (columns.prompt or chosen or table.find(*names)):
        return table, None
    prompts = table.cells[table.require(names, option="--prompt")]
    if unknown := set(chosen) - set(prompts):
        raise UserError(
            f"--prompts names no prompt of {table.path}: {listed(natural_order(unknown))}. "
            f"It has {listed(natural_order(prompts), most=20)}."
        )
    return table.where(prompts.isin(chosen)) if chosen else table, prompts


def _long_rows(table: Table, ids: str, columns: RatingColumns) -> pd.DataFrame:
    """The ratings, each with the `column` that it came from, indexed by the row that it came from."""
    if columns.items and (columns.item or columns.score or columns.raters):
        raise UserError("--items names the columns of scores. Drop --item, --score and --raters.")
    if columns.raters and (columns.rater or columns.score):
        raise UserError("--raters names the columns of scores. Drop --rater and --score.")
    by_rater = []
    if columns.raters or not (columns.rater or columns.items or columns.score or table.find("rater")):
        by_rater = rater_columns(table, Columns(raters=list(columns.raters) if columns.raters else None))
    rater = None if by_rater else table.require([columns.rater or "rater"], option=_RATER_OPTIONS)
    by_item = list(dict.fromkeys(table.require([name], option="--items") for name in columns.items or []))
    item = table.require([columns.item], option="--item") if columns.item else table.find("item")
    scored = by_rater or by_item or [table.require([columns.score or "score"], option="--score or --items")]

    parts = []
    for column in scored:
        scores = table.numbers(column).dropna()
        given = table.where(table.cells.index.to_series().isin(scores.index))
        part = {
            "essay_id": given.cells[ids],
            "rater": given.names(rater) if rater else column,
            "item": column if by_item else given.names(item) if item else ONLY_ITEM,
        }
        parts.append(pd.DataFrame({**part, "score": scores, "column": column}))
    rows = pd.concat(parts)
    if rows.empty:
        raise UserError(f"{table.path} has no score in {listed(scored)}. Name the columns that hold them.")
    if n_empty := len(scored) * len(table.cells) - len(rows):
        logger.info("%s: empty scores count as not rated (%d).", table.path, n_empty)
    return rows


def _refuse_repeats(table: Table, rows: pd.DataFrame, ids: str) -> None:
    repeated = rows.duplicated(KEYS)
    if repeated.any():
        again = rows[repeated].iloc[0]
        first = (rows[KEYS] == again[KEYS]).all(axis="columns").idxmax()
        table.refuse(
            repeated[rows["column"] == again["column"]],
            ids,
            f"has a score from rater {again['rater']!r} in row {first} too. "
            "Delete one, or name the column that tells them apart with --item.",
        )
