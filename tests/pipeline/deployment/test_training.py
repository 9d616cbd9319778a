import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pipeline.data.settings import DataSettings
from pipeline.data.table import table_of
from pipeline.deployment.estimator import EssayScorer
from pipeline.deployment.manifest import Validation
from pipeline.deployment.scorer_fits import fit_scorer
from pipeline.deployment.training_set import training_sets
from pipeline.errors import UserError
from pipeline.evaluation.metrics import qwk
from pipeline.fitting.targets import without_severity
from pipeline.settings import Settings


@pytest.fixture
def one(scored):
    return scored[scored["prompt"] == "3"].drop(columns="prompt")


def prompt_of(folder, name="all"):
    return json.loads((folder / "model.json").read_text())["prompts"][name]


def test_the_estimate_holds_on_new_essays_and_has_a_human_figure(saved_model, scored, new, score):
    claim = Validation(**prompt_of(saved_model, "1")["validation"])
    own, raters = new[new["prompt"] == "1"], scored[scored["prompt"] == "1"]
    lower, upper = claim.interval(len(own))
    assert lower < claim.lower < claim.qwk < claim.upper < upper
    assert lower < qwk(own["score"], score(own)["score"]) < upper
    assert claim.human_qwk == pytest.approx(qwk(raters["rater1"], raters["rater2"]))
    assert 0.5 < claim.rater_qwk < claim.qwk


def test_no_essay_s_labels_reach_its_out_of_fold_prediction(one):
    def out_of_fold(essays):
        (given,) = training_sets(table_of(essays, "essays"), DataSettings(essays="essays"), None, 0)
        given.essays["fold"] = np.arange(100) % 5
        settings = Settings(scorers={"ease_blrr": {}}, jobs=1)
        return given.essays, fit_scorer("ease_blrr", [given], settings, {"all": True})[0].out_of_fold

    essays, before = out_of_fold(one)
    changed = one.copy()
    changed.loc[one["essay_id"].isin(essays["essay_id"][::5]), ["score", "rater1", "rater2"]] = 1
    same = before == out_of_fold(changed)[1]
    assert same[::5].all() and not same[1::5].any()


def test_too_few_essays_point_to_pool_which_then_serves_any_prompt(train, score, one, new, tmp_path):
    split = one.assign(prompt=["a", "b"] * 50)
    code, printed = train(split)
    assert code == 1 and "needs 100 scored essays and has 50" in printed and "--pool" in printed
    assert train(split, "--pool")[0] == 0
    scores = score(new[:50].assign(prompt="gardens"), model=tmp_path / "model")
    assert scores["score"].notna().all() and set(scores["prompt"]) == {"gardens"}
    assert not scores["reason"].str.contains("off-topic").any()


def test_a_model_no_better_than_chance_is_not_saved(train, one, tmp_path):
    code, printed = train(one.assign(text=np.random.default_rng(0).permutation(one["text"])))
    assert code == 1 and "no better than chance" in printed and not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("essay_id", "301", "row 7, column 'essay_id': '301' is also the id in row 2"),
        ("score", "good", "row 7, column 'score': 'good' is not a number"),
        ("score", 7, "row 7, column 'score': '7' is not on the scale"),
        ("rater2", 99, "row 7, column 'rater2': '99' doesn't fit"),
        ("text", "a" * 100_001, "over the limit of 100,000 characters"),
        ("score", None, "left out for want of a score: 1"),
    ],
    ids=["id", "text in score", "off scale", "stray rating", "long", "unscored"],
)
def test_bad_input_is_named_before_any_training(train, one, column, value, message):
    essays = one.astype(object)
    essays.loc[essays.index[5], column] = value
    code, printed = train(essays, "--scale", "1:5:0.5")
    assert code == 1 and message in printed


def test_a_trait_under_the_user_s_own_column_names(train, score, one, new, tmp_path):
    def renamed(rows):
        return pd.DataFrame({"Pupil": rows["essay_id"], "Work": rows["text"], "Style": rows["score"] * 20})

    code, printed = train(renamed(one), "--id", "pupil", "--text", "work", "--score", "style")
    assert code == 0 and "20 to 100 by 10" in printed and "no human figure" in printed
    scores = score(renamed(new[50:]), model=tmp_path / "model")
    assert (
        set(scores["score"]) <= set(range(20, 101, 10)) and qwk(scores["score"], new["score"][50:] * 20) > 0.6
    )


def test_raters_columns_alone_give_a_model_on_their_scale(train, one, tmp_path):
    code, printed = train(one.drop(columns="score"))
    assert code == 0 and "the score that one rater gives" in printed
    assert prompt_of(tmp_path / "model")["scale"] == {"low": 1, "high": 5, "step": 1}


