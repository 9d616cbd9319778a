"""Who gave which score to whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Ratings:
    """Ratings in long form: four arrays of equal length, all counted from 0. Any cells may be missing."""

    examinee: NDArray[np.int64]
    item: NDArray[np.int64]
    rater: NDArray[np.int64]
    score: NDArray[np.int64]
    shape: tuple[int, int, int]  # examinees, items, raters
    n_categories: int  # the whole scale, used or not
    item_categories: tuple[int, ...] | None = None  # where some items have fewer than that

    def __post_init__(self) -> None:
        if self.categories.min(initial=2) < 2:
            raise ValueError("A scale needs at least two categories.")
        if not len(self.score):
            raise ValueError("There are no ratings.")
        limits = (*self.shape, self.n_categories)
        for name, limit in zip(("examinee", "item", "rater", "score"), limits, strict=True):
            column = getattr(self, name)
            if len(column) != len(self.score) or column.min() < 0 or column.max() >= limit:
                raise ValueError(f"Each rating needs its {name}, numbered from 0 to {limit - 1}.")
        if len(self.categories) != self.n_items or self.categories.max() != self.n_categories:
            raise ValueError("Give each item's number of categories; the largest is n_categories.")
        if (self.score >= self.categories[self.item]).any():
            raise ValueError("A score is past the top of its item's scale.")

    @classmethod
    def from_table(cls, scores: ArrayLike, n_categories: int | Sequence[int]) -> Self:
        """From (examinees, raters) or (examinees, items, raters) scores, NaN where there is none."""
        table = np.asarray(scores, dtype=float)
        if table.ndim == 2:
            table = table[:, None, :]
        examinee, item, rater = np.nonzero(~np.isnan(table))
        given = table[examinee, item, rater]
        if (given != np.round(given)).any():
            raise ValueError("Scores must be whole category numbers.")
        by_item = tuple(np.broadcast_to(n_categories, table.shape[1]).tolist())
        return cls(examinee, item, rater, given.astype(np.int64), table.shape, max(by_item), by_item)

    @property
    def n_examinees(self) -> int:
        return self.shape[0]

    @property
    def n_items(self) -> int:
        return self.shape[1]

    @property
    def n_raters(self) -> int:
        return self.shape[2]

    @property
    def categories(self) -> NDArray[np.int64]:
        """(items,): the length of each item's scale."""
        return np.array(self.item_categories or [self.n_categories] * self.n_items)

    @property
    def stretch(self) -> NDArray[np.float64]:
        """(items,): the factor that makes each item's scale as long as the longest."""
        return (self.n_categories - 1) / (self.categories - 1)

    def rater_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.rater, minlength=self.n_raters)

    def cell_counts(self) -> NDArray[np.int64]:
        """(items, raters): the numbers of ratings."""
        cell = self.item * self.n_raters + self.rater
        return np.bincount(cell, minlength=self.n_items * self.n_raters).reshape(self.n_items, -1)

    def cells(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """The item and the rater of each (item, rater) pair that occurs, then each rating's pair."""
        return self._cells

    @cached_property
    def _cells(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        pairs, cell = np.unique(self.item * self.n_raters + self.rater, return_inverse=True)
        return pairs // self.n_raters, pairs % self.n_raters, cell
