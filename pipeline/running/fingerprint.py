"""Keys that change whenever a cached result would."""

import ast
import hashlib
import inspect
import zlib
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

_SOURCE_ROOT = Path(__file__).parents[2]
_OUR_PACKAGES = ("aes_models", "irt", "pipeline")
_LIBRARIES_THAT_CHANGE_RESULTS = {
    *("numpy", "scipy", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "transformers", "tokenizers"),
    *("textblob", "pyspellchecker", "pystemmer", "simplemma", "cmdstanpy", "ftfy"),
}


def digest(*parts: object) -> str:
    """A hash of arrays' contents and of other values' `repr`."""
    hashed = hashlib.sha256()
    for part in parts:
        value = (part.shape, part.tolist()) if isinstance(part, np.ndarray) else part
        hashed.update(repr(value).encode() + b"\0")
    return hashed.hexdigest()


def code_of(*definitions: type) -> str:
    """A hash of the code behind some classes: their modules, all of ours that those import, and libraries."""
    return code_in(*(Path(inspect.getfile(each)) for each in definitions))


@cache
def all_code() -> str:
    """A hash of the whole package, wherever it is installed."""
    # A wheel has the Stan programs inside `irt`, and an example in a folder that is no package.
    folders = [file.parent for name in _OUR_PACKAGES for file in (_SOURCE_ROOT / name).rglob("__init__.py")]
    programs = (file for name in ("stan", "irt") for file in (_SOURCE_ROOT / name).rglob("*.stan"))
    files = [*(file for folder in folders for file in folder.glob("*.py")), *programs]
    return digest(sorted(file.read_text(encoding="utf-8") for file in files), library_versions())


@cache
def code_in(*files: Path) -> str:
    """As `code_of`, from files. Python is hashed as a syntax tree, so comments and layout don't count."""
    contents: dict[Path, str] = {}
    pending = list(files)
    while pending:
        if (file := pending.pop()) in contents:
            continue
        contents[file] = file.read_text(encoding="utf-8")
        if file.suffix == ".py":
            tree = ast.parse(contents[file])
            contents[file] = ast.dump(tree)
            pending.extend(_imported_files(tree))
    return digest(sorted(contents.values()), library_versions())


def _imported_files(tree: ast.Module) -> Iterator[Path]:
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    for parts in (name.split(".") for name in names):
        if parts[0] in _OUR_PACKAGES:
            path = _SOURCE_ROOT.joinpath(*parts)
            yield from filter(Path.is_file, [path.with_suffix(".py"), path / "__init__.py"])


@cache
def library_versions() -> dict[str, str]:
    installed = {str(each.name).lower(): each.version for each in metadata.distributions()}
    found = {name: installed[name] for name in sorted(_LIBRARIES_THAT_CHANGE_RESULTS & installed.keys())}
    return found | {"zlib": zlib.ZLIB_RUNTIME_VERSION}  # One feature is a compressed length.
