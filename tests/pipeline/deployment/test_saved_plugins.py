import io
import os
import zipfile

import numpy as np
import pytest
import skops.io
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from aes_models.plugin_sources import InFile
from pipeline.deployment.estimator import EssayScorer
from pipeline.deployment.stored_plugins import UntrustedCodeError, plugin_from

LENGTH = """
from os import getcwd
from pathlib import Path
import numpy as np

Path(__file__).with_suffix(".ran").touch()

class Length:
    def fit(self, texts, scores):
        self.line = np.polyfit([len(text) for text in texts], scores, 1)
        # more

    def predict(self, texts):
        assert not any("boom" in text for text in texts)
        return np.polyval(self.line, [len(text) for text in texts])
"""


@pytest.fixture
def one(scored):
    return scored[scored["prompt"] == "1"]


@pytest.fixture
def plugin(tmp_path):
    def write(more="", folder=tmp_path):
        folder.mkdir(exist_ok=True)
        (folder / "my.v2.py").write_text(LENGTH.replace("# more", more))
        return folder / "my.v2.py"

    return write


def test_a_class_in_a_file_runs_only_once_it_is_named(train, score, plugin, one, new, tmp_path):
    assert train(one, scorers=f"{plugin()}:Length")[0] == 0
    (ran := plugin().with_suffix(".ran")).unlink()
    essays, model = new[:9].assign(text=[*new["text"][:8], new["text"][8] + " boom"]), tmp_path / "model"
    assert "--scorers my.v2.py:Length" in score(essays, model=model) and not ran.exists()

    moved = plugin(folder=tmp_path / "elsewhere")
    scores = score(essays, "--scorers", f"{moved}:Length", model=model)
    line = np.polyfit(one["text"].str.len(), one["score"], 1)
    assert np.allclose(scores["Length"][:8], np.polyval(line, essays["text"][:8].str.len()), atol=1e-5)
    assert scores["reason"][8] == "scorer failed" and np.isnan(scores["score"][8])

    moved.write_text(LENGTH.replace("return np", "return 1 + np"))
    assert "no longer gives the scores" in score(essays, "--scorers", moved, model=model)


def test_an_installed_plugin_needs_no_naming(train, score, one, new, tmp_path, monkeypatch):
    (tmp_path / "kept_scorers.py").write_text(LENGTH)
    (info := tmp_path / "kept_scorers-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: kept-scorers\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[aes_irt.scorers]\ntheirs = kept_scorers:Length\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert train(one, scorers="theirs")[0] == 0
    assert score(new[:5], model=tmp_path / "model")["theirs"].notna().all()
    (info / "entry_points.txt").unlink()
    assert "Install the package that has the scorer 'theirs'" in score(new[:5], model=tmp_path / "model")


def test_a_scikit_learn_pipeline_reloads_as_it_is(one, new, tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(), SelectKBest(f_regression, k=40), LogisticRegression(C=30))
    fitted = EssayScorer(scorers={"words": pipeline}, n_jobs=1).fit(one)
    fitted.save(tmp_path / "model")
    assert EssayScorer.load(tmp_path / "model").assess(new[:5]).equals(fitted.assess(new[:5]))
    words = list(fitted.model_.reader_for("1").scorers["words"].fits[0].estimator_[0].vocabulary_)
    assert words == sorted(words)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("self.seen = texts", "keeps the training essays' text"),
        ("self.seen = np.array(texts)", "keeps the training essays' text"),
        ("self.anchor = sorted(texts, key=len)[-2]", "keeps the training essays' text"),
        ("self.size = lambda text: 1", "holds no pickle"),
    ],
)
def test_a_plugin_that_cannot_be_saved_is_explained(train, plugin, one, more, message):
    code, printed = train(one, scorers=f"{plugin(more)}:Length")
    assert code == 1 and "Error: Length" in printed and message in printed


def test_other_code_needs_the_user_s_word_even_behind_a_trusted_module_s_name(plugin):
    content = skops.io.dumps([FunctionTransformer(os.getcwd), None])
    name = f"{os.getcwd.__module__}.getcwd"
    with pytest.raises(UntrustedCodeError, match=name):
        plugin_from(content, {}, trusted=[])
    assert plugin_from(content, {}, trusted=[name]).estimator_.func is os.getcwd

    module, disguised = InFile(plugin()).module().__name__, io.BytesIO()
    with zipfile.ZipFile(disguised, "w") as archive:
        schema = zipfile.ZipFile(io.BytesIO(content)).read("schema.json").decode()
        archive.writestr("schema.json", schema.replace(f'"{os.getcwd.__module__}"', f'"{module}"'))
    with pytest.raises(UntrustedCodeError):
        plugin_from(disguised.getvalue(), {}, trusted=[module])


def test_predictions_made_elsewhere_come_with_the_new_essays(train, score, one, new, tmp_path):
    one.assign(engine=one["text"].str.len() / 80).to_csv(tmp_path / "vendor.csv", index=False)
    assert train(one, scorers=f"{tmp_path / 'vendor.csv'}:engine")[0] == 0
    assert "a column 'engine'" in score(new[:3], model=tmp_path / "model")
    scores = score(new[:6].assign(engine=[3, 9, None, "timeout", -1, 85]), model=tmp_path / "model")
    assert scores["score"][0] < scores["score"][1] and set(scores["reason"][2:]) == {"scorer failed"}
