"""Having essays read in batches, by workers, and keeping what they find so that a killed run resumes."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from pipeline.data.spool import Spool
from pipeline.deployment.reader import Reader, Reading
from pipeline.running.cluster import is_on_cluster
from pipeline.running.fingerprint import digest
from pipeline.running.store import Store
from pipeline.running.text_work import text_store
from pipeline.running.workers import run_tasks, worker_count

logger = logging.getLogger(__name__)

_FEW_ESSAYS = 50  # are read sooner than workers start, and aren't worth keeping
# A task carries the model, so it should be long; but a kill loses it, and the last keeps the others waiting.
_FEWEST_PER_TASK, _MOST_PER_TASK, _TASKS_PER_WORKER = 10, 250, 4


class Readings:
    """What a model's readers find in some texts."""

    def __init__(self, reader_for: Callable[[str], Reader], texts: Spool) -> None:
        self._reader_for, self._texts, self._store = reader_for, texts, Store("readings")
        self._is_few = True
        self._keys: dict[int, str] = {}
        self._in_memory: dict[str, Reading] = {}

    def gather(self, places: Mapping[str, Sequence[int]], jobs: int | None) -> None:
        """Read the texts at `places`, which are listed by prompt."""
        first = next(iter(places))
        self._is_few = sum(map(len, places.values())) <= _FEW_ESSAYS
        model = "" if self._is_few else self._reader_for(first).fingerprint()
        for prompt, own in places.items():
            self._keys |= {place: digest(model, prompt, self._texts[place]) for place in own}
        missing = set(self._keys.values()) if self._is_few else self._store.missing(self._keys.values())
        if done := sum(key not in missing for key in self._keys.values()):
            logger.info("%d of %d essays are in the cache.", done, len(self._keys))
        is_local = not is_on_cluster()
        if is_local and (len(missing) <= _FEW_ESSAYS or (not jobs and self._reader_for(first).wants_gpu())):
            jobs = 1
        size = -(-len(missing) // (_TASKS_PER_WORKER * worker_count(jobs)))
        size = min(max(size, _FEWEST_PER_TASK), _MOST_PER_TASK)
        text_work = text_store() if is_local and not self._is_few else None
        tasks = (
            partial(self._reader_for(prompt).read, batch, text_work)
            for prompt, own in places.items()
            for batch in self._batches(own, missing, size)
        )
        run_tasks(tasks, self._keep, results=len(missing), label="Scoring essays", jobs=jobs)

    def at(self, places: Sequence[int]) -> list[Reading]:
        keys = [self._keys[place] for place in places]
        stored = [key for key in keys if key not in self._in_memory]
        found = dict(zip(stored, self._store.read(stored) if stored else [], strict=True))
        return [found.get(key) or self._in_memory[key] for key in keys]

    def _batches(
        self, places: Sequence[int], missing: set[str], size: int
    ) -> Iterator[dict[str, str | None]]:
        pending = list({self._keys[place]: place for place in places if self._keys[place] in missing}.items())
        for start in range(0, len(pending), size):
            yield {key: self._texts[place] for key, place in pending[start : start + size]}

    def _keep(self, found: Mapping[str, Reading]) -> None:
        for failure in (failure for each in found.values() for failure in each.failures):
            logger.warning("%s", failure)
        # What a scorer failed on is tried again in the next run.
        self._in_memory |= {key: each for key, each in found.items() if self._is_few or each.failures}
        if not self._is_few:
            self._store.write({key: each for key, each in found.items() if not each.failures})
