"""What the distributions over scores claim, whether it is true, and what it is good for."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.data.scale import Scale
from pipeline.evaluation.metrics import Array, quadratic_kappa
from pipeline.evaluation.sample import Sample
from pipeline.evaluation.score_ranges import summary

CALIBRATION_COLUMNS = ["method", "n", "claimed", "observed"]
REVIEW_COLUMNS = ["method", "share", "qwk", "qwk_at_random"]
REVIEW_SHARES = np.arange(11) / 20
_LEAST_IN_A_BIN = 30


def described(scores: pd.DataFrame, scales: dict[str, Scale]) -> pd.DataFrame:
    """Replace each essay's `probabilities`, where it has them, by what is reported of them."""
    if "probabilities" not in scores:
        return scores
    scores = scores.reset_index(drop=True)
    given = scores[scores["probabilities"].notna()]
    parts = [_description(rows, scales[str(prompt)]) for prompt, rows in given.groupby("prompt")]
    added = pd.concat(parts) if parts else pd.DataFrame()
    return scores.drop(columns=["probabilities", *added.columns], errors="ignore").join(added)


def _description(rows: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    chances = np.stack(rows["probabilities"].tolist())
    categories = np.arange(scale.n_categories)
    reported, points = summary(chances, scale.points), scale.points
    in_range = (reported["lower"][:, None] <= points) & (points <= reported["upper"][:, None])

    def chance_of(column: str) -> Array:
        return (chances * (np.abs(scale.position(rows[column])[:, None] - categories) < 0.5)).sum(axis=1)

    columns = {
        **reported,
        "claimed": (chances * in_range).sum(axis=1),
        "likelihood": chance_of("human"),
        "confidence": chance_of("score"),
    }
    return pd.DataFrame(columns, index=rows.index)


def calibration(scores: pd.DataFrame) -> pd.DataFrame:
    """CALIBRATION_COLUMNS: the chance that `score` is the human's, by tenths, and how often it is."""
    rows = scores.reindex(columns=["method", "confidence", "score", "human"]).dropna()
    rows = rows.assign(
        tenth=np.minimum(rows["confidence"] // 0.1, 9), right=np.isclose(rows["score"], rows["human"])
    )
    table = rows.groupby(["method", "tenth"], as_index=False).agg(
        n=("right", "size"), claimed=("confidence", "mean"), observed=("right", "mean")
    )
    return table.loc[table["n"] >= _LEAST_IN_A_BIN, CALIBRATION_COLUMNS]


def review_curve(sample: Sample, method: str) -> pd.DataFrame:
    """REVIEW_COLUMNS: QWK once a share of the essays take the human's score. Empty without uncertainty.

    Essays go to people in order of the expected squared error of their reported score.
    """
    column = sample.methods.index(method)
    score, expected, se = (sample.by_method[name][:, column] for name in ("score", "expected", "se"))
    doubt = se**2 + (score - expected) ** 2
    if np.isnan(doubt).any():
        return pd.DataFrame(columns=REVIEW_COLUMNS)
    rank = np.argsort(np.argsort(-doubt, kind="stable"))
    shares = REVIEW_SHARES[:, None]
    curves = {"qwk": rank < np.round(shares * len(rank)), "qwk_at_random": shares * np.ones(len(rank))}
    qwks = {
        name: np.mean(
            [_qwk_after(sent[:, fold], sample.human[fold, 0], score[fold]) for fold in sample.folds], axis=0
        )
        for name, sent in curves.items()
    }
    return pd.DataFrame({"method": method, "share": REVIEW_SHARES, **qwks})


def _qwk_after(sent: NDArray, human: Array, score: Array) -> Array:
    """`sent` is (shares, essays): the chance that an essay takes the human's score in place of its own."""
    weights = np.hstack([1.0 - sent, sent]) / len(human)
    return quadratic_kappa(np.tile(human, 2), np.concatenate([score, human]), weights.dot)
