"""A table of ratings numbered for the models, and a model fitted to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from irt.caseloads import Caseloads
from irt.connectivity import item_groups, rater_groups
from irt.errors import IrtError
from irt.facets import fit_gmfrm, fit_mfrm
from irt.fit import RaterFit
from irt.hrm import fit_hrm
from irt.nuts import Nuts
from irt.ratings import Ratings
from irt.scoring import held_fit
from pipeline.data.ratings import RatingTable
from pipeline.data.scale import Scale
from pipeline.data.wording import listed, natural_order
from pipeline.errors import UserError
from pipeline.raters.calibration import Calibration
from pipeline.raters.settings import ModelName, StepsName

_FITTERS: dict[ModelName, Any] = {"mfrm": fit_mfrm, "gmfrm": fit_gmfrm, "hrm": fit_hrm}


@dataclass(frozen=True)
class Study:
    """An anchor's items and raters come first, whether or not they rated this time."""

    ratings: Ratings
    examinees: list[str]
    raters: list[str]
    scales: dict[str, Scale]  # by item
    anchor: Calibration | None
    caseloads: Caseloads | None = None  # where work was not dealt at random; the HRM cannot allow for them

    @classmethod
    def of(cls, table: RatingTable, anchor: Calibration | None = None) -> Self:
        rows, present = table.rows, natural_order(table.rows["rater"].unique())
        scales, raters = table.scales, present
        if anchor:
            if set(anchor.raters).isdisjoint(present):
                raise UserError(
                    f"None of these raters ({listed(present)}) is in the anchor ({listed(anchor.raters)}), "
                    "so nothing links them. Add ratings by anchored raters, or fit without --anchor."
                )
            scales, raters = anchor.scales, list(dict.fromkeys([*anchor.raters, *present]))
        examinee, examinees = pd.factorize(rows["essay_id"])
        item = pd.Index(list(scales)).get_indexer(pd.Index(rows["item"]))
        score = np.zeros(len(rows), dtype=np.int64)
        for number, scale in enumerate(scales.values()):
            score[item == number] = scale.category(rows["score"].to_numpy()[item == number])
        lengths = tuple(scale.n_categories for scale in scales.values())
        rater = pd.Index(raters).get_indexer(pd.Index(rows["rater"]))
        shape = (len(examinees), len(scales), len(raters))
        ratings = Ratings(examinee, item, rater, score, shape, max(lengths), lengths)
        study = cls(ratings, examinees.tolist(), raters, scales, anchor)
        if anchor:
            _refuse_joining(anchor, study.groups, present)
        return study

    @property
    def items(self) -> list[str]:
        return list(self.scales)

    @property
    def n_anchored(self) -> int:
        return len(self.anchor.raters) if self.anchor else 0

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        if not self.anchor:
            return rater_groups(self.ratings)
        return rater_groups(self.ratings, self.anchor.groups, self.anchor.pool)

    @cached_property
    def item_groups(self) -> NDArray[np.int64]:
        return np.array(self.anchor.item_groups) if self.anchor else item_groups(self.ratings)

    @cached_property
    def pool(self) -> NDArray[np.int64]:
        """New raters stay out of an anchored group's pool, so that fair scores keep their meaning."""
        pool = self.ratings.cell_counts() * ~np.isin(self.groups, self.groups[: self.n_anchored])
        if self.anchor:
            pool[:, : self.n_anchored] = self.anchor.pool
        return pool

    @cached_property
    def n_ratings(self) -> list[int]:
        """Behind each rater's values: for an anchored rater, those of the calibration."""
        new = self.ratings.rater_counts()[self.n_anchored :].tolist()
        return [*(self.anchor.n_ratings if self.anchor else []), *new]

    @cached_property
    def score_sd(self) -> float:
        """Within items. At least a quarter of a step, since a small batch may have no spread."""
        scores = pd.Series(self.scores(self.ratings.item, self.ratings.score))
        sd = (scores - scores.groupby(self.ratings.item).transform("mean")).std(ddof=0)
        return max(float(sd), min(scale.step for scale in self.scales.values()) / 4)

    def scores(self, item: ArrayLike, category: ArrayLike) -> NDArray[np.float64]:
        """On the user's scales. The arguments broadcast."""
        low, step = np.array([(scale.low, scale.step) for scale in self.scales.values()]).T
        return np.round(low[np.asarray(item)] + step[np.asarray(item)] * np.asarray(category), 10)

    def fit(
        self,
        model: ModelName,
        steps: StepsName,
        priors: object = None,
        nuts: Nuts | None = None,
        seed: int = 0,
    ) -> RaterFit[Any]:
        known = self.anchor.parameters if self.anchor else None
        options = {} if model == "hrm" else {"steps": steps, "caseloads": self.caseloads}
        try:
            if known and self.n_anchored == len(self.raters):
                return held_fit(known, self.ratings)
            return _FITTERS[model](self.ratings, priors=priors, anchor=known, nuts=nuts, seed=seed, **options)
        except IrtError as error:
            raise UserError(f"{model}: {error}") from error


def _refuse_joining(anchor: Calibration, groups: NDArray[np.int64], present: list[str]) -> None:
    raters = pd.DataFrame({"name": anchor.raters, "then": anchor.groups, "now": groups[: len(anchor.raters)]})
    for _, joined in raters[raters["name"].isin(present)].drop_duplicates("then").groupby("now"):
        if len(joined) > 1:
            raise UserError(
                f"These ratings link raters {listed(joined['name'])}, who were calibrated in disconnected "
                "groups, so their anchored values are not on one scale. Put the earlier ratings and these "
                "in one table, and fit it without --anchor."
            )
