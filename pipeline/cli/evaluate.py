"""The command that evaluates anyone's scores."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.cli import options
from pipeline.cli.experiments import show
from pipeline.cli.options import COLUMNS, names_in, settings_from


def evaluate(
    scores: Annotated[Path, Argument(help="A table with a row for each essay: `human` and `system`.")],
    out: options.Out,
    group: options.Groups = None,
    pool: options.Pool = False,
    scales: options.Scales = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", "-S", help="An acceptance limit, as limits.qwk=0.75.", metavar="KEY=VALUE"),
    ] = None,
    seed: Annotated[int, Option(help="Seeds the bootstrap.")] = 0,
    human: Annotated[str | None, Option(help="Instead of human.", rich_help_panel=COLUMNS)] = None,
    human2: Annotated[
        str | None, Option(help="Instead of human2: a second rater's score.", rich_help_panel=COLUMNS)
    ] = None,
    system: Annotated[
        str | None,
        Option(
            help="Instead of system; the verdict is on the first.", metavar="A,B", rich_help_panel=COLUMNS
        ),
    ] = None,
    raters: options.Raters = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
) -> None:
    """Compare anyone's machine scores with human ones: metrics, fairness and a report."""
    from pipeline.audit import evaluate_scores
    from pipeline.data.settings import Columns

    settings = settings_from(assignments, groups=group, seed=seed)
    evaluation = evaluate_scores(
        scores,
        out,
        systems=names_in(system),
        human2=human2,
        columns=Columns(id=id_column, score=human, prompt=prompt, raters=names_in(raters)),
        groups=settings.groups,
        scales=scales,
        pool=pool,
        limits=settings.limits,
        seed=settings.seed,
    )
    show(evaluation, out)
