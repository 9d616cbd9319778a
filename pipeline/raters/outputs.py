"""The files that a rater analysis leaves."""

from pathlib import Path

import numpy as np

from pipeline.atomic import atomic_path
from pipeline.csv_file import write_table
from pipeline.errors import UserError
from pipeline.out_folder import reserve
from pipeline.raters import calibration
from pipeline.raters.analysis import Analysis
from pipeline.raters.report import write_report

TABLES = (
    *("raters", "examinees", "items", "steps", "categories", "reliability", "models"),
    *("bias", "consensus", "rating_probabilities"),
)
_REPORT, _DRAWS = "report.html", "draws.npz"


def write_analysis(analysis: Analysis, out: Path) -> None:
    """Files that only an earlier analysis had are removed, or they would pass for this one's."""
    refuse_overwriting_anchor(out, analysis.anchor_file)
    tables = {f"{name}.csv": table for name in TABLES if (table := getattr(analysis, name)) is not None}
    draws = analysis.fit.draws
    names = [*tables, calibration.FILE_NAME, _REPORT, *([_DRAWS] if draws else [])]
    inputs = [analysis.ratings_file] if analysis.ratings_file else []
    for stale in reserve(out, "a rater analysis", names, inputs):
        if stale.resolve() not in inputs:
            stale.unlink()
    for name, table in tables.items():
        write_table(table, out / name)
    if draws:
        with atomic_path(out / _DRAWS) as partial:
            np.savez_compressed(partial, **draws.posterior, **draws.sample_stats)  # type: ignore[arg-type]
    analysis.calibration.save(out)
    write_report(analysis, out / _REPORT)


def refuse_overwriting_anchor(out: Path, anchor: Path | None) -> None:
    if anchor and calibration.file_in(anchor).resolve() == (out / calibration.FILE_NAME).resolve():
        raise UserError(f"--out {out} would overwrite the anchor. Choose another folder.")
