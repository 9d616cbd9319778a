"""How a prompt's essays use words, and how far one more essay follows them. Words are kept as hashes."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aes_models.text.english import share_of_running_text
from aes_models.text.tokens import is_word, lower_tokens

Array = NDArray[np.float64]

_LEAST_ESSAYS = 2  # what one essay alone says is neither usage nor ours to keep
_PAIR_SMOOTHING = 0.5
_RAREST = 1e-6  # the least share of running text that any word is given
_BACKGROUND_SHARE = 0.3  # of any essay's words, this many owe nothing to the prompt
_KEYWORD_ESSAYS, _KEYWORD_LOG_RATIO = 0.1, 1.5
_GROWTH = 0.7  # an essay's distinct words grow with this power of its length (Heaps' law)


@dataclass(frozen=True)
class Words:
    """One essay."""

    codes: NDArray[np.uint32]  # each word, in order
    distinct: NDArray[np.uint32]  # sorted, without numbers and masked names
    commonness: Array  # of each distinct word: its share of the language's running text

    @classmethod
    def of(cls, text: str, english: bool) -> Self:
        words = [token for token in lower_tokens(text) if is_word(token)]
        distinct = {_code(word): _commonness(word, english) for word in set(words) if word[0].isalpha()}
        order = sorted(distinct)
        return cls(
            np.array([_code(word) for word in words], dtype=np.uint32),
            np.array(order, dtype=np.uint32),
            np.array([distinct[code] for code in order]),
        )

    def pairs(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint32]]:
        """The hash, the first word and the second word of each distinct pair of neighbours."""
        first, second = self.codes[:-1], self.codes[1:]
        hashes, places = np.unique(first * np.uint32(0x9E3779B1) + second, return_index=True)
        return hashes, first[places], second[places]


@dataclass(frozen=True)
class Counts:
    """A number for each of some sorted hashes, and 0 for any other."""

    hashes: NDArray[np.uint32]
    values: NDArray[Any]

    @classmethod
    def tally(cls, parts: Sequence[NDArray[np.uint32]]) -> Self:
        hashes, counts = np.unique(np.concatenate(parts), return_counts=True)
        return cls(hashes, counts.astype(np.int32))

    def of(self, hashes: NDArray[np.uint32]) -> Array:
        if not len(self.hashes):
            return np.zeros(len(hashes))
        places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.values[places], 0.0)

    def only(self, hashes: NDArray[np.uint32]) -> Self:
        return type(self)(hashes, self.of(hashes).astype(self.values.dtype))

    def at_least(self, least: float) -> Self:
        return type(self)(self.hashes[self.values >= least], self.values[self.values >= least])


@dataclass(frozen=True)
class Usage:
    uses: Counts  # how often each word occurs
    as_first: Counts  # how many of the essays' distinct pairs it opens...
    as_second: Counts  # ...and closes
    pairs: Counts  # how many essays have each pair
    keyness: Counts  # how much commoner each keyword is here than in the language
    keyword_rates: Counts  # an essay of n words lacks one with probability exp(-rate n^_GROWTH)

    @classmethod
    def of(cls, essays: Sequence[Words]) -> Self:
        pairs, firsts, seconds = zip(*(essay.pairs() for essay in essays), strict=True)
        in_essays = Counts.tally([np.unique(essay.codes) for essay in essays]).at_least(_LEAST_ESSAYS)
        uses = Counts.tally([essay.codes for essay in essays]).only(in_essays.hashes)

        spelt, places = np.unique(np.concatenate([essay.distinct for essay in essays]), return_index=True)
        commonness = np.concatenate([essay.commonness for essay in essays])[places]
        ratio = uses.of(spelt) / max(uses.values.sum(), 1) / commonness
        is_key = (in_essays.of(spelt) >= _KEYWORD_ESSAYS * len(essays)) & (ratio > np.exp(_KEYWORD_LOG_RATIO))
        keywords = spelt[is_key]
        mean_size = np.mean([len(essay.codes) ** _GROWTH for essay in essays]) or 1
        return cls(
            uses=uses,
            as_first=Counts.tally(firsts).only(uses.hashes),
            as_second=Counts.tally(seconds).only(uses.hashes),
            pairs=Counts.tally(pairs).at_least(_LEAST_ESSAYS),
            keyness=Counts(keywords, np.log(ratio[is_key]) - _KEYWORD_LOG_RATIO),
            keyword_rates=Counts(
                keywords, -np.log1p(-in_essays.of(keywords) / (len(essays) + 1)) / mean_size
            ),
        )

    def known_share(self, essay: Words) -> float:
        return _mean(self.uses.of(essay.codes) > 0)

    def word_order(self, essay: Words) -> float:
        """The mean log ratio of how often the essay's neighbours meet to how often they would by chance."""
        pairs, first, second = essay.pairs()
        by_chance = self.as_first.of(first) * self.as_second.of(second) / max(self.as_first.values.sum(), 1)
        return _mean(np.log((self.pairs.of(pairs) + _PAIR_SMOOTHING) / (by_chance + _PAIR_SMOOTHING)))

    def topicality(self, essay: Words) -> float:
        """The mean log ratio of its words' likelihood under this prompt to that in the language at large."""
        share = self.uses.of(essay.distinct) / max(self.uses.values.sum(), 1) + _RAREST
        return _mean(np.log(_BACKGROUND_SHARE + (1 - _BACKGROUND_SHARE) * share / essay.commonness))

    def keyword_coverage(self, essay: Words) -> float:
        """The keywords that the essay has, over those expected of an essay of its length."""
        chance = -np.expm1(-self.keyword_rates.values * len(essay.codes) ** _GROWTH)
        weights = self.keyness.values * chance
        expected = weights @ chance
        return float(weights @ np.isin(self.keyness.hashes, essay.distinct) / expected) if expected else 0.0


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if len(values) else 0.0


def _code(word: str) -> int:
    return zlib.crc32(word.encode())


@lru_cache(maxsize=200_000)
def _commonness(word: str, english: bool) -> float:
    # Without a dictionary, length stands in: short words are the common ones in every language.
    return _RAREST + (share_of_running_text(word) if english else 10 ** (-1.2 - 0.45 * len(word)))
