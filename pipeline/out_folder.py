"""A folder of results, in which a run replaces only what an earlier run of its kind wrote."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.atomic import atomic_path
from pipeline.errors import UserError

_RECORD = ".aes-irt.json"
_MEND = "Choose another --out folder."


def reserve(out: Path, kind: str, names: Collection[str], inputs: Iterable[Path]) -> list[Path]:
    """Claim the files `names` before any is written. Gives the earlier run's files that are not among them.

    `kind` completes "the results of", as "an experiment" does.
    """
    present = [name for name in names if (out / name).exists()]
    for source in filter(Path.exists, inputs):
        if any((out / name).samefile(source) for name in present):
            raise UserError(f"The results would overwrite {source}. {_MEND}")
    earlier_kind, earlier = _record(out)
    if foreign := [name for name in present if name not in earlier]:
        raise UserError(f"The results would overwrite {out / foreign[0]}, which is not theirs. {_MEND}")
    if present and earlier_kind != kind:
        raise UserError(f"{out} holds the results of {earlier_kind}. {_MEND}")
    others = [name for name in earlier if name not in names and (out / name).exists()]
    with atomic_path(out / _RECORD) as partial:
        partial.write_text(json.dumps([kind, [*names, *others]]) + "\n", encoding="utf-8")
    return [out / name for name in others]


def _record(out: Path) -> tuple[str, list[str]]:
    try:
        kind, names = json.loads((out / _RECORD).read_bytes())
    except (OSError, ValueError):
        return "", []
    return kind, names
