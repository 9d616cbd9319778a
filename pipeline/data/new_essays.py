"""Essays to score. Whatever is wrong with one of them, it keeps its row."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pipeline.data.asap import SCORE, with_asap_defaults
from pipeline.data.columns import expected_names, id_column, prompt_column, text_column
from pipeline.data.documents import read_documents
from pipeline.data.named_ratings import read_named_ratings
from pipeline.data.rows import Row, Rows, read_rows
from pipeline.data.scale import Scale
from pipeline.data.scored_essays import long_ratings
from pipeline.data.settings import Columns
from pipeline.data.spool import Spool
from pipeline.data.table import Table, collected, header_of
from pipeline.data.wording import listed
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

_LONGEST_CODE = 100  # characters; no score or prediction takes more


@dataclass(frozen=True)
class NewEssays:
    source: Path
    rows: pd.DataFrame  # essay_id, prompt (empty if not given), human (NaN until a person gives it)
    texts: Spool  # in the order of `rows`
    ratings: pd.DataFrame  # row (of `rows`), rater, rating
    table: Table | None = None

    def with_ratings(self, source: Path | pd.DataFrame, columns: Columns, scale: Scale | None) -> Self:
        named = read_named_ratings(source, columns, self.rows["essay_id"], scale)
        rated = self.rows.loc[self.rows["essay_id"].isin(named["essay_id"]), "essay_id"]
        if len(twice := rated[rated.duplicated()]):
            raise UserError(
                f"{self.source} has two essays {twice.iloc[0]!r}, so its ratings fit neither. Rename one."
            )
        row_of = pd.Series(rated.index, index=rated)
        return replace(
            self, ratings=named.assign(row=named["essay_id"].map(row_of))[["row", "rater", "rating"]]
        )


def read_new_essays(
    source: Path,
    columns: Columns,
    remembered: Mapping[str, str],
    *,
    as_prompt: str | None = None,
) -> NewEssays:
    """A table, or a folder of documents. `remembered` are the training table's names for its columns."""
    texts = Spool()
    if source.is_dir() or source.suffix.lower() == ".docx":
        rows = read_documents(source, texts).assign(human=np.nan)
        essays = NewEssays(source, rows, texts, _by_row(pd.DataFrame(index=rows.index)))
    else:
        stream = read_rows(source, [*expected_names(columns), *remembered.values()])
        known = {role: name for role, name in remembered.items() if header_of(stream).find(name)}
        columns = Columns.model_validate(known | columns.model_dump(exclude_none=True))
        table = collected(replace(stream, body=_without_prose(stream, columns, texts)))
        essays = _described(table, texts, columns, with_people=True)
    if as_prompt is not None:
        essays = replace(essays, rows=essays.rows.assign(prompt=as_prompt))
    return essays


def new_essays_of(table: Table, columns: Columns, *, with_people: bool = True) -> NewEssays:
    texts = Spool()
    for text in table.cells[text_column(table, columns)]:
        texts.append(text)
    return _described(table, texts, columns, with_people=with_people)


def _without_prose(stream: Rows, columns: Columns, texts: Spool) -> Iterator[Row]:
    """The essays go to `texts`. Other prose, such as the task in every row, is cut short."""
    header = header_of(stream)
    place_of = list(header.cells.columns).index
    essay = place_of(text_column(header, columns))
    names = filter(None, [id_column(header, columns), prompt_column(header, columns)])
    room: dict[int, int | None] = {essay: 0, **dict.fromkeys(map(place_of, names))}
    for number, cells in stream.body:
        texts.append(cells[essay] if essay < len(cells) else "")
        yield number, [cell[: room.get(place, _LONGEST_CODE)] for place, cell in enumerate(cells)]


def _described(table: Table, texts: Spool, columns: Columns, *, with_people: bool) -> NewEssays:
    human, raters = _people(table, columns) if with_people else (None, [])
    columns, _ = with_asap_defaults(table, columns)
    ids, prompt = table.cells[id_column(table, columns)], prompt_column(table, columns)
    if len(odd := ids[ids.duplicated() | (ids == "")]):
        logger.warning(
            "%s: ids that are empty or come twice: %s. Each row is scored.", table.path, listed(odd.unique())
        )
    rows = pd.DataFrame(
        {
            "essay_id": ids,
            "prompt": table.cells[prompt] if prompt else "",
            "human": table.numbers(human) if human else np.nan,
        }
    )
    ratings = pd.DataFrame({name: table.numbers(name) for name in raters}, index=rows.index)
    return NewEssays(table.path, rows, texts, _by_row(ratings), table)


def _people(table: Table, columns: Columns) -> tuple[str | None, list[str]]:
    """People's scores count only under the name `human`, or where named: a `score` may be a test label."""
    human = table.require([columns.score], option="--score") if columns.score else table.find("human")
    raters = [table.require([name], option="--raters") for name in columns.raters or []]
    if not (human or raters) and (ignored := table.find("score", SCORE)):
        logger.info(
            "%s: column %r is not used. To combine it with the model's scores, name it with --score.",
            table.path,
            ignored,
        )
    return human, raters


def _by_row(ratings: pd.DataFrame) -> pd.DataFrame:
    """Columns are raters by their place, as in training."""
    by_place = ratings.set_axis([f"rater{place + 1}" for place in range(ratings.shape[1])], axis="columns")
    return long_ratings(by_place.assign(essay_id=ratings.index)).rename(columns={"essay_id": "row"})
