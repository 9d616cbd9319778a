import numpy as np
import pytest

from irt import quadrature, stan_run
from irt.errors import ConvergenceError
from irt.facets import fit_gmfrm, fit_mfrm
from irt.hrm import fit_hrm
from irt.latent_regression import fit_latent_regression
from irt.nuts import Nuts
from irt.priors import HrmPriors
from irt.ratings import Ratings
from irt.simulate import simulate_facets


@pytest.fixture
def ratings(mfrm_truth):
    return simulate_facets(mfrm_truth, 40, seed=0)[0]


def test_an_unfinished_search_is_an_error(ratings, monkeypatch):
    monkeypatch.setattr(stan_run, "MAX_ITERATIONS", 2)
    with pytest.raises(ConvergenceError, match="mode did not converge"):
        fit_gmfrm(ratings)


def test_a_grid_that_is_never_fine_enough_is_an_error(ratings, monkeypatch):
    monkeypatch.setattr(quadrature, "GRID_TOLERANCE", 0)
    monkeypatch.setattr(quadrature, "MAX_NODES", 200)
    with pytest.raises(ConvergenceError, match="too sharply"):
        fit_gmfrm(ratings)


def test_too_few_draws_are_an_error(ratings):
    with pytest.raises(ConvergenceError, match=r"bulk ESS \d+ .*Raise draws"):
        fit_mfrm(ratings, nuts=Nuts(draws=15))


def test_the_seed_decides_the_draws(ratings):
    first, again, other = (
        fit_mfrm(ratings, nuts=Nuts(draws=200), seed=seed).parameters for seed in (1, 1, 2)
    )
    assert first.theta_sd == again.theta_sd != other.theta_sd


@pytest.mark.parametrize("fit", [fit_mfrm, fit_gmfrm, fit_hrm])
def test_examinees_items_and_raters_without_ratings_keep_their_place(fit):
    table = np.random.default_rng(0).integers(3, size=(30, 3, 3)).astype(float)
    table[0], table[:, 1], table[:, :, 1] = np.nan, np.nan, np.nan
    found = fit(Ratings.from_table(table, 3)).parameters
    assert len(found.difficulty) == 3
    assert all(np.isfinite(value).all() for value in vars(found).values())


@pytest.mark.parametrize(
    ("table", "n_categories", "complaint"),
    [
        ([[0, 3]], 3, "score, numbered from 0 to 2"),
        ([[0, 0.5]], 3, "whole"),
        ([[np.nan]], 3, "no ratings"),
        ([[0]], 1, "two categories"),
    ],
)
def test_impossible_ratings_are_refused(table, n_categories, complaint):
    with pytest.raises(ValueError, match=complaint):
        Ratings.from_table(table, n_categories)


def test_an_impossible_prior_is_refused():
    with pytest.raises(ValueError, match="shift_sd must be a positive"):
        HrmPriors(shift_sd=0)


def test_missing_covariates_are_refused():
    with pytest.raises(ValueError, match="finite covariates"):
        fit_latent_regression(np.array([[1.0], [np.nan]]), Ratings.from_table([[0], [1]], 2))
