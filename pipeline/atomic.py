"""Writing a file so that a killed run never leaves half of it."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.errors import UserError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block finishes."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    with writing(path):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        TemporaryDirectory(dir=path.resolve().parent).cleanup()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the place in an error, as that of a full disk does not."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        mend = "Free some space, and run the command again" if is_full else "Choose another place"
        raise UserError(f"Cannot write {path}: {cause}. {mend}.") from error
