"""A saved model on disk: written whole or not at all, and checked when it is read."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from pipeline.atomic import check_writable, writing
from pipeline.deployment.manifest import FORMAT, Manifest
from pipeline.errors import UserError

MANIFEST = "model.json"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Fail now, rather than after an hour's training. Only an earlier model's own files are ever replaced."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        if not (folder / MANIFEST).is_file():
            raise UserError(f"{folder} exists, and is no saved model. Choose a new folder.")
        if not overwrite:
            raise UserError(f"{folder} holds a model. Choose a new folder, or replace it with --overwrite.")
        manifest = _read_manifest(folder)
        own = {MANIFEST, *manifest.checksums, *manifest.reports, ".DS_Store"}
        if added := sorted(path.name for path in folder.iterdir() if path.name not in own):
            raise UserError(f"{folder} holds {added[0]}, which is no part of its model. Move it out first.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise UserError(f"A model needs a folder of its own, and {folder} is the working one. Name another.")
    check_writable(folder)


def write_folder(folder: Path, manifest: Manifest, files: Mapping[str, bytes], *, overwrite: bool) -> None:
    check_destination(folder, overwrite=overwrite)
    folder = folder.resolve()
    new, old = (folder.with_name(f".{folder.name}.{uuid.uuid4().hex}.{kind}") for kind in ("partial", "old"))
    try:
        with writing(folder):
            new.mkdir()
            for name, content in files.items():
                (new / name).write_bytes(content)
            (new / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)


def read_folder(folder: Path) -> tuple[Manifest, dict[str, bytes]]:
    manifest, present = _read_manifest(folder), {path.name: path for path in folder.iterdir()}
    names = [name for name in (*manifest.checksums, *manifest.reports) if name in present]
    files = {name: present[name].read_bytes() for name in names}
    for name, expected in manifest.checksums.items():
        if name not in files or checksum(files[name]) != expected:
            raise UserError(f"{folder / name} is missing or damaged. Copy the whole model again.")
    return manifest, files


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder} is no saved model: it has no {MANIFEST}. `aes-irt train` makes one.")
    try:
        written = json.loads(path.read_bytes())
        if written["format"] > FORMAT:
            raise UserError(
                f"{folder} has format {written['format']}, and this release reads up to {FORMAT}. "
                "Upgrade aes-irt."
            )
        return Manifest.model_validate(written)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged. Copy the whole model again.") from error
