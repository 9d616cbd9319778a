"""Scores with the luck of the draw taken out: of raters for an examinee, and of examinees for a rater."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from irt.connectivity import examinee_groups
from irt.layout import indicators
from irt.parameters import Facets, Hrm
from irt.probabilities import (
    ThetaPosterior,
    facets_log_probabilities,
    ideal_log_posterior,
    ideal_log_probabilities,
    signal_log_probabilities,
)
from irt.quadrature import Grid
from irt.ratings import Ratings

_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True)
class FairScores:
    """In categories."""

    examinees: NDArray[np.float64]  # (examinees, items): the mean score that the pool of raters would give
    raters: NDArray[np.float64]  # (items, raters): the mean score that a rater would give the population
    pool: NDArray[np.float64]  # (items,): likewise, for the pool
    ratings: NDArray[np.float64]  # (ratings,): the mean score that this rater would give this response

    @classmethod
    def of(
        cls,
        model: Facets | Hrm,
        ratings: Ratings,
        posterior: ThetaPosterior,
        pool: NDArray[np.int64],
        groups: NDArray[np.int64] | None = None,
    ) -> Self:
        """`pool` is (items, raters): how much each rater counts, such as their numbers of ratings.

        An examinee's pool is the part of it in their raters' group: nothing says how the rest would score.
        """
        groups = np.zeros(ratings.n_raters, dtype=np.int64) if groups is None else groups
        members, group = indicators(groups, groups.max() + 1).T, examinee_groups(ratings, groups)
        categories, shares = np.arange(ratings.n_categories), pool / pool.sum(axis=1, keepdims=True)
        population = np.exp(Grid(len(posterior.nodes)).log_weights())
        examinees, raters, by_rating = [], [], np.empty(len(ratings.score))
        for item, share in enumerate(shares):
            if isinstance(model, Hrm):  # through the ideal rating, since through theta would shrink twice
                expected = np.exp(signal_log_probabilities(model, item)) @ categories
                own = np.exp(ideal_log_posterior(model, ratings, item, posterior))
                everyone = population @ np.exp(ideal_log_probabilities(model, posterior.nodes, item))
            else:
                rater = np.arange(ratings.n_raters)[:, None]
                expected = np.exp(facets_log_probabilities(model, posterior.nodes, item, rater)) @ categories
                own, everyone = posterior.weights, population
            total = (members @ share)[:, None]
            of_group = members @ (share[:, None] * expected) / np.where(total > 0, total, 1)
            examinees.append((own * np.where(total > 0, of_group, share @ expected)[group]).sum(axis=1))
            given = np.flatnonzero(ratings.item == item)
            for part in np.array_split(given, 1 + len(given) * own.shape[1] // _ENTRIES_AT_ONCE):
                by_rating[part] = (own[ratings.examinee[part]] * expected[ratings.rater[part]]).sum(axis=1)
            raters.append(expected @ everyone)
        return cls(np.column_stack(examinees), np.array(raters), (shares * raters).sum(axis=1), by_rating)
