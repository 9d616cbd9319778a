"""Stan and NumPy against the papers' equations, written out term by term with nothing shared."""

from itertools import product
from math import exp, log, prod

import numpy as np
import pytest
from cmdstanpy import CmdStanModel
from scipy import stats
from scipy.integrate import quad
from scipy.linalg import null_space

from irt.facets import facets_model
from irt.hrm import hrm_model
from irt.latent_regression import regression_problem
from irt.layout import identity
from irt.plateaus import Plateaus
from irt.priors import FacetsPriors, HrmPriors, RegressionPriors
from irt.probabilities import ideal_posterior, regression_probabilities, theta_posterior
from irt.quadrature import Grid
from irt.ratings import Ratings
from irt.residuals import predictive_probabilities
from irt.toolchain import executable

GRID = Grid(385)
K = 4


def random_ratings(categories, n_raters=3):
    """With missing cells, repeated patterns and an examinee whom nobody rated."""
    rng = np.random.default_rng(1)
    table = rng.integers(np.array(categories)[:, None], size=(7, len(categories), n_raters)).astype(float)
    table[rng.random(table.shape) < 0.3] = np.nan
    table[3] = np.nan
    return Ratings.from_table(table[[0, 1, 2, 3, 4, 5, 6, 0, 0, 2]], categories)


def ratings_of(ratings, examinee):
    own = ratings.examinee == examinee
    return list(zip(ratings.item[own], ratings.rater[own], ratings.score[own], strict=True))


def centred(rng, *shape):
    values = rng.normal(0, 0.6, shape)
    return values - values.mean(axis=-1, keepdims=True)


def category_probability(score, theta, slope, location, steps, popularity=(0,) * K):
    """Aomi et al. equation 1; with slope 1, Patz et al. equation 4."""
    terms = [
        exp(popularity[k] + sum(slope * (theta - location - steps[m]) for m in range(k)))
        for k in range(1 + np.isfinite(steps).sum())
    ]
    return terms[score] / sum(terms)


def signal_probability(score, ideal, shift, scale, n_categories):
    """Patz et al. equation 3."""
    terms = [exp(-((k - (ideal + shift)) ** 2) / (2 * scale**2)) for k in range(n_categories)]
    return terms[score] / sum(terms)


def over_theta(function, mean=0.0, sd=1.0):
    def weighted(z):
        return function(mean + sd * z) * exp(-z * z / 2) / (2 * np.pi) ** 0.5

    return quad(weighted, -8, 8, epsabs=0, epsrel=1e-9)[0]


def normal(values, sd):
    return stats.norm.logpdf(values, 0, sd).sum()


def lognormal(values, sd):
    return stats.lognorm.logpdf(values, sd).sum()


def steps_prior(steps, priors):
    total = 0
    for row in {tuple(row[np.isfinite(row)]) for row in steps.reshape(-1, steps.shape[-1])}:
        if (n := len(row)) > 1:
            rung, basis = (np.arange(n) - (n - 1) / 2) / n, null_space(np.ones((1, n)))
            covariance = priors.step_roughness**2 / n * np.eye(n) + priors.step_span_sd**2 * np.outer(
                rung, rung
            )
            total += stats.multivariate_normal.logpdf(row @ basis, cov=basis.T @ covariance @ basis)
    return total


def assert_agree(problem, draw, brute_force, log_prior):
    """NumPy equals brute force; so does Stan, but for the priors' constants, which it drops."""
    stan = CmdStanModel(exe_file=executable("latent_regression"))
    gaps = []
    for seed in range(3):
        values = draw(np.random.default_rng(seed))
        expected = [log(brute_force(values, examinee)) for examinee in range(10)]
        numpy = problem.posterior(problem.read(values), GRID).log_likelihood
        np.testing.assert_allclose(numpy, expected, atol=2e-5)
        density = stan.log_prob(values, problem.data_on(GRID), jacobian=False, sig_figs=15)["lp__"].item()
        gaps.append(density - log_prior(values) - numpy.sum())
    assert np.ptp(gaps) < 1e-7


def random_point(model, seed):
    values = model.start + np.insert(np.random.default_rng(seed).normal(0, 0.3, model.n_free), 0, 0)
    return values, model.kind(**{name: x[..., 0] for name, x in model.quantities(values[:, None]).items()})


