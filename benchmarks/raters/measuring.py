"""What the scripts on rater models share: the public data, and running on one core."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measuring import AES_IRT
from irt.ratings import Ratings
from pipeline.data.ratings import RatingColumns, read_rating_table
from pipeline.raters.study import Study

CRITERIA = ["Cohesion", "Syntax", "Vocabulary", "Phraseology", "Grammar", "Conventions"]
DATA_SETS: dict[str, tuple[str, dict[str, Any]]] = {
    "uto_reference": ("ratings/uto_reference/data.csv", {}),
    "sirt_ratings3": (
        "ratings/sirt_ratings3.csv",
        {"id": "idstud", "items": ["crit2", "crit3", "crit4", "crit6"]},
    ),
    "ELLIPSE": ("ellipse/ratings.csv", {"id": "source_row_id", "rater": "rater_id", "items": CRITERIA}),
}
ONE_CORE = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def parser(description: str | None, *, data: bool = True) -> argparse.ArgumentParser:
    """Also holds this process to one core."""
    threadpool_limits(1)
    arguments = argparse.ArgumentParser(description=description)
    if data:
        arguments.add_argument(
            "data", type=Path, help="the folder that holds ratings/, ellipse/ and ensemble/"
        )
    return arguments


def study_of(data: Path, name: str) -> Study:
    path, columns = DATA_SETS[name]
    return Study.of(read_rating_table(data / path, RatingColumns(**columns)))


def as_table(ratings: Ratings) -> pd.DataFrame:
    columns = {
        "essay_id": ratings.examinee,
        "rater": ratings.rater,
        "item": ratings.item,
        "score": ratings.score,
    }
    return pd.DataFrame(columns)


def run_command(*arguments: object) -> None:
    command = [*AES_IRT, "raters", *map(str, arguments)]
    if (run := subprocess.run(command, env=ONE_CORE, capture_output=True, text=True)).returncode:
        sys.exit(run.stderr)
