"""The commands that dvc.yaml calls."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from pipeline.atomic import atomic_path
from pipeline.cli import options
from pipeline.cli.experiments import show
from pipeline.errors import UserError
from pipeline.terminal import messages

if TYPE_CHECKING:
    from pipeline.params import Params
    from pipeline.stages.workspace import Workspace

app = typer.Typer(
    help="One stage of the experiment in params.yaml; `dvc repro` calls these.", no_args_is_help=True
)

_WORK, _RESULTS = Path("work"), Path("results")


@app.command()
def locate() -> None:
    """Check that the data files are there."""
    _note(_WORK / "essays_path.txt", _project()[0].data_settings().essays.as_posix())


@app.command()
def code() -> None:
    """Take the fingerprint of the installed package, in a project that `init` made."""
    from pipeline.project import CODE_FINGERPRINT
    from pipeline.running.fingerprint import all_code

    _note(Path(CODE_FINGERPRINT), all_code())


@app.command()
def prepare() -> None:
    """Read the essays and lay out the folds."""
    from pipeline.data.corpus import load_corpus
    from pipeline.data.groups import read_groups
    from pipeline.stages.prepare import prepare

    params, work = _project()
    data, settings = params.data_settings(), params.settings
    with work.logged("prepare"):
        prepare(
            load_corpus(data, settings.seed), work, read_groups(data.essays, data.columns, settings.groups)
        )


@app.command()
def train(scorer: str, scheduler: options.Scheduler = None) -> None:
    """Fit one scorer to every prompt and fold."""
    from pipeline.running.cluster import on_cluster

    params, work = _project()
    _require_listed("scorers", scorer, list(params.settings.scorers))
    with work.logged(f"train {scorer}"), on_cluster(scheduler):
        if scorer in params.scorers:
            from pipeline.stages.train import train

            train(scorer, params.settings, work)
        else:
            messages.print(f"The {params.settings.profile} profile leaves {scorer} out.")
            work.leave_out(scorer)


@app.command()
def integrate(method: str, scheduler: options.Scheduler = None) -> None:
    """Join the scorers' predictions by one method."""
    from pipeline.integration.programs import build_programs
    from pipeline.running.cluster import on_cluster
    from pipeline.stages.integrate import integrate

    params, work = _project()
    _require_listed("methods", method, list(params.settings.methods))
    with work.logged(f"integrate {method}"), on_cluster(scheduler):
        build_programs([method])
        integrate(method, params.scorers, params.settings, work)


@app.command()
def evaluate() -> None:
    """Compare every scorer and method with the test labels."""
    from pipeline.data.synthetic import CAVEAT, SAMPLE_FILE
    from pipeline.report.background import Background, settings_shown
    from pipeline.stages.evaluate import evaluate, export_predictions
    from pipeline.stages.features import essay_features

    params, work = _project()
    export_predictions(params.scorers, work, _RESULTS)
    source = Path(str(params.data.get("essays"))).name
    background = Background(
        title="Cross-validation",
        source=source,
        caveat=CAVEAT if source == SAMPLE_FILE else None,
        settings=settings_shown(params.settings, params.scorers),
        features=essay_features(params.scorers, params.settings, work),
    )
    show(evaluate(params.scorers, params.settings, work, _RESULTS, background), _RESULTS, background.caveat)


def _project() -> tuple["Params", "Workspace"]:
    from pipeline.params import read_params
    from pipeline.stages.workspace import Workspace

    return read_params(Path("params.yaml")), Workspace(_WORK)


def _note(path: Path, line: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(f"{line}\n", encoding="utf-8")


def _require_listed(section: str, name: str, names: list[str]) -> None:
    if name not in names:
        raise UserError(f"{name!r} is not under {section} in params.yaml. Choose from {', '.join(names)}.")
