"""Where a plugin's code is: in a file that the user named, in an installed package, or in memory."""

import hashlib
import re
import sys
import traceback
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from aes_models.errors import ScorerError

ENTRY_POINT_GROUP = "aes_irt.scorers"
MODULE_PREFIX = "aes_irt_plugin_"


@dataclass(frozen=True)
class InFile:
    """`name` is a class, a function that builds a scorer, or an estimator. None: the file's one class."""

    path: Path
    name: str | None = None
    sent: bytes | None = field(default=None, repr=False, compare=False)

    def __reduce__(self) -> tuple[object, ...]:
        """The code travels with a task: a worker on another machine has no such file, or another."""
        return InFile, (self.path, self.name, self._code())

    def __str__(self) -> str:
        return f"{self.path}:{self.name}" if self.name else str(self.path)

    def load(self) -> Any:
        module = self.module()
        scorers = [
            name
            for name, value in vars(module).items()
            if isinstance(value, type) and value.__module__ == module.__name__ and hasattr(value, "predict")
        ]
        name = self.name or (scorers[0] if len(scorers) == 1 else "")
        if not hasattr(module, name):
            problem = f"defines no {name!r}" if name else "does not define exactly one scorer class"
            choices = f": {', '.join(scorers)}" if scorers else ""
            raise ScorerError(f"{self.path} {problem}. Name the one to use{choices}.")
        return getattr(module, name)

    def module(self) -> ModuleType:
        module = _run(self.path.resolve(), self._code())
        sys.modules[module.__name__] = module  # Another file of the same name may have been run since.
        return module

    def as_it_is_now(self) -> "InFile":
        return InFile(self.path, self.name, self._code())

    def version(self) -> str:
        return _fingerprint([self._code()])

    def _code(self) -> bytes:
        try:
            return self.path.read_bytes() if self.sent is None else self.sent
        except OSError as error:
            raise ScorerError(f"cannot read the plugin {self.path}: {error.strerror}.") from error


@dataclass(frozen=True)
class Installed:
    """An entry point in the group `aes_irt.scorers`."""

    name: str

    def __str__(self) -> str:
        return f"the entry point {self.name}"

    def load(self) -> Any:
        with blamed("importing it"):
            return self._entry_point().load()

    def package(self) -> str:
        """The name of its top-level package, which this imports."""
        self.load()
        return self._entry_point().module.partition(".")[0]

    def version(self) -> str:
        # By its files, since a package that is being edited keeps its version number.
        package = sys.modules[self.package()]
        files = [file for folder in getattr(package, "__path__", ()) for file in Path(folder).rglob("*.py")]
        return _fingerprint(file.read_bytes() for file in sorted(files) or [Path(str(package.__file__))])

    def _entry_point(self) -> metadata.EntryPoint:
        found = metadata.entry_points(group=ENTRY_POINT_GROUP, name=self.name)
        if not found:
            raise ScorerError(
                f"no installed package has the scorer {self.name!r}. Install the one that does."
            )
        return found[self.name]


@dataclass(frozen=True)
class InMemory:
    """A class or an estimator handed over in Python."""

    scorer: Any = field(repr=False)

    def __str__(self) -> str:
        return getattr(self.scorer, "__name__", type(self.scorer).__name__)

    def load(self) -> Any:
        return self.scorer

    def version(self) -> str:
        return uuid.uuid4().hex  # Nothing tells whether it has changed, so no earlier fit is reused.


Source = InFile | Installed | InMemory


def installed_scorers() -> list[str]:
    return sorted(metadata.entry_points(group=ENTRY_POINT_GROUP).names)


@contextmanager
def blamed(step: str) -> Iterator[None]:
    """Turn whatever a plugin raises into a message that says where in its own code."""
    try:
        yield
    except ScorerError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        inside = [frame for frame in frames if not _is_library(frame.filename)]
        place = f" ({inside[-1].filename}, line {inside[-1].lineno})" if inside else ""
        raise ScorerError(f"{step} raised {type(error).__name__}{place}: {error}") from error


def _is_library(file: str) -> bool:
    return file.startswith(("<", sys.prefix, sys.base_prefix, str(Path(__file__).parent)))


@cache
def _run(path: Path, code: bytes) -> ModuleType:
    # The prefix keeps a file called xgboost.py from replacing the library.
    module = ModuleType(MODULE_PREFIX + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with blamed("importing it"):
        exec(compile(code, path, "exec"), vars(module))
    return module


def _fingerprint(sources: Iterable[bytes]) -> str:
    """A plugin may use any library, so every installed version counts."""
    libraries = sorted(f"{each.name}=={each.version}".encode() for each in metadata.distributions())
    return hashlib.sha256(b"\0".join([*sources, *libraries])).hexdigest()
