"""Fitting one scorer for a saved model: once without each fold, and once for keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from aes_models.plugin_sources import InFile, Installed
from aes_models.plugins import Plugin
from pipeline.deployment.kept_fit import KeptFit
from pipeline.deployment.manifest import ScorerRecord
from pipeline.deployment.probes import PROBES
from pipeline.deployment.training_set import TrainingSet
from pipeline.fitting.cached_fits import run_fits
from pipeline.fitting.fit import Fit
from pipeline.fitting.languages import scorer_by_prompt
from pipeline.settings import Settings

_FEWEST_TO_STOP_ON = 80  # on fewer essays, the best round is a matter of luck
# How far a probe's prediction may move, in standard deviations of the scores. Processors differ in how
# they round an encoder's 16-bit states, and from GPUs in all they do.
_TOLERANCE, _ROUGH_TOLERANCE = 1e-4, 0.05


@dataclass(frozen=True)
class FittedScorer:
    record: ScorerRecord  # its files are not yet named
    out_of_fold: NDArray[np.float64]
    fits: list[bytes]


def fit_scorer(
    name: str, sets: Sequence[TrainingSet], settings: Settings, english: Mapping[str, bool]
) -> list[FittedScorer]:
    """One for each prompt."""
    if outside := settings.outside(name):
        joined = [outside.of(each.essays[["essay_id"]]) for each in sets]
        for each, predictions in zip(sets, joined, strict=True):
            outside.check(predictions, each.essays["human"], each.prompt, each.scale)
        record = ScorerRecord(kind="outside", source=outside.column)
        return [FittedScorer(record, predictions.to_numpy(float), []) for predictions in joined]
    scorers = scorer_by_prompt(name, settings, english)
    plans = [_plan(name, scorers[each.prompt], each, settings.learns_from_ratings(name)) for each in sets]
    results = iter(run_fits(name, [fit for plan in plans for fit in plan], settings.jobs))
    return [
        _collected(plan, [next(results) for _ in plan], each) for plan, each in zip(plans, sets, strict=True)
    ]


def _plan(name: str, scorer: Any, given: TrainingSet, from_ratings: bool) -> list[Fit]:
    # A scorer that is a mean of networks anyway keeps the folds' networks: that is a third of the work.
    keeps_folds = "networks" in scorer.get_params()
    if keeps_folds:
        scorer = clone(scorer).set_params(networks=-(-scorer.networks // given.n_folds))
    essays, stops = given.essays, _stopping_essays(scorer, given)
    texts = [*essays["text"], *PROBES]
    fits: list[Fit] = []
    for fold in [*range(given.n_folds), *([] if keeps_folds else [None])]:
        splits = np.where(essays["fold"] == fold, "test", np.where(stops, "dev", "train"))
        targets = np.full(len(essays), np.nan)
        for part in filter(np.any, (splits == "train", splits == "dev")):
            targets[part] = given.targets(part) if from_ratings else essays["human"][part]
        fits.append(
            (KeptFit if keeps_folds or fold is None else Fit)(
                where=f"{name}, prompt {given.prompt!r}" + ("" if fold is None else f", fold {fold}"),
                scorer=scorer,
                texts=texts,
                splits=np.append(splits, ["test"] * len(PROBES)),
                targets=np.append(targets, [np.nan] * len(PROBES)),
                prompt_text=given.prompt_text,
            )
        )
    return fits


def _stopping_essays(scorer: Any, given: TrainingSet) -> NDArray[np.bool_]:
    stops = given.essays["stops"].to_numpy()
    if isinstance(scorer, Plugin):
        return stops & has_fit_parameter(scorer.build(), "dev")
    stops_early = has_fit_parameter(scorer, "dev") and getattr(scorer, "fine_tune", True)
    return stops & (stops_early and stops.sum() >= _FEWEST_TO_STOP_ON)


def _collected(plan: Sequence[Fit], results: Sequence[Any], given: TrainingSet) -> FittedScorer:
    predicted = np.full((len(plan), len(given.essays) + len(PROBES)), np.nan)
    kept = {}
    for place, (fit, result) in enumerate(zip(plan, results, strict=True)):
        if isinstance(fit, KeptFit):
            result, kept[place] = result
        predicted[place, fit.splits != "train"] = result
    scorer = plan[0].scorer
    lasting = scorer.lasting_settings() if hasattr(scorer, "lasting_settings") else {}
    is_rough = scorer.wants_gpu() or (lasting and not getattr(scorer, "fine_tune", False))
    record = ScorerRecord(
        **_described(scorer, lasting),
        probe_scores=predicted[list(kept), -len(PROBES) :].mean(axis=0).tolist(),
        tolerance=(_ROUGH_TOLERANCE if is_rough else _TOLERANCE) * given.essays["human"].std(),
    )
    out_of_fold = predicted[given.essays["fold"], np.arange(len(given.essays))]
    return FittedScorer(record, out_of_fold, list(kept.values()))


def _described(scorer: Any, lasting: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(scorer, Plugin):
        return {"kind": "built-in", "settings": scorer.get_params() | lasting}
    source = scorer.source
    typed: str | None
    if isinstance(source, InFile):
        typed = ":".join(filter(None, [source.path.name, source.name]))
    else:
        typed = source.name if isinstance(source, Installed) else None
    return {"kind": "plugin", "settings": {"english": scorer.english} | lasting, "source": typed}
