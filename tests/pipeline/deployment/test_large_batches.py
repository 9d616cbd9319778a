import importlib
import subprocess
import sys
import tracemalloc

import pandas as pd
import pytest

from aes_models.neural.encoder_states import EncoderStates
from pipeline.data import spool
from pipeline.data.new_essays import read_new_essays
from pipeline.data.settings import Columns
from pipeline.deployment.estimator import EssayScorer
from pipeline.deployment.probes import PROBES
from pipeline.deployment.reader import Reader
from pipeline.deployment.restoring import RestoredScorer


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_the_texts_of_a_file_are_never_all_in_memory(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1_000)
    monkeypatch.setattr("pipeline.data.files._BLOCK", 10_000)
    texts = [f"{number} " + ("Gärten. " * 100 + "\n") * 2 + "End" for number in range(10_000)]
    table = pd.DataFrame({"essay_id": range(len(texts)), "task": "Write. " * 150, "text": texts})
    path = tmp_path / f"essays.{suffix}"
    {
        "csv": lambda: table.to_csv(path),
        "tsv": lambda: table.to_csv(path, sep="\t"),
        "jsonl": lambda: table.to_json(path, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(path),
    }[suffix]()
    tracemalloc.start()
    essays = read_new_essays(path, Columns(), {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(map(len, texts)) and essays.table.cells.memory_usage(deep=True).sum() < 2e6
    assert [essays.texts[place] for place in range(len(texts))] == texts


def test_a_stopped_run_resumes_and_an_edited_file_costs_only_its_edits(score, new, empty_cache, monkeypatch):
    essays, read, batches = new.sample(frac=1, random_state=1), Reader.read, []

    def stopping(reader, batch, store):
        batches.append(len(batch))
        if len(batches) == 3:
            raise KeyboardInterrupt
        return read(reader, batch, store)

    monkeypatch.setattr(Reader, "read", stopping)
    assert isinstance(score(essays), str)
    resumed = score(essays)
    assert f"{sum(batches[:2])} of 100 essays are in the cache" in score.printed
    assert sum(batches) == len(essays) + batches[2]
    few_at_a_time = pd.concat([score(essays[:50]), score(essays[50:])], ignore_index=True)
    assert resumed.equals(few_at_a_time)

    batches.clear()
    edited = score(essays.assign(text=[new["text"][0][:99], *essays["text"][1:]]))
    assert batches == [1] and edited[1:].equals(resumed[1:])


def test_a_scorer_s_failure_is_not_remembered(score, new, empty_cache, monkeypatch):
    predict = RestoredScorer.predict
    with monkeypatch.context() as failing:
        failing.setattr(
            RestoredScorer,
            "predict",
            lambda *given: predict(*given) * (1 // (new["text"][7] not in given[1])),
        )
        assert score(new)["reason"].str.contains("scorer failed").tolist() == (new.index == 7).tolist()
    assert "ease_blrr failed on an essay" in score.printed
    assert score(new)["score"].notna().all()


def test_a_second_model_encodes_no_essay_again(
    train, score, scored, new, tiny_encoder, tmp_path, monkeypatch
):
    options = ["--prompts", 1, "--overwrite", "-S", f"scorers.bert_features.encoder={tiny_encoder}"]
    encoded, compute = [], EncoderStates.compute
    essays = new.assign(prompt=1)[:60]
    for seed in (0, 1):
        assert train(scored, *options, "--seed", seed, scorers="bert_features")[0] == 0
        encoded.clear()
        with monkeypatch.context() as counting:
            counting.setattr(EncoderStates, "compute", lambda *given: encoded.append(1) or compute(*given))
            assert score(essays, model=tmp_path / "model")["score"].notna().all()
    assert len(encoded) == len(PROBES)


def test_an_edit_to_trusted_code_is_not_hidden_by_the_cache(scored, tmp_path, monkeypatch):
    code = SCRIPT[SCRIPT.index("class Length") : SCRIPT.index("essays = ")] + "\nimport numpy as np\n"
    (file := tmp_path / "trusted_length.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    module, essays = importlib.import_module(file.stem), scored.query("prompt == '1'")
    EssayScorer(scorers={"mine": module.Length}, n_jobs=1).fit(essays).save(tmp_path / "model")

    def predictions():
        loaded = EssayScorer.load(tmp_path / "model", trust=[module.Length]).set_params(n_jobs=1)
        return loaded.assess(essays.assign(text=essays["text"] + " Bonus."))["mine"]

    before = predictions()
    file.write_text(code.replace("return np", "return ('Bonus' in texts[0]) + np"))
    importlib.reload(module)
    assert (predictions() - before).round(5).eq(1).all()


SCRIPT = """
import numpy as np, pandas as pd, shutil
from pipeline.deployment.estimator import EssayScorer
from pipeline.running.store import store_folder

class Length:
    def fit(self, texts, scores):
        self.line = np.polyfit([len(text) for text in texts], scores, 1)

    def predict(self, texts):
        return np.polyval(self.line, [len(text) for text in texts])

essays = pd.read_csv("essays.csv")
scorer = EssayScorer(scorers={"here": Length, "there": {"file": "words.py"}}, n_jobs=1).fit(essays)
alone = scorer.assess(essays)
shutil.rmtree(store_folder())
assert scorer.set_params(n_jobs=2).assess(essays).equals(alone) and alone["score"].notna().all()
"""


def test_workers_get_the_plugins_of_a_script_and_of_a_file(scored, tmp_path, empty_cache):
    scored.query("prompt == '1'").to_csv(tmp_path / "essays.csv", index=False)
    plugin = SCRIPT[: SCRIPT.index("essays = ")].replace("len(text)", "text.count(' ')")
    (tmp_path / "words.py").write_text(plugin)
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
