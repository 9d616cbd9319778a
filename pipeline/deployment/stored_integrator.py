"""A fitted `lr_gmfrm` as arrays and back."""

from aes_models.state import State
from irt.parameters import Facets, LatentRegression
from irt.quadrature import Grid
from pipeline.data.scale import Scale
from pipeline.integration.scoring_model import ScoringModel
from pipeline.integration.settings import Decision


def integrator_state(model: ScoringModel) -> State:
    regressions = {"target": model.regression, "ratings": model.of_ratings}
    return {
        "nodes": model.grid.n_nodes,
        "centre": model.centre,
        "stretch": model.stretch,
        **{name: _regression_state(each) for name, each in regressions.items() if each},
    }


def restored_integrator(state: State, scale: Scale, decision: Decision) -> ScoringModel:
    return ScoringModel(
        scale=scale,
        regression=_regression(state["target"]),
        of_ratings=_regression(state["ratings"]) if "ratings" in state else None,
        grid=Grid(state["nodes"]),
        decision=decision,
        centre=state["centre"],
        stretch=state["stretch"],
        has_signal=True,
    )


def _regression_state(model: LatentRegression) -> State:
    return {
        "centre": model.centre,
        "weights": model.weights,
        "residual_sd": model.residual_sd,
        "severity": model.raters.severity,
        "consistency": model.raters.consistency,
        "steps": model.raters.steps,
    }


def _regression(state: State) -> LatentRegression:
    raters = Facets.on_one_item(
        severity=state["severity"],
        consistency=state["consistency"],
        steps=state["steps"],
    )
    return LatentRegression(
        centre=state["centre"], weights=state["weights"], residual_sd=state["residual_sd"], raters=raters
    )