def assert_model_agrees(model, ratings, brute_force, log_prior):
    """NumPy equals brute force, Stan equals NumPy, and NumPy's derivatives are those of Stan's density."""
    stan, gaps = CmdStanModel(exe_file=executable(model.likelihood.program)), []
    data = model.stan_data(model.start, identity(model.n_free), GRID)
    for seed in range(2):
        values, parameters = random_point(model, seed)
        expected = [log(brute_force(parameters, ratings_of(ratings, examinee))) for examinee in range(10)]
        numpy = theta_posterior(parameters, ratings, GRID).log_likelihood
        np.testing.assert_allclose(numpy, expected, atol=2e-5)
        by_pattern = model.likelihood.posterior(values, GRID).log_likelihood
        assert model.likelihood.count @ by_pattern == pytest.approx(numpy.sum())
        density, *gradient = stan.log_prob({"free": (values - model.start)[1:]}, data, sig_figs=15).iloc[0]
        gaps.append(density - log_prior(parameters) - numpy.sum())
        derivatives = model.derivatives(values, GRID, observed=True)
        np.testing.assert_allclose(derivatives.gradient, gradient, atol=1e-7)
    assert np.ptp(gaps) < 1e-7
    direction = np.random.default_rng(5).normal(size=model.n_free)
    behind, ahead = (
        model.derivatives(values + step * np.r_[0, direction], GRID, observed=False).gradient
        for step in (-1e-5, 1e-5)
    )
    np.testing.assert_allclose(
        derivatives.observed @ direction, (behind - ahead) / 2e-5, rtol=1e-3, atol=1e-3
    )


def facets_probability(m, own):
    def probability(theta, item, rater, score):
        slope, location = (
            m.consistency[rater] * m.discrimination[item],
            m.severity[rater] + m.difficulty[item],
        )
        return category_probability(score, theta, slope, location, m.cell_steps[item, rater])

    return over_theta(
        lambda theta: prod(probability(theta, *rating) for rating in own), m.theta_mean, m.theta_sd
    )


@pytest.mark.parametrize(
    ("categories", "steps"),
    [([4], "rater"), ([4, 4, 4], "shared"), ([4, 2, 3], "item"), ([3, 4, 3], "rater")],
)
@pytest.mark.parametrize("generalized", [False, True])
def test_facets(generalized, categories, steps):
    ratings = random_ratings(categories)
    priors = FacetsPriors(severity_sd=0.7, step_span_sd=2.0, median_consistency=1.7)

    def log_prior(m):
        unit, slopes = (1, m.consistency) if generalized else (m.theta_sd, m.theta_sd)
        return (
            normal(m.severity / unit, priors.severity_sd)
            + normal(np.log(slopes / 1.7), priors.log_consistency_sd)
            + steps_prior(m.steps / unit, priors)
            + normal(m.difficulty / unit, priors.difficulty_sd)
            + normal(np.log(m.discrimination), priors.log_discrimination_sd)
        )

    model = facets_model(ratings, priors, generalized=generalized, steps=steps)
    assert_model_agrees(model, ratings, facets_probability, log_prior)


def hrm_joint(m, own, ideals):
    """P(these ideal ratings, the examinee's ratings)."""

    def all_ideals(theta):
        return prod(
            category_probability(x, theta, 1, m.difficulty[i], m.steps[i]) for i, x in enumerate(ideals)
        )

    seen = prod(signal_probability(x, ideals[i], m.shift[r], m.scale[r], lengths(m)[i]) for i, r, x in own)
    return seen * over_theta(all_ideals, m.theta_mean, m.theta_sd)


def lengths(m):
    return 1 + np.isfinite(m.steps).sum(axis=1)


def hrm_probability(m, own):
    return sum(hrm_joint(m, own, ideals) for ideals in product(*map(range, lengths(m))))


@pytest.mark.parametrize("categories", [[4], [3, 4]])
def test_hrm(categories):
    ratings, priors = random_ratings(categories), HrmPriors(shift_sd=0.5)

    def log_prior(m):
        return (
            normal(m.shift, priors.shift_sd)
            + normal(m.shift.mean(), priors.mean_shift_sd)
            + normal(np.log(m.scale), priors.log_scale_sd)
            + normal(m.difficulty / m.theta_sd, priors.difficulty_sd)
            + steps_prior(m.steps / m.theta_sd, priors)
            + normal(np.log(m.theta_sd), priors.log_theta_sd_sd)
        )

    assert_model_agrees(hrm_model(ratings, priors), ratings, hrm_probability, log_prior)


def test_a_plateau_s_coordinates_are_a_change_of_variables():
    ratings = random_ratings([3, 4])
    model, plateaus = (
        hrm_model(ratings, HrmPriors()),
        Plateaus(np.array([[1], [1 + ratings.n_raters]]), np.array([2.0])),
    )
    stan, origin, places = CmdStanModel(exe_file=executable("hrm")), model.start, plateaus.places.ravel()

    def density(free, *coordinates):
        data = model.stan_data(origin, identity(model.n_free), GRID, *coordinates)
        return stan.log_prob({"free": free[1:]}, data, sig_figs=15)["lp__"].item()

    for steps in ([0, 0], [2, 0.3], [-0.2, 1.5]):
        free = np.zeros(len(origin))
        free[places] = steps
        nudged = (origin + free)[:, None] + np.c_[
            np.zeros(len(origin)), 1e-7 * np.eye(len(origin))[:, places]
        ]
        values = plateaus.values(nudged, origin)
        jacobian = abs(np.linalg.det((values[places, 1:] - values[places, :1]) / 1e-7))
        assert density(free, plateaus) == pytest.approx(density(values[:, 0] - origin) + log(jacobian))


