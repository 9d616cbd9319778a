import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from pipeline.data.synthetic import write_synthetic_corpus
from pipeline.running.store import Store

# On the worker that has DOOMED set, the second fit kills the process, as does a long run of predictions.
PLUGIN = """
import os, signal
import numpy as np

class Length:
    predicted = 0

    def fit(self, texts, scores):
        if os.environ.get("DOOMED"):
            if os.path.exists("fitted"):
                os.kill(os.getpid(), signal.SIGKILL)
            open("fitted", "w").close()
        self.line_ = np.polyfit([len(text) for text in texts], scores, 1)

    def predict(self, texts):
        Length.predicted += len(texts) == 1
        if os.environ.get("DOOMED") and Length.predicted > 8:
            os.kill(os.getpid(), signal.SIGKILL)
        return np.polyval(self.line_, [len(text) for text in texts])
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback: its address, and a function that starts a worker in a folder of its own."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as running:

        def start(name, *arguments, **variables):
            (tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = running.enter_context(
                subprocess.Popen(command, cwd=tmp_path / name, env=os.environ | variables)
            )
            running.callback(process.kill)
            return process

        scheduler, file = (
            start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "at"),
            "scheduler/at",
        )
        while not ((tmp_path / file).exists() and (tmp_path / file).read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads((tmp_path / file).read_text())["address"]
        client = running.enter_context(distributed.Client(address, set_as_default=False))

        def worker(name, threads=1, **variables):
            n_before = len(client.nthreads())
            process = start(name, "worker", address, "--no-nanny", "--nthreads", str(threads), **variables)
            client.wait_for_workers(n_before + 1, timeout=120)
            return process

        yield address, worker


def test_a_cluster_gives_the_local_scores_though_a_worker_dies(
    cluster, cli, synthetic_essays, empty_cache, tmp_path, monkeypatch
):
    address, worker = cluster
    doomed, _ = worker("first", DOOMED="1"), worker("second")
    monkeypatch.chdir(tmp_path)
    Path("length.py").write_text(PLUGIN)
    command = [
        "cv",
        synthetic_essays,
        "--scorers",
        "length.py,ease_blrr",
        "--methods",
        "lr_gmfrm",
        "--prompts",
        "2,3",
    ]

    with monkeypatch.context() as far:
        far.setattr(
            Store, "__reduce__", lambda _: pytest.fail("No worker can reach this cache."), raising=False
        )
        assert cli(*command, "--out", "far", "--scheduler", address)[0] == 0
    assert doomed.poll() == -9
    assert cli("cache", "--clear")[0] == cli(*command, "--out", "near", "--jobs", "1")[0] == 0
    for name in ("scores.csv", "predictions.csv"):
        assert Path("far", name).read_bytes() == Path("near", name).read_bytes()

    write_synthetic_corpus(Path("scored.csv"), essays_per_prompt=100)
    scorers = ["--scorers", "length.py,ease_blrr"]
    assert (
        cli("train", "scored.csv", "--prompts", 1, *scorers, "--out", "model", "--scheduler", address)[0] == 0
    )
    doomed, scoring = worker("third", DOOMED="1"), ["score", "model", "scored.csv", *scorers]
    assert cli(*scoring, "--out", "far.csv", "--scheduler", address)[0] == 0
    assert doomed.poll() == -9
    assert cli("cache", "--clear")[0] == cli(*scoring, "--out", "near.csv", "--jobs", 1)[0] == 0
    assert Path("far.csv").read_bytes() == Path("near.csv").read_bytes()

    monkeypatch.setattr("pipeline.running.cluster.all_code", lambda: "another release")
    assert "lacks this version" in cli(*command, "--out", "far", "--scheduler", address)[1]
    worker("fourth", threads=2)
    assert "--nthreads 1" in cli(*command, "--out", "far", "--scheduler", address)[1]
