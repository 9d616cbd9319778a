"""report.html for a rater analysis."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from irt.fit import Z_95
from irt.laplace import N_SAMPLES
from pipeline.raters import plots
from pipeline.raters.analysis import Analysis
from pipeline.raters.attention import INFIT_RANGE, LARGE_RATIO
from pipeline.raters.findings import findings, headline
from pipeline.raters.leniency import LARGE_SHIFT
from pipeline.raters.settings import TITLES
from pipeline.report import blocks
from pipeline.report.blocks import Cell, KeyFigure, Row, counted, interval, number, percent
from pipeline.report.page import Section, write_page
from pipeline.report.plot import BLUE, ORANGE

MOST_RATERS = 60
_MOST_ROWS = 30
_MOST_SCORE_COLUMNS = 15
_STEPS = {"shared": "shared steps", "item": "steps for each item", "rater": "steps for each rater"}
_AXES = {
    "leniency": "Leniency, in points",
    "noise": "Error variance, over the median rater's",
    "severity": "Severity (higher is harsher)",
    "consistency": "Consistency (higher is better)",
    "shift": "Shift, in categories (higher is more lenient)",
    "scale": "Scale (lower is more reliable)",
}


def write_report(analysis: Analysis, path: Path) -> None:
    calibration, raters = analysis.calibration, _shown_raters(analysis)
    sizes = {
        "rating": analysis.raters["n"].sum(),
        "examinee": len(analysis.examinees),
        "item": len(analysis.items),
    }
    write_page(
        path,
        title="Rater analysis",
        subtitle=f"{TITLES[calibration.model]} with {_STEPS[calibration.steps]}: "
        + ", ".join(counted(int(count), noun) for noun, count in sizes.items()),
        sections=[
            Section(
                "Verdict", [blocks.verdict(headline(analysis), findings(analysis)), _key_figures(analysis)]
            ),
            Section("Raters", _raters(analysis, raters)),
            Section("Wright map", [blocks.figure([plots.wright_map(analysis, analysis.raters)])]),
            Section("Use of the scale", _scale_use(analysis, raters)),
            Section("Items", _items(analysis)),
            Section("Model", _model(analysis)),
        ],
    )


def _shown_raters(analysis: Analysis) -> pd.DataFrame:
    """The flagged, then the busiest; from the most severe to the most lenient of each group."""
    raters = analysis.raters.assign(needs_attention=analysis.raters["rater"].isin(analysis.needing_attention))
    raters["leniency"] = _leniency(analysis)
    return raters.nlargest(MOST_RATERS, ["needs_attention", "n"]).sort_values(["group", "leniency"])


def _leniency(analysis: Analysis) -> pd.Series:
    """The one that the flags go by."""
    return analysis.raters["shared_leniency" if analysis.is_contradicted else "leniency"]


def _key_figures(analysis: Analysis) -> str:
    figures = [
        KeyFigure(
            f"Reliability: {row['facet']}",
            number(row["reliability"]),
            f"Separation {number(row['separation'], 1)}" + "; high: they differ" * (row["facet"] == "raters"),
        )
        for row in analysis.reliability.to_dict("records")
    ]
    if len(leniency := _leniency(analysis)[analysis.raters["group"] == 1]) > 1:
        gap = number(leniency.max() - leniency.min())
        figures.append(KeyFigure("Harshest to most lenient", f"{gap} points", "On the same work"))
    return blocks.key_figures(figures)


def _raters(analysis: Analysis, raters: pd.DataFrame) -> list[str]:
    model, n_raters = analysis.calibration.model, len(analysis.raters)
    names = {"mfrm": ["severity"], "gmfrm": ["severity", "consistency"], "hrm": ["shift", "scale"]}[model]
    plotted = names
    if analysis.calibration.steps == "rater":  # severity and consistency then depend on the rater's steps
        plotted, raters = ["leniency", "noise"], _with_intervals(raters)
    is_split = analysis.raters["group"].nunique() > 1
    figures, rows = [], {}
    for group, members in raters.groupby("group"):
        title = f"Group {group}" if is_split else ""
        rows[title] = [_rater_row(row, names) for row in members.to_dict("records")]
        if len(members) > 1:
            everyone = analysis.raters[analysis.raters["group"] == group]
            panels = [
                plots.raters_with_intervals(members, x, _AXES[x], everyone[x].median()) for x in plotted
            ]
            caption = f"{title}: 95% intervals" if title else "95% intervals"
            legend = {"Flagged for this": ORANGE, "Not": BLUE}
            figures.append(blocks.figure(panels, f"{caption}. The dashed line is the median rater.", legend))
    header = ["Rater", "Flags", "Ratings", *map(str.capitalize, names)]
    points = ["leniency", *(["drift"] if analysis.study.anchor else [])]
    return [
        f"{len(raters)} of the {n_raters:,} raters: the flagged, then the busiest. raters.csv has them all."
        if len(raters) < n_raters
        else "",
        *figures,
        blocks.table(
            [*header, *map(str.capitalize, points), "Mean score", "Fair average", "Infit", "Outfit"],
            rows,
            names=2,
        ),
        blocks.note(
            "Fair average: the rater's mean score if they had rated all the examinees. Leniency: how many "
            "points that is above the median rater's; where the shared examinees contradict the model, what "
            "they show. Infit and outfit compare each rating with what the "
            "examinee's other ratings predict, and are near 1 for a rater who fits the model. A flag needs a "
            f"departure beyond chance, and a leniency or item bias of {LARGE_SHIFT} of the scores' standard "
            f"deviation, an infit outside {INFIT_RANGE[0]} to {INFIT_RANGE[1]}, or {LARGE_RATIO} times the "
            "median rater's noise."
        ),
    ]


def _with_intervals(raters: pd.DataFrame) -> pd.DataFrame:
    reach, factor = Z_95 * raters["leniency_se"], np.exp(Z_95 * raters["noise_se"] / raters["noise"])
    return raters.assign(
        leniency_lower=raters["leniency"] - reach,
        leniency_upper=raters["leniency"] + reach,
        noise_lower=raters["noise"] / factor,
        noise_upper=raters["noise"] * factor,
    )


def _estimate(row: dict, name: str) -> Cell:
    is_held = row[f"{name}_se"] == 0
    return Cell(
        number(row[name]), "held" if is_held else interval(row[f"{name}_lower"], row[f"{name}_upper"])
    )


def _rater_row(row: dict, names: list[str]) -> list[str | Cell]:
    return [
        Cell(row["rater"], tone="strong" if row["needs_attention"] else ""),
        Cell(row["flags"], tone="flagged" if row["needs_attention"] else "muted"),
        number(row["n"], 0),
        *(_estimate(row, name) for name in names),
        *(number(row[name], signed=True) for name in ("leniency", "drift") if name in row),
        *(number(row[name]) for name in ("mean_score", "fair_average", "infit", "outfit")),
    ]


def _scale_use(analysis: Analysis, raters: pd.DataFrame) -> list[str]:
    use, calibration = analysis.categories, analysis.calibration
    found: list[str] = []
    for scale in dict.fromkeys(analysis.study.scales[item] for item in analysis.items["item"]):
        rows = use[use["item"].map(analysis.study.scales) == scale]
        scores = scale.points
        totals = rows.assign(theta=rows["n"] * rows["mean_theta"]).groupby("score")[["n", "theta"]].sum()
        totals = totals.reindex(scores, fill_value=0)
        shares = totals["n"] / totals["n"].sum()
        lines: list[Row] = [
            [
                f"{score:g}",
                number(n, 0),
                Cell(percent(share, 1), bar=share),
                number(theta / n if n else np.nan),
            ]
            for score, n, theta, share in zip(scores, totals["n"], totals["theta"], shares, strict=True)
        ]
        table = blocks.table([f"Score ({scale})", "Ratings", "Share", "Mean theta"], lines)
        found.append(
            table if len(scores) <= _MOST_SCORE_COLUMNS else blocks.folded(f"Scores {scale}", [table])
        )
        if len(scores) <= _MOST_SCORE_COLUMNS:
            found.append(
                blocks.folded(f"Each rater's use of the scores {scale}", [_use_by_rater(rows, raters)])
            )
    first = raters.sort_values("needs_attention", ascending=False, kind="stable")
    which = "the ideal rating" if calibration.model == "hrm" else "each score"
    whose = (
        ", from the median rater"
        if (calibration.model, calibration.steps != "rater") == ("mfrm", True)
        else ""
    )
    limit = f"At most {plots.MOST_PANELS} are shown, the flagged first." * (len(raters) > plots.MOST_PANELS)
    found += [
        blocks.note("Mean theta should rise with the score."),
        blocks.figure(
            plots.curves(analysis, first), f"Category curves: the chance of {which}{whose}. {limit}"
        ),
    ]
    if analysis.rating_probabilities is not None:
        caption = (
            "Rating probabilities: the score that a rater gives, for each ideal rating. Flagged raters first."
        )
        found.append(blocks.figure(plots.rating_matrices(analysis.rating_probabilities, first), caption))
    return found


def _use_by_rater(use: pd.DataFrame, raters: pd.DataFrame) -> str:
    counts = use.pivot_table("n", "rater", "score", "sum", fill_value=0)
    shares = counts.div(counts.sum(axis=1), axis=0).reindex(raters["rater"]).dropna()
    rows: list[Row] = [
        [str(rater), *(Cell(percent(x), bar=x) for x in row)] for rater, row in shares.iterrows()
    ]
    return blocks.table(["Rater", *(f"{score:g}" for score in counts.columns)], rows)


def _items(analysis: Analysis) -> list[str]:
    if analysis.bias is None:
        return []
    names = ["difficulty", *(["discrimination"] if analysis.calibration.model == "gmfrm" else [])]
    plain = ["mean_score", "infit", "outfit"]
    rows = [
        [row["item"], row["scale"], *(_estimate(row, x) for x in names), *(number(row[x]) for x in plain)]
        for row in analysis.items.to_dict("records")
    ]
    bias = analysis.bias[analysis.bias["z"].abs() > 3].sort_values("bias", key=abs, ascending=False)
    lines = [
        [
            row["rater"],
            row["item"],
            number(row["n"], 0),
            number(row["bias"], signed=True),
            number(row["z"], 1),
        ]
        for row in bias[:_MOST_ROWS].to_dict("records")
    ]
    header = ["Item", "Scale", *map(str.capitalize, names), "Mean score", "Infit", "Outfit"]
    table = blocks.table(["Rater", "Item", "Ratings", "Bias, in points", "z"], lines, names=2)
    return [
        blocks.table(header, rows, names=2),
        blocks.heading("Rater-by-item bias"),
        f"{len(bias):,} of the {len(analysis.bias):,} pairs of a rater and an item are over 3 standard "
        "errors from what the rater's other scores suggest. bias.csv has every pair.",
        blocks.folded(f"The {len(lines)} largest", [table]) if lines else "",
    ]


def _model(analysis: Analysis) -> list[str]:
    fit, models = analysis.fit, analysis.models
    rows: list[Row] = [
        [
            Cell(f"{TITLES[row['model']]}, {_STEPS[row['steps']]}", row["note"], "" if place else "strong"),
            *(number(row[name], 0) for name in ("log_likelihood", "parameters", "bic")),
        ]
        for place, row in enumerate(models.to_dict("records"))
    ]
    if sampler := fit.diagnostics:
        method = (
            f"NUTS: posterior medians. R-hat at most {sampler.r_hat:.3f}, bulk ESS at least "
            f"{sampler.bulk_ess:,.0f}, {percent(sampler.divergent_share, 1)} divergent"
        )
    else:
        method = "The posterior mode, with Laplace standard errors" if fit.n_free else "None: all is anchored"
        method += f" from {N_SAMPLES} samples, good to about 4%" if fit.is_approximate else ""
    settings = {
        "Fit": method,
        "Theta": f"Normal, with mean {number(fit.parameters.theta_mean)} and standard deviation "
        f"{number(fit.parameters.theta_sd)}; integrated over {fit.grid.n_nodes} nodes",
        "Priors": ", ".join(f"{name} {value:g}" for name, value in asdict(analysis.priors).items()),
    }
    can_compare = len(models) == 1 and not analysis.study.anchor
    return [
        blocks.table(["Model", "Marginal log likelihood", "Parameters", "BIC"], rows),
        blocks.note(
            "A BIC that is lower by 10 is strong evidence for a model."
            + " Add --compare to fit the others too." * can_compare
        ),
        blocks.facts(settings),
    ]
