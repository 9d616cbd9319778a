"""A long table of named raters' scores, joined to a table of essays."""

import logging
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from pipeline.data.header import name_key
from pipeline.data.ratings import ID_NAMES, KEYS, RatingColumns, read_rating_table
from pipeline.data.scale import Scale
from pipeline.data.settings import Columns
from pipeline.data.table import read_table, table_of
from pipeline.data.wording import listed, natural_order
from pipeline.errors import UserError

logger = logging.getLogger(__name__)


def read_named_ratings(
    source: Path | pd.DataFrame,
    columns: Columns,
    ids: Collection[str],
    scale: Scale | None = None,
    *,
    essays_have_score: bool = False,
) -> pd.DataFrame:
    """`essay_id, rater, rating`, for the essays in `ids`. Without a `scale`, the ratings must show one.

    The id and the score go by the names that they have for the essays, or else by the usual ones.
    """
    if columns.raters:
        raise UserError("Give the ratings as columns (--raters) or as a table (--ratings), not both.")
    expected = [*ID_NAMES, *KEYS, "score", *filter(None, [columns.id, columns.score, columns.rater])]
    table = read_table(source, expected) if isinstance(source, Path) else table_of(source, "ratings")
    own = RatingColumns(
        id=columns.id and (table.find(columns.id, "essay_id") or columns.id),
        score=columns.score and (table.find(columns.score, "score") or columns.score),
        rater=columns.rater or "rater",
    )
    rows = read_rating_table(table, own, f"{scale.low}:{scale.high}:{scale.step}" if scale else None).rows
    chosen = rows["item"].map(name_key) == name_key(columns.score or "")
    if columns.score and not (essays_have_score or table.find(columns.score) or chosen.any()):
        raise UserError(f"Neither the essays nor {table.path} have a score {columns.score!r}. Mend --score.")
    if rows["item"].nunique() > 1:
        if not chosen.any():
            raise UserError(
                f"{table.path} rates {listed(natural_order(rows['item']))}. Choose one with --score."
            )
        rows = rows[chosen]
    joins = rows["essay_id"].isin(ids)
    if not joins.any():
        raise UserError(
            f"{table.path} rates none of the essays, but {listed(rows['essay_id'].unique(), most=3)}. "
            "Name the column that both tables share with --id."
        )
    if not joins.all():
        logger.warning("%s: ratings that match no essay are left out (%d).", table.path, (~joins).sum())
    return rows.loc[joins, ["essay_id", "rater", "score"]].rename(columns={"score": "rating"})
