import numpy as np
import pytest

from pipeline.fitting.targets import steadier_target


@pytest.fixture
def rated():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=2000)
    return quality, np.round(3 + quality[:, None] + 0.5 * rng.normal(size=(2000, 2)))


def test_a_sum_of_ratings_is_already_steady(rated):
    ratings = rated[1]
    assert np.allclose(steadier_target(ratings.sum(axis=1), ratings), ratings.sum(axis=1))


@pytest.mark.parametrize("resolve", [lambda both: both[:, 0], lambda both: both.max(axis=1)])
def test_one_rating_gives_way_to_a_target_nearer_the_truth_on_the_same_scale(rated, resolve):
    quality, ratings = rated
    scores = resolve(ratings)
    target = steadier_target(scores, ratings)
    assert np.corrcoef(target, quality)[0, 1] > np.corrcoef(scores, quality)[0, 1] + 0.01
    assert np.allclose([target.mean(), target.std()], [scores.mean(), scores.std()])


def test_scores_stay_where_ratings_are_single_or_of_something_else(rated):
    ratings = rated[1]
    scores = ratings[:, 0].copy()
    assert np.array_equal(steadier_target(scores, ratings[::-1]), scores)
    ratings[:100, 1] = np.nan
    assert np.array_equal(steadier_target(scores, ratings)[:100], scores[:100])
