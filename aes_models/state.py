"""What a fitted scorer has learnt, as plain arrays that no library's internals are part of.

The names in a state are part of the saved-model format: docs/saved-models.md.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

# By name: arrays, numbers, or further states.
State = Mapping[str, Any]


def to_bytes(state: State) -> bytes:
    return safetensors.numpy.save(dict(_flattened(state, "")))


def from_bytes(content: bytes) -> State:
    state: dict[str, Any] = {}
    for path, array in safetensors.numpy.load(content).items():
        *branches, leaf = path.split("/")
        place = state
        for branch in branches:
            place = place.setdefault(branch, {})
        place[leaf] = array if array.ndim else array.item()
    return state


def numbered(states: Sequence[Any]) -> State:
    return {str(number): state for number, state in enumerate(states)}


def in_order(state: State) -> list[Any]:
    """The inverse of `numbered`."""
    return [state[str(number)] for number in range(len(state))]


def _flattened(state: State, prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in state.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}/")
        else:
            yield prefix + name, np.array(value, order="C")
