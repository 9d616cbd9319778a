import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest


@pytest.fixture
def command(synthetic_essays):
    return [
        "cv",
        synthetic_essays,
        "--scorers",
        "ease_blrr",
        "--methods",
        "mfrm",
        "--prompts",
        "2",
        "--jobs",
        "1",
    ]


@pytest.fixture
def expected(cli, command, empty_cache, tmp_path):
    """The scores of an undisturbed run. The cache is empty again."""
    assert cli(*command, "--out", tmp_path / "calm")[0] == cli("cache", "--clear")[0] == 0
    return (tmp_path / "calm" / "scores.csv").read_bytes()


@contextmanager
def room_for(n_bytes):
    """No file can grow past this size, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("room", "message"),
    [
        (3_000, "Cannot write"),
        (200_000, "Cannot use the cache"),
        (None, "report.html: File too large"),
    ],
)
def test_a_full_disk_is_named_and_the_rerun_is_right(cli, command, expected, tmp_path, room, message):
    if room is None:  # enough for all but the last file
        cli(*command, "--out", tmp_path / "warm")
        room = (tmp_path / "warm" / "report.html").stat().st_size - 1_000
    with room_for(room):
        code, printed = cli(*command, "--out", tmp_path / "out")
    assert code == 1 and message in printed and not list(tmp_path.rglob("*.partial*"))
    assert cli(*command, "--out", tmp_path / "out")[0] == 0
    assert (tmp_path / "out" / "scores.csv").read_bytes() == expected


def test_stan_s_output_is_not_trusted_on_a_full_disk(cli, tmp_path):
    (ratings := tmp_path / "ratings.csv").write_text("essay_id,rater,score\n1,a,1\n1,b,2\n2,a,2\n2,b,3\n")
    with room_for(50_000):
        assert (
            "Stan cannot write in" in cli("raters", ratings, "--model", "mfrm", "--out", tmp_path / "out")[1]
        )


def start(command, out, **variables):
    return subprocess.Popen(
        [sys.executable, "-m", "pipeline.cli", *command, "--out", out], env=os.environ | variables
    )


def test_two_commands_share_a_cache(command, expected, tmp_path):
    runs = {name: start(command, tmp_path / name) for name in ("first", "second")}
    for name, run in runs.items():
        assert run.wait() == 0 and (tmp_path / name / "scores.csv").read_bytes() == expected


def test_a_terminated_run_leaves_no_essay_behind(command, empty_cache, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with start(command, tmp_path / "out", TMPDIR=str(temporary)) as run:
        while not (tmp_path / "out").exists():
            assert run.poll() is None
            time.sleep(0.02)
        assert list(temporary.rglob("essays.parquet"))
        run.terminate()
    assert run.returncode and not list(temporary.rglob("*.parquet"))


STALLING = """
import os, pathlib, time

class Stalling:
    def fit(self, texts, scores):
        pathlib.Path(os.environ["TMPDIR"], f"{os.getpid()}.pid").touch()
        time.sleep(600)

    def predict(self, texts):
        pass
"""


def test_workers_end_with_a_command_that_is_killed_outright(command, empty_cache, tmp_path):
    (plugin := tmp_path / "stalling.py").write_text(STALLING)
    with start([*command, "--jobs", "2", "--scorers", plugin], tmp_path / "out", TMPDIR=str(tmp_path)) as run:
        while len(marks := list(tmp_path.glob("*.pid"))) < 2:
            assert run.poll() is None
            time.sleep(0.02)
        workers = [psutil.Process(int(mark.stem)) for mark in marks]
        run.kill()
    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
