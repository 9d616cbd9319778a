"""Essays that come as a folder of .txt and .docx files."""

import glob
import logging
from collections import Counter
from pathlib import Path

import pandas as pd

from pipeline.data.files import DAMAGED_ARCHIVE, normalised, read_archive, read_text
from pipeline.data.spool import Spool
from pipeline.data.wording import natural_order
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

_SUFFIXES = (".txt", ".docx")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_MAX_TEXT_BYTES = 10**7  # far more than any essay that is scored: a larger file is not even read


def read_documents(source: Path, texts: Spool) -> pd.DataFrame:
    """`essay_id, prompt` for each file; its text joins `texts`. `prompt` is its folder, or empty.

    A file that can't be read keeps its row, without a text.
    """
    root = source if source.is_dir() else source.parent
    # Unlike Path.rglob, this follows links to folders.
    inside = glob.iglob("**", root_dir=source, recursive=True)  # noqa: PTH207
    found = map(source.joinpath, inside) if source.is_dir() else [source]
    files = {
        name.as_posix(): name for path in found if path.is_file() and _is_work(name := path.relative_to(root))
    }
    if not any(name.suffix.lower() in _SUFFIXES for name in files.values()):
        raise UserError(f"{source} holds no .txt or .docx file. Name a folder that does, or a table.")
    rows, namesakes = [], Counter(name.with_suffix("") for name in files.values())
    for name in (files[key] for key in natural_order(files)):
        try:
            text = _text(root / name).strip()
        except UserError as error:
            logger.warning("%s", error)
            text = None
        essay_id = name if namesakes[name.with_suffix("")] > 1 else name.with_suffix("")
        rows.append((essay_id.as_posix(), name.parts[0] if name.parts[1:] else ""))
        texts.append(text)
    return pd.DataFrame(rows, columns=["essay_id", "prompt"], dtype=object)


def _is_work(name: Path) -> bool:
    """Not a hidden file, an archiver's or Word's lock."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    return not hidden and name.name.lower() not in _SYSTEM_FILES


def _text(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{path} is not scored. Save it as .docx or .txt.")
    if path.suffix.lower() == ".docx":
        return _word_text(path)
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise UserError(f"{path} is over {_MAX_TEXT_BYTES // 10**6} MB, and so no essay.")
    return read_text(path)


def _word_text(path: Path) -> str:
    import docx

    try:
        body = docx.Document(read_archive(path)).element.body
    except DAMAGED_ARCHIVE as error:
        raise UserError(f"{path} is not a readable Word document. Save it again as .docx.") from error
    # By runs, to read tables, form fields and tracked insertions too. Word stores a text box twice.
    shown = "[not(ancestor::*[local-name()='Fallback' or local-name()='del' or local-name()='moveFrom'])]"
    paragraphs: dict[object, list[str]] = {paragraph: [] for paragraph in body.xpath(f".//w:p{shown}")}
    for run in body.xpath(f".//w:p//w:r{shown}"):
        paragraphs[run.xpath("ancestor::w:p[1]")[0]].append(run.text)
    return normalised("\n".join(map("".join, paragraphs.values())))
