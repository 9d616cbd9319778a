"""Every method on five prototype scorers' predictions for the 40 ASAP cells."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from pipeline.data.scale import Scale
from pipeline.evaluation.metrics import log_loss, qwk, spread_ratio, standardised_mean_difference
from pipeline.evaluation.score_ranges import shortest_run
from pipeline.integration.cell import Cell

RANGES = {1: (2, 12), 2: (1, 6), 3: (0, 3), 4: (0, 3), 5: (0, 4), 6: (0, 4), 7: (0, 30), 8: (0, 60)}
SCORERS = ["ease_svr", "ease_blrr", "xgboost", "lstm", "bert_features"]


@pytest.fixture(scope="module")
def cells(real_data):
    """(prompt, fold): the cell and its test labels."""
    found = {}
    for key, rows in pd.read_csv(real_data / "ensemble" / "predictions.csv").groupby(["prompt", "fold"]):
        dev, test = rows[rows["split"] == "dev"], rows[rows["split"] == "test"]
        arrays = (dev[SCORERS], test[SCORERS], dev["human"], dev[["rater1", "rater2"]])
        cell = Cell(Scale(*RANGES[key[0]]), tuple(SCORERS), *(array.to_numpy(float) for array in arrays))
        found[key] = cell, test["human"].to_numpy(float)
    return found


@pytest.fixture(scope="module")
def scores_of(cells, run):
    return cache(lambda name: {key: run(name, cell) for key, (cell, _) in cells.items()})


def mean_qwk(cells, scores):
    return np.mean([qwk(human, scores[key].score) for key, (_, human) in cells.items()])


@pytest.mark.parametrize(
    ("name", "floor"), [("mfrm", 0.727), ("gmfrm", 0.76), ("hrm", 0.75), ("lr_gmfrm", 0.792)]
)
def test_every_cell_converges_and_qwk_holds(cells, scores_of, name, floor):
    assert mean_qwk(cells, scores_of(name)) >= floor


@pytest.mark.parametrize("control", ["best_scaled", "mean_scaled", "stacking_scaled"])
def test_lr_gmfrm_is_not_worse_than_a_control(cells, scores_of, control):
    assert mean_qwk(cells, scores_of("lr_gmfrm")) >= mean_qwk(cells, scores_of(control))


def test_lr_gmfrm_is_not_moved_by_useless_scorers(cells, scores_of, run, pad_with_useless_scorers):
    padded = {key: run("lr_gmfrm", pad_with_useless_scorers(cell)) for key, (cell, _) in cells.items()}
    assert mean_qwk(cells, padded) == pytest.approx(mean_qwk(cells, scores_of("lr_gmfrm")), abs=0.003)


@pytest.mark.parametrize("prompt", RANGES)
def test_lr_gmfrm_is_calibrated(cells, scores_of, run, prompt):
    scale, folds = Scale(*RANGES[prompt]), [scores_of("lr_gmfrm")[prompt, fold] for fold in range(5)]
    human = np.concatenate([cells[prompt, fold][1] for fold in range(5)])
    score = np.concatenate([fold.score for fold in folds])
    probabilities = np.vstack([fold.probabilities for fold in folds])
    assert abs(standardised_mean_difference(human, score)) < 0.1
    assert 0.9 < spread_ratio(human, score) < 1.15

    lower, upper = shortest_run(probabilities)
    categories = np.arange(scale.n_categories)
    inside = (categories >= lower[:, None]) & (categories <= upper[:, None])
    given = np.arange(len(human)), scale.category(human)
    assert inside[given].mean() >= 0.88
    assert inside[given].mean() == pytest.approx((probabilities * inside).sum(axis=1).mean(), abs=0.03)

    # The rival has the same means, and the variance of the dev errors less what rounding adds.
    edges = np.array([-np.inf, *(scale.score(categories[1:]) - 0.5), np.inf])
    normal = []
    for fold, scores in enumerate(folds):
        cell = cells[prompt, fold][0]
        errors = run("lr_gmfrm", replace(cell, test=cell.dev)).expected - cell.dev_human
        sd = np.sqrt(np.mean(errors**2) - 1 / 12)
        normal.append(np.diff(norm.cdf(edges, scores.expected[:, None], sd), axis=1))
    assert log_loss(probabilities[given]) < log_loss(np.vstack(normal)[given])
