"""Ratings as the Stan programs take them: each distinct pattern of scores once."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from irt.ratings import Ratings

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Patterns:
    """The distinct sets of entries among some groups, in order of first appearance."""

    entries: list[tuple[int, ...]]  # each pattern's entries, sorted
    groups: NDArray[np.int64]  # the groups that have any entry, sorted
    of_group: NDArray[np.int64]  # the pattern of each of those groups

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.of_group)

    @property
    def flat(self) -> NDArray[np.int64]:
        return np.fromiter(chain.from_iterable(self.entries), np.int64)

    @property
    def first(self) -> NDArray[np.int64]:
        """Where each pattern starts in `flat`, and where the next would, counted from 1 as Stan does."""
        return np.cumsum([1, *map(len, self.entries)])

    def matrix(self, n_entries: int) -> csr_array:
        """(patterns, possible entries): 1 where the pattern has the entry."""
        flat = self.flat
        return csr_array((np.ones(len(flat)), flat, self.first - 1), (len(self.entries), n_entries))


def find_patterns(group: NDArray[np.int64], entry: NDArray[np.int64]) -> Patterns:
    """Collect the entries of each group, and merge the groups whose entries are the same."""
    order = np.lexsort((entry, group))
    groups, starts = np.unique(group[order], return_index=True)
    flat = entry[order].tolist()
    entries, of_group = _number(tuple(flat[a:b]) for a, b in pairwise([*starts.tolist(), len(flat)]))
    return Patterns(entries, groups, of_group)


def rating_patterns(ratings: Ratings) -> tuple[Patterns, dict[str, Any]]:
    """The examinees' patterns of scores on one item, and those as `include/regression_data.stan` has them."""
    n_categories = ratings.n_categories
    _, cell_rater, cell = ratings.cells()
    entry = cell * n_categories + ratings.score
    patterns = find_patterns(ratings.examinee, entry)
    _, design = _number(tuple(code // n_categories for code in codes) for codes in patterns.entries)
    flat = patterns.flat
    return patterns, {
        "n_categories": n_categories,
        "n_raters": ratings.n_raters,
        "n_cells": len(cell_rater),
        "cell_rater": cell_rater + 1,
        "tally": np.bincount(entry, minlength=len(cell_rater) * n_categories).reshape(-1, n_categories),
        "n_patterns": len(patterns.entries),
        "n_entries": len(flat),
        "first": patterns.first,
        "cell": flat // n_categories + 1,
        "score": flat % n_categories,
        "design": design + 1,
    }


def _number(keys: Iterable[Key]) -> tuple[list[Key], NDArray[np.int64]]:
    """The distinct keys in order of first appearance, and each key's place among them."""
    places: dict[Key, int] = {}
    numbers = [places.setdefault(key, len(places)) for key in keys]
    return list(places), np.array(numbers)
