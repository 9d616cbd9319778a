"""Essays' texts, kept on disk until they are scored."""

import weakref
from array import array
from contextlib import suppress
from tempfile import SpooledTemporaryFile, gettempdir

from pipeline.data.columns import MAX_ESSAY_CHARACTERS
from pipeline.errors import UserError

_BYTES_IN_MEMORY = 10**7


class Spool:
    """A list of texts, in a temporary file that has no name, and so ends with the process."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._starts = array("q", [0])
        weakref.finalize(self, _discard, self._file)

    def append(self, text: str | None) -> None:
        """None stands for a text that could not be read. Of one that is too long, enough is kept to tell."""
        content = b"" if text is None else f"{text[: MAX_ESSAY_CHARACTERS + 1]}\n".encode()
        try:
            self._file.seek(self._starts[-1])
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"Cannot set the essays aside in {gettempdir()}: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from error
        self._starts.append(self._starts[-1] + len(content))

    def __getitem__(self, place: int) -> str | None:
        self._file.seek(self._starts[place])
        content = self._file.read(self._starts[place + 1] - self._starts[place])
        return content.decode()[:-1] if content else None


def _discard(file: "SpooledTemporaryFile[bytes]") -> None:
    with suppress(OSError):  # Closing tries a failed write again.
        file.close()
