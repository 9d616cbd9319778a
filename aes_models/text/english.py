"""What English dictionaries say of a word, and its part of speech. All the data ships with the libraries."""

import math
import re
from dataclasses import dataclass
from functools import cache, lru_cache

import simplemma
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from spellchecker import SpellChecker

_VOWEL_RUN = re.compile(r"[aeiouy]+")
_SILENT_ENDING = re.compile(r"(?:[^laeiouy]e|[^tdaeiouy]ed|[^scxzghlaeiouy]es)$")


@dataclass(frozen=True)
class Word:
    misspelt: bool
    stem: str  # of the corrected spelling
    lemma: str
    syllables: int
    rarity: float  # -log10 of the corrected spelling's share of running text; NaN if it has none
    is_stop_word: bool


@cache
def _speller() -> SpellChecker:
    return SpellChecker(distance=1)


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english")


def is_in_dictionary(word: str) -> bool:
    return word in _speller()


def share_of_running_text(word: str) -> float:
    return _speller().word_usage_frequency(word)


def without_dictionary(word: str) -> Word:
    """Stands in for `look_up` in other languages. A word's opening letters serve as its stem."""
    return Word(misspelt=False, stem=word[:5], lemma=word, syllables=1, rarity=math.nan, is_stop_word=False)


@lru_cache(maxsize=200_000)
def look_up(word: str) -> Word:
    """Describe a lower-case word. Numbers and masked names are never misspelt."""
    speller = _speller()
    bare = word.removesuffix("'s")
    misspelt = bare.replace("'", "").isalpha() and bare not in speller
    # Sorted, because the library breaks ties in the order of a set, which differs between processes.
    candidates = sorted(speller.candidates(bare) or ()) if misspelt else []
    corrected = max(candidates, key=speller.__getitem__, default=bare)
    share = share_of_running_text(corrected)
    return Word(
        misspelt=misspelt,
        stem=_stemmer().stemWord(corrected),
        lemma=simplemma.lemmatize(corrected, lang="en"),
        syllables=max(1, len(_VOWEL_RUN.findall(corrected)) - bool(_SILENT_ENDING.search(corrected))),
        rarity=-math.log10(share) if share else math.nan,
        is_stop_word=corrected in ENGLISH_STOP_WORDS,
    )


def parts_of_speech(sentence: list[str]) -> list[str]:
    """A Penn Treebank tag for each token, from textblob's pattern tagger."""
    from textblob.en import parser  # A second to import, and not needed once the work is cached.

    return ["NNP" if token[0] == "@" else tag for token, tag in parser.find_tags(sentence)]
