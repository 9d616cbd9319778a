"""Each prompt's scored essays, laid out for training a model on all of them."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt.ratings import Ratings
from pipeline.data.columns import id_column
from pipeline.data.copies import with_copies_grouped
from pipeline.data.folds import deal_parts, require_essays
from pipeline.data.named_ratings import read_named_ratings
from pipeline.data.prompt_texts import read_prompt_texts
from pipeline.data.scale import Scale
from pipeline.data.scored_essays import in_drawn_order, long_ratings, read_scored
from pipeline.data.settings import DataSettings
from pipeline.data.table import Table
from pipeline.data.wording import natural_order
from pipeline.errors import UserError
from pipeline.evaluation.people import MIN_DOUBLE_SCORED
from pipeline.fitting.targets import steadier_target, without_severity
from pipeline.integration.lr_gmfrm import MIN_RATED_SHARE
from pipeline.integration.signal import ratings_fit_score

logger = logging.getLogger(__name__)

MIN_ESSAYS = 100
# From this many essays on, leaving out a third costs the estimate little, and saves half of the time.
_ESSAYS_FOR_THREE_FOLDS = 700
_PARTS_FOR_STOPPING = 8


@dataclass(frozen=True)
class TrainingSet:
    """One prompt. Essays are in order of id, so that the order of the user's rows changes nothing."""

    prompt: str
    essays: pd.DataFrame  # essay_id, text, human, fold, and `stops`: whether it may serve to stop early
    ratings: pd.DataFrame  # essay (its place in `essays`), rater, rating, turn (0 for its first rating)
    scale: Scale
    rating_scale: Scale | None  # None unless the ratings are modelled
    raters: list[str]
    raters_are_named: bool  # or else they are columns
    is_one_rating: bool  # whether `human` is one of the ratings
    prompt_text: str | None

    @property
    def n_folds(self) -> int:
        return int(self.essays["fold"].max()) + 1

    def targets(self, chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
        """What scorers learn of the chosen essays, from those essays' labels alone."""
        ratings = self.ratings[chosen[self.ratings["essay"]]]
        if self.raters_are_named:
            ratings = ratings.assign(rating=without_severity(ratings))
        table, human = self.side_by_side(ratings)[chosen], self.essays["human"].to_numpy(float)[chosen]
        return np.nanmean(table, axis=1) if self.is_one_rating else steadier_target(human, table)

    def side_by_side(self, ratings: pd.DataFrame) -> NDArray[np.float64]:
        """(essays, turns), NaN where there is none."""
        table = np.full((len(self.essays), ratings["turn"].to_numpy(int).max(initial=-1) + 1), np.nan)
        table[ratings["essay"], ratings["turn"]] = ratings["rating"]
        return table

    def modelled_ratings(self, chosen: NDArray[np.bool_]) -> Ratings | None:
        if self.rating_scale is None:
            return None
        ratings = self.ratings[chosen[self.ratings["essay"]]]
        return Ratings(
            examinee=(np.cumsum(chosen) - 1)[ratings["essay"]],
            item=np.zeros(len(ratings), dtype=np.int64),
            rater=pd.Index(self.raters).get_indexer(pd.Index(ratings["rater"])).astype(np.int64),
            score=self.rating_scale.category(ratings["rating"]),
            shape=(int(chosen.sum()), 1, len(self.raters)),
            n_categories=self.rating_scale.n_categories,
        )


def training_sets(
    table: Table, data: DataSettings, ratings: Path | pd.DataFrame | None, seed: int
) -> list[TrainingSet]:
    if data.folds:
        raise UserError("A saved model is trained on all the essays, in folds of its own. Leave out `folds`.")
    named = None
    if ratings is not None:
        ids, has_score = (
            table.cells[id_column(table, data.columns)],
            table.find(data.columns.score or "score"),
        )
        named = read_named_ratings(ratings, data.columns, ids, essays_have_score=bool(has_score))
    scored = read_scored(table, data, seed, named)
    several = scored.rows["prompt"].nunique() > 1
    require_essays(
        scored.rows["prompt"],
        MIN_ESSAYS,
        mend="Add essays, or use --pool to join prompts that share a rubric"
        + (", or choose prompts with --prompts." if several else "."),
    )
    scales = scored.scales(scored.rows)
    prompt_texts = read_prompt_texts(data.prompt_texts, scales) if data.prompt_texts else {}
    long = long_ratings(scored.rows) if named is None else in_drawn_order(named, seed)

    sets = []
    for prompt, scale in scales.items():
        rows = scored.rows[scored.rows["prompt"] == prompt].sort_values("essay_id", ignore_index=True)
        own = long.merge(rows["essay_id"].rename_axis("essay").reset_index())
        own = own.assign(turn=own.groupby("essay").cumcount())[["essay", "rater", "rating", "turn"]]
        own = own if scored.is_one_rating else _if_of_the_score(own, rows["human"], prompt)
        sets.append(
            TrainingSet(
                prompt=prompt,
                essays=_with_folds(rows, data, seed),
                ratings=own.sort_values(["essay", "turn"], ignore_index=True),
                scale=scale,
                rating_scale=_rating_scale(prompt, own, len(rows), scale, are_named=named is not None),
                raters=natural_order(own["rater"]),
                raters_are_named=named is not None,
                is_one_rating=scored.is_one_rating,
                prompt_text=prompt_texts.get(prompt),
            )
        )
    return sets


def _if_of_the_score(ratings: pd.DataFrame, human: pd.Series, prompt: str) -> pd.DataFrame:
    means = ratings.groupby("essay")["rating"].mean()
    if len(means) < MIN_DOUBLE_SCORED or ratings_fit_score(means.to_numpy(), human[means.index].to_numpy()):
        return ratings
    logger.warning("Prompt %r: the ratings hardly follow the score, so they are left out.", prompt)
    return ratings[:0]


def _with_folds(rows: pd.DataFrame, data: DataSettings, seed: int) -> pd.DataFrame:
    is_large = len(rows) >= _ESSAYS_FOR_THREE_FOLDS
    n_folds = 3 if is_large and "n_folds" not in data.model_fields_set else data.n_folds
    grouped = with_copies_grouped(rows)
    if (n_groups := grouped["group"].nunique()) < n_folds:
        raise UserError(
            f"Prompt {rows['prompt'].iloc[0]!r} needs {n_folds} groups of essays and has {n_groups}. "
            "Check the columns named by --text and --keep-together."
        )
    stops = deal_parts(rows.assign(group=rows["essay_id"]), _PARTS_FOR_STOPPING, seed + 1) == 0
    return rows[["essay_id", "text", "human"]].assign(fold=deal_parts(grouped, n_folds, seed), stops=stops)


def _rating_scale(
    prompt: str, ratings: pd.DataFrame, n_essays: int, scale: Scale, *, are_named: bool
) -> Scale | None:
    if ratings.empty or not (are_named or ratings["turn"].any()):
        return None
    seen = Scale.fitting(ratings["rating"])
    if seen is None or ratings["essay"].nunique() < MIN_RATED_SHARE * n_essays:
        cause = (
            f"fewer than {MIN_RATED_SHARE:.0%} of the essays have any" if seen else "they span no even scale"
        )
        logger.warning("Prompt %r: the individual raters are not modelled, as %s.", prompt, cause)
        return None
    # Ratings on the score's own scale may use all of it later, even if they haven't yet.
    same = seen.step == scale.step and scale.contains([seen.low, seen.high]).all()
    return scale if same and 1.5 * seen.n_categories > scale.n_categories else seen