@pytest.mark.parametrize("name", ["mfrm", "hrm"])
def test_an_anchored_model(name):
    def build(ratings, anchor=None):
        if name == "hrm":
            return hrm_model(ratings, HrmPriors(), anchor)
        return facets_model(ratings, FacetsPriors(), generalized=False, steps="item", anchor=anchor)

    anchor, ratings = random_point(build(random_ratings([3, 2], n_raters=2)), 7)[1], random_ratings([3, 2])

    def log_prior(m):
        population = normal(m.theta_mean / anchor.theta_sd, 3) + normal(
            np.log(m.theta_sd / anchor.theta_sd), 0.5
        )
        if name == "hrm":
            return population + normal(m.shift[2], 3) + normal(np.log(m.scale[2]), 1)
        return population + normal(m.severity[2] / anchor.theta_sd, 3)

    brute_force = hrm_probability if name == "hrm" else facets_probability
    assert_model_agrees(build(ratings, anchor), ratings, brute_force, log_prior)


def test_an_ideal_rating_is_informed_by_the_other_items_too():
    ratings = random_ratings([K, K])
    model, own = random_point(hrm_model(ratings, HrmPriors()), 0)[1], ratings_of(ratings, 0)
    joint = np.array([[hrm_joint(model, own, (first, second)) for second in range(K)] for first in range(K)])
    found = ideal_posterior(model, ratings, 1, GRID)
    np.testing.assert_allclose(found[0], joint.sum(axis=0) / joint.sum(), atol=1e-6)


@pytest.mark.parametrize("name", ["gmfrm", "hrm"])
def test_a_rating_is_predicted_from_the_others_alone(name):
    ratings = random_ratings([3, 4])
    if name == "hrm":
        model, probability = hrm_model(ratings, HrmPriors()), hrm_probability
    else:
        model, probability = (
            facets_model(ratings, FacetsPriors(), generalized=True, steps="rater"),
            facets_probability,
        )
    parameters = random_point(model, 0)[1]
    (item, rater, _), *others = ratings_of(ratings, 0)
    joint = np.array([probability(parameters, [(item, rater, k), *others]) for k in range(3)])
    found = predictive_probabilities(parameters, ratings, theta_posterior(parameters, ratings, GRID))
    np.testing.assert_allclose(found[0], [*joint / joint.sum(), 0], atol=1e-6)


@pytest.mark.parametrize("n_raters", [1, 3])
def test_latent_regression(n_raters):
    ratings, priors = random_ratings([K], n_raters), RegressionPriors()
    covariates = np.random.default_rng(2).normal(3, 2, (10, 2))
    standard = stats.zscore(covariates)
    problem = regression_problem(covariates, ratings, priors)

    def draw(rng):
        share, free = rng.dirichlet([2, 2]), rng.uniform(0.3, 0.6, int(n_raters > 1))
        residual_sd = free[0] if len(free) else problem.data["fixed_residual_sd"]
        return {
            "share": share,
            "weights": share * np.sqrt(1 - residual_sd**2) / (standard @ share).std(),
            "free_residual_sd": free,
            "residual_sd": residual_sd,
            "severity": rng.normal(0, 0.5, n_raters),
            "consistency": rng.uniform(0.5, 2, n_raters),
            "steps": centred(rng, n_raters, K - 1),
            "popularity": rng.normal(0, 0.5, (n_raters, K)),
        }

    def probability_of(v, examinee, own):
        def given(theta):
            return prod(
                category_probability(
                    x, theta, v["consistency"][r], v["severity"][r], v["steps"][r], v["popularity"][r]
                )
                for _, r, x in own
            )

        return over_theta(given, standard[examinee] @ v["weights"], v["residual_sd"])

    def log_prior(v):
        return (
            stats.dirichlet.logpdf(v["share"], problem.data["share_concentration"])
            + normal(v["severity"], priors.severity_sd)
            + lognormal(v["consistency"], priors.log_consistency_sd)
            + steps_prior(v["steps"], priors)
            + normal(v["popularity"], priors.popularity_sd)
        )

    assert_agree(problem, draw, lambda v, j: probability_of(v, j, ratings_of(ratings, j)), log_prior)
    values = draw(np.random.default_rng(0))
    predicted = regression_probabilities(problem.read(values), covariates, 0, GRID)[0]
    np.testing.assert_allclose(
        predicted, [probability_of(values, 0, [(0, 0, k)]) for k in range(K)], atol=1e-6
    )
