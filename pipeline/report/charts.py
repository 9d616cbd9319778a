"""The kinds of plot that several reports draw."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.report.plot import BLUE, HALF, INK, ORANGE, QUARTER, Axis, Plot, shade

_ROW_HEIGHT = 20
_NAME_PIXELS = 17


def dots_with_intervals(
    names: Sequence[str],
    values: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    label: str,
    title: str = "",
    rules: Sequence[float] = (),
    colours: Sequence[str] | None = None,
    span: Sequence[float] = (),
    width: int = HALF,
) -> Plot:
    """A row for each name, from the top. The axis takes in the `rules` and `span`, so plots can share it."""
    middle, low, high = (np.asarray(each, dtype=float) for each in (values, lower, upper))
    plot = Plot(
        Axis.over(label, np.concatenate([middle, low, high, rules, span])),
        Axis.named("", names, downward=True),
        title=title,
        width=width,
        height=_ROW_HEIGHT * len(names) + (64 if title else 46),
    )
    for place in rules:
        plot.rule(x=place)
    painted = np.array(colours or [BLUE] * len(names))
    for colour in dict.fromkeys(painted):
        rows = np.flatnonzero(painted == colour)
        plot.segments(low[rows], rows, high[rows], rows, colour).points(middle[rows], rows, colour)
    return plot


def category_curves(
    theta: NDArray[np.float64],
    probabilities: NDArray[np.float64],
    scores: Sequence[str],
    *,
    title: str,
) -> Plot:
    """`probabilities` is (theta, scores). A curve is named where it is the likeliest, if there is room."""
    chance = Axis("", 0, 1.14, [(0, "0%"), (0.5, "50%"), (1, "100%")])
    plot = Plot(Axis.over("Quality (theta)", theta, pad=0), chance, title=title, width=QUARTER, height=170)
    likeliest = probabilities.argmax(axis=1)
    last_named = -np.inf
    for category, curve in enumerate(probabilities.T):
        colour = (BLUE, ORANGE)[category % 2]
        plot.line(theta, np.where(curve > 0.001, curve, np.nan), colour)
        leads = np.flatnonzero(likeliest == category)
        if (
            len(leads)
            and (middle := leads[len(leads) // 2]) - last_named >= _NAME_PIXELS * len(theta) / QUARTER
        ):
            plot.labels(theta[middle], curve[leads].max() + 0.08, [scores[category]], colour)
            last_named = middle
    return plot


def matrix(
    amounts: NDArray[np.float64],
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    row_label: str,
    column_label: str,
    title: str = "",
    form: str = "{:,.0f}",
    width: int = QUARTER,
) -> Plot:
    """Cells shaded by their amounts, first row at the top. The amounts are written where they fit."""
    plot = Plot(
        Axis.named(column_label, columns, most=width // 21),
        Axis.named(row_label, rows, downward=True, most=width // 21),
        title=title,
        width=width,
        height=width,
    )
    plot.boxes(-0.5, -0.5, len(columns), len(rows), "#fff")
    depth = np.round(20 * np.sqrt(amounts / (amounts.max() or 1))) / 20
    longest = len(form.format(amounts.max()))
    for level in np.unique(depth[amounts > 0]):
        row, column = np.nonzero((depth == level) & (amounts > 0))
        plot.boxes(column - 0.5, row - 0.5, column + 0.5, row + 0.5, shade(level))
    if (width - 50) / len(columns) >= 6 * longest + 1:
        for dark, colour in [(False, INK), (True, "#fff")]:
            row, column = np.nonzero(((depth > 0.55) == dark) & (amounts > 0))
            plot.labels(column, row, [form.format(amount) for amount in amounts[row, column]], colour)
    return plot
