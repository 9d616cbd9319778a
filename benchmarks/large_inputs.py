"""Time and memory of `train` and `score` on 10,000 and 100,000 essays of one prompt.

python -m benchmarks.large_inputs ellipse/essays.csv
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from aes_models.bert_features import BertFeatures
from benchmarks.measuring import AES_IRT, cost_of, in_empty_folder, print_table
from benchmarks.spliced import ellipse_essays
from pipeline.data.corpus import load_corpus
from pipeline.data.settings import DataSettings
from pipeline.running.text_work import TextWork

SIZES = (10_000, 100_000)
NEURAL = "--scorers lstm,skipflow,bert_features -S scorers.lstm.epochs=1 -S scorers.skipflow.epochs=1"


def cache_random_states(texts: Sequence[str]) -> None:
    """They take the room of the encoder's states, which would take hours."""
    states, rng = BertFeatures().representations()[-1], np.random.default_rng(0)
    shape = states.compute("Any text.").shape
    with patch.object(type(states), "compute", lambda *_: rng.normal(size=shape).astype(np.float16)):
        TextWork([states]).compute(texts, jobs=1)


def row(what: str, size: int, arguments: str) -> list[str]:
    cost = cost_of(*AES_IRT, *arguments.split())
    return [what, f"{size:,}", f"{cost.seconds:.0f} s", f"{cost.gigabytes:.2f} GB"]


def rows(ellipse: Path) -> Iterator[list[str]]:
    for size in SIZES:
        ellipse_essays(ellipse, size).to_csv(f"{size}.csv", index=False)
        yield row("`train --profile quick`", size, f"train {size}.csv --profile quick --out quick{size}")
    texts = load_corpus(DataSettings(essays=Path(f"{SIZES[-1]}.csv")), seed=0).essays["text"]
    cache_random_states(texts.tolist())
    yield row(
        "`train`, the neural scorers: one epoch, random states",
        SIZES[-1],
        f"train {SIZES[-1]}.csv {NEURAL} --out neural",
    )
    for size in SIZES:
        yield row(
            "`score`, with a `quick` model", size, f"score quick{SIZES[0]} {size}.csv --out {size}s.csv"
        )


if __name__ == "__main__":
    given = Path(sys.argv[1]).absolute()
    with in_empty_folder():
        print_table(["Command", "Essays", "Time", "Memory"], rows(given))