def test_named_raters_severity_is_recovered_and_allowed_for(train, score, one, new, tmp_path):
    rng, habits = np.random.default_rng(0), {"harsh": -1.5, "fair": 0, "=kind": 1.5}
    rows = [
        (essay, rater, round(2 * quality + habits[rater] + 0.5 * rng.normal()))
        for essay, quality in zip(one["essay_id"], one["score"], strict=True)
        for rater in rng.choice(list(habits), 2, replace=False)
    ]
    ratings = pd.DataFrame([*rows, ("elsewhere", "fair", 5)], columns=["essay_id", "rater", "score"])
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    code, printed = train(one[["essay_id", "text"]], "--ratings", tmp_path / "ratings.csv")
    assert code == 0 and "match no essay are left out (1)" in printed
    found = {each["name"]: each["expected_rating"] for each in prompt_of(tmp_path / "model")["raters"]}
    assert {name: found[name] - found["fair"] for name in habits} == pytest.approx(habits, abs=0.5)

    raters = ["=kind", "stranger", "harsh"]
    pd.DataFrame({"essay_id": raters, "rater": raters, "score": 6}).to_csv(tmp_path / "back.csv", index=False)
    same = pd.DataFrame({"essay_id": raters, "text": new["text"][50]})
    expected = score(same, "--ratings", tmp_path / "back.csv", model=tmp_path / "model")["expected"]
    assert expected[0] < expected[1] < expected[2]
    both = score(same.assign(human=12), "--ratings", tmp_path / "back.csv", model=tmp_path / "model")
    assert (both["expected"] > expected).all()
    assert (
        "Mend --score"
        in train(one, "--ratings", tmp_path / "ratings.csv", "--score", "scroe", "--overwrite")[1]
    )


def test_severity_is_taken_out_of_the_targets_as_ridge_regression_would():
    rng = np.random.default_rng(0)
    essay, rater = np.repeat(np.arange(60), 2), np.concatenate([rng.permutation(4)[:2] for _ in range(60)])
    rating = rng.normal(size=60)[essay] + np.array([-1, 0, 0.4, 1])[rater] + 0.2 * rng.normal(size=120)
    design = np.hstack([np.eye(60)[essay], np.eye(4)[rater]])
    habits = np.linalg.solve(design.T @ design + np.diag([0] * 60 + [5] * 4), design.T @ rating)[60:]
    adjusted = without_severity(pd.DataFrame({"essay": essay, "rater": rater, "rating": rating}))
    assert np.allclose(adjusted, rating - habits[rater], atol=1e-4)


def test_other_languages_go_without_english_features(train, score, one, new, tmp_path):
    cyrillic = {code: code - ord("a") + 0x430 for code in range(ord("a"), ord("z") + 1)}

    def foreign(rows):
        return rows.assign(text=rows["text"].str.lower().str.translate(cyrillic))

    code, printed = train(foreign(one))
    assert code == 0 and "not English, so English-only features are left out" in printed
    assert prompt_of(tmp_path / "model")["scorers"]["ease_blrr"]["settings"]["english"] is False
    essays = new[50:].drop(columns="prompt")
    assert qwk(score(foreign(essays), model=tmp_path / "model")["score"], essays["score"]) > 0.6
    assert score(essays, model=tmp_path / "model")["review"].all()


def test_the_estimator_keeps_scikit_learn_s_conventions(one, new, tmp_path):
    unfitted = EssayScorer(scorers=["ease_blrr"], scale="0:5:0.5", n_jobs=1)
    fitted = clone(unfitted).fit(one["text"], one["score"])
    assert fitted.get_params() == unfitted.get_params() and not hasattr(unfitted, "model_")
    texts, human = new["text"][50:].tolist(), new["score"][50:]
    assert fitted.score(texts, human) == qwk(human, fitted.predict(texts)) > 0.6
    assert fitted.validation_.loc["all", "essays"] == 100
    labelled = pd.DataFrame({"text": texts, "human": 1})
    assert np.array_equal(fitted.predict(labelled), fitted.predict(texts))
    assert fitted.assess(labelled)["score"].mean() < fitted.predict(texts).mean()
    fitted.save(tmp_path / "model")
    assert EssayScorer.load(tmp_path / "model").assess(texts).equals(fitted.assess(texts))
    assert fitted.assess([None, "", float("nan")])["reason"].tolist() == ["empty"] * 3
    assert fitted.assess(np.array(texts)[:, None]).equals(fitted.assess(texts))
    assert fitted.assess(new.set_index("essay_id")["text"])["essay_id"].tolist() == new["essay_id"].tolist()
    assert fitted.predict([]).shape == (0,)
    with pytest.raises(UserError, match="a list of essays"):
        fitted.predict("One essay.")
    with pytest.raises(UserError, match="100 essays and 2 scores"):
        unfitted.fit(one["text"], [1, 2])


def test_copies_of_an_essay_and_a_student_s_essays_share_a_fold(one):
    def folds(essays, **options):
        data = DataSettings(essays="essays", **options)
        return training_sets(table_of(essays, "essays"), data, None, 0)[0].essays

    doubled = folds(pd.concat([one, one.assign(essay_id=one["essay_id"] + "b")]))
    assert doubled.groupby("text")["fold"].nunique().max() == 1
    by_student = folds(one.assign(student=np.arange(100) // 10), keep_together="student")
    assert by_student.groupby(np.arange(100) // 10)["fold"].nunique().max() == 1


def test_ratings_of_another_trait_are_left_out(train, one, tmp_path):
    shuffled = one[["rater1", "rater2"]].sample(frac=1, random_state=0).set_axis(one.index)
    code, printed = train(one.assign(**shuffled))
    assert code == 0 and "hardly follow the score" in printed and "There is no human figure" in printed
