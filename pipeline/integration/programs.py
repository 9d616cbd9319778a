"""Getting the methods' Stan programs ready before any worker needs them."""

from collections.abc import Iterable

from irt.errors import ToolchainError
from irt.toolchain import compile_together
from pipeline.errors import UserError
from pipeline.running.cluster import is_on_cluster

_PROGRAMS = {"mfrm": "facets", "gmfrm": "facets", "hrm": "hrm", "lr_gmfrm": "latent_regression"}


def build_programs(methods: Iterable[str]) -> None:
    """Here they compile side by side and aloud, and a machine without CmdStan fails before it trains."""
    if is_on_cluster():
        return
    try:
        compile_together({_PROGRAMS[name] for name in methods if name in _PROGRAMS})
    except ToolchainError as error:
        raise UserError(str(error)) from error
