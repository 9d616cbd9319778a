"""What the scripts share: clocks, a memory gauge, an empty cache and markdown tables."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple, TypeVar
from unittest.mock import patch

import psutil

from irt.cache import cache_root

Result = TypeVar("Result")

AES_IRT = [sys.executable, "-m", "pipeline.cli"]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of all its processes' resident memory, added up


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the wall-clock seconds."""
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def cpu_timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the CPU seconds of this process and of the programs that it ran."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = clock()
    return work(), clock() - started


def cost_of(*command: object) -> Cost:
    started, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        while process.returncode is None:
            with suppress(psutil.Error):
                main = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in [main, *main.children(True)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        log.seek(0)
        if process.returncode:
            sys.exit(log.read())
    return Cost(time.perf_counter() - started, peak / 1e9)


@contextmanager
def in_empty_folder() -> Iterator[None]:
    """It is the working folder and the cache, which borrows only the compiled Stan programs."""
    (stan := cache_root() / "stan").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder, chdir(folder), patch.dict(os.environ, AES_IRT_CACHE=folder):
        Path("stan").symlink_to(stan)
        yield


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
