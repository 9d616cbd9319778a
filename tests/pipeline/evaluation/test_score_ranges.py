import numpy as np
import pytest

from pipeline.evaluation.score_ranges import shortest_run


@pytest.mark.parametrize("n_categories", [2, 5, 13])
def test_equals_a_search_of_every_run(n_categories):
    probabilities = np.random.default_rng(0).dirichlet(np.full(n_categories, 0.4), size=100)
    runs = [(first, last) for last in range(n_categories) for first in range(last + 1)]
    for row, *found in zip(probabilities, *shortest_run(probabilities), strict=True):
        held = {run: row[run[0] : run[1] + 1].sum() for run in runs}
        best = min((last - first, -mass, first, last) for (first, last), mass in held.items() if mass >= 0.9)
        assert tuple(found) == best[2:]


def test_exactly_the_mass_is_enough():
    assert np.ravel(shortest_run([[0.3, 0.6, 0.1]])).tolist() == [0, 1]


def test_no_essays():
    assert shortest_run(np.empty((0, 4)))[0].shape == (0,)
