"""The evenly stepped scale on which a prompt is scored."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_CATEGORIES = 201
FARTHEST_PREDICTION = 1.0  # in spans beyond a scale; further off, it is a code such as -99


@dataclass(frozen=True)
class Scale:
    """Scores from `low` to `high` in steps of `step`. Models count its points from 0: the categories."""

    low: float
    high: float
    step: float = 1.0

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `LOW:HIGH` or `LOW:HIGH:STEP`, such as `0:60`, `1:5:0.5` or `1:4:1/3`."""
        try:
            scale = cls(*(float(Fraction(part)) for part in text.split(":")))
        except (ArithmeticError, TypeError, ValueError):
            raise ValueError(f"{text!r} is not a scale: write LOW:HIGH[:STEP], as 0:60 or 1:5:0.5") from None
        if not 0 < scale.step <= scale.high - scale.low:
            raise ValueError(f"scale {text!r} must rise from LOW to HIGH by a positive STEP")
        if (scale.high - scale.low) / scale.step > MAX_CATEGORIES - 0.5:
            raise ValueError(f"scale {text!r} has over {MAX_CATEGORIES} points: use a wider step")
        if not scale.contains(scale.high):
            raise ValueError(f"scale {text!r} does not reach HIGH in whole steps: mend HIGH or STEP")
        return scale

    @classmethod
    def spanning(cls, scores: ArrayLike) -> Self:
        """The scale with the fewest points that holds `scores`, of which at least two differ."""
        points = np.unique(np.asarray(scores, dtype=float))
        gaps = [Fraction(gap).limit_denominator(1000) for gap in np.diff(points)]
        denominator = math.lcm(*(gap.denominator for gap in gaps))
        step = math.gcd(*(int(gap * denominator) for gap in gaps)) / denominator
        return cls(float(points[0]), float(points[-1]), max(step, 0.001))

    @classmethod
    def fitting(cls, scores: ArrayLike) -> Self | None:
        """As `spanning`, or None if the scores fit no even scale of 2 to `MAX_CATEGORIES` points."""
        seen = np.unique(np.asarray(scores, dtype=float))
        if not 2 <= len(seen) <= MAX_CATEGORIES:
            return None
        scale = cls.spanning(seen)
        return scale if scale.n_categories <= MAX_CATEGORIES and scale.contains(seen).all() else None

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + (f" by {self.step:g}" if self.step != 1 else "")

    @property
    def n_categories(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    @property
    def points(self) -> NDArray[np.float64]:
        return self.score(np.arange(self.n_categories))

    def position(self, scores: ArrayLike) -> NDArray[np.float64]:
        """Steps above the lowest score, neither rounded nor clipped."""
        return (np.asarray(scores, dtype=float) - self.low) / self.step

    def category(self, scores: ArrayLike) -> NDArray[np.int64]:
        """The nearest category; halves go up, and scores off either end go to that end."""
        return np.clip(np.floor(self.position(scores) + 0.5), 0, self.n_categories - 1).astype(np.int64)

    def score(self, positions: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `position`."""
        # Rounding keeps 3 * 0.1 equal to the 0.3 that the user typed.
        return np.round(self.low + self.step * np.asarray(positions, dtype=float), 10)

    def nearest(self, scores: ArrayLike) -> NDArray[np.float64]:
        """The nearest point of the scale."""
        return self.score(self.category(scores))

    def is_near(self, scores: ArrayLike, share: float) -> NDArray[np.bool_]:
        """Whether each score is less than `share` of the scale's span, or than a step, beyond its ends."""
        span = self.n_categories - 1
        return np.abs(self.position(scores) - span / 2) < span / 2 + max(1, share * span)

    def contains(self, scores: ArrayLike) -> NDArray[np.bool_]:
        """Whether each score is a point of the scale."""
        return np.abs(self.position(scores) - self.category(scores)) < 1e-4
