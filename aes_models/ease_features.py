"""The features of EASE (Phandi, Chai and Ng 2015)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from aes_models.standardise import ClippedScaler
from aes_models.state import State
from aes_models.text.analysis import Analysed, Analysis, feature_matrix
from aes_models.text.ngrams import Bag, commonest, count_matrix, essay_frequencies
from aes_models.text.shared import sampled_rows, take

ORIGINAL_FEATURES = ("characters", "words", "commas", "apostrophes", "sentence_ends", "word_length")
_USUAL_IN_ESSAYS = 3


class EaseFeatures:
    """Length and punctuation, unusual parts of speech, overlap with the prompt, and two selected bags."""

    def __init__(
        self,
        *,
        all_features: bool,
        candidates: int,
        selected: int,
        prompt_text: str | None,
        english: bool,
    ) -> None:
        self.all_features = all_features
        self.candidates = candidates
        self.selected = selected
        self.prompt_text = prompt_text
        self.english = english

    def fit_transform(
        self, texts: Sequence[str], scores: NDArray[np.float64], seed: int
    ) -> NDArray[np.float64]:
        rows = sampled_rows(len(texts), seed)
        sample = self._fit(Analysis(self.english).of(take(texts, rows)), scores[rows])
        x = sample if len(rows) == len(texts) else self.transform(texts)
        x[rows] = sample
        return x

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return Analysis(self.english).matrix(texts, self._rows)

    def state(self) -> State:
        usual = self.tags_.counts >= _USUAL_IN_ESSAYS
        return {
            "tags": {"hashes": self.tags_.hashes[usual], "counts": self.tags_.counts[usual]},
            "prompt_stems": self.prompt_stems_,
            "words": self.words_,
            "stems": self.stems_,
            "scaler": self.scaler_.state(),
        }

    def restore(self, state: State) -> Self:
        self.tags_, self.scaler_ = Bag(**state["tags"]), ClippedScaler().restore(state["scaler"])
        self.prompt_stems_, self.words_, self.stems_ = state["prompt_stems"], state["words"], state["stems"]
        return self

    def _fit(self, essays: Sequence[Analysed], scores: NDArray[np.float64]) -> NDArray[np.float64]:
        self.tags_ = essay_frequencies([essay.tags for essay in essays])
        self.prompt_stems_ = Analysis(self.english).compute(self.prompt_text or "").content_stems.hashes
        self.words_ = telling_ngrams([e.words for e in essays], scores, self.candidates, self.selected)
        self.stems_ = telling_ngrams([e.stems for e in essays], scores, self.candidates, self.selected)
        # A training essay must not vouch for its own n-grams, or they would look more usual than a new one's.
        dense = self._dense(essays, usual_in=_USUAL_IN_ESSAYS + 1)
        self.scaler_ = ClippedScaler().fit(dense)
        return np.hstack([self.scaler_.transform(dense), self._bags(essays)])

    def _rows(self, essays: Sequence[Analysed]) -> NDArray[np.float64]:
        dense = self._dense(essays, usual_in=_USUAL_IN_ESSAYS)
        return np.hstack([self.scaler_.transform(dense), self._bags(essays)])

    def _dense(self, essays: Sequence[Analysed], usual_in: int) -> NDArray[np.float64]:
        usual = self.tags_.hashes[self.tags_.counts >= usual_in]
        known_tags, all_tags = _hits([essay.tags for essay in essays], usual)
        shared, content = _hits([essay.content_stems for essay in essays], self.prompt_stems_)
        unusual = all_tags - known_tags
        shares = (unusual / np.maximum(all_tags, 1), shared / np.maximum(content, 1))
        made = feature_matrix(essays, None if self.all_features else ORIGINAL_FEATURES)
        return np.column_stack([made, np.sqrt(unusual), np.sqrt(shared), *shares])

    def _bags(self, essays: Sequence[Analysed]) -> NDArray[np.float64]:
        words = count_matrix([essay.words for essay in essays], self.words_)
        stems = count_matrix([essay.stems for essay in essays], self.stems_)
        return np.log1p(np.hstack([words.toarray(), stems.toarray()]))


def _hits(bags: Sequence[Bag], vocabulary: NDArray[np.uint32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many of each essay's n-grams are in the vocabulary, and how many it has."""
    return count_matrix(bags, vocabulary).sum(axis=1), np.array([bag.counts.sum() for bag in bags])


def telling_ngrams(
    bags: Sequence[Bag], scores: NDArray[np.float64], candidates: int, selected: int
) -> NDArray[np.uint32]:
    """Of the commonest n-grams, those that best tell high from low scores by Fisher's exact test."""
    vocabulary = commonest(bags, candidates)
    present = count_matrix(bags, vocabulary).toarray() > 0
    # Many essays sit on the median: put them on the side that leaves the halves most even.
    median = np.median(scores)
    high = min(scores > median, scores >= median, key=lambda side: abs(side.mean() - 0.5))
    in_high = present[high].sum(axis=0)
    chance = stats.hypergeom(len(scores), high.sum(), present.sum(axis=0))
    smaller_tail = np.minimum(chance.cdf(in_high), chance.sf(in_high - 1))
    return np.sort(vocabulary[np.argsort(smaller_tail, kind="stable")[:selected]])
