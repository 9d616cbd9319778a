import os
import subprocess
import sys
import sysconfig
import venv
from contextlib import chdir
from pathlib import Path

import yaml
from hatchling.build import build_wheel

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_a_new_project_without_the_checkout(tmp_path, empty_cache):
    """It borrows this environment's libraries. `make test-install` fetches them anew."""
    with chdir(ROOT):
        wheel = tmp_path / build_wheel(str(tmp_path))
    venv.create(environment := tmp_path / "environment")
    programs = environment / "bin"
    install = ["--python", programs / "python", "install", "--quiet", "--no-index", "--no-deps", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The .pth files of a folder that is named in one are not read, so the checkout stays out of reach.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    variables = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": "",
        "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc"),
    }

    def run(*command, inside=tmp_path):
        done = subprocess.run(command, cwd=inside, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert run("python", "-c", "from irt.toolchain import PROGRAMS; print(PROGRAMS)").startswith(
        str(packages)
    )
    run("aes-irt", "init", "project")
    params = yaml.safe_load((file := tmp_path / "project" / "params.yaml").read_text())
    params["data"]["prompts"] = [2]
    plugins = {"mine": {"file": "examples/length_and_words.py"}}
    small = {"jobs": 1, "scorers": {}, "plugins": plugins, "methods": {"lr_gmfrm": {}}}
    file.write_text(yaml.safe_dump(params | small))

    assert "Running stage 'evaluate'" in run("python", "-m", "dvc", "repro", inside=file.parent)
    assert "essays are synthetic" in (file.parent / "results" / "qwk.md").read_text()
    assert (file.parent / "results" / "report.html").exists()
    assert run("python", "-m", "dvc", "repro", inside=file.parent).count("Running stage") == 1  # `code`
