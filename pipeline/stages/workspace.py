"""The files that stages hand to each other."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from pipeline.atomic import atomic_path
from pipeline.data.scale import Scale
from pipeline.errors import UserError
from pipeline.logbook import Entry, recorded

KEYS = ["essay_id", "prompt", "fold"]


@dataclass(frozen=True)
class Prompt:
    scale: Scale
    text: str | None = None


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def essays(self) -> Path:
        """essay_id, text."""
        return self.folder / "prepared" / "essays.parquet"

    @property
    def folds(self) -> Path:
        """essay_id, prompt, fold, split, human, rater1, ...: the labels of test rows are blank."""
        return self.folder / "prepared" / "folds.parquet"

    @property
    def prompts(self) -> Path:
        return self.folder / "prepared" / "prompts.json"

    @property
    def test_labels(self) -> Path:
        """essay_id, prompt, fold, human, rater1, ... Only the evaluation stage reads it."""
        return self.folder / "test_labels.parquet"

    @property
    def groups(self) -> Path:
        """The group columns, if any, indexed by essay id. Only the evaluation stage reads it."""
        return self.folder / "groups.parquet"

    def predictions(self, scorer: str) -> Path:
        """essay_id, prompt, fold, prediction: for the dev and test rows."""
        return self.folder / "predictions" / f"{quote(scorer, safe='')}.parquet"

    def scores(self, method: str) -> Path:
        """essay_id, prompt, fold, score, probabilities: for the test rows."""
        return self.folder / "scores" / f"{method}.parquet"

    def fits(self, method: str) -> Path:
        """prompt, fold, then the columns of `Fitted.table`. Empty unless the method is a rater model."""
        return self.folder / "fits" / f"{method}.parquet"

    @contextmanager
    def logged(self, stage: str) -> Iterator[None]:
        """Keep the block's time and warnings for the report."""
        with recorded(stage) as entry:
            yield
        with atomic_path(self._log(stage)) as partial:
            partial.write_text(json.dumps(asdict(entry)))

    def read_log(self, scorers: list[str], methods: list[str]) -> list[Entry]:
        stages = [
            "prepare",
            *(f"train {name}" for name in scorers),
            *(f"integrate {name}" for name in methods),
        ]
        return [Entry(**json.loads(path.read_text())) for path in map(self._log, stages) if path.exists()]

    def _log(self, stage: str) -> Path:
        return self.folder / "logs" / f"{quote(stage.replace(' ', '-', 1), safe='')}.json"

    def write_groups(self, groups: pd.DataFrame | None) -> None:
        with atomic_path(self.groups) as partial:
            (pd.DataFrame() if groups is None else groups).to_parquet(partial)

    def read_groups(self) -> pd.DataFrame | None:
        groups = read(self.groups)
        return None if groups.empty else groups

    def write_prompts(self, prompts: dict[str, Prompt]) -> None:
        with atomic_path(self.prompts) as partial:
            partial.write_text(json.dumps({name: asdict(each) for name, each in prompts.items()}, indent=1))

    def read_prompts(self) -> dict[str, Prompt]:
        stored = json.loads(_made(self.prompts).read_text())
        return {name: Prompt(Scale(**each["scale"]), each["text"]) for name, each in stored.items()}

    def leave_out(self, scorer: str) -> None:
        """DVC wants a file from every stage, even one whose scorer the profile does not run."""
        write(pd.DataFrame(columns=[*KEYS, "prediction"]), self.predictions(scorer))

    def read_predictions(self, rows: pd.DataFrame, scorers: list[str]) -> pd.DataFrame:
        """A column for each scorer, on the index of `rows`."""
        wanted = pd.MultiIndex.from_frame(rows[KEYS])
        columns = {
            name: read(self.predictions(name)).set_index(KEYS)["prediction"].reindex(wanted)
            for name in scorers
        }
        table = pd.DataFrame(columns).set_axis(rows.index)
        if stale := list(table.columns[table.isna().any()]):
            raise UserError(f"The predictions of {stale[0]} are for other essays or folds. Run `dvc repro`.")
        return table


def write(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as partial:
        table.to_parquet(partial, index=False)


def read(path: Path) -> pd.DataFrame:
    return pd.read_parquet(_made(path))


def ratings_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The individual human ratings among the columns of `Workspace.folds`."""
    return rows.filter(regex=r"^rater\d+$")


def _made(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"{path} is missing: an earlier stage makes it. Run `dvc repro`.")
    return path
