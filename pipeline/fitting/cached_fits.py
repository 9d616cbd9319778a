"""Many fits of one scorer: in parallel, on shared text work, and never twice."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pipeline.fitting.fit import Fit
from pipeline.profiles import PROFILES
from pipeline.running.fingerprint import code_of, digest
from pipeline.running.store import Store
from pipeline.running.text_work import TextWork
from pipeline.running.workers import keyed, run_tasks

logger = logging.getLogger(__name__)

_FEW_ESSAYS = 2_000  # over all the fits


def run_fits(name: str, fits: Sequence[Fit], jobs: int | None) -> list[Any]:
    """The result of each fit, in order."""
    store = Store("cells")
    scorers = {id(fit.scorer): fit.scorer for fit in fits}
    work = {key: TextWork(scorer.representations()) for key, scorer in scorers.items()}
    model = {
        key: digest(name, scorer.get_params(), scorer.version(), *work[key].fingerprints.values())
        for key, scorer in scorers.items()
    }
    keys = [
        digest(model[id(fit.scorer)], code_of(type(fit.scorer), type(fit)), *fit.inputs()) for fit in fits
    ]
    missing = store.missing(keys)
    pending = {key: fit for key, fit in zip(keys, fits, strict=True) if key in missing}
    if done := sum(key not in missing for key in keys):
        logger.info("%s: %d of %d fits are in the cache", name, done, len(fits))
    for key, each in work.items():
        texts = (text for fit in pending.values() if id(fit.scorer) == key for text in fit.texts)
        each.compute(list(dict.fromkeys(texts)), jobs)
    tasks = (
        partial(keyed, key, replace(fit, texts=work[id(fit.scorer)].attach(fit.texts)))
        for key, fit in pending.items()
    )
    alone = any(scorer.wants_gpu() for scorer in scorers.values())
    is_brief = name in PROFILES["quick"] and sum(len(fit.texts) for fit in pending.values()) <= _FEW_ESSAYS
    label, jobs = f"{name} fits", 1 if alone else jobs
    run_tasks(tasks, store.write, results=len(pending), label=label, jobs=jobs, is_brief=is_brief)
    return store.read(keys)
