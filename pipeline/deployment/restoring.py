"""Bringing a saved model's scorers back, and making sure that they still compute what they did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aes_models.errors import ScorerError
from aes_models.plugin_sources import MODULE_PREFIX, InFile, Installed, installed_scorers
from aes_models.plugins import Plugin
from aes_models.registry import SCORERS, make_scorer
from aes_models.state import from_bytes
from aes_models.text.shared import Texts, take
from pipeline.deployment.manifest import ScorerRecord, library_versions
from pipeline.deployment.stored_plugins import UntrustedCodeError, plugin_from
from pipeline.errors import UserError
from pipeline.scorer_list import is_code, scorer_entries


@dataclass(frozen=True, kw_only=True)
class Consent:
    """What the user, and never the model's own files, says that a model may use."""

    files: Sequence[InFile] = ()  # plugins' code
    trusted: Sequence[str] | None = ()  # modules or names; None for a model trained in this process
    encoder: str | None = None  # in place of the one that the model names

    @classmethod
    def of(cls, scorers: Sequence[str], trusted: Sequence[str], encoder: str | None) -> Self:
        """`scorers` as they are typed for training. Only the files of code among them matter."""
        files = [
            InFile(Path(entry["file"]).expanduser().absolute())
            for entry in scorer_entries(scorers).values()
            if is_code(entry.get("file", ""))
        ]
        return cls(files=files, trusted=trusted, encoder=encoder)


class RestoredScorer:
    def __init__(self, fits: list[Any]) -> None:
        self.fits = fits
        self.representations = fits[0].representations()

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        first = self.fits[0]
        # A batch would show in the last digits of 32-bit networks, and who knows where in a plugin.
        alone = isinstance(first, Plugin) or hasattr(first, "networks") or getattr(first, "fine_tune", False)
        batches = [take(texts, [row]) for row in range(len(texts))] if alone else [texts]
        return np.mean([np.concatenate([fit.predict(each) for each in batches]) for fit in self.fits], axis=0)


def restored_scorer(
    name: str,
    record: ScorerRecord,
    files: Mapping[str, bytes],
    probes: Texts,
    libraries: Mapping[str, str],
    consent: Consent,
) -> RestoredScorer:
    """`libraries` are the versions that it was trained with."""
    settings = _with_encoder(record.settings, consent.encoder)
    try:
        if record.kind == "plugin":
            trusted = _vouched_for(record, consent)
            fits = [plugin_from(files[file], settings, trusted) for file in record.files]
        elif name not in SCORERS:
            raise ScorerError("this release has no such scorer. Upgrade aes-irt.")
        else:
            fits = [make_scorer(name, settings).restore(from_bytes(files[file])) for file in record.files]
        scorer = RestoredScorer(fits)
        for each in scorer.representations:
            each.version()  # It refuses an encoder whose files have changed.
        moved = np.abs(scorer.predict(probes.remembering(scorer.representations)) - record.probe_scores).max()
    except UntrustedCodeError as error:
        raise UserError(
            f"The plugin {name} was not loaded: {error}. {_how_to_consent(record, error)}"
        ) from error
    except ScorerError as error:
        mend = " If it lies elsewhere now, name it with --encoder." if "encoder" in str(error) else ""
        raise UserError(f"{name}: {error}{mend}") from error
    if not moved <= record.tolerance:
        raise UserError(
            f"{name} no longer gives the scores that it gave when the model was trained: a test text's "
            f"moved by {moved:.2g}. {_suspects(record, libraries, consent)}"
        )
    return scorer


def wants_gpu(scorer: Any) -> bool:
    return any(part.wants_gpu() for part in (scorer, *scorer.representations()))


def _with_encoder(settings: dict[str, Any], encoder: str | None) -> dict[str, Any]:
    if "reader" in settings:
        return settings | {"reader": _with_encoder(settings["reader"], encoder)}
    return settings | {"encoder": encoder} if encoder and "encoder" in settings else settings


def _vouched_for(record: ScorerRecord, consent: Consent) -> list[str] | None:
    modules = [file.module().__name__ for file in consent.files]
    if record.source in installed_scorers():
        modules.append(Installed(str(record.source)).package())
    return None if consent.trusted is None else [*modules, *consent.trusted]


def _how_to_consent(record: ScorerRecord, error: UntrustedCodeError) -> str:
    if any(name.startswith(MODULE_PREFIX) for name in error.names):
        return f"Name your copy of its file, under the same file name: --scorers {record.source}"
    if record.source and ".py" not in record.source and record.source not in installed_scorers():
        return f"Install the package that has the scorer {record.source!r}."
    return f"If you trust that code, add --trust {','.join(error.names)}"


def _suspects(record: ScorerRecord, libraries: Mapping[str, str], consent: Consent) -> str:
    now = library_versions()
    changed = [
        f"{name} {was} (now {now.get(name, 'absent')})"
        for name, was in libraries.items()
        if now.get(name) != was
    ]
    suspects = [
        *([f"the encoder that it was trained with, not {consent.encoder}"] if consent.encoder else []),
        *(["the plugin's code as it was"] if record.kind == "plugin" else []),
        *changed,
    ]
    return f"Train again, or go back to {'; '.join(suspects) or 'the machine that it was trained on'}."
