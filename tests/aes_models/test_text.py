import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from aes_models.ease_features import telling_ngrams
from aes_models.text.analysis import Analysis
from aes_models.text.ngrams import bag_of_tokens, commonest, count_matrix
from aes_models.text.tokens import sentences

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(st.lists(st.sampled_from("abcd"), max_size=30))
def test_hashed_ngrams_count_as_plain_ones_do(tokens):
    plain = Counter(tuple(tokens[at : at + n]) for n in (2, 3, 4) for at in range(len(tokens) - n + 1))
    assert sorted(bag_of_tokens(tokens, range(2, 5)).counts) == sorted(plain.values())


def test_a_vocabulary_holds_what_occurs_in_most_essays():
    bags = [bag_of_tokens(text.split(), range(1, 2)) for text in ["a b b", "a c c c c", "a a b"]]
    columns = count_matrix(bags, commonest(bags, 2)).toarray().T.tolist()
    assert sorted(columns) == [[1, 1, 2], [2, 0, 1]]


def test_ngrams_are_selected_by_fishers_exact_test():
    rng = np.random.default_rng(0)
    scores = rng.permutation(np.repeat([1.0, 2.0], 40))
    present = rng.random((80, 30)) < 0.5 + np.outer(scores - 1.5, np.linspace(-0.6, 0.6, 30))
    bags = [bag_of_tokens(map(str, np.flatnonzero(row)), range(1, 2)) for row in present]

    def p_value(has):
        return fisher_exact(np.histogram2d(has, scores, bins=2)[0]).pvalue

    chosen = count_matrix(bags, telling_ngrams(bags, scores, 30, 8)).toarray().T
    assert np.allclose(
        sorted(map(p_value, chosen)), sorted(map(p_value, present.T * 1))[:8], rtol=1e-6, atol=0
    )


def test_masked_names_and_contractions_are_one_token():
    assert sentences("@PERSON1 can\u2019t go. \u201cWhy?\u201d she said") == [
        ["@PERSON", "can't", "go", "."],
        ['"', "Why", "?", '"'],
        ["she", "said"],
    ]


def test_features_match_a_count_by_hand():
    features = Analysis().compute("The cat sat, and the dog ran. It was beautifull!").features
    counts = {"words": 10, "sentences": 2, "commas": 1, "spelling_errors": 1, "distinct_words": 9}
    assert {name: round(features[name] ** 2) for name in counts} == counts
    assert features["flesch_ease"] == pytest.approx(206.835 - 1.015 * 10 / 2 - 84.6 * 12 / 10)


@quick
@given(st.text(max_size=80))
def test_any_text_has_the_same_finite_features(text):
    features = Analysis().compute(text).features
    assert list(features) == list(Analysis().compute("A word.").features)
    assert all(map(math.isfinite, features.values()))
