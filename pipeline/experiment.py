"""Whole experiments, from Python or the command line: the stages that DVC runs, one after another."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aes_models.registry import SCORERS
from pipeline.data.corpus import load_corpus
from pipeline.data.groups import read_groups
from pipeline.data.predictions import read_predictions
from pipeline.data.settings import Columns, DataSettings, ScaleDeclaration
from pipeline.evaluation.evaluate import Evaluation
from pipeline.integration.programs import build_programs
from pipeline.out_folder import reserve
from pipeline.report.background import Background, settings_shown
from pipeline.report.publish import PUBLISHED
from pipeline.settings import Settings
from pipeline.stages.evaluate import evaluate, export_predictions
from pipeline.stages.integrate import integrate
from pipeline.stages.prepare import prepare, prepare_predictions
from pipeline.stages.workspace import Workspace

_KIND = "an experiment"


def cross_validate(
    data: DataSettings, out: str | Path, settings: Settings | None = None, *, caveat: str | None = None
) -> Evaluation:
    """Train the scorers on every prompt and fold, integrate them, and write the results into `out`."""
    # Only training pays for importing scikit-learn.
    from pipeline.stages.features import essay_features
    from pipeline.stages.train import train

    settings, out = settings or Settings(), Path(out)
    # The working files hold the essays, so they stay out of a folder that people will pass around.
    with TemporaryDirectory(prefix="aes-irt-") as folder:
        work, scorers = Workspace(Path(folder)), list(settings.scorers)
        with work.logged("prepare"):
            corpus = load_corpus(data, settings.seed)
            prepare(corpus, work, read_groups(data.essays, data.columns, settings.groups))
        settings.check_scorers()
        tables = [outside.file for name in scorers if (outside := settings.outside(name))]
        reserve(out, _KIND, [*PUBLISHED, "scores.csv", "predictions.csv"], [data.essays, *tables])
        build_programs(settings.methods)
        # What the user added goes first: it is the likeliest to fail.
        for name in sorted(scorers, key=lambda name: name in SCORERS):
            with work.logged(f"train {name}"):
                train(name, settings, work)
        export_predictions(scorers, work, out)
        background = Background(
            title="Cross-validation",
            source=data.essays.name,
            caveat=caveat,
            settings=settings_shown(settings, scorers),
            features=essay_features(scorers, settings, work),
        )
        return _integrate_and_evaluate(scorers, settings, work, out, background)


def integrate_predictions(
    predictions: str | Path,
    out: str | Path,
    settings: Settings | None = None,
    *,
    scorers: Sequence[str] | None = None,
    scales: ScaleDeclaration = None,
    columns: Columns | None = None,
) -> Evaluation:
    """Integrate a table of anyone's predictions, and write the results into `out`."""
    settings, path, out = settings or Settings(), Path(predictions), Path(out)
    with TemporaryDirectory(prefix="aes-irt-") as folder:
        work = Workspace(Path(folder))
        with work.logged("prepare"):
            given = read_predictions(
                path, scales, settings.seed, scorers=scorers, columns=columns, groups=settings.groups
            )
            prepare_predictions(given, work, read_groups(path, columns or Columns(), settings.groups))
        reserve(out, _KIND, [*PUBLISHED, "scores.csv"], [path])
        build_programs(settings.methods)
        background = Background(
            title="Integration of predictions", source=path.name, settings=settings_shown(settings)
        )
        return _integrate_and_evaluate(list(given.scorers), settings, work, out, background)


def _integrate_and_evaluate(
    scorers: list[str], settings: Settings, work: Workspace, out: Path, background: Background
) -> Evaluation:
    for name in settings.methods:
        with work.logged(f"integrate {name}"):
            integrate(name, scorers, settings, work)
    return evaluate(scorers, settings, work, out, background)
