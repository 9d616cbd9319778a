import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from irt import stan_run
from pipeline.data.scale import Scale
from pipeline.errors import UserError
from pipeline.evaluation.metrics import qwk
from pipeline.integration.settings import METHOD_SETTINGS

STAN_METHODS = ["mfrm", "gmfrm", "hrm", "lr_gmfrm"]


@pytest.mark.parametrize("name", METHOD_SETTINGS)
@pytest.mark.parametrize("scale", [Scale(2, 12), Scale(1, 5, 0.5), Scale(0, 100, 10), Scale(0, 60)], ids=str)
def test_scores_are_good_and_on_the_users_scale(run, make_cell, name, scale):
    cell, human = make_cell(80, 100, rubric=scale)
    scores = run(name, cell)
    assert (scale.nearest(scores.score) == scores.score).all()
    assert qwk(human, scores.score) > 0.6
    if name in STAN_METHODS:
        np.testing.assert_allclose(scores.probabilities.sum(axis=1), 1)
        np.testing.assert_allclose(
            scores.probabilities @ scale.score(range(scale.n_categories)), scores.expected
        )


@pytest.mark.parametrize("name", STAN_METHODS)
def test_the_same_seed_gives_the_same_scores(run, make_cell, name):
    cell, _ = make_cell()
    assert (run(name, cell).probabilities == run(name, cell).probabilities).all()


@pytest.mark.parametrize("name", ["mfrm", "gmfrm", "hrm"])
def test_the_result_is_the_humans_expected_score_however_severe_the_machines(run, make_cell, name):
    cell, human = make_cell(rubric=Scale(0, 10))
    scores = run(name, replace(cell, dev=cell.dev - 1.5, test=cell.test - 1.5))
    assert (scores.score == cell.scale.nearest(scores.expected)).all()
    assert scores.expected.mean() == pytest.approx(human.mean(), abs=0.25)


@pytest.mark.parametrize("name", METHOD_SETTINGS)
@pytest.mark.parametrize(
    "case", ["machines agree", "tiny dev set", "two categories", "one scorer", "perfect"]
)
def test_ordinary_hard_cases_give_useful_scores(run, make_cell, name, case):
    cell, human = make_cell(
        20 if case == "tiny dev set" else 100,
        100,
        rubric=Scale(0, 1) if case == "two categories" else None,
        errors=(0.3,) if case == "one scorer" else (0.3, 0.4, 0.5),
    )
    if case == "machines agree":
        cell = replace(cell, dev=cell.dev[:, [0, 0, 0]], test=cell.test[:, [0, 0, 0]])
    if case == "perfect":
        cell = replace(cell, dev=np.tile(cell.dev_human, (3, 1)).T, test=np.tile(human, (3, 1)).T)
    assert qwk(human, run(name, cell).score) > (0.97 if case == "perfect" else 0.45)


@pytest.mark.parametrize("name", METHOD_SETTINGS)
def test_scorers_that_give_one_score_or_skip_scores_are_flagged(run, make_cell, name):
    cell, human = make_cell(errors=(0.3, 0.3, 0.3, 0.3, 0.3))
    for predictions in (cell.dev, cell.test):
        predictions[:, 0] = 3.1
        predictions[:, 1] = np.where(predictions[:, 1] < 3.2, 2, 4)
    scores = run(name, cell)
    assert qwk(human, scores.score) > 0.55
    assert scores.notes == (
        "scorer0 gave every essay the score 3.",
        "scorer1 never gave 3, though it gave lower and higher scores.",
    )


@pytest.mark.parametrize("name", METHOD_SETTINGS)
def test_constant_scorers_give_one_score_and_a_warning(run, make_cell, name):
    cell, _ = make_cell(40, 20)
    scores = run(name, replace(cell, dev=np.full_like(cell.dev, 3.3), test=np.full_like(cell.test, 3.3)))
    assert set(scores.score) in ({3}, {4})
    assert any("beyond chance" in note for note in scores.notes)


def test_a_failed_fit_is_a_user_error_that_names_the_method(run, make_cell, monkeypatch):
    monkeypatch.setattr(stan_run, "MAX_ITERATIONS", 1)
    with pytest.raises(UserError, match=r"^gmfrm: .*did not converge"):
        run("gmfrm", make_cell()[0])


def test_unusable_cells_are_refused(run, make_cell):
    cell, _ = make_cell()
    with pytest.raises(UserError, match="hrm needs dev essays"):
        run("hrm", replace(cell, dev=cell.dev[:0], dev_human=cell.dev_human[:0]))
    cell.test[5, 1] = np.nan
    with pytest.raises(UserError, match="scorer1 has missing"):
        run("mean", cell)


@pytest.mark.parametrize(
    "settings",
    [
        {"fit": "vb"},
        {"chain": 2},
        {"decision": "qwk"},
        {"priors": {"severity_sd": -1}},
        {"priors": {"shift_sd": 1}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        METHOD_SETTINGS["gmfrm"](**settings)


@pytest.mark.parametrize("name", METHOD_SETTINGS)
def test_settings_survive_json(name):
    settings = METHOD_SETTINGS[name]()
    assert type(settings).model_validate_json(settings.model_dump_json()) == settings


def test_settings_are_light_and_only_fitting_needs_cmdstanpy():
    code = """
import sys
import pipeline.integration.settings
assert "numpy" not in sys.modules
from pipeline.integration import averages, controls, methods, scoring_model
assert "cmdstanpy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
