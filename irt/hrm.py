"""Fitting the hierarchical rater model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from irt.curves import Curves
from irt.errors import SizeError
from irt.fit import Quantities, RaterFit
from irt.fitting import fit_model
from irt.laplace import MAX_DENSE
from irt.layout import Block, Layout
from irt.likelihoods import HrmLikelihood
from irt.model import Model
from irt.nuts import Nuts
from irt.parameters import Hrm
from irt.plateaus import Plateaus
from irt.population import population_blocks
from irt.priors import HrmPriors
from irt.quadrature import Grid
from irt.ratings import Ratings
from irt.soundness import defies_laplace, is_on_plateau, withholding
from irt.starts import start_for
from irt.steps import StepSets


def fit_hrm(
    ratings: Ratings,
    *,
    priors: HrmPriors | None = None,
    anchor: Hrm | None = None,
    nuts: Nuts | None = None,
    seed: int = 0,
) -> RaterFit[Hrm]:
    """Raters see each response's ideal rating with a shift and noise (Patz et al., section 3.1).

    An `anchor` holds the items and the first raters at its values, and frees theta's mean.
    """
    fit = fit_model(hrm_model(ratings, priors or HrmPriors(), anchor), nuts, seed)
    return withholding(
        fit, defies_laplace(fit.parameters, ratings, fit.grid), len(anchor.shift) if anchor else 0
    )


def hrm_model(ratings: Ratings, priors: HrmPriors, anchor: Hrm | None = None) -> Model[Hrm]:
    """The items' locations are in standard deviations of theta, and `log_unit` turns them into logits."""
    sets = StepSets.by("item", ratings)
    layout = Layout(_blocks(ratings, priors, sets, anchor))
    if len(layout.start) - 1 > MAX_DENSE:
        raise SizeError(
            f"The HRM takes up to {MAX_DENSE:,} free parameters, two for each rater, and this design has "
            f"{len(layout.start) - 1:,}. Use mfrm, or gmfrm with shared steps."
        )
    item, rater, _ = ratings.cells()
    # Equation 3: the log odds of k against k - 1 are (ideal + shift - (k - 1/2)) / scale^2.
    halfway_totals = np.tile(np.arange(ratings.n_categories) ** 2 / 2, len(rater))
    log_precision = -2 * layout["log_scale"][rater]
    signal = Curves.around(
        -layout["shift"][rater],
        layout.constant(halfway_totals),
        log_slope=log_precision,
        log_unit=log_precision,
        n_open=ratings.categories[item],
    )
    first = np.zeros(ratings.n_items, dtype=int)
    ideal = Curves.around(
        layout["difficulty"] - layout["theta_mean"][first],
        layout["steps"],
        log_slope=(layout["log_unit"] + layout["log_spread"])[first],
        log_unit=layout["log_unit"][first],
        n_open=ratings.categories,
    )

    def quantities(values: NDArray[np.float64]) -> Quantities:
        logits = np.exp(layout["log_unit"] @ values)[0]
        return {
            "shift": layout["shift"] @ values,
            "scale": np.exp(layout["log_scale"] @ values),
            "difficulty": logits * (layout["difficulty"] @ values),
            "steps": logits * sets.steps(layout["steps"] @ values)[:, 0],
            "theta_sd": logits * np.exp(layout["log_spread"] @ values)[0],
            "theta_mean": logits * (layout["theta_mean"] @ values)[0],
        }

    def plateaus(values: NDArray[np.float64], grid: Grid) -> Plateaus:
        estimates: dict[str, Any] = {name: x[..., 0] for name, x in quantities(values[:, None]).items()}
        raters = np.flatnonzero(is_on_plateau(Hrm(**estimates), ratings, grid))
        raters = raters[raters >= (len(anchor.shift) if anchor else 0)]
        places = np.array([layout[name][raters].indices for name in ("shift", "log_scale")], np.int64)
        return Plateaus(places, np.log(ratings.rater_counts()[raters]))

    # Where the ends of the scale go unused, moving all ideal ratings up and all shifts down changes nothing.
    tie = np.full((int(anchor is None), ratings.n_raters), 1 / ratings.n_raters / priors.mean_shift_sd)
    return Model(
        likelihood=HrmLikelihood(ratings, signal, ideal),
        start=layout.start,
        prior=sparse.vstack([layout.prior, csr_array(tie) @ layout["shift"]], format="csr"),
        cap=layout.constant(np.zeros(1)),
        quantities=quantities,
        kind=Hrm,
        plateaus=plateaus,
    )


def _blocks(ratings: Ratings, priors: HrmPriors, sets: StepSets, anchor: Hrm | None) -> dict[str, Block]:
    by_item = start_for(ratings, ratings.item, ratings.n_items)
    log_scale = np.log(np.maximum(start_for(ratings, ratings.rater, ratings.n_raters).score_sd / 2, 0.5))
    # A rater's shift is judged on the items that the rater saw, and against the median rater,
    # because shifting everyone by part of a category leads to a worse mode.
    item_mean = by_item.mean_score / ratings.stretch
    excess = np.bincount(ratings.rater, ratings.score - item_mean[ratings.item], ratings.n_raters)
    shift = excess / (np.bincount(ratings.rater, minlength=ratings.n_raters) + 1)
    steps = by_item.steps_for(sets.n_categories)
    if anchor is None:
        return population_blocks(None, 1.0) | {
            "shift": Block.normal(shift - np.median(shift), priors.shift_sd),
            "log_scale": Block.normal(log_scale, priors.log_scale_sd),
            "difficulty": Block.normal(by_item.location, priors.difficulty_sd),
            "steps": sets.block(steps, priors),
            # One item cannot tell theta's spread from the steps.
            "log_unit": Block.normal(0.0, priors.log_theta_sd_sd, known=[0.0] * (ratings.n_items == 1)),
        }
    unit = anchor.theta_sd
    return population_blocks(anchor, unit) | {
        "shift": Block.normal(shift, priors.shift_sd, known=anchor.shift),
        "log_scale": Block.normal(log_scale, priors.log_scale_sd, known=np.log(anchor.scale)),
        "difficulty": Block.known(anchor.difficulty / unit),
        "steps": sets.block(steps, priors, anchor.steps[:, None] / unit),
        "log_unit": Block.known(np.log(unit)),
    }
