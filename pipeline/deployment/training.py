"""Training a model on all of a team's scored essays."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from aes_models.plugin_sources import InFile
from aes_models.registry import SCORERS
from aes_models.text.shared import Texts
from pipeline.data.columns import expected_names, id_column
from pipeline.data.groups import group_columns
from pipeline.data.settings import DataSettings
from pipeline.data.table import Table, read_table
from pipeline.deployment.calibration import METHOD, calibrate
from pipeline.deployment.folder import checksum
from pipeline.deployment.manifest import (
    Manifest,
    library_versions,
)
from pipeline.deployment.model import COLUMNS, MACHINE_SCORE, Model
from pipeline.deployment.packing import packed_prompt, packed_scorer
from pipeline.deployment.probes import PROBES
from pipeline.deployment.restoring import Consent, restored_scorer
from pipeline.deployment.scorer_fits import FittedScorer, fit_scorer
from pipeline.deployment.screening.screen import fit_screens
from pipeline.deployment.training_set import TrainingSet, training_sets
from pipeline.deployment.validation import refuse_chance, report_files, validation_of
from pipeline.errors import UserError
from pipeline.evaluation.evaluate import evaluate
from pipeline.fitting.languages import english_by_prompt
from pipeline.integration.programs import build_programs
from pipeline.integration.settings import LrGmfrmSettings
from pipeline.logbook import Entry, recorded
from pipeline.settings import Settings


def train_model(
    data: DataSettings,
    settings: Settings,
    *,
    ratings: Path | pd.DataFrame | None = None,
    table: Table | None = None,
    report: bool = True,
) -> Model:
    """An ensemble a prompt. `ratings` has named raters' scores; `table` stands in for `data.essays`."""
    method = LrGmfrmSettings(**settings.methods.get(METHOD, {}))
    with recorded("prepare") as preparing:
        table = table or read_table(data.essays, [*expected_names(data.columns), *settings.groups])
        sets = training_sets(table, data, ratings, settings.seed)
        ids = table.names(id_column(table, data.columns))
        groups = group_columns(table, ids, settings.groups) if settings.groups else None
        english = english_by_prompt(
            pd.concat(each.essays.assign(prompt=each.prompt) for each in sets), settings
        )
    build_programs([METHOD])
    fitted, fitting = _fit_scorers(sets, settings, english)
    with recorded(f"integrate {METHOD}") as integrating:
        predictions = [pd.DataFrame({name: each.out_of_fold for name, each in own.items()}) for own in fitted]
        calibrations = calibrate(sets, predictions, method, settings.seed, settings.jobs)
    scores = pd.concat([each.scores() for each in calibrations], ignore_index=True)
    scales = {each.prompt: each.scale for each in sets}
    evaluation = evaluate(scores, scales, seed=settings.seed, groups=groups, limits=settings.limits)
    validations = [validation_of(each, evaluation) for each in sets]
    refuse_chance(calibrations, validations)

    screens = fit_screens(
        {each.prompt: each.essays["text"].tolist() for each in sets}, english, pooled=data.pool
    )
    prompts = {}
    files: dict[str, bytes] = {}
    for place, prompt in enumerate(scales):
        parts = fitted[place], calibrations[place], screens[prompt], validations[place]
        prompts[prompt], own = packed_prompt(f"prompt{place + 1}", *parts)
        files |= own
    log = [preparing, *fitting, integrating]
    reports = report_files(evaluation, calibrations, table.path, settings, log) if report else {}
    manifest = Manifest(
        libraries=library_versions(),
        settings=settings.model_dump(include={"profile", "seed", "target", "language"})
        | {METHOD: method.model_dump()},
        columns=data.columns.model_dump(include={"id", "text", "prompt"}, exclude_none=True),
        pooled=data.pool,
        prompts=prompts,
        probes=PROBES,
        checksums={name: checksum(content) for name, content in files.items()},
        reports=list(reports),
    )
    plugins = (settings.scorer(name) for name, each in fitted[0].items() if each.record.kind == "plugin")
    code = [plugin.source.as_it_is_now() for plugin in plugins if isinstance(plugin.source, InFile)]
    return Model(manifest, files | reports, Consent(files=code, trusted=None))


def _fit_scorers(
    sets: Sequence[TrainingSet], settings: Settings, english: Mapping[str, bool]
) -> tuple[list[dict[str, FittedScorer]], list[Entry]]:
    """For each prompt, by name. Plugins go first, so that one that can't be saved costs little time."""
    if taken := [name for name in settings.scorers if name in {*COLUMNS, MACHINE_SCORE, "reasons", "risk"}]:
        raise UserError(f"A scorer can't be called {taken[0]!r}, a name that the scores use. Rename it.")
    settings.check_scorers()
    fitted, log = {}, []
    for name in sorted(settings.scorers, key=SCORERS.__contains__):
        with recorded(f"train {name}") as entry:
            fitted[name] = fit_scorer(name, sets, settings, english)
        log.append(entry)
        if (first := fitted[name][0]).record.kind == "plugin":
            restored_scorer(name, *packed_scorer(name, first), Texts(PROBES), {}, Consent(trusted=None))
    return [{name: fitted[name][place] for name in settings.scorers} for place in range(len(sets))], log
