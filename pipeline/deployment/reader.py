"""The slow part of scoring, which workers do: from an essay's text to its predictions and its faults."""

import sys
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from aes_models.errors import ScorerError
from aes_models.plugin_sources import Installed, installed_scorers
from aes_models.registry import make_scorer
from aes_models.state import from_bytes
from aes_models.text.shared import Texts, take
from pipeline.data.columns import MAX_ESSAY_CHARACTERS
from pipeline.data.files import repaired_prose
from pipeline.deployment.manifest import Manifest, ScorerRecord
from pipeline.deployment.reasons import Reason
from pipeline.deployment.restoring import Consent, RestoredScorer, restored_scorer, wants_gpu
from pipeline.deployment.screening.repeats import without_repeats
from pipeline.deployment.screening.screen import Screen
from pipeline.deployment.stored_plugins import code_version, defined_in_main
from pipeline.running.fingerprint import all_code, digest
from pipeline.running.store import Store
from pipeline.running.text_work import through


class Reading(NamedTuple):
    reasons: list[Reason]
    # By scorer, NaN where one failed: for the text, and then without its repeats if it has any.
    # There are none for a text that can't be scored.
    predictions: list[list[float]]
    failures: list[str]  # what each scorer that failed said


@dataclass(frozen=True, eq=False)
class Reader:
    """One prompt's scorers and screen. They travel as saved bytes, which each worker restores once."""

    prompt: str
    manifest: Manifest
    files: Mapping[str, bytes]
    consent: Consent
    token: uuid.UUID = field(default_factory=uuid.uuid4)

    def __reduce__(self) -> tuple[object, ...]:
        names = [each.file for each in self.manifest.prompts.values()]
        names += [file for record in self._records.values() for file in record.files]
        files = {name: self.files[name] for name in names}
        return _received, (self._from_main, self.prompt, self.manifest, files, self.consent, self.token)

    @cached_property
    def scorers(self) -> dict[str, RestoredScorer]:
        probes = Texts(self.manifest.probes)
        return {
            name: restored_scorer(name, record, self.files, probes, self.manifest.libraries, self.consent)
            for name, record in self._records.items()
        }

    def fingerprint(self) -> str:
        """Of all that decides a reading besides the text. It is the same for each prompt of a model."""
        plugins = {name: record for name, record in self._records.items() if record.kind == "plugin"}
        code = [
            (
                self.scorers[name].fits[0].own_version(),
                code_version(self.files[record.files[0]]),
                Installed(record.source).version() if record.source in installed_scorers() else None,
            )
            for name, record in plugins.items()
        ]
        named = [file.version() for file in self.consent.files]
        return digest(self.manifest.model_dump_json(), self.consent.encoder, code, named, all_code())

    def wants_gpu(self) -> bool:
        """Only a plugin has to be restored to tell."""
        return any(
            wants_gpu(
                make_scorer(name, each.settings) if each.kind == "built-in" else self.scorers[name].fits[0]
            )
            for name, each in self._records.items()
            if each.kind == "plugin" or "encoder" in each.settings
        )

    def read(self, essays: Mapping[str, str | None], store: Store | None) -> dict[str, Reading]:
        """By the same keys. None is a text that could not be read. Slow text work is kept in `store`."""
        screened = {key: self._screened(text) for key, text in essays.items()}
        kinds = {kind for scorer in self.scorers.values() for kind in scorer.representations}
        kept = {kind: partial(through, store, kind) for kind in kinds if store and kind.is_slow()}
        texts = Texts((text for _, own in screened.values() for text in own), kept).remembering(kinds)
        predictions = np.empty((len(texts), len(self.scorers)))
        failures: dict[str, list[str]] = defaultdict(list)
        with threadpool_limits(1):  # Restoring the scorers may have loaded a library with threads of its own.
            for column, name in enumerate(self.scorers):
                predictions[:, column] = self._isolating(name, texts, failures)
        rows = iter(predictions.tolist())
        return {
            key: Reading(found, [next(rows) for _ in own], [said for text in own for said in failures[text]])
            for key, (found, own) in screened.items()
        }

    def _screened(self, text: str | None) -> tuple[list[Reason], list[str]]:
        """What is wrong with a text, and the versions of it to score."""
        if text is None or len(text) > MAX_ESSAY_CHARACTERS:
            return [Reason.UNREADABLE if text is None else Reason.TOO_LONG], []
        text = repaired_prose(text)
        plain, repeated = without_repeats(text)
        reasons = self._screens[self.prompt].reasons(text, repeated, list(self._screens.values()))
        return reasons, [] if Reason.EMPTY in reasons else [text, plain] if repeated else [text]

    def _isolating(
        self, name: str, texts: Sequence[str], failures: dict[str, list[str]]
    ) -> NDArray[np.float64]:
        """A scorer's predictions, with NaN for the texts that it fails on, which join `failures`."""
        try:
            return self.scorers[name].predict(texts) if texts else np.empty(0)
        except (ScorerError, ValueError, LookupError, ArithmeticError, RuntimeError) as error:
            if len(texts) == 1:
                failures[texts[0]].append(f"{name} failed on an essay: {error}")
                return np.array([np.nan])
        halves = np.array_split(np.arange(len(texts)), 2)
        return np.concatenate([self._isolating(name, take(texts, rows), failures) for rows in halves])

    @cached_property
    def _records(self) -> dict[str, ScorerRecord]:
        records = self.manifest.prompts[self.prompt].scorers
        return {name: record for name, record in records.items() if record.kind != "outside"}

    @cached_property
    def _screens(self) -> dict[str, Screen]:
        return {
            prompt: Screen.restored(from_bytes(self.files[record.file])["screen"])
            for prompt, record in self.manifest.prompts.items()
        }

    @cached_property
    def _from_main(self) -> dict[str, Any]:
        fits = (file for each in self._records.values() if each.kind == "plugin" for file in each.files)
        return {name: value for file in fits for name, value in defined_in_main(self.files[file]).items()}


_last_received: list[Reader] = []


def _received(from_main: dict[str, Any], *fields: Any) -> Reader:
    reader = Reader(*fields)
    if not (_last_received and _last_received[0].token == reader.token):
        vars(sys.modules["__main__"]).update(from_main)
        _last_received[:] = [reader]
    return _last_received[0]
