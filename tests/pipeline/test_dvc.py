import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pandas as pd
import pytest
import yaml

from aes_models.registry import SCORERS, make_scorer
from pipeline.integration.settings import METHOD_SETTINGS

ROOT = Path(__file__).parents[2]
PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


@pytest.fixture
def project(tmp_path, synthetic_essays, monkeypatch):
    """A copy of the project, cut down to a scorer, a plugin and a method. Gives its parameters."""
    pytest.importorskip("dvc")
    for folder in ("aes_models", "irt", "pipeline", "stan", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / ".dvc").mkdir()
    (tmp_path / "data").mkdir()
    for file in ("dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / file, tmp_path / file)
    shutil.copy(synthetic_essays, tmp_path / "data" / "essays.csv")
    params = PARAMS | {
        "jobs": 1,
        "data": PARAMS["data"] | {"folder": "data", "essays": "essays.csv", "folds": None, "prompts": [2]},
        "scorers": {"ease_blrr": PARAMS["scorers"]["ease_blrr"]},
        "plugins": {"mine": {"file": "examples/length_and_words.py", "alpha": 1}},
        "methods": {"gmfrm": PARAMS["methods"]["gmfrm"]},
    }
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / ".dvc" / "tmp" / "site"))
    return params


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def stages_run(*arguments):
    return re.findall(r"Running stage '(.+)'", run("dvc", *arguments))


def stale_after_editing(file):
    before = Path(file).read_text()
    Path(file).write_text(before + "\n")
    stale = set(json.loads(run("dvc", "status", "--json")))
    Path(file).write_text(before)
    return stale


def test_dvc_reruns_what_changed_and_nothing_else(project, cli):
    run("git", "init", "-q")
    run("git", "config", "user.name", "Test")
    run("git", "config", "user.email", "test@example.org")
    run("git", "add", "-A")
    run("git", "commit", "-qm", "Start")
    after = ["integrate@gmfrm", "evaluate"]
    assert stages_run("repro") == ["locate", "prepare", "train@ease_blrr", "plugin@mine", *after]
    assert stages_run("repro") == []
    assert "gmfrm" in run("dvc", "metrics", "show", "--json")

    scorers = "ease_blrr,examples/length_and_words.py"
    options = ["--scorers", scorers, "--methods", "gmfrm", "--prompts", "2", "--jobs", "1"]
    assert cli("cv", "data/essays.csv", "--out", "by_cv", *options)[0] == 0
    by_cv, by_dvc = (pd.read_csv(f"{out}/scores.csv").drop(columns="method") for out in ("by_cv", "results"))
    assert by_cv.equals(by_dvc)

    assert "integrate@gmfrm" in (stale := stale_after_editing("stan/include/regression_functions.stan"))
    assert "train@ease_blrr" not in stale
    assert "train@ease_blrr" in stale_after_editing("aes_models/text/tokens.py")
    assert stale_after_editing("examples/length_and_words.py") == {"plugin@mine"}
    assert stages_run("exp", "run", "-S", "scorers.ease_blrr.selected=3") == ["train@ease_blrr", *after]


def test_dvc_says_where_to_get_missing_data(project):
    shutil.rmtree("data")
    run("git", "init", "-q")
    done = subprocess.run(["dvc", "repro"], capture_output=True, text=True)
    assert done.returncode and "(data.essays in params.yaml) is missing. Download" in done.stderr


def test_a_new_project_needs_an_empty_folder(cli, tmp_path):
    pytest.importorskip("dvc")
    assert cli("init", tmp_path)[0] == 0 and (tmp_path / "dvc.yaml").exists()
    assert "is not empty" in cli("init", tmp_path)[1]


def test_a_profile_leaves_out_scorers_that_are_listed(project, cli):
    changed = {"profile": "quick", "scorers": project["scorers"] | {"lstm": None}, "plugins": {}}
    Path("params.yaml").write_text(yaml.safe_dump(project | changed))
    for stage in ("prepare", "train ease_blrr", "train lstm", "integrate gmfrm", "evaluate"):
        assert cli("stage", *stage.split())[0] == 0
    assert set(pd.read_csv("results/scores.csv")["method"]) == {"ease_blrr", "gmfrm"}


def test_params_lists_every_scorer_setting_and_method():
    assert list(PARAMS["methods"]) == list(METHOD_SETTINGS)
    for name in SCORERS:
        set_by_the_run = {"random_state", "english"}
        assert set(PARAMS["scorers"][name]) == set(make_scorer(name).get_params()) - set_by_the_run


@pytest.mark.parametrize("stage", ["prepare", "train", "plugin", "integrate", "evaluate"])
def test_each_stage_depends_on_the_code_that_it_imports(stage):
    # These decide no result, or only through the settings, which DVC watches itself.
    harmless = ("pipeline.settings", "pipeline.errors", "pipeline.terminal", "pipeline.atomic", "irt.cache")
    # The stages that do use these list them.
    harmless += ("pipeline.data.outside", "pipeline.data.scale", "pipeline.evaluation.methods")
    graph = grimp.build_graph("aes_models", "irt", "pipeline", cache_dir=None)
    for module in harmless:
        graph.remove_module(module)
    deps = STAGES[stage].get("do", STAGES[stage])["deps"]
    watched = tuple(dep.removesuffix(".py").replace("/", ".") + "." for dep in deps)
    imported = graph.find_upstream_modules(f"pipeline.stages.{stage.replace('plugin', 'train')}")
    assert sorted(module for module in imported if not f"{module}.".startswith(watched)) == []
