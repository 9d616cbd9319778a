"""One pass of linguistic analysis over an essay."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aes_models.text.english import look_up, parts_of_speech, without_dictionary
from aes_models.text.features import features
from aes_models.text.ngrams import Bag, bag_of_tokens
from aes_models.text.shared import Representation
from aes_models.text.tokens import is_word, sentences


@dataclass(frozen=True)
class Analysed:
    features: dict[str, float]
    words: Bag  # 1- and 2-grams of the lower-case tokens
    stems: Bag  # 1- and 2-grams of the spell-corrected, stemmed words
    content_stems: Bag  # single stems, without stop words
    tags: Bag  # 2- to 4-grams of the parts of speech


@dataclass(frozen=True)
class Analysis(Representation[Analysed]):
    """Unless `english`, it leaves out parts of speech, spelling, stop words and English formulas."""

    english: bool = True

    def compute(self, text: str) -> Analysed:
        split = sentences(text)
        tags = [tag for sentence in split for tag in parts_of_speech(sentence)] if self.english else []
        tokens = [token.lower() for sentence in split for token in sentence]
        describe = look_up if self.english else without_dictionary
        entries = [describe(token) for token in tokens if is_word(token)]
        return Analysed(
            features=features(text, split, tags, self.english),
            words=bag_of_tokens(tokens, range(1, 3)),
            stems=bag_of_tokens((entry.stem for entry in entries), range(1, 3)),
            content_stems=bag_of_tokens((e.stem for e in entries if not e.is_stop_word), range(1, 2)),
            tags=bag_of_tokens(tags, range(2, 5)),
        )

    def features_of(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.matrix(texts, feature_matrix)


def feature_matrix(essays: Sequence[Analysed], names: Sequence[str] | None = None) -> NDArray[np.float64]:
    """The named hand-made features, or all of them: essays by features."""
    return np.array([[essay.features[name] for name in names or essay.features] for essay in essays])
