"""The commands that run a whole experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.cli import options
from pipeline.cli.options import names_in, settings_from
from pipeline.profiles import Profile
from pipeline.terminal import messages, results

if TYPE_CHECKING:
    from pipeline.evaluation.evaluate import Evaluation


def cv(
    essays: Annotated[Path, Argument(help="A table of scored essays, or Kaggle's ASAP file.")],
    out: options.Out,
    folds: Annotated[Path | None, Option(help="Given folds; seeded ones by default.", metavar="DIR")] = None,
    profile: Annotated[Profile, Option(help="A preset of scorers and their sizes.")] = "cpu",
    scorers: options.Scorers = None,
    methods: options.Methods = None,
    prompts: Annotated[str | None, Option(help="Only these prompts.", metavar="1,2")] = None,
    pool: options.Pool = False,
    keep_together: Annotated[
        str | None, Option(help="Keep essays with one value here in one fold.", metavar="COLUMN")
    ] = None,
    prompt_texts: Annotated[Path | None, Option(help="A folder of PROMPT.txt files.", metavar="DIR")] = None,
    group: options.Groups = None,
    scales: options.Scales = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    id_column: options.Id = None,
    text: options.Text = None,
    score: options.Score = None,
    prompt: options.Prompt = None,
    raters: options.Raters = None,
) -> None:
    """Cross-validate the scorers and the integration methods on scored essays."""
    from pipeline.data.settings import Columns, DataSettings
    from pipeline.experiment import cross_validate
    from pipeline.running.cluster import on_cluster
    from pipeline.settings import explained

    settings = settings_from(
        assignments,
        scorers=scorers,
        methods=methods,
        id_column=id_column,
        groups=group,
        profile=profile,
        seed=seed,
        jobs=jobs,
    )
    with explained():
        data = DataSettings(
            essays=essays,
            folds=folds,
            columns=Columns(id=id_column, text=text, score=score, prompt=prompt, raters=names_in(raters)),
            prompts=names_in(prompts),
            scales=scales,
            prompt_texts=prompt_texts,
            pool=pool,
            keep_together=keep_together,
        )
    with on_cluster(scheduler):
        show(cross_validate(data, out, settings), out)


def integrate(
    predictions: Annotated[Path, Argument(help="A table with a column for each scorer, and `human`.")],
    out: options.Out,
    scorers: Annotated[
        str | None, Option(help="The scorers' columns; all by default.", metavar="A,B")
    ] = None,
    methods: options.Methods = None,
    group: options.Groups = None,
    scales: options.Scales = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    id_column: options.Id = None,
    score: options.Score = None,
    prompt: options.Prompt = None,
    raters: options.Raters = None,
) -> None:
    """Integrate anyone's predictions into one score per essay."""
    from pipeline.data.settings import Columns
    from pipeline.experiment import integrate_predictions
    from pipeline.running.cluster import on_cluster

    settings = settings_from(assignments, methods=methods, groups=group, seed=seed, jobs=jobs)
    columns = Columns(id=id_column, score=score, prompt=prompt, raters=names_in(raters))
    with on_cluster(scheduler):
        evaluation = integrate_predictions(
            predictions, out, settings, scorers=names_in(scorers), scales=scales, columns=columns
        )
    show(evaluation, out)


def demo(
    out: options.Out = Path("demo"),
    profile: Annotated[Profile, Option(help="`quick` downloads no encoder.")] = "cpu",
    jobs: options.Jobs = None,
) -> None:
    """Run every stage, scorer and rater model on a small synthetic corpus."""
    from pipeline.data.synthetic import CAVEAT
    from pipeline.demo import run_demo

    show(run_demo(out, settings_from(None, profile=profile, jobs=jobs)), out, CAVEAT)


def init(folder: Annotated[Path, Argument(help="A new folder.")]) -> None:
    """Make a DVC project to work in, with synthetic essays to start from."""
    from pipeline.project import create_project

    create_project(folder)
    messages.print(
        f"Run `dvc repro` in {folder}. For your own essays, put them in its data folder and name them "
        "under `data:` in params.yaml."
    )


def show(evaluation: "Evaluation", out: Path, caveat: str | None = None) -> None:
    from pipeline.escaping import one_line
    from pipeline.evaluation.outputs import print_table
    from pipeline.report.sections.verdict import headline

    print_table(evaluation, results, caveat)
    results.print(one_line(headline(evaluation)), markup=False, emoji=False)
    messages.print(f"Results are in {out}; open {out / 'report.html'}")
