"""What `train` and `score` tell the user at the end."""

import logging

import pandas as pd
from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from pipeline.deployment.manifest import Manifest
from pipeline.escaping import one_line

logger = logging.getLogger(__name__)

_BATCH = 200


def validation_table(manifest: Manifest) -> Table:
    has_people = any(each.validation.human_qwk is not None for each in manifest.prompts.values())
    headers = ["Scale", "Essays", "QWK", "95%\ninterval", f"On {_BATCH}\nessays"]
    headers += ["Model v\nrater", "Rater v\nrater"] if has_people else []
    caption = (
        "QWK is on essays that the scorers had not seen. The interval is for the long run; "
        f"the QWK of {_BATCH} new essays should fall in the wider one. "
    ) + (
        "The last two are like for like."
        if has_people
        else "There is no human figure: it needs essays that were rated twice for this score."
    )
    table = Table("Prompt", box=SIMPLE_HEAD, caption=caption, caption_justify="left", padding=(0, 1, 0, 0))
    for header in headers:
        table.add_column(header, justify="right", no_wrap=True)
    for prompt, record in manifest.prompts.items():
        own = record.validation
        intervals = [(own.lower, own.upper), own.interval(_BATCH)]
        people = ["" if qwk is None else f"{qwk:.3f}" for qwk in (own.rater_qwk, own.human_qwk) if has_people]
        figures = [f"{own.qwk:.3f}", *(f"{lower:.2f}-{upper:.2f}" for lower, upper in intervals), *people]
        table.add_row(Text(one_line(prompt)), str(record.scale), f"{own.essays:,}", *figures)
    return table


def tell_of_raters(manifest: Manifest) -> None:
    for prompt, record in manifest.prompts.items():
        if ranked := sorted(record.raters, key=lambda rater: rater.expected_rating):
            first, last = ranked[0], ranked[-1]
            logger.info(
                "Prompt %r: of %d raters, %r gives an average essay %.2f, and %r gives it %.2f.",
                *(prompt, len(ranked), first.name, first.expected_rating, last.name, last.expected_rating),
            )


def tell_of_scores(scores: pd.DataFrame) -> None:
    if "machine_score" in scores:
        logger.info("People's scores are combined into `score`; the model's own is `machine_score`.")
    if unscored := scores["score"].isna().sum():
        logger.warning("Essays without a score: %d. Their rows say why.", unscored)
    reasons = scores.loc[scores["review"], "reason"].str.split("; ").explode().value_counts()
    counts = ", ".join(f"{reason} {count}" for reason, count in reasons.items())
    logger.info(
        "Essays: %d. For review: %d%s.", len(scores), scores["review"].sum(), counts and f" ({counts})"
    )
