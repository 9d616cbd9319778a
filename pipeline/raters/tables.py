"""A fit's results as tables, with the user's names and scales."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt.connectivity import examinee_groups
from irt.convergence import mixing
from irt.fair_scores import FairScores
from irt.fit import Z_95, RaterFit
from irt.parameters import Facets, Hrm
from irt.probabilities import ideal_log_posterior, signal_log_probabilities, theta_posterior
from irt.quadrature import GROWTH
from irt.rater_noise import log_noise
from irt.residuals import Residuals
from irt.scoring import theta_estimates
from pipeline.raters.leniency import Leniency
from pipeline.raters.median_rater import MedianRater
from pipeline.raters.settings import StepsName
from pipeline.raters.study import Study

_NUDGE = 0.01
_MOST_DRIFT = 5.0  # in logits, or for the HRM in categories


class Tables:
    """Rows are indexed by the study's numbers. A standard error is 0 where a value was held fixed."""

    def __init__(self, study: Study, fit: RaterFit[Any], steps: StepsName) -> None:
        self.study, self.fit, self._ratings = study, fit, study.ratings
        self.is_hrm = isinstance(fit.parameters, Hrm)
        self.location, self.precision = ("shift", "scale") if self.is_hrm else ("severity", "consistency")
        self.has_own_steps = steps == "rater"
        self._grid = fit.grid.finer(GROWTH)
        self._posterior = theta_posterior(fit.parameters, study.ratings, self._grid)
        self._fair = FairScores.of(fit.parameters, study.ratings, self._posterior, study.pool, study.groups)
        self.leniency = Leniency(study, self._fair)
        self.scores = study.scores(study.ratings.item, study.ratings.score)
        self.unsound = np.isin(np.arange(study.ratings.n_raters), fit.unsound)

    @cached_property
    def _residuals(self) -> Residuals:
        """Without any clear drift, which would make that rater and their partners look inconsistent."""
        model, posterior, found = self.fit.parameters, self._posterior, self.leniency.columns
        if self.study.anchor and (has_drifted := found["drift"].abs() > Z_95 * found["drift_se"]).any():
            nudged = FairScores.of(self._moved(_NUDGE), self._ratings, posterior, self.study.pool)
            slope = (Leniency(self.study, nudged).fair_average - self.leniency.fair_average) / _NUDGE
            move = (found["drift"] / slope).where(has_drifted, 0).clip(-_MOST_DRIFT, _MOST_DRIFT)
            model = self._moved(move.to_numpy())
            posterior = theta_posterior(model, self._ratings, self._grid)
        return Residuals.of(model, self._ratings, posterior)

    def _moved(self, by: float | NDArray[np.float64]) -> Facets | Hrm:
        model = self.fit.parameters
        return replace(model, **{self.location: getattr(model, self.location) + by})

    @cached_property
    def raters(self) -> pd.DataFrame:
        study, ratings, n = self.study, self._ratings, self._ratings.rater_counts()
        relative = f"relative_{self.location}"
        table = pd.DataFrame(
            {
                "rater": study.raters,
                "n": n,
                **self._estimates(self.location),
                **self._estimates(self.precision),
                relative: self.centred(getattr(self.fit.parameters, self.location)),
                f"{relative}_se": np.linalg.norm(self.centred(self.fit.deviations[self.location]), axis=1),
                **self._fit_statistics(ratings.rater, ratings.n_raters),
                "fair_average": self.leniency.fair_average,
                **{str(name): column for name, column in self.leniency.columns.items()},
                **(self._noise(n > 0) if self.has_own_steps else {}),
                "group": study.groups + 1,
                "anchored": np.arange(ratings.n_raters) < study.n_anchored,
            }
        )
        table.loc[self.unsound, f"{relative}_se"] = np.nan
        return table[n > 0]

    def _noise(self, is_present: NDArray[np.bool_]) -> dict[str, NDArray[np.float64]]:
        """The error variance, as a multiple of the median rater's."""
        values, deviations = log_noise(self.fit, self._ratings)
        median = MedianRater(values, self.study.groups, is_present)
        noise = np.exp(median.excess)
        return {"noise": noise, "noise_se": np.where(self.unsound, np.nan, noise * median.se(deviations))}

    def centred(self, by_rater: NDArray[np.float64]) -> NDArray[np.float64]:
        """Less the mean over the ratings of the rater's group."""
        weight = self._ratings.rater_counts() * np.where(self.unsound, 1e-6, 1) + 1e-12
        share = weight / np.bincount(self.study.groups, weight)[self.study.groups]
        means = np.zeros((self.study.groups.max() + 1, *by_rater.shape[1:]))
        np.add.at(means, self.study.groups, (share * by_rater.T).T)
        return by_rater - means[self.study.groups]

    @cached_property
    def examinees(self) -> pd.DataFrame:
        ratings, study = self._ratings, self.study
        theta, se = theta_estimates(self.fit, ratings, self._posterior)
        n = np.bincount(ratings.examinee)
        item_group = np.zeros(ratings.n_examinees, dtype=int)
        item_group[ratings.examinee] = study.item_groups[ratings.item]
        fair = study.scores(np.arange(ratings.n_items), self._fair.examinees)
        return pd.DataFrame(
            {
                "essay_id": study.examinees,
                "theta": theta,
                "se": se,
                "fair_score": fair.mean(axis=1, where=item_group[:, None] == study.item_groups),
                "mean_score": np.bincount(ratings.examinee, self.scores) / n,
                "n": n,
                "group": examinee_groups(ratings, study.groups) + 1,
            }
        )

    @cached_property
    def items(self) -> pd.DataFrame:
        ratings = self._ratings
        table = pd.DataFrame(
            {
                "item": self.study.items,
                "n": ratings.cell_counts().sum(axis=1),
                **self._estimates("difficulty"),
                **({} if self.is_hrm else self._estimates("discrimination")),
                **self._fit_statistics(ratings.item, ratings.n_items),
                "fair_average": self.study.scores(np.arange(ratings.n_items), self._fair.pool),
                "scale": [str(scale) for scale in self.study.scales.values()],
                "group": self.study.item_groups + 1,
            }
        )
        return table[table["n"] > 0]

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The step up to each score. `item` or `rater` is empty where they all share it."""
        study, steps = self.study, self.fit.parameters.steps
        steps = steps[:, None] if self.is_hrm else np.array(steps, ndmin=3)
        item, rater, step = np.indices(steps.shape).reshape(3, -1)
        by_item = steps.shape[0] > 1 or len(set(study.scales.values())) > 1
        columns = {name.replace("steps", "step"): values for name, values in self._estimates("steps").items()}
        table = pd.DataFrame({"item": item, "rater": rater, "score": step + 1, **columns}).dropna(
            subset="step"
        )
        if by_item and steps.shape[0] == 1:  # scales of one length, with different scores
            table = pd.concat([table.assign(item=number) for number in range(len(study.items))])
        if steps.shape[1] > 1:
            table = table[self._ratings.rater_counts()[table["rater"]] > 0]
        return table.assign(
            item=np.array(study.items)[table["item"]] if by_item else "",
            rater=np.array(study.raters)[table["rater"]] if steps.shape[1] > 1 else "",
            score=study.scores(table["item"], table["score"]),
        )

    @cached_property
    def categories(self) -> pd.DataFrame:
        """How often each rater gave each score, and to examinees of what mean theta."""
        ratings, theta = self._ratings, self.examinees["theta"].to_numpy()
        given = {
            "item": ratings.item,
            "rater": ratings.rater,
            "score": self.scores,
            "theta": theta[ratings.examinee],
        }
        by_score = pd.DataFrame(given).groupby(["item", "rater", "score"], as_index=False)
        return self._named(by_score.agg(n=("theta", "size"), mean_theta=("theta", "mean")))

    @cached_property
    def bias(self) -> pd.DataFrame:
        """By how many points a rater's scores on an item exceed what their other scores suggest."""
        item, rater, cell = self._ratings.cells()
        found, step = (
            self._residuals.by(cell, len(item)),
            self.study.scores(item, 1) - self.study.scores(item, 0),
        )
        n = np.bincount(cell)
        overall = self._residuals.by(self._ratings.rater, self._ratings.n_raters).mean
        bias = found.mean - overall[rater]
        columns = {"n": n, "bias": step * bias, "se": step * found.mean_se, "z": bias / found.mean_se}
        return self._named(pd.DataFrame({"rater": rater, "item": item, **columns}))

    @cached_property
    def consensus(self) -> pd.DataFrame:
        """HRM: the likeliest ideal rating of each response that was rated."""
        ratings, parts = self._ratings, []
        for item in np.unique(ratings.item):
            rated = np.unique(ratings.examinee[ratings.item == item])
            ideal = np.exp(ideal_log_posterior(self.fit.parameters, ratings, item, self._posterior)[rated])
            columns = {
                "essay_id": np.array(self.study.examinees)[rated],
                "item": self.study.items[item],
                "consensus": self.study.scores(item, ideal.argmax(axis=1)),
                "probability": ideal.max(axis=1),
                "expected": self.study.scores(item, ideal @ np.arange(ratings.n_categories)),
            }
            parts.append(pd.DataFrame(columns, index=rated))
        return pd.concat(parts).sort_index(kind="stable")

    @cached_property
    def rating_probabilities(self) -> pd.DataFrame:
        """HRM: P(score | ideal rating) for each rater, on each distinct scale."""
        parts, raters = [], self.raters.index.to_numpy()
        for scale, item in {scale: item for item, scale in enumerate(self.study.scales.values())}.items():
            length = scale.n_categories
            matrices = np.exp(signal_log_probabilities(self.fit.parameters, item))[raters, :length, :length]
            rater, ideal, score = np.indices(matrices.shape).reshape(3, -1)
            columns = {
                "ideal": scale.score(ideal),
                "score": scale.score(score),
                "probability": matrices.ravel(),
            }
            names = np.array(self.study.raters)[raters[rater]]
            parts.append(pd.DataFrame({"rater": names, "scale": str(scale), **columns}))
        return pd.concat(parts, ignore_index=True)

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        items, raters = np.array(self.study.items), np.array(self.study.raters)
        return table.assign(item=items[table["item"]], rater=raters[table["rater"]])

    def _estimates(self, name: str) -> dict[str, NDArray[np.float64]]:
        lower, upper = self.fit.interval(name)
        columns = {
            "": getattr(self.fit.parameters, name),
            "_se": self.fit.se(name),
            "_lower": lower,
            "_upper": upper,
        }
        if self.fit.draws:
            draws = self.fit.draws.posterior[name]
            columns["_r_hat"], columns["_ess"] = mixing(
                draws.reshape(*draws.shape[:2], -1).transpose(2, 0, 1)
            )
        return {name + suffix: np.ravel(values) for suffix, values in columns.items()}

    def _fit_statistics(self, group: NDArray[np.int64], n_groups: int) -> dict[str, NDArray[np.float64]]:
        found, n = self._residuals.by(group, n_groups), np.bincount(group, minlength=n_groups)
        mean_score = np.bincount(group, self.scores, n_groups) / np.maximum(n, 1)
        return {
            "infit": found.infit,
            "infit_z": found.infit_z,
            "outfit": found.outfit,
            "mean_score": mean_score,
        }
