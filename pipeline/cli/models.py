"""The commands that make a saved model and score with it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.cli import options
from pipeline.cli.options import COLUMNS, names_in
from pipeline.profiles import Profile
from pipeline.terminal import messages, results

Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run left at --out.")]
Ratings = Annotated[
    Path | None, Option(help="A table with a row for each named rater's score.", metavar="FILE")
]
Rater = Annotated[str | None, Option(help="Instead of rater, in --ratings.", rich_help_panel=COLUMNS)]


def train(
    essays: Annotated[Path, Argument(help="A table of scored essays, or Kaggle's ASAP file.")],
    out: Annotated[Path, Option(help="A new folder for the model.", metavar="MODEL")],
    profile: Annotated[Profile, Option(help="A preset of scorers and their sizes.")] = "cpu",
    scorers: options.Scorers = None,
    ratings: Ratings = None,
    prompts: Annotated[str | None, Option(help="Only these prompts.", metavar="1,2")] = None,
    pool: options.Pool = False,
    keep_together: Annotated[
        str | None, Option(help="Validate on other values of this column.", metavar="COLUMN")
    ] = None,
    prompt_texts: Annotated[Path | None, Option(help="A folder of PROMPT.txt files.", metavar="DIR")] = None,
    scales: options.Scales = None,
    group: options.Groups = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: Overwrite = False,
    id_column: options.Id = None,
    text: options.Text = None,
    score: options.Score = None,
    prompt: options.Prompt = None,
    raters: options.Raters = None,
    rater: Rater = None,
) -> None:
    """Train a model on all your scored essays, say how good it is, and save it."""
    from pipeline.data.settings import Columns, DataSettings
    from pipeline.deployment.folder import check_destination
    from pipeline.settings import explained

    settings = options.settings_from(
        assignments, scorers=scorers, id_column=id_column, profile=profile, seed=seed, jobs=jobs, groups=group
    )
    columns = Columns(
        id=id_column, text=text, score=score, prompt=prompt, raters=names_in(raters), rater=rater
    )
    with explained():
        data = DataSettings(
            essays=essays,
            columns=columns,
            prompts=names_in(prompts),
            scales=scales,
            prompt_texts=prompt_texts,
            pool=pool,
            keep_together=keep_together,
        )
    check_destination(out, overwrite=overwrite)

    from pipeline.deployment.summary import tell_of_raters, validation_table
    from pipeline.deployment.training import train_model
    from pipeline.running.cluster import on_cluster

    with on_cluster(scheduler):
        model = train_model(data, settings, ratings=ratings)
    model.save(out, overwrite=overwrite)
    if ratings:
        tell_of_raters(model.manifest)
    results.print(validation_table(model.manifest))
    messages.print(f"The model is in {out}; its report is {out / 'report.html'}")


def score(
    model: Annotated[Path, Argument(help="A folder that `aes-irt train` made.")],
    essays: Annotated[Path, Argument(help="A table of essays, or a folder of .txt and .docx files.")],
    out: Annotated[Path, Option(help="A new .csv, .xlsx, .parquet or .jsonl file.", metavar="FILE")],
    review_budget: Annotated[
        float | None, Option(help="Mark this share of each prompt for review.", metavar="SHARE", min=0, max=1)
    ] = None,
    as_prompt: Annotated[
        str | None, Option(help="All the essays answer this prompt.", metavar="NAME")
    ] = None,
    ratings: Ratings = None,
    scorers: Annotated[
        str | None, Option(help="The model's plugins, as FILE.py:Class.", metavar="A,B")
    ] = None,
    trust: Annotated[
        str | None, Option(help="Other code that a plugin may run.", metavar="NAME,NAME")
    ] = None,
    encoder: Annotated[str | None, Option(help="Where the model's encoder is now.", metavar="DIR")] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: Overwrite = False,
    id_column: options.Id = None,
    text: options.Text = None,
    prompt: options.Prompt = None,
    score: Annotated[
        str | None, Option(help="People's scores to combine, instead of human.", rich_help_panel=COLUMNS)
    ] = None,
    raters: Annotated[
        str | None, Option(help="Single raters' scores to combine.", metavar="A,B", rich_help_panel=COLUMNS)
    ] = None,
    rater: Rater = None,
) -> None:
    """Score new essays, and mark those that a person should read."""
    from pipeline.data.new_essays import read_new_essays
    from pipeline.data.settings import Columns
    from pipeline.deployment.model import Model
    from pipeline.deployment.restoring import Consent
    from pipeline.deployment.score_files import check_score_file, write_scores
    from pipeline.deployment.summary import tell_of_scores
    from pipeline.running.cluster import on_cluster

    check_score_file(out, [essays, *filter(None, [ratings])], overwrite=overwrite)
    loaded = Model.load(model, Consent.of(names_in(scorers) or [], names_in(trust) or [], encoder))
    columns = Columns(
        id=id_column, text=text, score=score, prompt=prompt, raters=names_in(raters), rater=rater
    )
    # With a table of ratings, --score names its column.
    of_essays = columns.model_copy(update={"score": None}) if ratings else columns
    new = read_new_essays(essays, of_essays, loaded.manifest.columns, as_prompt=as_prompt)
    if ratings:
        new = new.with_ratings(
            ratings,
            columns.model_copy(update={"id": id_column or loaded.manifest.columns.get("id")}),
            loaded.any_rating,
        )
    with on_cluster(scheduler):
        scores = loaded.score(new, review_budget=review_budget, jobs=jobs)
    write_scores(scores, out)
    tell_of_scores(scores)
    messages.print(f"The scores are in {out}")
