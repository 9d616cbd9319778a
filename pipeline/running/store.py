"""Finished work, kept in the user's cache under its fingerprint."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irt.cache import cache_root
from pipeline.errors import UserError

_LOCK_WAIT_SECONDS = 600


def store_folder() -> Path:
    return cache_root() / "work"


@dataclass(frozen=True)
class Excerpt:
    """Some of a store's values, for a worker that can't reach it."""

    pickled: Mapping[str, bytes]

    def read(self, keys: Iterable[str]) -> list[Any]:
        return [pickle.loads(self.pickled[key]) for key in keys]


class Store:
    """A table of values by key. SQLite makes each write whole or absent, whoever else is writing."""

    def __init__(self, name: str) -> None:
        self.path = store_folder() / f"{name}.sqlite"

    def missing(self, keys: Iterable[str]) -> set[str]:
        with self._open() as database:
            return {
                key
                for key in keys
                if not database.execute("SELECT 1 FROM work WHERE key = ?", [key]).fetchone()
            }

    def read(self, keys: Iterable[str]) -> list[Any]:
        keys = list(keys)
        return self.excerpt(keys).read(keys)

    def excerpt(self, keys: Iterable[str]) -> Excerpt:
        with self._open() as database:
            rows = {
                key: database.execute("SELECT value FROM work WHERE key = ?", [key]).fetchone()
                for key in keys
            }
        if None in rows.values():
            raise UserError("The cache was cleared during the run. Run the command again.")
        return Excerpt({key: value for key, (value,) in rows.items()})

    def write(self, values: Mapping[str, Any]) -> None:
        rows = [(key, pickle.dumps(value)) for key, value in values.items()]
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO work VALUES (?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            # Private, because it holds what was computed from students' essays.
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value BLOB)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"Cannot use the cache {self.path}: {error}. Free some space, run `aes-irt cache --clear`, "
                "or set AES_IRT_CACHE to another folder."
            ) from error
