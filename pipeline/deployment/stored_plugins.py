"""Loading a plugin's fit, which runs no code but scikit-learn's and what the user has named."""

import sys
import uuid
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Any

from aes_models.errors import ScorerError
from aes_models.plugin_sources import InFile, InMemory, blamed
from aes_models.plugins import Plugin
from pipeline.deployment.kept_fit import HOW_TO_STORE

# Besides what skops trusts. The exceptions bundle other libraries, or fetch and run things.
_TRUSTED_CLASSES = ("sklearn.", "xgboost.core.Booster", "xgboost.sklearn.", "collections.")
_TRUSTED_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.")
_NEVER_TRUSTED = ("sklearn.externals.", "sklearn.utils._testing.", "sklearn.datasets.")


class UntrustedCodeError(ScorerError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(f"it would run {', '.join(names)}")
        self.names = names


def plugin_from(content: bytes, settings: dict[str, Any], trusted: Collection[str] | None) -> Plugin:
    """`trusted` are the packages, modules and names that the user vouches for; None if just trained."""
    import skops.io

    needed = skops.io.get_untrusted_types(data=content)
    if trusted is not None and (refused := [name for name in needed if not _is_trusted(name, trusted)]):
        raise UntrustedCodeError(refused)
    try:
        with blamed("loading it"):
            estimator, classes = skops.io.loads(content, trusted=needed)
    except ScorerError as error:
        raise ScorerError(f"{error}\n{HOW_TO_STORE}") from error
    plugin = Plugin(source=InMemory(estimator), options={}, **settings)
    plugin.estimator_, plugin.classes_ = estimator, classes
    return plugin


def defined_in_main(content: bytes) -> dict[str, Any]:
    """The classes and functions of a fit that this script or notebook defines, which no worker can import."""
    main = vars(sys.modules["__main__"])
    return {name: main[name] for module, name in _needed(content) if module == "__main__" and name in main}


def code_version(content: bytes) -> list[str]:
    """For a fit that has been loaded: it changes with the files of its classes and functions."""
    files = {module: getattr(sys.modules.get(module), "__file__", None) for module, _ in _needed(content)}
    return [
        # Nothing tells whether a notebook's code has changed.
        uuid.uuid4().hex if module == "__main__" else InFile(Path(str(file))).version()
        for module, file in files.items()
        if module == "__main__" or (file and Path(file).is_file())
    ]


def _needed(content: bytes) -> list[tuple[str, str]]:
    import skops.io

    return [name.rpartition(".")[::2] for name in skops.io.get_untrusted_types(data=content)]


def _is_trusted(name: str, vouched: Collection[str]) -> bool:
    if name in vouched:
        return True
    named = name.startswith(tuple(f"{each}." for each in vouched))
    if not named and (name.startswith(_NEVER_TRUSTED) or not name.startswith(_TRUSTED_CLASSES)):
        return False
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(sys.modules.get(module) or import_module(module), attribute)
    except (ImportError, AttributeError):
        return True  # Loading will fail, and say what is missing.
    # A module also holds whatever it imports, such as os.system.
    is_its_own = getattr(found, "__module__", None) == module
    return is_its_own and (named or isinstance(found, type) or name.startswith(_TRUSTED_FUNCTIONS))
