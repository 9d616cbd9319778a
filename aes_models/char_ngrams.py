"""A string kernel scorer, after Cozma, Butnaru and Ionescu (2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PositiveInt

from aes_models.gaussian_process import Blocks, KernelSum
from aes_models.scorer import Scorer, settings
from aes_models.standardise import ClippedScaler
from aes_models.state import State
from aes_models.text.analysis import Analysis
from aes_models.text.ngrams import Bag, bag_of_codes, commonest, count_matrix
from aes_models.text.shared import Representation


@dataclass(frozen=True)
class Characters(Representation[Bag]):
    longest: int

    def compute(self, text: str) -> Bag:
        codes = np.array([ord(character) for character in " ".join(text.lower().split())], dtype=np.uint64)
        return bag_of_codes(codes, range(1, self.longest + 1))


@settings
class CharNgrams(Scorer):
    """A Gaussian process over the character n-grams that essays share, and hand-made features.

    It looks for the `vocabulary` commonest n-grams of up to `longest` characters, so it sees word endings,
    punctuation and misspellings.
    """

    longest: PositiveInt = 5
    vocabulary: PositiveInt = 20_000
    english: bool = True

    def representations(self) -> Sequence[Representation[Any]]:
        return Analysis(self.english), Characters(self.longest)

    def fit(self, texts: Sequence[str], scores: ArrayLike) -> Self:
        self.vocabulary_ = commonest(
            Characters(self.longest).sample(texts, self.random_state), self.vocabulary
        )
        blocks = self._blocks(texts)
        self.scaler_ = ClippedScaler().fit(blocks[0])
        process = KernelSum(expand=self._expanded, random_state=self.random_state)
        self.process_ = process.fit(blocks, np.asarray(scores, dtype=float))
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.process_.predict(self._blocks(texts))

    def state(self) -> State:
        return {
            "vocabulary": self.vocabulary_,
            "scaler": self.scaler_.state(),
            "process": self.process_.state(),
        }

    def restore(self, state: State) -> Self:
        self.vocabulary_, self.scaler_ = state["vocabulary"], ClippedScaler().restore(state["scaler"])
        self.process_ = KernelSum(expand=self._expanded).restore(state["process"])
        return self

    def _blocks(self, texts: Sequence[str]) -> Blocks:
        """The features, and a bit for each n-gram of the vocabulary."""
        bits = Characters(self.longest).matrix(
            texts, lambda bags: np.packbits((count_matrix(bags, self.vocabulary_) > 0).toarray(), axis=1)
        )
        return [Analysis(self.english).features_of(texts), bits]

    def _expanded(self, blocks: Blocks) -> Blocks:
        features, bits = blocks
        present = np.unpackbits(bits, axis=1, count=len(self.vocabulary_))
        to_unit_length = 1 / np.sqrt(np.maximum(present.sum(axis=1, keepdims=True), 1))
        return [self.scaler_.transform(features), present * to_unit_length.astype(np.float32)]
