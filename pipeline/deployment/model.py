"""A trained model: one ensemble for each prompt, to save, load and score with."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import pandas as pd

from aes_models.state import from_bytes
from pipeline.data.columns import ONLY_PROMPT, refuse_unnamed_prompts
from pipeline.data.new_essays import NewEssays
from pipeline.data.scale import Scale
from pipeline.data.wording import listed, natural_order
from pipeline.deployment.folder import read_folder, write_folder
from pipeline.deployment.human_scores import Rating
from pipeline.deployment.manifest import Manifest
from pipeline.deployment.prompt_model import PromptModel
from pipeline.deployment.reader import Reader
from pipeline.deployment.readings import Readings
from pipeline.deployment.reasons import Reason
from pipeline.deployment.restoring import Consent
from pipeline.deployment.review import within_budget
from pipeline.deployment.stored_integrator import restored_integrator
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

COLUMNS = ["essay_id", "prompt", "score", "expected", "se", "lower", "upper", "review", "reason"]
MACHINE_SCORE = "machine_score"

_ESSAYS_AT_ONCE = 5_000  # bounds memory


class Model:
    """It scores from the bytes that are saved, so saving and loading can change no score."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes], consent: Consent) -> None:
        self.manifest, self.files, self.consent = manifest, files, consent
        self._last_used: dict[str, Reader] = {}

    @classmethod
    def load(cls, folder: str | Path, consent: Consent | None = None) -> Self:
        return cls(*read_folder(Path(folder)), consent or Consent())

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        write_folder(Path(folder), self.manifest, self.files, overwrite=overwrite)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.manifest, self.files, self.consent)

    @property
    def scorers(self) -> list[str]:
        return list(next(iter(self.manifest.prompts.values())).scorers)

    @property
    def outside(self) -> dict[str, str]:
        """The scorers whose predictions come with the essays, and the column of each."""
        records = next(iter(self.manifest.prompts.values())).scorers
        return {name: str(each.source) for name, each in records.items() if each.kind == "outside"}

    @property
    def any_rating(self) -> Scale | None:
        """A scale that holds a single rating of any prompt."""
        scales = [each.rating_scale or each.scale for each in self.manifest.prompts.values()]
        return Scale.fitting([point for each in scales for point in each.points])

    def reader_for(self, prompt: str) -> Reader:
        """Only the last is kept, as each may take hundreds of megabytes once it has read an essay."""
        if prompt not in self._last_used:
            self._last_used = {prompt: Reader(prompt, self.manifest, self.files, self.consent)}
        return self._last_used[prompt]

    def score(
        self, essays: NewEssays, *, review_budget: float | None = None, jobs: int | None = None
    ) -> pd.DataFrame:
        """A row for each essay, in order: COLUMNS, the scorers, and `machine_score` if people scored any."""
        if review_budget is not None and not 0 <= review_budget <= 1:
            raise UserError(f"The review budget is a share from 0 to 1, such as 0.1, not {review_budget:g}.")
        if essays.rows.empty:
            return pd.DataFrame(columns=[*COLUMNS, *self.scorers])
        rows = self._laid_out(essays)
        ratings = self._ratings(essays, rows)
        unplaced = rows.index[rows["model"].isna()]
        parts = [pd.DataFrame({"reasons": [[Reason.UNKNOWN_PROMPT]] * len(unplaced)}, index=unplaced)]
        places = {str(prompt): list(map(int, own)) for prompt, own in rows.groupby("model").indices.items()}
        readings = Readings(self.reader_for, essays.texts)
        readings.gather(places, jobs)
        for prompt, own in places.items():
            model = self._prompt_model(prompt)
            for start in range(0, len(own), _ESSAYS_AT_ONCE):
                batch = own[start : start + _ESSAYS_AT_ONCE]
                parts.append(model.score(rows.iloc[batch], readings.at(batch), ratings))
        table = rows[["essay_id", "prompt"]].join(pd.concat(parts)).reset_index(drop=True)
        reasons = table["reasons"] if review_budget is None else within_budget(table, review_budget)
        table = table.assign(review=reasons.map(bool), reason=reasons.map("; ".join))
        has_people = ratings or rows["human"].notna().any()
        return table[[*COLUMNS, *self.scorers, *([MACHINE_SCORE] if has_people else [])]]

    def _prompt_model(self, prompt: str) -> PromptModel:
        record = self.manifest.prompts[prompt]
        state = from_bytes(self.files[record.file])["integrator"]
        return PromptModel(record, restored_integrator(state, record.scale, record.decision))

    def _laid_out(self, essays: NewEssays) -> pd.DataFrame:
        """Each row with the `model` that scores it, and its outside predictions."""
        if essays.table and not self.manifest.pooled and (essays.rows["prompt"] == "").all():
            refuse_unnamed_prompts(essays.table)
        rows = essays.rows.assign(model=self._placed(essays.rows["prompt"], essays.source))
        rows["prompt"] = rows["prompt"].mask(rows["prompt"] == "", rows["model"]).fillna("")
        for name, column in self.outside.items():
            if essays.table is None or not (found := essays.table.find(column)):
                raise UserError(
                    f"The model joins predictions made elsewhere. Give {essays.source} a column {column!r}."
                )
            rows[f"outside {name}"] = essays.table.numbers_or_gaps(found)
        return rows

    def _placed(self, prompts: pd.Series, source: Path) -> pd.Series:
        known = list(self.manifest.prompts)
        if len(known) == 1 and (self.manifest.pooled or known == [ONLY_PROMPT]):
            return pd.Series(known[0], index=prompts.index)
        by_name = {name.casefold(): name for name in known} | {name: name for name in known}
        if len(known) == 1:
            by_name[""] = known[0]
        placed = prompts.map(by_name).fillna(prompts.str.casefold().map(by_name))
        unknown = listed(natural_order(prompts[placed.isna()]))
        if placed.isna().all():
            given = (
                f"has the prompts {unknown}"
                if (prompts != "").any()
                else "doesn't say which each essay answers"
            )
            raise UserError(
                f"The model has the prompts {listed(known, most=20)}, and {source} {given}. "
                "Name the column with --prompt, or one prompt for all with --as-prompt."
            )
        if placed.isna().any():
            logger.warning("%s: the model has no prompt %s, so those essays get no score.", source, unknown)
        return placed

    def _ratings(self, essays: NewEssays, rows: pd.DataFrame) -> dict[object, list[Rating]]:
        """The individual ratings by row, once they and the human scores are found to be on their scales."""
        ratings: dict[object, list[Rating]] = defaultdict(list)
        for prompt, own in rows.groupby("model"):
            record = self.manifest.prompts[str(prompt)]
            given, scale = (
                essays.ratings[essays.ratings["row"].isin(own.index)],
                record.rating_scale or record.scale,
            )
            _refuse_off_scale(essays, own["human"].dropna(), record.scale)
            _refuse_off_scale(essays, given.set_index("row")["rating"], scale)
            place = {rater.name: place for place, rater in enumerate(record.raters)}
            if strangers := natural_order(set(given["rater"]) - place.keys()):
                logger.info(
                    "Prompt %r: raters taken to be typical, being new: %s.", prompt, listed(strangers)
                )
            for row, rater, category in zip(
                given["row"], given["rater"], scale.category(given["rating"]), strict=True
            ):
                ratings[row].append(Rating(place.get(rater), int(category)))
        return dict(ratings)


def _refuse_off_scale(essays: NewEssays, scores: pd.Series, scale: Scale) -> None:
    if len(off := scores[~scale.contains(scores)]):
        raise UserError(
            f"Essay {essays.rows['essay_id'][off.index[0]]!r} of {essays.source} has the human score "
            f"{off.iloc[0]:g}, which is not on the model's scale for it, {scale}. "
            "Mend it, or if the rubric has that score, train again with --scale."
        )
