"""The files that an experiment leaves, and its table on the terminal."""

import json
from pathlib import Path

import pandas as pd
from rich.console import Console

from pipeline.atomic import atomic_path
from pipeline.csv_file import DECIMALS, write_table
from pipeline.evaluation.evaluate import Evaluation
from pipeline.evaluation.qwk_table import QwkTable

SCORE_COLUMNS = ["essay_id", "prompt", "fold", "method", "score", "human", "expected", "se", "lower", "upper"]
TABLES = ("metrics.csv", "averages.csv", "differences.csv", "fairness.csv", "calibration.csv", "review.csv")
RESULTS = (*TABLES, "metrics.json", "qwk.md", "qwk.tex")


def write_scores(evaluation: Evaluation, out: Path) -> None:
    write_table(evaluation.scores.reindex(columns=SCORE_COLUMNS), out / "scores.csv")


def write_results(evaluation: Evaluation, out: Path, *, caveat: str | None = None) -> None:
    """Write the RESULTS into `out`. None has a row for an essay."""
    table = QwkTable.of(evaluation, caveat)
    for name in TABLES:
        write_table(getattr(evaluation, Path(name).stem), out / name)
    files = {
        "metrics.json": _dvc_metrics(evaluation),
        "qwk.md": table.markdown(),
        "qwk.tex": table.latex(),
    }
    for name, text in files.items():
        with atomic_path(out / name) as partial:
            partial.write_text(text, encoding="utf-8", newline="\n")


def print_table(evaluation: Evaluation, console: Console, caveat: str | None = None) -> None:
    QwkTable.of(evaluation, caveat).print(console)


def _dvc_metrics(evaluation: Evaluation) -> str:
    def qwk_by(key: str, rows: pd.DataFrame) -> dict[str, float]:
        return {name: round(value, DECIMALS) for name, value in zip(rows[key], rows["qwk"], strict=True)}

    by_prompt = {
        method: qwk_by("prompt", rows) for method, rows in evaluation.metrics.groupby("method", sort=False)
    }
    metrics = {"qwk": qwk_by("method", evaluation.averages), "qwk_by_prompt": by_prompt}
    return json.dumps(metrics, indent=2, allow_nan=False) + "\n"
