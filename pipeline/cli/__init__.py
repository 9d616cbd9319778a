"""The `aes-irt` command. Each command imports what it needs when it runs, so that help is quick."""

import signal
import sys

import typer

from aes_models.errors import ScorerError
from pipeline.cli import evaluate, experiments, listings, models, raters, stages
from pipeline.cli.stopping import stop
from pipeline.errors import UserError
from pipeline.terminal import messages, show_log

app = typer.Typer(
    help="Score essays with several models, joined by item response theory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, and so essays.
)
for command in (
    experiments.cv,
    experiments.integrate,
    models.train,
    models.score,
    evaluate.evaluate,
    raters.raters,
    experiments.demo,
    experiments.init,
    listings.scorers,
    listings.cache,
):
    app.command()(command)
app.add_typer(stages.app, name="stage")


def main() -> None:
    show_log()
    signal.signal(signal.SIGTERM, stop)
    try:
        app()
    except (UserError, ScorerError, OSError) as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(1)
