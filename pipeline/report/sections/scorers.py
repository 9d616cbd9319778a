"""The scorers as raters: how severe and consistent each is, and how much say it has."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt.parameters import Facets
from irt.probabilities import facets_log_probabilities
from pipeline.evaluation.evaluate import Evaluation
from pipeline.report.blocks import (
    Cell,
    counted,
    figure,
    folded,
    heading,
    interval,
    note,
    number,
    percent,
    table,
)
from pipeline.report.charts import category_curves
from pipeline.report.sections.parts import prompt_title

_HUMAN = "Human score"
_THETA = np.linspace(-3, 3, 91)
_MOST_PROMPTS = 12
_MOST_CURVES = 160


def blocks(evaluation: Evaluation, fits: Mapping[str, pd.DataFrame]) -> list[str]:
    rated, weighed = (fits.get(name, pd.DataFrame()) for name in ("gmfrm", "lr_gmfrm"))
    prompts = list(evaluation.lead_metrics["prompt"])[:_MOST_PROMPTS]
    return [
        *([] if weighed.empty else _weights(weighed, prompts)),
        *([] if rated.empty else [*_styles(rated), *_curves(evaluation, rated, prompts)]),
    ]


def _weights(weighed: pd.DataFrame, prompts: list[str]) -> list[str]:
    overall = weighed.groupby("rater", sort=False)["weight"].mean()
    by_prompt = weighed.groupby(["rater", "prompt"])["weight"].mean()
    shown = prompts if prompts[1:] else []
    rows = [
        [
            Cell(str(name)),
            Cell(percent(weight), tone="strong", bar=weight / (overall.max() or 1)),
            *(Cell(percent(by_prompt[str(name), prompt]), tone="muted") for prompt in shown),
        ]
        for name, weight in overall.items()
    ]
    return [
        heading("Weight"),
        table(["Scorer", "Weight", *map(prompt_title, shown)], rows),
        note(
            "Each scorer's say in lr_gmfrm. It follows agreement with people; scorers that err alike share "
            "it."
        ),
    ]


def _styles(rated: pd.DataFrame) -> list[str]:
    # Each cell's first rater is the human.
    severity = rated["severity"] - rated.groupby(["prompt", "fold"])["severity"].transform("first")
    rows = [
        [
            Cell(str(name) or _HUMAN),
            _median(own["severity"]) if name else Cell("0"),
            _median(own["consistency"]),
        ]
        for name, own in rated.assign(severity=severity).groupby("rater", sort=False)
    ]
    return [
        heading("Severity and consistency"),
        table(["Rater", "Severity", "Consistency"], rows),
        note(
            "From gmfrm: the median over prompts and folds, and below it the middle half. Severity is "
            "counted from the human's, in standard deviations of quality; positive is more severe. "
            "End scores that a scorer never gives move it too, so judge bias by SMD. "
            "Consistency rewards agreeing with the other raters. As they are machines, it is no measure of "
            "accuracy."
        ),
    ]


def _median(values: pd.Series) -> Cell:
    lower, middle, upper = np.quantile(values, [0.25, 0.5, 0.75])
    return Cell(number(middle), interval(lower, upper) if len(values) > 1 else "")


def _curves(evaluation: Evaluation, rated: pd.DataFrame, prompts: list[str]) -> list[str]:
    figures = {}
    for prompt in prompts[: max(1, _MOST_CURVES // rated["rater"].nunique())]:
        rows = rated[rated["prompt"] == prompt]
        rows, scale = rows[rows["fold"] == rows["fold"].min()], evaluation.scales[prompt]
        model = Facets.on_one_item(
            severity=rows["severity"].to_numpy(),
            consistency=rows["consistency"].to_numpy(),
            steps=np.stack(rows["steps"].tolist()),
        )
        scores = [f"{score:.4g}" for score in scale.points]
        figures[prompt] = figure(
            [
                category_curves(
                    _THETA,
                    np.exp(facets_log_probabilities(model, _THETA, 0, index)),
                    scores,
                    title=rater or _HUMAN,
                )
                for index, rater in enumerate(rows["rater"])
            ]
        )
    first, *others = figures
    rest = [part for prompt in others for part in (heading(prompt_title(prompt)), figures[prompt])]
    return [
        heading(f"Category curves: {prompt_title(first)}" if others else "Category curves"),
        figures[first],
        note(
            "The chance that a rater gives each score to an essay of a given quality, under gmfrm in the "
            "first fold. Tall, separate curves are a consistent rater's; curves further right, a severe "
            "one's."
        ),
        folded(counted(len(others), "more prompt"), rest) if others else "",
    ]
