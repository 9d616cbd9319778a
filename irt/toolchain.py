"""Compiling the Stan programs into the cache. `python -m irt.toolchain` does all of it ahead of time."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from irt.cache import cache_root
from irt.cmdstan import CmdStan, find_cmdstan
from irt.errors import ToolchainError

_PACKAGE = Path(__file__).parent
# A wheel carries the programs inside the package; a checkout keeps them beside it.
PROGRAMS = _PACKAGE / "stan" if (_PACKAGE / "stan").is_dir() else _PACKAGE.parent / "stan"
_SUFFIX = ".exe" if os.name == "nt" else ""
_STANC_FLAGS = "--O1"  # differentiates whole matrices at once

logger = logging.getLogger("irt")


def executable(program: str, folder: Path | None = None) -> Path:
    """The compiled form of a program, such as "facets". Safe to call from many processes at once."""
    source = (folder or PROGRAMS) / f"{program}.stan"
    try:
        cmdstan = find_cmdstan()
        target = cache_root() / "stan" / f"{program}-{fingerprint(source, cmdstan)}{_SUFFIX}"
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.exists():
                    _compile(source, cmdstan, target)
    except OSError as error:
        raise ToolchainError(
            f"Could not build the Stan programs in {cache_root()} ({error}). "
            "Set AES_IRT_CACHE to a folder that you can write to."
        ) from error
    return target


def compile_together(programs: Iterable[str]) -> list[Path]:
    """Install CmdStan if need be, and compile the programs side by side."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(executable, sorted(programs)))


def compile_all() -> list[Path]:
    return compile_together(source.stem for source in PROGRAMS.glob("*.stan"))


def fingerprint(source: Path, cmdstan: CmdStan) -> str:
    """Changes with the program, its includes and the CmdStan whose libraries it links to."""
    digest = hashlib.sha256(f"{cmdstan.home} {cmdstan.version} {_STANC_FLAGS}".encode())
    for path in [source, *_includes(source)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _includes(source: Path) -> list[Path]:
    return [source.parent / name for name in re.findall(r"#include (\S+)", source.read_text("utf-8"))]


def _compile(source: Path, cmdstan: CmdStan, target: Path) -> None:
    logger.info("Compiling %s (once; under a minute).", source.name)
    with tempfile.TemporaryDirectory(dir=cmdstan.build_root) as folder:
        Path(folder, "include").mkdir()
        for path in [source, *_includes(source)]:
            shutil.copyfile(path, folder / path.relative_to(source.parent))
        relative = Path(os.path.relpath(folder, cmdstan.home)).as_posix()
        built = source.stem + _SUFFIX
        # An outer make, as in `make -j test`, must not pass its flags and variables on.
        environment = os.environ | {"PATH": cmdstan.search_path, "MAKEFLAGS": ""}
        run = subprocess.run(
            [*cmdstan.make, f"STANCFLAGS={_STANC_FLAGS} --include-paths={relative}", f"{relative}/{built}"],
            cwd=cmdstan.home,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if run.returncode:
            raise ToolchainError(
                f"The CmdStan in {cmdstan.home} could not compile {source.name}. Rebuild it if it is yours; "
                f"otherwise delete {target.parent} and try again.\n{run.stderr.strip()[-1000:]}"
            )
        # Moving across file systems is not atomic; renaming is.
        partial = target.with_suffix(".partial")
        shutil.move(Path(folder, built), partial)
        partial.replace(target)


if __name__ == "__main__":
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        compile_all()
    except ToolchainError as error:
        sys.exit(str(error))
