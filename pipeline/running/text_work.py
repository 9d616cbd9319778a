"""Label-free text work: done once per essay, whichever folds, scorers and runs need it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from aes_models.text.shared import Representation, Texts
from pipeline.running.cluster import is_on_cluster
from pipeline.running.fingerprint import code_of, digest
from pipeline.running.store import Excerpt, Store
from pipeline.running.workers import run_tasks

_ESSAYS_PER_TASK = 50
_FEW_ESSAYS = 400


class TextWork:
    """The representations that one scorer reads."""

    def __init__(self, representations: Sequence[Representation[Any]]) -> None:
        self.fingerprints = {each: _fingerprint(each) for each in representations}
        self.store = text_store()
        self.travels = is_on_cluster()  # asked now, since `attach` may run in another thread

    def compute(self, texts: Sequence[str], jobs: int | None) -> None:
        for kind, fingerprint in self.fingerprints.items():
            by_key = dict(zip(_keys(fingerprint, texts), texts, strict=True))
            missing = self.store.missing(by_key)
            pending = ((key, text) for key, text in by_key.items() if key in missing)
            tasks = (
                partial(_compute, kind, dict(islice(pending, _ESSAYS_PER_TASK)))
                for _ in range(0, len(missing), _ESSAYS_PER_TASK)
            )
            label = f"{type(kind).__name__} of essays"
            is_brief = len(missing) <= (_ESSAYS_PER_TASK if kind.is_slow() else _FEW_ESSAYS)
            own_jobs = 1 if kind.wants_gpu() else jobs
            run_tasks(
                tasks, self.store.write, results=len(missing), label=label, jobs=own_jobs, is_brief=is_brief
            )

    def attach(self, texts: Sequence[str]) -> Texts:
        """A local worker reads the store as it goes. A cluster's may not reach it, and is sent its part."""
        shared = {}
        for kind, fingerprint in self.fingerprints.items():
            source = self.store.excerpt(_keys(fingerprint, texts)) if self.travels else self.store
            shared[kind] = partial(_look_up, source, fingerprint)
        return Texts(texts, shared)


def text_store() -> Store:
    return Store("texts")


def through(store: Store, kind: Representation[Any], texts: Sequence[str]) -> list[Any]:
    """Within a task: each text's value from the store, where those that it lacks are put first."""
    keys = _keys(_fingerprint(kind), texts)
    missing = store.missing(keys)
    store.write(_compute(kind, {key: text for key, text in zip(keys, texts, strict=True) if key in missing}))
    return store.read(keys)


def _fingerprint(kind: Representation[Any]) -> str:
    return digest(kind, kind.version(), code_of(type(kind)))


def _keys(fingerprint: str, texts: Sequence[str]) -> list[str]:
    return [digest(fingerprint, text) for text in texts]


def _look_up(source: Store | Excerpt, fingerprint: str, texts: Sequence[str]) -> list[Any]:
    return source.read(_keys(fingerprint, texts))


def _compute(kind: Representation[Any], texts: Mapping[str, str]) -> dict[str, Any]:
    return {key: kind.compute(text) for key, text in texts.items()}
