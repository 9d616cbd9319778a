"""Fitting a scorer and turning it into bytes, without pickle."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from aes_models import state
from aes_models.errors import ScorerError
from aes_models.plugin_sources import blamed
from aes_models.plugins import Plugin
from pipeline.errors import UserError
from pipeline.fitting.fit import Fit

HOW_TO_STORE = (
    "A saved model holds no pickle: keep the fit in arrays, plain values, scikit-learn estimators and named "
    "functions, or convert it in __getstate__ and __setstate__."
)
_CHARACTERS_SOUGHT = 56


@dataclass(frozen=True)
class KeptFit(Fit):
    """A fit that gives the fitted scorer's bytes as well as its predictions."""

    def __call__(self) -> Any:
        scorer, predictions = self.run()
        try:
            trained_on = [
                text for text, split in zip(self.texts, self.splits, strict=True) if split != "test"
            ]
            return predictions, to_bytes(scorer, trained_on)
        except ScorerError as error:
            raise UserError(f"{self.where}: {error}") from error


def to_bytes(scorer: Any, trained_on: Sequence[str]) -> bytes:
    if not isinstance(scorer, Plugin):
        return state.to_bytes(scorer.state())
    import skops.io

    _sort_vocabularies(scorer.estimator_, set())
    try:
        with blamed("saving it"):
            content = skops.io.dumps([scorer.estimator_, scorer.classes_], compression=zipfile.ZIP_DEFLATED)
    except ScorerError as error:
        raise ScorerError(f"{error}\n{HOW_TO_STORE}") from error
    _refuse_essays(content, trained_on)
    return content


def _sort_vocabularies(part: Any, seen: set[int]) -> None:
    """scikit-learn lists word pairs as it met them, which reads back as the first essays."""
    if id(part) in seen or isinstance(part, type | ModuleType):
        return
    seen.add(id(part))
    if isinstance(part, CountVectorizer) and hasattr(part, "vocabulary_"):
        part.vocabulary_ = dict(sorted(part.vocabulary_.items()))
    inside = getattr(part, "__dict__", part)
    if isinstance(inside, dict | list | tuple):
        for each in inside.values() if isinstance(inside, dict) else inside:
            _sort_vocabularies(each, seen)


def _refuse_essays(content: bytes, texts: Sequence[str]) -> None:
    """Search skops' JSON, NumPy's strings and raw bytes for a stretch of each essay."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        stored = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"").lower()
    # A line break or a quote would be escaped.
    lines = (max(text.replace('"', "\n").splitlines() or [""], key=len) for text in texts)
    stretches = {
        form
        for line in lines
        if len(line) >= _CHARACTERS_SOUGHT
        for form in _forms(line[:_CHARACTERS_SOUGHT])
    }
    if any(stretch in stored for stretch in _candidates(list(stretches), stored)):
        raise ScorerError(
            "it keeps the training essays' text, which a saved model never holds. Keep features."
        )


def _candidates(stretches: list[bytes], stored: bytes) -> Iterator[bytes]:
    """Those whose every 8 bytes occur: a quick sieve, since a search for each would read `stored` anew."""
    heads = b"".join(each.ljust(_CHARACTERS_SOUGHT)[:_CHARACTERS_SOUGHT] for each in stretches)
    words = pd.Series(np.frombuffer(heads, np.uint64))
    is_found = np.zeros(len(words), dtype=bool)
    for offset in range(8):
        windows = pd.Series(np.frombuffer(stored, np.uint64, (len(stored) - offset) // 8, offset))
        is_found |= words.isin(windows[windows.isin(words)]).to_numpy()
    return compress(stretches, is_found.reshape(-1, _CHARACTERS_SOUGHT // 8).all(axis=1).flat)


def _forms(stretch: str) -> list[bytes]:
    escaped = json.dumps(json.dumps(stretch)[1:-1])[1:-1]  # skops writes a string as JSON within JSON.
    forms = [stretch.encode(), escaped.encode(), stretch.encode("utf-32-le").replace(b"\0", b"")]
    return [form.lower() for form in forms]
