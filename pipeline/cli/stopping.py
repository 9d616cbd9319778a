"""Ending a command that is sent `kill`."""

import time
from contextlib import suppress
from threading import Thread
from typing import NoReturn


def stop(*_: object) -> NoReturn:
    """As Ctrl-C does: the working files, which hold essays, are deleted, and workers and Stan end too."""
    Thread(target=_end_children, daemon=True).start()
    raise KeyboardInterrupt


def _end_children() -> None:
    import psutil

    while True:  # Each chain of Stan's that ends lets a waiting one start.
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        time.sleep(0.1)
