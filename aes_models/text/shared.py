"""How a scorer gets label-free text work without redoing it, and without holding all of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")
# Gives the value of one representation for each of some texts.
Lookup = Callable[[Sequence[str]], list[Any]]

# A value takes tens of kilobytes, so these two bound a fit's memory.
_MOST_IN_SAMPLE = 10_000
_ESSAYS_AT_ONCE = 1_000


class Representation(ABC, Generic[Value]):
    """A function of one essay's text alone. Subclasses are frozen dataclasses of their settings."""

    @abstractmethod
    def compute(self, text: str) -> Value: ...

    def version(self) -> str:
        """Whatever decides the values besides settings and code, such as the revision of a model."""
        return ""

    def wants_gpu(self) -> bool:
        return False

    def is_slow(self) -> bool:
        """If so, it is worth keeping even for essays that are only scored."""
        return False

    def of(self, texts: Iterable[str]) -> list[Value]:
        """One value per text: looked up if the texts know where, or else computed now."""
        if isinstance(texts, Texts) and self in texts.shared:
            return texts.shared[self](texts)
        return [self.compute(text) for text in texts]

    def in_batches(self, texts: Sequence[str]) -> Iterator[list[Value]]:
        for start in range(0, len(texts), _ESSAYS_AT_ONCE):
            yield self.of(take(texts, range(len(texts))[start : start + _ESSAYS_AT_ONCE]))

    def matrix(self, texts: Sequence[str], rows_of: Callable[[list[Value]], NDArray[Any]]) -> NDArray[Any]:
        """A row for each text, which `rows_of` makes from some values at a time."""
        whole, start = np.empty((0, 0)), 0
        for rows in map(rows_of, self.in_batches(texts)):
            if not start:
                whole = np.empty((len(texts), rows.shape[1]), rows.dtype)
            whole[start : start + len(rows)] = rows
            start += len(rows)
        return whole

    def sample(self, texts: Sequence[str], seed: int) -> list[Value]:
        """The values of the `sampled_rows`."""
        return self.of(take(texts, sampled_rows(len(texts), seed)))


class Texts(tuple[str, ...]):
    """A tuple of essays that knows where to look up some of their representations."""

    shared: dict[Representation[Any], Lookup]

    def __new__(
        cls, texts: Iterable[str], shared: Mapping[Representation[Any], Lookup] | None = None
    ) -> "Texts":
        self = super().__new__(cls, texts)
        self.shared = dict(shared or {})
        return self

    def remembering(self, kinds: Iterable[Representation[Any]]) -> "Texts":
        """From now on, each value of these representations stays in memory once it is computed."""
        for kind in kinds:
            self.shared.setdefault(kind, _Remembered(kind))
        return self


def take(texts: Sequence[str], rows: Iterable[int]) -> Texts:
    listed = texts if isinstance(texts, tuple | list) else list(texts)  # pandas would index by label
    return Texts([listed[row] for row in rows], texts.shared if isinstance(texts, Texts) else None)


def sampled_rows(n_essays: int, seed: int, most: int | None = None) -> NDArray[np.int64]:
    """In order: all the rows, or a random `most`; by default, ample to choose a vocabulary from."""
    return np.sort(np.random.default_rng(seed).permutation(n_essays)[: most or _MOST_IN_SAMPLE])


class _Remembered(dict[str, Any]):
    def __init__(self, kind: Representation[Any]) -> None:
        self.kind = kind

    def __missing__(self, text: str) -> Any:
        return self.setdefault(text, self.kind.compute(text))

    def __call__(self, texts: Sequence[str]) -> list[Any]:
        return [self[text] for text in texts]
