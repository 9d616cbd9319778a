"""Sending tasks to a Dask cluster instead of this machine's cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any

from pipeline.errors import UserError
from pipeline.running.fingerprint import all_code

_WAIT_SECONDS = 30

_connected = ContextVar("connected", default=False)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within this block, the workers of the scheduler at `address` do the work. None changes nothing."""
    if address is None:
        yield
        return
    if not find_spec("distributed"):
        raise UserError("--scheduler needs Dask. Install it: pip install distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}. Start one, or mend the address.") from error
    with client:
        _check_workers(client, address)
        token = _connected.set(True)
        try:
            yield
        finally:
            _connected.reset(token)


def is_on_cluster() -> bool:
    return _connected.get()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError as error:
        raise UserError(f"{address} has no worker. Start one: dask worker {address} --nthreads 1") from error
    # Tasks in one process would draw from one random generator, and so change each other's scores.
    if max(client.nthreads().values()) > 1:
        raise UserError("Each worker must have one thread. Start them with --nthreads 1 --nworkers CORES.")
    # Results are cached under this machine's code, so other code must not make them.
    for worker, code in client.run(_installed_code(), on_error="return").items():
        if code != all_code():
            raise UserError(
                f"The worker {worker} lacks this version of aes-irt or its libraries. Install the same."
            )


def _installed_code() -> Any:
    # Nested, so that it is sent whole, and a worker without the package fails inside it.
    def code() -> str:
        from pipeline.running.fingerprint import all_code

        return all_code()

    return code
