"""Any number of synthetic essays of real length, spliced from the sentences of ELLIPSE's. For timing only."""

import re
from pathlib import Path

import numpy as np
import pandas as pd


def ellipse_essays(path: Path, n_essays: int) -> pd.DataFrame:
    """`essay_id, text, score`: real essays, or spliced ones if there are too few."""
    real = pd.read_csv(path).rename(columns={"full_text": "text", "Overall": "score"})[["text", "score"]]
    essays = real.sample(n_essays, replace=n_essays > len(real), random_state=n_essays, ignore_index=True)
    if n_essays > len(real):
        rng = np.random.default_rng(n_essays)
        sentences = real["text"].map(_sentences).groupby(real["score"]).sum()
        essays["text"] = [
            _spliced(sentences[score], len(text), rng) for text, score in essays.itertuples(index=False)
        ]
    return essays.rename_axis("essay_id").reset_index()


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def _spliced(sentences: list[str], length: int, rng: np.random.Generator) -> str:
    """From the sentences of essays with one score, at least as long as one of those essays."""
    text = ""
    while len(text) < length:
        text += sentences[rng.integers(len(sentences))] + " "
    return text
