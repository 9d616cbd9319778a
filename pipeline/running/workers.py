"""Running tasks on all cores or on a cluster, and keeping each result as it arrives."""

import logging
import multiprocessing
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from threading import Thread
from typing import Any

import psutil
from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from pipeline.errors import UserError
from pipeline.running.cluster import is_on_cluster
from pipeline.terminal import messages

logger = logging.getLogger(__name__)

# A task gives some results by key. It is pickled to a worker, so it carries all that it needs.
Task = Callable[[], Mapping[str, Any]]

_SECONDS_BETWEEN_LOG_LINES = 30
_BYTES_PER_WORKER = 2 * 10**9
# By default glibc hands each large array back to the system, and training spends a fifth of its time
# faulting the same pages in again. Only new processes read these.
_WORKER_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


def worker_count(jobs: int | None) -> int:
    """The cluster's workers, or `jobs`, or one for each core as far as memory goes."""
    if is_on_cluster():
        with _backend():
            return max(int(effective_n_jobs(-1)), 1)
    return jobs or max(min(cpu_count(), psutil.virtual_memory().total // _BYTES_PER_WORKER), 1)


def run_tasks(
    tasks: Iterable[Task],
    keep: Callable[[Mapping[str, Any]], None],
    *,
    results: int,
    label: str,
    jobs: int | None,
    is_brief: bool = False,
) -> None:
    """Run tasks that give `results` results in all, and `keep` each task's as it finishes.

    Work that `is_brief` is done sooner than workers start, so it goes to them only if they are running.
    """
    if not results:
        return
    if is_brief and not multiprocessing.active_children():
        jobs = 1
    os.environ.update(_WORKER_ENVIRONMENT | dict(os.environ))
    with (
        _backend(),
        warnings.catch_warnings(),
        _progress(label, results) as advance,
    ):
        # joblib replaces a worker that has grown, as each does on loading torch. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # Essays go inside the tasks: data that is sent ahead to a Dask worker would die with it.
        warnings.filterwarnings("ignore", "Sending large graph")
        workers = -1 if is_on_cluster() else worker_count(jobs)
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            for finished in parallel(delayed(partial(_on_one_thread, task))() for task in tasks):
                keep(finished)
                advance(len(finished))
        except BrokenProcessPool as error:
            raise UserError(
                f"{label}: a worker was killed, most likely for want of memory. "
                "Run again with fewer jobs; finished work is kept."
            ) from error


def in_parallel(tasks: Sequence[Callable[[], Any]], *, label: str, jobs: int | None) -> list[Any]:
    """Each task's result, in order, for work too quick to keep."""
    done: dict[str, Any] = {}
    by_place = (partial(keyed, str(place), task) for place, task in enumerate(tasks))
    run_tasks(by_place, done.update, results=len(tasks), label=label, jobs=jobs)
    return [done[str(place)] for place in range(len(tasks))]


def keyed(key: str, task: Callable[[], Any]) -> dict[str, Any]:
    return {key: task()}


def _backend() -> parallel_config:
    if is_on_cluster():
        return parallel_config(backend="dask")
    return parallel_config("loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),))


def _end_with(parent: int) -> None:
    """A worker would outlive a command that is killed outright, and keep its memory."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _on_one_thread(task: Task) -> Mapping[str, Any]:
    """Sums, and so scores, then depend neither on `jobs` nor on the worker."""
    with threadpool_limits(1):
        return task()


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; in a log file, a line now and then."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=messages, transient=True, disable=not messages.is_terminal) as bar:
        task = bar.add_task(label, total=total)
        start = said = time.monotonic()

        def advance(count: int) -> None:
            nonlocal said
            bar.advance(task, count)
            if bar.disable and time.monotonic() - said > _SECONDS_BETWEEN_LOG_LINES:
                said = time.monotonic()
                logger.info("%s: %d of %d", label, bar.tasks[task].completed, total)

        yield advance
    if (seconds := time.monotonic() - start) >= 1:
        logger.info("%s: %d done in %.0f s", label, total, seconds)
