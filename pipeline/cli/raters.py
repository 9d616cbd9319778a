"""The command that analyses raters."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from irt.nuts import Nuts
from pipeline.cli import options
from pipeline.cli.options import COLUMNS, names_in
from pipeline.raters.settings import FitName, ModelName, StepsName
from pipeline.terminal import messages, results

SAMPLER = "NUTS"


def raters(
    ratings: Annotated[Path, Argument(help="A table with essay_id, rater, score and, optionally, item.")],
    out: options.Out,
    model: Annotated[ModelName | None, Option(help="mfrm by default, or the anchor's.")] = None,
    steps: Annotated[
        StepsName | None,
        Option(
            help="Who has steps of their own. By default shared for mfrm (rating scale), rater for gmfrm."
        ),
    ] = None,
    fit: Annotated[FitName, Option(help="The posterior mode with standard errors, or sampling.")] = "mode",
    anchor: Annotated[
        Path | None, Option(help="Hold the raters and items of this earlier run fixed.", metavar="DIR")
    ] = None,
    compare: Annotated[bool, Option("--compare", help="Fit the other models too, for their BIC.")] = False,
    priors: Annotated[
        list[str] | None, Option("--prior", help="A prior, as severity_sd=1.5.", metavar="NAME=VALUE")
    ] = None,
    scales: Annotated[
        list[str] | None,
        Option("--scale", help="The scale, as 1:5:0.5 or ITEM=0:4; inferred by default.", metavar="SCALE"),
    ] = None,
    prompts: Annotated[str | None, Option(help="Only these prompts.", metavar="A,B")] = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    rater: Annotated[str | None, Option(help="Instead of rater.", rich_help_panel=COLUMNS)] = None,
    item: Annotated[str | None, Option(help="Instead of item.", rich_help_panel=COLUMNS)] = None,
    score: Annotated[str | None, Option(help="Instead of score.", rich_help_panel=COLUMNS)] = None,
    items: Annotated[
        str | None,
        Option(help="A column of scores for each criterion.", metavar="A,B", rich_help_panel=COLUMNS),
    ] = None,
    rater_columns: Annotated[
        str | None,
        Option("--raters", help="A column of scores for each rater.", metavar="A,B", rich_help_panel=COLUMNS),
    ] = None,
    chains: Annotated[int, Option(min=2, help="Chains.", rich_help_panel=SAMPLER)] = 4,
    draws: Annotated[int, Option(min=50, help="Draws in each chain.", rich_help_panel=SAMPLER)] = Nuts.draws,
    seed: Annotated[int, Option(help="Seeds the draws.", rich_help_panel=SAMPLER)] = 0,
    jobs: Annotated[
        int | None, Option(min=1, help="Chains at once; one per core by default.", rich_help_panel=SAMPLER)
    ] = None,
) -> None:
    """Find which raters are severe or inconsistent, and give examinees fair scores."""
    from pipeline.escaping import one_line
    from pipeline.raters.analysis import analyse_raters
    from pipeline.raters.findings import findings, headline
    from pipeline.raters.outputs import refuse_overwriting_anchor

    refuse_overwriting_anchor(out, anchor)
    analysis = analyse_raters(
        ratings,
        model,
        steps=steps,
        fit=Nuts(chains=chains, draws=draws, jobs=jobs or os.cpu_count() or 1) if fit == "nuts" else fit,
        priors=dict(prior.replace(" ", "").partition("=")[::2] for prior in priors or []),
        anchor=anchor,
        compare=compare,
        scales=scales,
        prompts=names_in(prompts),
        seed=seed,
        id=id_column,
        prompt=prompt,
        rater=rater,
        item=item,
        score=score,
        items=names_in(items),
        raters=names_in(rater_columns),
    )
    analysis.write(out)
    for line in [headline(analysis), *(f"- {lead} {detail}" for _, lead, detail in findings(analysis))]:
        results.print(one_line(line), markup=False, emoji=False)
    messages.print(f"Results are in {out}")
