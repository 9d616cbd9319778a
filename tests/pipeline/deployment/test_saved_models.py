import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aes_models.neural import pretrained
from aes_models.registry import make_scorer
from aes_models.state import from_bytes, to_bytes
from aes_models.text import features
from pipeline.deployment.estimator import EssayScorer
from pipeline.deployment.model import Model
from pipeline.errors import UserError

FORMAT_1 = Path(__file__).parent / "format_1"
SMALL = {
    "ease_svr": {"selected": 20},
    "ease_blrr": {"selected": 20},
    "xgboost": {"trees": 20},
    "char_ngrams": {"vocabulary": 500},
    "lstm": {"epochs": 1, "units": 4, "embedding_size": 4},
    "skipflow": {"epochs": 1, "units": 4, "embedding_size": 4, "width": 10},
    "bert_features": {},
    "bert_features fine-tuned": {"fine_tune": True, "epochs": 1},
}


@pytest.fixture
def copy(saved_model, tmp_path):
    return Path(shutil.copytree(saved_model, tmp_path / "moved model"))


@pytest.fixture
def format_1(tmp_path, monkeypatch):
    """The stored example names its encoder by a relative path."""
    monkeypatch.chdir(shutil.copytree(FORMAT_1, tmp_path / "example"))
    pretrained.revision.cache_clear()
    return pd.read_csv("essays.csv")


@pytest.mark.parametrize("kind", SMALL)
def test_a_restored_scorer_predicts_as_the_fitted_one_and_spells_out_no_word(kind, scored, tiny_encoder):
    name, texts = kind.split()[0], [text[:200] for text in scored["text"][:30]]
    settings = SMALL[kind] | ({"encoder": tiny_encoder} if name == "bert_features" else {})
    fitted = make_scorer(name, settings).fit(texts[:24], scored["score"][:24])
    content = to_bytes(fitted.state())
    restored = make_scorer(name, settings).restore(from_bytes(content))
    assert np.allclose(restored.predict(texts[24:]), fitted.predict(texts[24:]), rtol=0, atol=1e-5)
    assert b"computers" not in content.replace(b"\0", b"").lower()


def test_a_model_of_the_first_format_still_gives_its_scores(format_1):
    """Never make this example anew: users have models like it."""
    scorer = EssayScorer.load("model").set_params(n_jobs=1)
    found, expected = scorer.assess(format_1), pd.read_csv("scores.csv").fillna({"reason": ""})
    assert list(found) == list(expected) and found["reason"].tolist() == expected["reason"].tolist()
    numbers = expected.columns.drop(["essay_id", "prompt", "review", "reason"])
    assert np.allclose(found[numbers], expected[numbers], rtol=0, atol=0.02, equal_nan=True)
    alone = pd.concat([scorer.assess(format_1[row : row + 1]) for row in range(3)], ignore_index=True)
    assert alone.equals(found[:3][alone.columns])


def test_a_changed_encoder_is_refused_and_a_moved_one_can_be_named(format_1):
    expected = EssayScorer.load("model").predict(format_1)
    shutil.copytree("encoder", "elsewhere")
    Path("encoder/config.json").write_text(Path("encoder/config.json").read_text().replace("gelu", "relu"))
    pretrained.revision.cache_clear()
    with pytest.raises(UserError, match=r"encoder have changed.*--encoder"):
        EssayScorer.load("model").predict(format_1)
    assert np.array_equal(EssayScorer.load("model", encoder="elsewhere").predict(format_1), expected)


def test_the_encoder_s_revision_and_precision_are_pinned(tiny_encoder, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": True})
    scorer = make_scorer("bert_features", {"encoder": tiny_encoder, "device": "cpu"})
    settings, states = scorer.lasting_settings(), scorer.representations()[-1]
    assert settings["encoder"] == f"{tiny_encoder}@{states.version()}"
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    assert make_scorer("bert_features", settings).representations()[-1].dtype == states.dtype
    assert scorer.representations()[-1].dtype != states.dtype


def test_a_library_that_changes_the_scores_is_named(copy, new, score, monkeypatch):
    manifest = json.loads((copy / "model.json").read_text())
    manifest["libraries"]["pyspellchecker"] = "0.1"
    (copy / "model.json").write_text(json.dumps(manifest))
    assert score(new[:2], model=copy).equals(score(new[:2]))
    monkeypatch.setattr(features, "_DIVERSITY_WINDOW", 10)
    message = score(new[:2], model=copy)
    assert "no longer gives the scores" in message and "pyspellchecker 0.1 (now" in message


def test_a_folder_holds_no_pickle_and_no_essay(saved_model, scored):
    assert {path.suffix for path in saved_model.iterdir()} == {".json", ".safetensors", ".html", ".csv"}
    content = b"".join(path.read_bytes() for path in saved_model.iterdir()).replace(b"\0", b"")
    assert not any(text[:30].encode() in content for text in scored["text"])


def test_a_damaged_or_newer_model_is_refused(copy, new, score, tmp_path):
    assert "is no saved model" in score(new, model=tmp_path)
    part = copy / "prompt2-char_ngrams-1.safetensors"
    part.write_bytes(part.read_bytes()[:-1])
    assert f"{part.name} is missing or damaged" in score(new, model=copy)
    (copy / "model.json").write_text('{"format": 2}')
    assert "Upgrade aes-irt" in score(new, model=copy)
    (copy / "model.json").write_text("{")
    assert "model.json is damaged" in score(new, model=copy)


def test_only_a_model_s_own_files_are_replaced_and_only_when_asked(copy, tmp_path, cli):
    model = Model.load(copy)
    assert "--overwrite" in cli("train", "unread.csv", "--out", copy)[1]
    model.save(copy, overwrite=True)
    (copy / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match=r"notes\.txt, which is no part"):
        model.save(copy, overwrite=True)
    for taken in (tmp_path, copy / "notes.txt"):
        with pytest.raises(UserError, match="is no saved model"):
            model.save(taken, overwrite=True)
    assert (copy / "notes.txt").read_text() == "mine" and list(tmp_path.iterdir()) == [copy]


@pytest.mark.parametrize("step", ["write_text", "rename"])
def test_an_interrupted_save_leaves_the_old_model(copy, tmp_path, monkeypatch, step):
    model, real = Model.load(copy), getattr(Path, step)

    def interrupted(path, *arguments, **options):
        if ".partial" in str(path):
            raise KeyboardInterrupt
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.save(copy, overwrite=True)
    assert list(tmp_path.iterdir()) == [copy] and Model.load(copy).files == model.files


def test_scoring_needs_neither_stan_nor_torch(saved_model):
    code = (
        "import sys; from pipeline.deployment.estimator import EssayScorer; import pandas\n"
        "essays = pandas.DataFrame({'prompt': [1], 'text': 'Computers help kids a lot.'})\n"
        "assert EssayScorer.load(sys.argv[1]).predict(essays) >= 2\n"
        "assert not {'cmdstanpy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved_model], check=True)
