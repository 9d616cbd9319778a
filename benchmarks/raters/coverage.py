"""How often 95% intervals hold the true value, over simulated sets that each have their own true values."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.raters.measuring import parser
from irt.facets import fit_gmfrm, fit_mfrm
from irt.fit import Z_95
from irt.hrm import fit_hrm
from irt.nuts import Nuts
from irt.parameters import Facets, Hrm
from irt.probabilities import theta_posterior
from irt.scoring import theta_estimates
from irt.simulate import simulate_facets, simulate_hrm
from irt.soundness import defies_laplace, is_near_perfect

N_EXAMINEES, N_ITEMS, N_RATERS, RATERS_EACH = 300, 3, 6, 3
KINDS = {
    "mfrm": ["severity", "difficulty", "steps", "theta_sd"],
    "gmfrm": ["severity", "consistency", "difficulty", "discrimination", "steps"],
    "hrm": ["shift", "scale", "difficulty", "steps", "theta_sd"],
}


def draw_truth(
    model: str, rng: np.random.Generator, n_items: int = N_ITEMS, n_raters: int = N_RATERS
) -> Facets | Hrm:
    """Five categories. HRM's last rater is near-perfect."""

    def centred(sd: float, *shape: int) -> np.ndarray:
        values = rng.normal(0, sd, shape)
        return values - values.mean(axis=-1, keepdims=True)

    ladder = np.linspace(-1.5, 1.5, 4)
    if model == "hrm":
        return Hrm(
            shift=rng.uniform(-0.3, 0.3, n_raters),
            scale=np.append(rng.uniform(0.4, 0.8, n_raters - 1), 0.08),
            difficulty=rng.normal(0, 0.7, n_items),
            steps=1.5 * ladder + centred(0.4, n_items, 4),
            theta_sd=rng.uniform(1.2, 2),
        )
    generalized = model == "gmfrm"
    return Facets(
        severity=rng.normal(0, 0.5, n_raters),
        consistency=np.exp(generalized * rng.normal(0.4, 0.35, n_raters)),
        steps=ladder + centred(0.3, n_raters if generalized else 1, 4),
        difficulty=centred(0.4, n_items),
        discrimination=np.exp(generalized * centred(0.2, n_items)),
        theta_sd=1.0 if generalized else rng.uniform(1, 2),
    )


def rows(model: str, n_sets: int, nuts: Nuts | None) -> Iterator[list[str]]:
    simulate = simulate_hrm if model == "hrm" else simulate_facets
    fit_model = {"mfrm": fit_mfrm, "gmfrm": fit_gmfrm, "hrm": fit_hrm}[model]
    shares = defaultdict(list)
    for seed in range(n_sets):
        truth = draw_truth(model, np.random.default_rng([1, seed]))
        ratings, theta = simulate(truth, N_EXAMINEES, seed=seed, raters_each=RATERS_EACH)
        fit = fit_model(ratings, nuts=nuts)
        for name in KINDS[model]:
            lower, upper = fit.interval(name)
            inside = np.ravel((lower <= getattr(truth, name)) & (getattr(truth, name) <= upper))
            counted = np.ravel(np.isfinite(lower))
            counted[-1] &= name not in ("shift", "scale")
            shares[f"{name} covered"].extend(inside[counted])
        mean, sd = theta_estimates(fit, ratings, theta_posterior(fit.parameters, ratings, fit.grid))
        shares["theta covered"].extend(abs(mean - theta) < Z_95 * sd)
        if model == "hrm":
            for text, check in [
                ("called near-perfect", is_near_perfect),
                ("given no Laplace SE", defies_laplace),
            ]:
                *ordinary, last = check(fit.parameters, ratings, fit.grid)
                shares[f"near-perfect raters {text}"].append(last)
                shares[f"other raters {text}"].extend(ordinary)
    return ([model, name, f"{np.mean(hits):.1%}", f"{len(hits):,}"] for name, hits in shares.items())


if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--sets", type=int, default=200)
    arguments.add_argument("--fit", choices=["mode", "nuts"], default="mode")
    arguments.add_argument("--models", default=",".join(KINDS))
    given = arguments.parse_args()
    sampler = Nuts() if given.fit == "nuts" else None
    found = (row for model in given.models.split(",") for row in rows(model, given.sets, sampler))
    print_table(["Model", "What", "Share", "Of"], found)
