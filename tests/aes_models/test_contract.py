import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.base import clone

from aes_models.errors import ScorerError
from aes_models.registry import SCORERS, make_scorer
from aes_models.scorer import Dev
from aes_models.text import shared
from aes_models.text.analysis import Analysis, feature_matrix
from pipeline.conformance import check_scorer
from pipeline.profiles import PROFILES

SMALL = {
    "xgboost": {"trees": 60},
    "lstm": {"units": 8, "epochs": 3, "networks": 1},
    "skipflow": {"units": 8, "epochs": 3, "networks": 1},
}


@pytest.fixture
def small(tiny_encoder):
    def make(name, profile="cpu", **settings):
        encoder = {"encoder": tiny_encoder} if name == "bert_features" else {}
        return make_scorer(name, PROFILES[profile].get(name, {}) | SMALL.get(name, {}) | encoder | settings)

    return make


@pytest.mark.parametrize("name", SCORERS)
def test_every_scorer_keeps_the_contract_and_follows_its_advice(small, name):
    assert [finding for finding in check_scorer(small(name)) if not finding.holds] == []


@pytest.mark.parametrize("name", PROFILES["paper"])
def test_the_paper_profile_learns(small, name, essays):
    texts, scores = essays
    faster = {"xgboost": {"trees": 300}, "bert_features": {"epochs": 2}}.get(name, {})
    if name in ("lstm", "skipflow"):
        faster = {"epochs": 10, "learning_rate": 0.01}
    predictions = small(name, "paper", **faster).fit(texts[:40], scores[:40]).predict(texts[40:])
    assert np.corrcoef(predictions, scores[40:])[0, 1] > 0.3


@pytest.mark.parametrize("name", SCORERS)
def test_one_score_for_every_training_essay_is_predicted_back(small, name, essays):
    predictions = small(name).fit(essays[0][:20], np.full(20, 3.0)).predict(essays[0][20:25])
    assert np.allclose(predictions, 3, atol=0.11)


@pytest.mark.parametrize("name", SCORERS)
def test_a_fit_holds_the_text_work_of_few_essays_at_a_time(small, name, essays, monkeypatch):
    scorer, asked = small(name), []
    known = shared.Texts(essays[0]).remembering(scorer.representations()).shared
    counting = {kind: lambda some, kind=kind: asked.append(len(some)) or known[kind](some) for kind in known}
    texts = shared.Texts(essays[0], counting)

    def predictions():
        return clone(scorer).fit(shared.take(texts, range(45)), essays[1][:45]).predict(texts)

    at_once = predictions()
    monkeypatch.setattr(shared, "_ESSAYS_AT_ONCE", 7)
    monkeypatch.setattr("aes_models.neural.word_vectors._ESSAYS_AT_ONCE", 7)
    assert np.array_equal(predictions(), at_once)
    asked.clear()
    monkeypatch.setattr(shared, "_MOST_IN_SAMPLE", 30)
    assert np.corrcoef(predictions(), at_once)[0, 1] > 0.85 and max(asked) <= 30


@pytest.mark.parametrize("fine_tune", [False, True])
def test_the_encoder_reads_past_word_piece_512(small, essays, fine_tune):
    texts, scores = essays
    scorer = small("bert_features", fine_tune=fine_tune, epochs=1, precision="float32")
    scorer.fit(texts[:16], scores[:16])
    opening = " ".join(texts[:3])
    pair = [f"{opening} It is 12.", f"{opening} It is 75."]
    # The hand-made features can't tell these apart, so only the encoder can.
    assert np.array_equal(*feature_matrix(Analysis().of(pair)))
    first, second = scorer.predict(pair)
    assert len(opening.replace(" ", "")) > 512 and first != second


def test_fine_tuning_moves_every_layer_of_the_encoder(small, essays, tiny_encoder):
    from aes_models.neural.pretrained import load_encoder

    texts, scores = essays
    scorer = small("bert_features", "paper", epochs=1, learning_rate=1e-3, precision="bfloat16")
    scorer.fit(texts[:16], scores[:16], dev=Dev(texts[16:24], scores[16:24]))
    tuned = scorer.fine_tuned_.network_.encoder.state_dict()
    for key, weights in load_encoder(tiny_encoder, None).state_dict().items():
        if key.endswith("dense.weight") and "pooler" not in key:
            assert (tuned[key] - weights).abs().max() > 1e-4


def test_settings_survive_cloning_and_are_checked():
    assert clone(make_scorer("skipflow", {"width": 7, "units": 9}, seed=4)).get_params().items() >= {
        ("width", 7),
        ("units", 9),
        ("random_state", 4),
    }
    for bad in ({"units": 0}, {"dropout": 1}, {"unit": 3}):
        with pytest.raises(ValidationError):
            make_scorer("lstm", bad)


def test_a_folder_that_holds_no_encoder_is_explained(tmp_path, essays):
    with pytest.raises(ScorerError, match="cannot load the encoder"):
        make_scorer("bert_features", {"encoder": str(tmp_path)}).fit(*essays)
