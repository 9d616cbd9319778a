"""Opening a user's file."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import ftfy

from pipeline.errors import UserError

MAX_FILE_BYTES = 10**9
_BLOCK = 2**20  # bytes or characters, read at a time
# What reading a damaged or encrypted .xlsx or .docx file raises.
DAMAGED_ARCHIVE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # as when a web form cuts an emoji in two


def _check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise UserError(
            f"{path} holds {n_bytes / 1e6:,.0f} MB, over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB. "
            "Split it by prompt."
        )


def read_archive(path: Path) -> io.BytesIO:
    """An .xlsx or .docx file, unless it unpacks to more than the limit."""
    content = io.BytesIO(read_bytes(path))
    _check_size(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
    return content


def read_bytes(path: Path, most: int = -1) -> bytes:
    with _reading(path), path.open("rb") as file:
        return file.read(most)


def read_lines(path: Path) -> Iterator[str]:
    """A text file's lines, `normalised`. Only a block of them is in memory at a time."""
    with _reading(path), path.open(encoding=_encoding(path)) as file:
        for number, lines in enumerate(iter(partial(file.readlines, _BLOCK), [])):
            text = "".join(lines) if number else "".join(lines).removeprefix("\ufeff")
            if not number and "\0" in text[:100]:  # Further on, it is a stray one in some essay.
                raise UnicodeError
            yield from io.StringIO(normalised(text.replace("\0", "")))


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def _encoding(path: Path) -> str:
    """What ftfy would guess from the whole file. Any block can rule out UTF-8; UTF-16 shows at the start."""
    with path.open("rb") as file:
        if ftfy.guess_bytes(file.peek(2)[:2])[1] == "utf-16":
            return "utf-16"
        guesses = {
            ftfy.guess_bytes(b"".join(lines))[1] for lines in iter(partial(file.readlines, _BLOCK), [])
        }
    return max(guesses, key=lambda name: (not name.startswith("utf-8"), name), default="utf-8")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.is_fifo():
            raise UserError(f"{path} is a pipe, which can be read only once. Save its content as a file.")
        _check_size(path, path.stat().st_size)
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not readable text. Save it as UTF-8, or a table as .xlsx.") from error


def normalised(text: str) -> str:
    """The same text whichever system saved it: line feeds end its lines, and accents join their letters."""
    text = _HALF_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text)
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else normalised(str(value))


def repaired_prose(text: str) -> str:
    """Without garbled accents and quotes, or the no-break spaces of text pasted from a web page."""
    return ftfy.fix_encoding(text).replace("\N{NO-BREAK SPACE}", " ")
