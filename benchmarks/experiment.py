"""The ASAP experiment against the same scorers run the plain way, in wall-clock seconds for each stage.

python -m benchmarks.experiment ASAP_FOLDER --prompts 3,6

We run all five folds of the prompts from an empty cache. The plain way runs fold 0 of each, and counts five
times: it redoes the text work for every cell, pads to a fixed length in 32 bits, runs one cell at a time with
the libraries' own threads, and samples g-MFRM and the HRM from the textbook programs.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cmdstanpy
import pandas as pd
import torch
from sklearn.base import clone

from aes_models.neural import pretrained
from aes_models.recurrent import Tokens
from aes_models.text.shared import Texts
from benchmarks.measuring import in_empty_folder, print_table, timed
from benchmarks.raters.nuts import cell_ratings, textbook_sampler
from irt.priors import FacetsPriors, HrmPriors
from pipeline.data.corpus import load_corpus
from pipeline.data.settings import DataSettings
from pipeline.fitting.fit import Fit
from pipeline.report.background import Background
from pipeline.running.text_work import TextWork
from pipeline.settings import Settings
from pipeline.stages.evaluate import evaluate, export_predictions
from pipeline.stages.integrate import integrate
from pipeline.stages.prepare import prepare
from pipeline.stages.train import train
from pipeline.stages.workspace import Workspace, read

FEATURES, ENCODING, RECURRENT, OTHER_FITS = "Text features", "Encoding", "Recurrent fits", "Other fits"
SAMPLED, REST = "g-MFRM and HRM", "Other methods, and the report"
N_FOLDS, BATCH = 5, 32
ENCODED_ONE_IN = 10  # the plain encoder reads this share of a cell; its time is linear in the essays
WARMUP = DRAWS = 300  # of one chain, where Stan's default is four of 1,000 each: this favours the plain way

SETTINGS = Settings()
SCORERS = {name: SETTINGS.scorer(name) for name in SETTINGS.scorers}
STATES = SCORERS["bert_features"].representations()[-1]
KINDS = list({kind: None for each in SCORERS.values() for kind in each.representations() if kind != STATES})
TEXTBOOK = {"gmfrm": FacetsPriors(), "hrm": HrmPriors()}


def stage_of(scorer: Any) -> str:
    return RECURRENT if hasattr(scorer, "networks") else OTHER_FITS


def ours(data: DataSettings, work: Workspace) -> Counter[str]:
    seconds: Counter[str] = Counter()
    prepare(load_corpus(data, SETTINGS.seed), work, None)
    texts, names = read(work.essays)["text"].tolist(), list(SCORERS)
    steps = [
        (FEATURES, partial(TextWork(KINDS).compute, texts, None)),
        (ENCODING, partial(TextWork([STATES]).compute, texts, None)),
        *((stage_of(scorer), partial(train, name, SETTINGS, work)) for name, scorer in SCORERS.items()),
        *(
            (SAMPLED if name in TEXTBOOK else REST, partial(integrate, name, names, SETTINGS, work))
            for name in SETTINGS.methods
        ),
        (REST, partial(evaluate, names, SETTINGS, work, Path("out"), Background(title="", source=""))),
    ]
    for stage, step in steps:
        seconds[stage] += timed(step)[1]
    export_predictions(names, work, Path("out"))
    return seconds


def plain_cell(cell: pd.DataFrame) -> Counter[str]:
    seconds: Counter[str] = Counter()
    texts = Texts(cell["text"], TextWork([STATES]).attach(cell["text"].tolist()).shared).remembering(KINDS)
    seconds[FEATURES] = timed(lambda: [kind.of(texts) for kind in KINDS])[1]
    seconds[ENCODING] = ENCODED_ONE_IN * plain_encoding(texts[::ENCODED_ONE_IN])
    longest = max(map(len, Tokens().of(texts)))
    for name, scorer in SCORERS.items():
        own = clone(scorer).set_params(precision="float32") if stage_of(scorer) == RECURRENT else scorer
        fit = Fit(name, own, texts, cell["split"].to_numpy(str), cell["human"].to_numpy(float), None)
        with patch("aes_models.recurrent.padded_length", return_value=longest):
            seconds[stage_of(scorer)] += timed(fit)[1]
    return seconds


@torch.inference_mode()
def plain_encoding(texts: Sequence[str]) -> float:
    model = pretrained.load_encoder(STATES.encoder, STATES.layers)
    windows = [
        each.tolist() for text in texts for each in pretrained.windows(STATES.encoder, text, STATES.window)
    ]
    padded = pretrained.load_tokenizer(STATES.encoder).pad(
        {"input_ids": windows}, padding="max_length", max_length=STATES.window, return_tensors="pt"
    )
    batches = zip(padded["input_ids"].split(BATCH), padded["attention_mask"].split(BATCH), strict=True)
    return timed(lambda: [model(ids, mask).last_hidden_state.mean(dim=1) for ids, mask in batches])[1]


def plain_sampling(predictions: pd.DataFrame) -> float:
    """A chain uses one core, so two are timed side by side."""
    samplers = [
        textbook_sampler(cell_ratings(cell, list(SCORERS)), priors, WARMUP, DRAWS)
        for priors in TEXTBOOK.values()
        for _, cell in predictions.query("fold == 0").groupby("prompt")
    ]
    with cmdstanpy.disable_logging(), ThreadPoolExecutor(2) as threads:
        return sum(seconds for _, seconds in threads.map(timed, samplers))


def main(data: DataSettings) -> None:
    work = Workspace(Path("stages"))
    fast, sample = ours(data, work), Counter[str]()
    for _, cell in read(work.folds).query("fold == 0").merge(read(work.essays)).groupby("prompt"):
        sample += plain_cell(cell)
    sample[SAMPLED] = plain_sampling(pd.read_csv("out/predictions.csv"))
    # MFRM and `lr_gmfrm` have no textbook program here, so the plain way is given our own time.
    plain = Counter({stage: N_FOLDS * seconds for stage, seconds in sample.items()} | {REST: fast[REST]})
    rows = {stage: (plain[stage], fast[stage]) for stage in fast} | {
        "All": (plain.total(), fast.total()),
        f"All but {SAMPLED}": (plain.total() - plain[SAMPLED], fast.total() - fast[SAMPLED]),
    }
    print_table(
        ["Stage", "The plain way", "`aes-irt`", "Ratio"],
        ([stage, f"{slow:,.0f}", f"{own:,.1f}", f"{slow / own:.1f}x"] for stage, (slow, own) in rows.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("asap", type=lambda typed: Path(typed).absolute())
    parser.add_argument("--prompts", default="3,6")
    given = parser.parse_args()
    essays, folds = given.asap / "training_set_rel3.tsv", given.asap / "folds"
    with in_empty_folder():
        main(DataSettings(essays=essays, folds=folds, prompts=given.prompts.split(",")))
