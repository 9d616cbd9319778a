"""Making an inferred scale hold a second rater's or a machine's scores. Clipping them would flatter."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.data.scale import FARTHEST_PREDICTION, Scale
from pipeline.data.table import Table
from pipeline.errors import UserError

logger = logging.getLogger(__name__)

_TOO_MANY_FOR_CHANCE = 10  # uses of a score that the first rater never gave
_MOST_CLIPPED_SHARE = 0.05


def holding_scales(
    table: Table,
    column: str,
    prompts: pd.Series,
    scales: Mapping[str, Scale],
    declared: Mapping[str, Scale],
    *,
    is_person: bool,
) -> dict[str, Scale]:
    widened = dict(scales)
    for name, values in table.numbers(column).dropna().groupby(prompts):
        prompt, scale = str(name), scales[str(name)]
        problem = f"is off the scale of prompt {prompt!r}, {scale}. Mend or empty it, or declare the --scale."
        table.refuse(pd.Series(~scale.is_near(values, FARTHEST_PREDICTION), values.index), column, problem)
        if prompt in declared:
            if _is_stepped(values, scale):
                table.refuse(pd.Series(~scale.contains(values), values.index), column, problem)
            continue
        halved = replace(scale, step=scale.step / 2)
        stepped = next((each for each in (scale, halved) if _is_stepped(values, each)), None)
        if stepped is None:
            _check_clipping(table, column, prompt, values, scale)
            continue
        table.refuse(_codes(values, scale, is_person=is_person), column, problem)
        widened[prompt] = replace(
            stepped, low=min(scale.low, values.min()), high=max(scale.high, values.max())
        )
        if widened[prompt] != scale:
            message = (
                "Prompt %r: column %r has scores that the human's lacks, so the scale is taken to be %s."
            )
            logger.warning(message, prompt, column, widened[prompt])
    return widened


def _is_stepped(values: pd.Series, scale: Scale) -> bool:
    position = scale.position(values)
    return np.allclose(position, position.round(), rtol=0, atol=1e-4)


def _codes(values: pd.Series, scale: Scale, *, is_person: bool) -> pd.Series:
    """Scores beyond the scale that stand for none: past a gap, or a habit that only the second rater has."""
    seen = np.unique(np.concatenate([values, scale.points]))
    run = np.cumsum(np.diff(seen, prepend=seen[0]) > scale.step + 1e-6)
    is_past_gap = ~values.isin(seen[run == run[np.searchsorted(seen, scale.low)]])
    is_beyond = ~values.between(scale.low - 1e-6, scale.high + 1e-6)
    is_habit = values.map(values.value_counts()) >= _TOO_MANY_FOR_CHANCE
    return is_past_gap | (is_beyond & is_habit & is_person)


def _check_clipping(table: Table, column: str, prompt: str, values: pd.Series, scale: Scale) -> None:
    """A regression overshoots now and then. If it often does, the scale's true ends decide its QWK."""
    n_clipped = int((~values.between(scale.low - scale.step / 2, scale.high + scale.step / 2)).sum())
    where = f"off the human scores' scale in prompt {prompt!r}, {scale}"
    is_most = not scale.low - scale.step / 2 <= values.median() <= scale.high + scale.step / 2
    if is_most or n_clipped > max(_TOO_MANY_FOR_CHANCE, _MOST_CLIPPED_SHARE * len(values)):
        raise UserError(
            f"{table.path}: {'most' if is_most else 'much'} of column {column!r} is {where}. "
            "Put it on that scale, or declare the rubric's with --scale."
        )
    if n_clipped:
        logger.warning(
            "%s: scores of %r that are %s, go to its ends (%d).", table.path, column, where, n_clipped
        )
