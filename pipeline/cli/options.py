"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from pipeline.settings import Settings

COLUMNS = "Columns"

Out = Annotated[Path, Option(help="Folder for the results.", metavar="DIR")]
Scorers = Annotated[
    str | None,
    Option(help="Names, a profile, FILE.py:Class or TABLE:column; the profile's by default.", metavar="A,B"),
]
Methods = Annotated[str | None, Option(help="Integration methods; all by default.", metavar="A,B")]
Seed = Annotated[int, Option(help="Seeds the folds, the scorers and the bootstrap.")]
Jobs = Annotated[
    int | None, Option(help="Worker processes; by default one per core, as far as memory goes.", min=1)
]
Scheduler = Annotated[
    str | None,
    Option(
        help="A Dask scheduler, whose workers get the essays and do the work.",
        metavar="ADDRESS",
        envvar="AES_IRT_SCHEDULER",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", "-S", help="A setting of params.yaml, as methods.gmfrm.fit=nuts.", metavar="KEY=VALUE"),
]
Scales = Annotated[
    list[str] | None,
    Option(
        "--scale", help="The score scale, as 1:5:0.5 or PROMPT=0:60; inferred by default.", metavar="SCALE"
    ),
]
Pool = Annotated[bool, Option("--pool", help="Treat prompts that share a rubric as one.")]
Groups = Annotated[
    list[str] | None,
    Option("--group", help="Columns to check fairness by; no scorer sees them.", metavar="A,B"),
]
Id = Annotated[str | None, Option("--id", help="Instead of essay_id.", rich_help_panel=COLUMNS)]
Text = Annotated[str | None, Option(help="Instead of text or essay.", rich_help_panel=COLUMNS)]
Score = Annotated[str | None, Option(help="The human score to predict.", rich_help_panel=COLUMNS)]
Prompt = Annotated[str | None, Option(help="Instead of prompt.", rich_help_panel=COLUMNS)]
Raters = Annotated[
    str | None, Option(help="Instead of rater1, rater2, ...", metavar="A,B", rich_help_panel=COLUMNS)
]


def names_in(option: str | None) -> list[str] | None:
    """The names in an option such as `a,b`."""
    return None if option is None else [name.strip() for name in option.split(",") if name.strip()]


def settings_from(
    assignments: list[str] | None,
    *,
    scorers: str | None = None,
    methods: str | None = None,
    id_column: str | None = None,
    groups: list[str] | None = None,
    **values: Any,
) -> "Settings":
    """The settings that a command's options stand for."""
    from pipeline.params import with_assignments
    from pipeline.scorer_list import scorer_entries
    from pipeline.settings import Settings, as_they_are, explained

    if (names := names_in(scorers)) is not None:
        values["scorers"] = scorer_entries(names, id_column)
    if (names := names_in(methods)) is not None:
        values["methods"] = as_they_are(map(str.lower, names))
    values["groups"] = names_in(",".join(groups or []))
    with explained():
        return with_assignments(Settings(**values), assignments or [])
