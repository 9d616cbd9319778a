"""Plots as inline SVG. Its text is the page's text, and a hundred plots take a few milliseconds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike, NDArray

# Told apart with any kind of colour vision.
BLUE, ORANGE, GREY, PALE, INK = "#2563a8", "#c8551b", "#8a939e", "#ccd2d9", "#1f2933"

# In pixels: four, three, two or one to a row.
QUARTER, THIRD, HALF, FULL = 238, 322, 492, 1000

_CHARACTER_WIDTH = 6.4
_LONGEST_NAME = 34


@dataclass(frozen=True)
class Axis:
    label: str
    low: float  # at the left, or the bottom
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def over(
        cls, label: str, values: ArrayLike, *, pad: float = 0.05, ticks: int = 5, unit: str = ""
    ) -> Self:
        """Spans the finite `values`, with about `ticks` round ticks."""
        given = np.asarray(values, dtype=float)
        finite = given[np.isfinite(given)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        margin = pad * (high - low) if high - low > 1e-9 else 0.5
        low, high = low - margin, high + margin
        power = 10 ** math.floor(math.log10((high - low) / ticks))
        step = next(each * power for each in (1, 2, 5, 10) if (high - low) / (each * power) <= ticks + 0.5)
        places = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        texts = (f"{place:z,.{decimals}f}{unit}".replace("-", "\N{MINUS SIGN}") for place in places)
        return cls(label, low, high, list(zip(places, texts, strict=True)))

    @classmethod
    def named(
        cls, label: str, names: Sequence[str], *, downward: bool = False, most: int | None = None
    ) -> Self:
        """Places 0, 1, ... for the names, of which `most` are written."""
        ends = (len(names) - 0.5, -0.5) if downward else (-0.5, len(names) - 0.5)
        every = math.ceil(len(names) / most) if most else 1
        return cls(label, *ends, list(enumerate(names))[::every])


class Plot:
    """Marks are placed in the axes' units. Arguments broadcast, and marks at NaN are left out."""

    def __init__(self, x: Axis, y: Axis, *, title: str = "", width: int = HALF, height: int = 260) -> None:
        self._x, self._y, self._title, self._width, self._height = x, y, title, width, height
        self._name_length = min(_LONGEST_NAME, int(0.42 * width / _CHARACTER_WIDTH))
        longest = min(max((len(text) for _, text in y.ticks), default=0), self._name_length)
        self._left = 10 + _CHARACTER_WIDTH * longest + (18 if y.label else 0)
        self._right, self._top = width - 12, 26 if title else 8
        self._bottom = height - (38 if x.label else 22)
        self._marks: list[str] = []

    def line(self, x: ArrayLike, y: ArrayLike, colour: str = BLUE, *, dashed: bool = False) -> Self:
        points = " ".join(f"{a:.1f},{b:.1f}" for _, a, b in _finite(self._across(x), self._up(y)))
        return self._add("polyline", points=points, stroke=colour, class_="dashed" if dashed else "line")

    def rule(self, *, x: float | None = None, y: float | None = None) -> Self:
        """A dashed line across the plot, at this x or this y."""
        across = [self._x.low, self._x.high] if x is None else x
        return self.line(across, [self._y.low, self._y.high] if y is None else y, GREY, dashed=True)

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str = BLUE
    ) -> Self:
        ends = _finite(self._across(x0), self._up(y0), self._across(x1), self._up(y1))
        path = "".join(f"M{a:.1f},{b:.1f}L{c:.1f},{d:.1f}" for _, a, b, c, d in ends)
        return self._add("path", d=path, stroke=colour, class_="line")

    def points(self, x: ArrayLike, y: ArrayLike, colour: str = BLUE, *, radius: float = 3.5) -> Self:
        # A round cap on a line of no length is a dot, in a third of a circle's bytes.
        path = "".join(f"M{a:.1f},{b:.1f}h0" for _, a, b in _finite(self._across(x), self._up(y)))
        return self._add("path", d=path, stroke=colour, stroke_width=2 * radius, stroke_linecap="round")

    def boxes(self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str = BLUE) -> Self:
        """Rectangles between two corners: bars, bands, the cells of a matrix."""
        corners = _finite(self._across(x0), self._up(y0), self._across(x1), self._up(y1))
        path = "".join(f"M{a:.1f},{b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for _, a, b, c, d in corners)
        return self._add("path", d=path, fill=colour)

    def labels(
        self, x: ArrayLike, y: ArrayLike, texts: Sequence[str], colour: str = INK, *, anchor: str = "middle"
    ) -> Self:
        """`anchor` is start, middle or end."""
        for index, a, b in _finite(self._across(x), self._up(y)):
            self._marks.append(_text(texts[index], a, b, anchor, fill=colour))
        return self

    def svg(self) -> Markup:
        description = self._title or " by ".join(filter(None, [self._y.label, self._x.label]))
        return _element(
            "svg",
            Markup("".join([*self._frame(), *self._marks])),
            viewBox=f"0 0 {self._width} {self._height}",
            width=self._width,
            role="img",
            aria_label=description,
        )

    def _frame(self) -> Iterator[str]:
        left, right, top, bottom = self._left, self._right, self._top, self._bottom
        grid = "".join(f"M{left:.1f},{self._up(place):.1f}H{right}" for place, _ in self._y.ticks)
        ticks = "".join(f"M{self._across(place):.1f},{bottom}v4" for place, _ in self._x.ticks)
        yield _element("path", d=grid, class_="grid")
        yield _element("path", d=f"M{left:.1f},{bottom}H{right}{ticks}", class_="axis")
        for place, text in self._x.ticks:
            yield _text(text, float(self._across(place)), bottom + 13, class_="tick")
        for place, text in self._y.ticks:
            yield _text(text, left - 6, float(self._up(place)), "end", self._name_length, class_="tick")
        yield _text(self._x.label, (left + right) / 2, bottom + 30, class_="tick")
        yield _text(self._y.label, -(top + bottom) / 2, 7, class_="tick", transform="rotate(-90)")
        yield _text(self._title, 0, 9, "start", int(self._width / (_CHARACTER_WIDTH + 0.6)), class_="title")

    def _across(self, x: ArrayLike) -> NDArray[np.float64]:
        return _placed(x, self._x, self._left, self._right)

    def _up(self, y: ArrayLike) -> NDArray[np.float64]:
        return _placed(y, self._y, self._bottom, self._top)

    def _add(self, tag: str, **attributes: object) -> Self:
        self._marks.append(_element(tag, "", **attributes))
        return self


def shade(depth: float) -> str:
    """From pale blue at 0 to dark blue at 1: ordered categories, or amounts."""
    stops = np.array([[232, 240, 249], [94, 150, 208], [16, 52, 100]])
    return "#" + "".join(f"{round(np.interp(depth, [0, 0.5, 1], channel)):02x}" for channel in stops.T)


def _placed(values: ArrayLike, axis: Axis, start: float, end: float) -> NDArray[np.float64]:
    """Pixels, with values beyond the axis held at its ends."""
    share = (np.asarray(values, dtype=float) - axis.low) / (axis.high - axis.low)
    return start + (end - start) * np.clip(share, 0, 1)


def _finite(*columns: NDArray[np.float64]) -> list[tuple]:
    """The index and the values of each row that has them all."""
    rows = np.column_stack([column.ravel() for column in np.broadcast_arrays(*columns)])
    return [(index, *rows[index].tolist()) for index in np.flatnonzero(np.isfinite(rows).all(axis=1))]


def _text(text: str, x: float, y: float, anchor: str = "middle", longest: int = 200, **style: object) -> str:
    if len(text) > longest:
        text = text[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}" + _element("title", text)
    return _element("text", text, x=f"{x:.1f}", y=f"{y + 4:.1f}", text_anchor=anchor, **style) if text else ""


def _element(tag: str, content: str = "", **attributes: object) -> Markup:
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(value)}"' for name, value in attributes.items()
    )
    return Markup(f"<{tag}{written}>{escape(content)}</{tag}>")
