import pandas as pd
import pytest

from irt import caseloads
from pipeline.raters.analysis import analyse_raters
from pipeline.raters.findings import findings, headline


@pytest.fixture
def classes(make_ratings):
    """a and b mark a strong class, c and d a weak one, and all four a moderation sample."""

    def make(n_shared, leniency_of_a=0.0):
        panel = dict.fromkeys("abcd", (0.0, 0.45)) | {"a": (leniency_of_a, 0.45)}
        own = [
            make_ratings({name: panel[name] for name in names}, 200, each=2, ability=ability, seed=seed)
            for seed, (names, ability) in enumerate([("ab", 0.45), ("cd", -0.45)])
        ]
        return pd.concat([*own, make_ratings(panel, n_shared, each=4, seed=2)])

    return make


def class_gap(analysis):
    examinees = analysis.examinees
    means = examinees.groupby(examinees["essay_id"].str[0])[["fair_score", "mean_score"]].mean()
    return means.loc["0"] - means.loc["1"]


@pytest.mark.parametrize("model", ["mfrm", "gmfrm"])
def test_a_strong_class_is_not_taken_for_lenient_raters(classes, model):
    analysis = analyse_raters(classes(20), model)
    assert not analysis.flags
    assert "not dealt to the raters at random" in findings(analysis)[0].lead
    gap = class_gap(analysis)
    assert gap["fair_score"] == pytest.approx(gap["mean_score"], abs=0.25)


def test_a_severe_rater_of_a_strong_class_is_found(classes):
    assert [flag[:2] for flag in analyse_raters(classes(30, -0.7)).flags] == [("a", "severe")]


@pytest.mark.parametrize("model", ["hrm", "mfrm"])
def test_a_contradiction_that_cannot_be_mended_is_the_headline(classes, model, monkeypatch):
    monkeypatch.setattr(caseloads, "MAX_RATERS", 3)
    analysis = analyse_raters(classes(20), model)
    assert headline(analysis).startswith("Work was not dealt at random: do not use")
    assert not {"severe", "lenient"} & {flag.kind for flag in analysis.flags}


def test_a_contradicted_model_has_no_say_in_how_severe_a_rater_is(classes, tmp_path):
    analysis = analyse_raters(classes(30, -0.7), "hrm")
    assert analysis.is_contradicted and "severe" in {flag.kind for flag in analysis.flags}
    analysis.write(tmp_path)
    page, shared = (tmp_path / "report.html").read_text(), analysis.raters["shared_leniency"]
    assert "Fair scores allow for this" not in page and f"{shared.max() - shared.min():.2f} points" in page


def test_one_shared_essay_flags_nobody_and_is_called_thin(classes):
    analysis = analyse_raters(classes(1))
    assert not analysis.flags
    assert "Too little work is shared" in headline(analysis)


def test_work_dealt_at_random_keeps_the_plain_model(make_ratings, ordinary):
    analysis = analyse_raters(make_ratings(ordinary | {"harsh": (-1, 0.45)}, each=2))
    assert analysis.study.caseloads is None
    assert findings(analysis)[0].lead == "The design is connected,"


def test_items_that_share_no_examinee_are_not_equated(make_ratings, ordinary):
    parts = [make_ratings(ordinary, 100, items=[f"i{n}"], ability=0.5 - n, seed=n) for n in (0, 1)]
    analysis = analyse_raters(pd.concat(parts))
    assert any("items are disconnected" in finding.lead for finding in findings(analysis))
    gap = class_gap(analysis)
    assert gap["fair_score"] == pytest.approx(gap["mean_score"], abs=0.05)
    again = class_gap(analyse_raters(pd.concat(parts), anchor=analysis.calibration))
    assert again["fair_score"] == pytest.approx(gap["fair_score"], abs=0.01)
