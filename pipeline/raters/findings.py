"""A rater analysis in words: who needs attention, and what qualifies the figures."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pipeline.raters.analysis import Analysis
from pipeline.raters.attention import Flag
from pipeline.raters.leniency import FEW_RATINGS
from pipeline.raters.settings import TITLES
from pipeline.report.blocks import Finding, counted, in_words, number

_MOST_DESCRIBED = 3
_ADVICE = {
    "severe": "Fair scores allow for this; raw scores do not.",
    "lenient": "Fair scores allow for this; raw scores do not.",
    "drift": "Fair scores do not allow for this. Fit without --anchor, or have the work rerated.",
    "inconsistent": "No adjustment mends this: go over the rubric with them, or have the work rerated.",
    "too predictable": "They may keep to the middle of the scale, or give every criterion the same score.",
    "one score only": "Such scores say nothing about the essays.",
    "skips scores": "",
    "item bias": "",
}


def headline(analysis: Analysis) -> str:
    if analysis.is_contradicted:
        return "Work was not dealt at random: do not use thetas or fair scores across raters."
    refitted = "Work was not dealt at random, so severities come from shared examinees. "
    return (refitted if analysis.study.caseloads else "") + _verdict(analysis)


def _verdict(analysis: Analysis) -> str:
    flagged = analysis.needing_attention
    n_raters = len(analysis.raters)
    if flagged:
        return f"{len(flagged):,} of {counted(n_raters, 'rater')} need{'s' * (len(flagged) == 1)} attention."
    if analysis.thinly_linked:
        return "Too little work is shared to compare all the raters closely."
    if analysis.raters["leniency_se"].isna().all():
        return "These ratings cannot show how the raters compare."
    return f"None of the {n_raters:,} raters stands out."


def findings(analysis: Analysis) -> list[Finding]:
    by_kind: dict[str, list[Flag]] = defaultdict(list)
    for flag in analysis.flags:
        by_kind[flag.kind].append(flag)
    advice = _ADVICE | dict.fromkeys(["severe", "lenient"] if analysis.is_contradicted else [], "")
    faults = [_fault(kind, by_kind[kind], advice[kind]) for kind in advice if by_kind[kind]]
    return [*_dealing(analysis), *_design(analysis), *faults, *_caveats(analysis, by_kind)]


def _fault(kind: str, flags: list[Flag], advice: str) -> Finding:
    sentences = [f"{_titled(flag.rater)} {flag.detail}." for flag in flags[:_MOST_DESCRIBED]]
    lead = f"{kind.capitalize()}: {in_words(dict.fromkeys(flag.rater for flag in flags), most=12)}."
    return Finding("warning", lead, " ".join([*sentences, advice]).strip())


def _dealing(analysis: Analysis) -> Iterator[Finding]:
    raters, more = analysis.raters, "have more of the same work rated by raters of different classes."
    if analysis.is_contradicted:
        worst = raters.iloc[int(np.nanargmax((raters["leniency"] - raters["shared_leniency"]).abs()))]
        yield Finding(
            "warning",
            "Work was evidently not dealt to the raters at random.",
            f"The model gives rater {worst['rater']} a leniency of {worst['leniency']:+.2f} points, but "
            f"shared examinees show {worst['shared_leniency']:+.2f}: it takes stronger work for kinder "
            "marking. Thetas and fair scores are not to be used across raters. "
            + (
                "Use --model mfrm, which allows for this."
                if analysis.calibration.model == "hrm"
                else more.capitalize()
            ),
        )
    elif analysis.study.caseloads:
        yield Finding(
            "warning" if analysis.thinly_linked else "info",
            "Work was evidently not dealt to the raters at random.",
            "Some had stronger work than others, so severities come from shared examinees alone, and fair "
            f"scores use those. Leniencies have standard errors of up to {raters['leniency_se'].max():.2f} "
            f"points, which fair scores inherit. To narrow them, {more}",
        )
    elif analysis.thinly_linked:
        yield Finding(
            "warning",
            f"Thinly linked: {in_words(analysis.thinly_linked)}.",
            "Their severities, and so the fair scores, hold only if work was dealt at random, and too little "
            f"is shared to check that. If each rated their own class, use the raw scores, or {more}",
        )


def _titled(rater: str) -> str:
    return rater if rater.casefold().startswith("rater") else f"Rater {rater}"


def _design(analysis: Analysis) -> Iterator[Finding]:
    groups = analysis.raters.groupby("group")["rater"]
    if groups.ngroups > 1:
        members = [f"Group {group}: {in_words(raters)}." for group, raters in list(groups)[:4]]
        yield Finding(
            "warning",
            f"The design is disconnected: {groups.ngroups:,} groups of raters share no examinee, or no item.",
            "A harsh group cannot be told from one that had weaker work to rate. Raters are compared only "
            "within their group, and examinees' thetas and fair scores must not be compared across groups. "
            "To link the groups, have some of the same work rated in each. " + " ".join(members),
        )
    elif len(np.unique(analysis.study.groups)) > 1:
        yield Finding(
            "warning",
            "The anchor is disconnected.",
            "These raters are all of one of its groups. Thetas and fair scores must not be compared with "
            "those from its other raters.",
        )
    elif len(analysis.raters) > 1 and not (analysis.thinly_linked or analysis.is_contradicted):
        yield Finding("good", "The design is connected,", "so all the raters can be compared.")
    if (items := analysis.items.groupby("group")["item"]).ngroups > 1:
        yield Finding(
            "warning",
            f"The items are disconnected: {items.ngroups:,} groups of them share no examinee.",
            "A hard item cannot be told from one that had weaker work. Each fair score is for the examinee's "
            "own group of items. Difficulties, thetas and fair scores must not be compared across them. "
            + " ".join(f"Group {group}: {in_words(names)}." for group, names in list(items)[:4]),
        )
    ratings = analysis.study.ratings
    n_responses = len(np.unique(ratings.examinee * ratings.n_items + ratings.item))
    if n_responses == len(ratings.score) and analysis.fit.n_free:
        yield Finding(
            "warning",
            "Nothing was rated twice.",
            "Agreement between raters needs double ratings. Without them, consistency and fit rest on "
            + ("the other items" if analysis.examinees["n"].max() > 1 else "the priors alone")
            + ", and so do the standard errors of theta.",
        )


def _caveats(analysis: Analysis, by_kind: dict[str, list[Flag]]) -> Iterator[Finding]:
    raters, models = analysis.raters, analysis.models
    if flags := by_kind["near-perfect"]:
        yield Finding(
            "info",
            f"Near-perfect: {in_words(flag.rater for flag in flags)}.",
            "They almost never vary about the ideal rating, so their shift is known only to half a category.",
        )
    if flags := by_kind["no standard error"]:
        yield Finding(
            "info",
            f"No standard error for {in_words(flag.rater for flag in flags)}.",
            "Their ratings vary too little for the quick approximation to hold. --fit nuts gives intervals.",
        )
    if len(few := raters[(raters["n"] < FEW_RATINGS) & ~raters["anchored"]]):
        yield Finding(
            "info",
            f"{counted(len(few), 'rater')} gave fewer than {FEW_RATINGS} ratings.",
            f"That is too few to clear them, and their estimates are rough: {in_words(few['rater'])}.",
        )
    if anchor := analysis.study.anchor:
        behind = dict(zip(anchor.raters, anchor.n_ratings, strict=True))
        if rough := [rater for rater in raters["rater"] if 0 < behind.get(rater, 0) < FEW_RATINGS]:
            yield Finding(
                "warning",
                f"Anchored on fewer than {FEW_RATINGS} ratings: {in_words(rough)}.",
                "Their values are rough but held as exact, which can bias the fair scores of the work that "
                "they rated. Put the earlier ratings and these in one table, and fit it without --anchor.",
            )
        n_new = int((~raters["anchored"]).sum())
        yield Finding(
            "info",
            f"Anchored: {counted(len(raters) - n_new, 'rater')} and the items keep their earlier values.",
            f"{counted(n_new, 'new rater')} and the examinees' mean and spread were estimated against them."
            if n_new
            else "Nothing was estimated but the examinees' thetas.",
        )
    best = models.sort_values("bic").iloc[0]
    if (gain := models["bic"].iloc[0] - best["bic"]) > 10:
        yield Finding(
            "info",
            f"{TITLES[best['model']]} fits better, by {number(gain, 0)} in BIC.",
            f"Try --model {best['model']} --steps {best['steps']}.",
        )
