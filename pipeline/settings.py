"""An experiment's settings: one model for params.yaml, the command line and Python."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)

from aes_models.errors import ScorerError
from aes_models.plugin_sources import installed_scorers
from aes_models.registry import SCORERS, make_scorer
from pipeline.errors import UserError
from pipeline.evaluation.limits import Limits
from pipeline.integration.settings import METHOD_SETTINGS
from pipeline.profiles import PROFILES, Profile
from pipeline.scorer_list import is_code

if TYPE_CHECKING:
    from pipeline.data.outside import OutsidePredictions

# The columns that stand beside the scorers' in predictions.csv.
_COLUMN_NAME = r"essay_id|prompt|fold|split|human|rater\d+"


def _filled_in(settings: Any) -> Any:
    """Drop empty settings: params.yaml lists them so that `dvc exp run -S` can find them."""
    if isinstance(settings, Mapping):
        return {key: _filled_in(value) for key, value in settings.items() if value is not None}
    return settings


def _entry(given: Any) -> Any:
    return {"estimator": given} if hasattr(given, "fit") else _filled_in({} if given is None else given)


Overrides = dict[str, Annotated[dict[str, Any], BeforeValidator(_entry)]]


def as_they_are(names: Iterable[str]) -> Overrides:
    return {name: {} for name in names}


class Settings(BaseModel):
    """`scorers` and `methods` name those to run, each with the settings that differ from the profile's.

    A plugin's entry has a `file`, or is the class or estimator itself.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    profile: Profile = "cpu"
    seed: int = Field(default=0, ge=0, lt=2**31)
    jobs: PositiveInt | None = None  # None: as many as cores and memory allow
    target: Literal["ratings", "score"] = "ratings"
    language: Literal["auto", "english", "other"] = "auto"
    scorers: Overrides = Field(default_factory=lambda given: as_they_are(PROFILES[given["profile"]]))
    methods: Overrides = Field(default_factory=lambda: as_they_are(METHOD_SETTINGS))
    # Columns for the fairness analysis; no scorer sees them.
    groups: Annotated[list[str], BeforeValidator(lambda names: names or [])] = []
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        added = [name for name, entry in self.scorers.items() if {"file", "estimator"} & set(entry)]
        for name in added:
            if name in SCORERS or name in METHOD_SETTINGS or re.fullmatch(_COLUMN_NAME, name):
                raise UserError(f"A plugin can't be called {name!r}, a name that the results use. Rename it.")
        for kind, chosen, known in [
            ("scorer", self.scorers, [*SCORERS, *installed_scorers(), *added]),
            ("method", self.methods, list(METHOD_SETTINGS)),
        ]:
            if unknown := [name for name in chosen if name not in known]:
                raise UserError(f"There is no {kind} {unknown[0]!r}. Choose from {', '.join(known)}.")
        if not self.scorers:
            raise UserError(f"No scorer is left to run. Choose from {', '.join(PROFILES[self.profile])}.")
        for name in self.methods:
            self.method(name)
        return self

    def scorer(self, name: str) -> Any:
        """The unfitted scorer."""
        with explained(f"scorers.{name}", "`aes-irt scorers` lists its settings."):
            return make_scorer(
                name, PROFILES[self.profile].get(name, {}) | self.scorers[name], seed=self.seed
            )

    def outside(self, name: str) -> "OutsidePredictions | None":
        """Where the predictions are, if this scorer's were made elsewhere and so nothing is fitted."""
        from pipeline.data.outside import OutsidePredictions

        entry = self.scorers[name]
        if "file" not in entry or is_code(str(entry["file"])):
            return None
        with explained(f"plugins.{name}", "A table of predictions has file, column and id."):
            return OutsidePredictions.model_validate({"column": name} | entry)

    def learns_from_ratings(self, name: str) -> bool:
        """Plugins always get the score itself: their authors expect points of the scale."""
        return self.target == "ratings" and name in SCORERS

    def check_scorers(self) -> None:
        """Fail before any training if a scorer's settings, device or encoder won't do."""
        for name in self.scorers:
            if self.outside(name):
                continue
            try:
                scorer = self.scorer(name)
                for part in (scorer, *scorer.representations()):
                    part.version()
                    part.wants_gpu()
            except ScorerError as error:
                raise UserError(f"{name}: {error}") from error

    def method(self, name: str) -> BaseModel:
        model = METHOD_SETTINGS[name]
        with explained(f"methods.{name}", f"Its settings: {', '.join(model.model_fields) or 'none'}."):
            return model(**self.methods[name])


@contextmanager
def explained(section: str = "", hint: str = "") -> Iterator[None]:
    """Turn a failed validation into one line that names the setting."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(filter(None, [section, *map(str, first["loc"])]))
        if first["type"] == "extra_forbidden":
            raise UserError(f"There is no setting {name}. {hint or 'Check its spelling.'}") from error
        given = "" if first["type"] == "missing" else f" = {first['input']!r}"
        raise UserError(
            f"Bad setting {name}{given}: {first['msg'].removeprefix('Value error, ')}."
        ) from error
