"""The table of QWK, methods by prompts, for Markdown, LaTeX and the terminal."""

from dataclasses import dataclass
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipeline.escaping import for_latex, for_markdown, one_line
from pipeline.evaluation.evaluate import Evaluation
from pipeline.evaluation.methods import GROUP_OF, MARK_OF

SIGNIFICANCE = 0.05
LATEX_COLUMNS = 10  # as many as a page's width takes
NO_LABELS = "No test essay has a human score, so there is no QWK."


@dataclass(frozen=True)
class QwkTable:
    """The table's text, not yet escaped. A row is a method, its QWKs, their average and its interval."""

    header: list[str]
    groups: list[list[list[str]]]  # the rows of each kind of method
    notes: list[str]

    @classmethod
    def of(cls, evaluation: Evaluation, caveat: str | None) -> "QwkTable":
        caveats = [caveat] if caveat else []
        if evaluation.metrics.empty:
            return cls([], [], [NO_LABELS, *caveats])
        prompts = list(evaluation.metrics["prompt"].unique())
        qwks = evaluation.metrics.pivot(index="method", columns="prompt", values="qwk")[prompts]
        beaten = evaluation.p_values < SIGNIFICANCE
        rows = [
            [
                method,
                *map(_figure, qwks.loc[method]),
                _figure(average) + "".join(MARK_OF[name] for name in beaten.columns[beaten.loc[method]]),
                f"[{_figure(lower)}, {_figure(upper)}]",
            ]
            for method, average, lower, upper in evaluation.averages.itertuples(index=False)
        ]
        groups = [list(group) for _, group in groupby(rows, key=lambda row: GROUP_OF.get(row[0]))]
        legend = _legend(list(beaten.columns), len(prompts))
        return cls(["Method", *prompts, "Avg.", "95% CI"], groups, [*legend, *caveats])

    def markdown(self) -> str:
        lines = []
        if self.groups:
            rows = [self.header, *(row for group in self.groups for row in group)]
            lines = ["| " + " | ".join([*map(for_markdown, row[:-1]), row[-1]]) + " |" for row in rows]
            lines.insert(1, "|---|" + "---:|" * (len(self.header) - 1))
        return "\n\n".join(filter(None, ["\n".join(lines), *map(for_markdown, self.notes)])) + "\n"

    def latex(self) -> str:
        """Plain `tabular`s, which need no package. Many prompts continue in further ones."""
        starts = range(1, len(self.header) - 1, LATEX_COLUMNS)
        ends = [*starts[1:], len(self.header)]
        tabulars = [self._tabular(start, end) for start, end in zip(starts, ends, strict=False)]
        notes = r"{\footnotesize " + " ".join(map(for_latex, self.notes)) + r"\par}"
        return "\n\n\\smallskip\n".join([*tabulars, notes]) + "\n"

    def _tabular(self, start: int, end: int) -> str:
        lines = [r"\begin{tabular}{l" + "l" * (end - start) + "}", r"\hline"]
        for group in [[self.header], *self.groups]:
            lines += [" & ".join(map(for_latex, [row[0], *row[start:end]])) + r" \\" for row in group]
            lines.append(r"\hline")
        return "\n".join([*lines, r"\end{tabular}"])

    def print(self, console: Console) -> None:
        notes = self.notes
        if self.groups:
            table = self._terminal_table(list(range(len(self.header))))
            if console.measure(table, options=console.options.update_width(10**6)).maximum > console.width:
                table = self._terminal_table([0, -2, -1])
                notes = [*notes, "Each prompt's QWK is in qwk.md: they don't fit here."]
            console.print(table)
        for note in notes:
            console.print(Text(one_line(note)))

    def _terminal_table(self, columns: list[int]) -> Table:
        table = Table(box=box.HORIZONTALS, padding=0, show_edge=False)
        for column in columns:
            # A narrow screen folds the method's name, never a figure.
            table.add_column(Text(one_line(self.header[column])), no_wrap=column != 0, overflow="fold")
        for group in self.groups:
            for row in group:
                table.add_row(*(Text(one_line(row[column])) for column in columns))
            table.add_section()
        return table


def _figure(value: float) -> str:
    return f"{value:z.3f}".replace("0.", ".", 1)


def _legend(references: list[str], n_prompts: int) -> list[str]:
    notes = ["QWK by prompt, averaged over folds. The interval of the average is a bootstrap over essays."]
    if references and n_prompts < 2:
        notes.append("No significance marks: the paired t-test needs at least two prompts.")
    elif references:
        marks = "; ".join(f"{MARK_OF[name]} below {name}" for name in references)
        notes.append(f"Marks: {marks} (one-tailed t-test paired over prompts, p < {SIGNIFICANCE}).")
    return notes
