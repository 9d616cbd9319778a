"""The Python API of `aes-irt raters`: ratings in, an analysis out."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from irt.caseloads import Caseloads
from irt.errors import SizeError
from irt.fit import RaterFit
from irt.nuts import Nuts
from irt.priors import FacetsPriors, HrmPriors
from pipeline.data.ratings import RatingColumns, as_names, read_rating_table
from pipeline.data.settings import ScaleDeclaration
from pipeline.errors import UserError
from pipeline.raters import summaries
from pipeline.raters.attention import NOT_FAULTS, Flag, flag_raters
from pipeline.raters.calibration import Calibration
from pipeline.raters.settings import DEFAULT_STEPS, FitName, ModelName, StepsName, priors_for
from pipeline.raters.study import Study
from pipeline.raters.tables import Tables

logger = logging.getLogger(__name__)

DEFAULT_NUTS = Nuts(chains=4)


@dataclass(frozen=True, kw_only=True, repr=False)
class Analysis:
    """Each table is what `write` saves under its name. docs/raters.md explains their columns."""

    raters: pd.DataFrame
    examinees: pd.DataFrame
    items: pd.DataFrame
    steps: pd.DataFrame
    categories: pd.DataFrame
    reliability: pd.DataFrame
    models: pd.DataFrame  # this model first
    bias: pd.DataFrame | None  # with several items
    consensus: pd.DataFrame | None  # HRM
    rating_probabilities: pd.DataFrame | None  # HRM
    flags: list[Flag]
    calibration: Calibration
    fit: RaterFit[Any]
    priors: FacetsPriors | HrmPriors
    study: Study
    is_contradicted: bool  # by the shared examinees: thetas and fair scores cannot be compared across raters
    thinly_linked: list[str]  # raters
    ratings_file: Path | None
    anchor_file: Path | None

    @property
    def needing_attention(self) -> set[str]:
        return {flag.rater for flag in self.flags if flag.kind not in NOT_FAULTS}

    def write(self, out: Path | str) -> None:
        """The tables as CSV files, calibration.json, report.html and, after NUTS, draws.npz."""
        from pipeline.raters.outputs import write_analysis

        write_analysis(self, Path(out))

    def to_arviz(self) -> Any:
        """NUTS's draws as ArviZ's DataTree, labelled by rater and item. Needs `pip install arviz-base`."""
        if not self.fit.draws:
            raise UserError('Only a fit with fit="nuts" has draws.')
        draws, coords = self.fit.draws, {"rater": self.study.raters, "item": self.study.items}
        dims = {name: ["rater"] for name in ("severity", "consistency", "shift", "scale")}
        dims |= {name: ["item"] for name in ("difficulty", "discrimination")}
        # Constants would only fill ArviZ's summaries with NaN.
        posterior = {name: x for name, x in draws.posterior.items() if (np.ptp(x, axis=(0, 1)) > 0).any()}
        return import_module("arviz_base").from_dict(
            {"posterior": posterior, "sample_stats": draws.sample_stats}, coords=coords, dims=dims
        )


def analyse_raters(
    ratings: pd.DataFrame | Path | str,
    model: ModelName | None = None,
    *,
    steps: StepsName | None = None,
    fit: FitName | Nuts = "mode",
    priors: Mapping[str, float | str] | None = None,
    anchor: Calibration | Path | str | None = None,
    compare: bool = False,
    scales: ScaleDeclaration = None,
    prompts: Sequence[str] | str | None = None,
    seed: int = 0,
    **columns: Any,
) -> Analysis:
    """Fit a rater model: the anchor's, or else MFRM by default. `columns` are those of `RatingColumns`.

    >>> scores = {"essay_id": [1, 2, 3, 4], "ann": [1, 2, 2, 3], "bo": [2, 3, 2, 3]}
    >>> raters = analyse_raters(pd.DataFrame(scores), raters=["ann", "bo"]).raters
    >>> raters.loc[raters["severity"].idxmax(), "rater"]
    'ann'
    """
    earlier = Calibration.load(Path(anchor)) if isinstance(anchor, Path | str) else anchor
    model, steps = _choose(model, steps, earlier)
    if earlier and (compare or scales):
        raise UserError("An anchor fixes the model and the scales. Drop --compare and --scale, or --anchor.")
    if not isinstance(fit, Nuts) and fit not in get_args(FitName):
        raise UserError(f"There is no fit {fit!r}. Choose mode or nuts.")
    chosen_priors = priors_for(model, priors or {})
    source = ratings if isinstance(ratings, pd.DataFrame) else Path(ratings)
    known_scales = earlier.scales if earlier else None
    table = read_rating_table(
        source, RatingColumns(**columns), scales, known_scales=known_scales, prompts=as_names(prompts)
    )

    nuts = fit if isinstance(fit, Nuts) else DEFAULT_NUTS if fit == "nuts" else None

    def tables_of(study: Study) -> Tables:
        return Tables(study, study.fit(model, steps, chosen_priors, nuts, seed), steps)

    tables = tables_of(study := Study.of(table, earlier))
    if tables.leniency.is_contradicted and model != "hrm":
        with suppress(SizeError):  # then the contradiction stands, and is reported
            tables = tables_of(replace(study, caseloads=Caseloads.of(study.ratings, study.groups)))
    study, fitted = tables.study, tables.fit
    if tables.leniency.is_contradicted:
        logger.warning("Work was not dealt at random: do not compare thetas or fair scores across raters.")
    flags = flag_raters(tables)
    models = [summaries.model_row(study, model, steps, fitted)]
    models += summaries.rival_rows(study, model, steps, seed) if compare else []
    if (n_groups := tables.raters["group"].nunique()) > 1:
        logger.warning(
            "The raters are in %d disconnected groups: compare them only within a group.", n_groups
        )
    return Analysis(
        raters=_with_flags(tables.raters, flags),
        examinees=tables.examinees,
        items=tables.items.reset_index(drop=True),
        steps=tables.steps.reset_index(drop=True),
        categories=tables.categories,
        reliability=summaries.reliability(tables),
        models=pd.DataFrame(models),
        bias=tables.bias if len(tables.items) > 1 else None,
        consensus=tables.consensus.reset_index(drop=True) if tables.is_hrm else None,
        rating_probabilities=tables.rating_probabilities if tables.is_hrm else None,
        flags=flags,
        calibration=Calibration(
            model=model,
            steps=steps,
            raters=study.raters,
            scales=study.scales,
            parameters=fitted.parameters,
            groups=study.groups.tolist(),
            pool=study.pool,
            item_groups=study.item_groups.tolist(),
            n_ratings=study.n_ratings,
        ),
        fit=fitted,
        priors=chosen_priors,
        study=study,
        is_contradicted=tables.leniency.is_contradicted,
        thinly_linked=np.array(study.raters)[tables.leniency.is_thinly_linked].tolist(),
        ratings_file=source.resolve() if isinstance(source, Path) else None,
        anchor_file=Path(anchor).resolve() if isinstance(anchor, Path | str) else None,
    )


def _choose(
    model: ModelName | None, steps: StepsName | None, anchor: Calibration | None
) -> tuple[ModelName, StepsName]:
    if anchor:
        if (model or anchor.model, steps or anchor.steps) != (anchor.model, anchor.steps):
            raise UserError(
                f"The anchor was fitted with --model {anchor.model} --steps {anchor.steps}. Use the same."
            )
        return anchor.model, anchor.steps
    model = model or "mfrm"
    if model not in DEFAULT_STEPS:
        raise UserError(f"There is no model {model!r}. Choose from {', '.join(DEFAULT_STEPS)}.")
    allowed = ["item"] if model == "hrm" else get_args(StepsName)
    if steps and steps not in allowed:
        raise UserError(f"{model} cannot have --steps {steps}. Choose from {', '.join(allowed)}.")
    return model, steps or DEFAULT_STEPS[model]


def _with_flags(raters: pd.DataFrame, flags: list[Flag]) -> pd.DataFrame:
    kinds: dict[str, dict[str, None]] = defaultdict(dict)
    for flag in flags:
        kinds[flag.rater][flag.kind] = None
    return raters.assign(flags=["; ".join(kinds[rater]) for rater in raters["rater"]]).reset_index(drop=True)
