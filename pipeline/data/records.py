"""Parquet and JSON Lines to rows, read as they are asked for."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.data.files import normalised, read_lines
from pipeline.errors import UserError


def read_parquet(path: Path) -> Iterator[list[str]]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield file.schema_arrow.names
            for batch in file.iter_batches(1_000):
                # Without pandas' metadata, an index of essay ids is a column like any other.
                frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                yield from map(_row, frame.astype(object).where(frame.notna(), None).to_numpy().tolist())
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is not a readable Parquet file. Write it again.") from error


def read_json_lines(path: Path) -> Iterator[list[str]]:
    names = list(dict.fromkeys(name for record in _records(path) for name in record))
    yield names
    for record in _records(path):
        yield _row(map(record.get, names))


def _records(path: Path) -> Iterator[dict[str, object]]:
    for number, line in enumerate(read_lines(path), start=1):
        try:
            # Numbers stay as typed: they may be ids.
            record = json.loads(line.strip() or "{}", parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            raise UserError(f"{path}, row {number}: not a JSON object. Write one whole object on each line.")
        yield record


def _row(values: Iterable[object]) -> list[str]:
    return ["" if value is None else normalised(str(value)) for value in values]
