"""Gaussian process regression whose kernel adds linear and RBF terms over blocks of features."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize
from sklearn.utils import gen_batches

from aes_models.state import State, in_order, numbered

Array = NDArray[np.float64]
Blocks = Sequence[NDArray[Any]]

# Beyond these numbers of essays a random subset stands in, so that time grows linearly.
_MOST_FOR_WEIGHTS = 2_000
_MOST_FOR_BASIS = 4_000
_BATCH = 2_000
_LOG_WEIGHT_PRIOR_SD = 3.0


class KernelSum:
    """y ~ GP(mean, sum of w_i k_i) + noise, with w and the noise at their marginal posterior mode.

    Each block is centred and scaled so that its rows have a mean squared length of 1, and gives two
    kernels: x'z and exp(-|x - z|^2 / 2). Rasmussen and Williams (2006), equations 2.25, 5.9 and 8.14.

    Blocks may come in a compact form, of which `expand` turns some rows at a time into floats.
    """

    def __init__(self, *, expand: Callable[[Blocks], Blocks] = list, random_state: int = 0) -> None:
        self.expand = expand
        self.random_state = random_state

    def fit(self, blocks: Blocks, y: Array) -> Self:
        order = np.random.default_rng(self.random_state).permutation(len(y))
        self._measure(self.expand([block[np.sort(order[:_MOST_FOR_BASIS])] for block in blocks]))
        self.mean_, self.spread_ = float(y.mean()), float(y.std()) or 1.0
        standard = (y - self.mean_) / self.spread_
        target = standard[order]
        self._set_basis([block[order[:_MOST_FOR_BASIS]] for block in blocks])

        sample = [block[:_MOST_FOR_WEIGHTS] for block in self.basis_]
        grams = np.stack(list(_kernels(sample, sample, _squares(sample))))
        self.weights_, self.noise_ = _fit_weights(grams, target[:_MOST_FOR_WEIGHTS])
        gram = (
            np.tensordot(self.weights_, grams, 1)
            if len(y) <= _MOST_FOR_WEIGHTS
            else self._to_basis(self.basis_)
        )
        if len(y) <= _MOST_FOR_BASIS:
            self.coefficients_ = linalg.solve(gram + self.noise_ * np.eye(len(y)), target, assume_a="pos")
        else:
            self.coefficients_ = self._subset_of_regressors(gram, blocks, standard)
        return self

    def predict(self, blocks: Blocks) -> Array:
        parts = [cross @ self.coefficients_ for _, cross in self._batches(blocks)]
        return self.mean_ + self.spread_ * np.concatenate(parts)

    def state(self) -> State:
        return {
            "basis": numbered(self.compact_basis_),
            "centres": numbered(self.centres_),
            "lengths": self.lengths_,
            "weights": self.weights_,
            "coefficients": self.coefficients_,
            "mean": self.mean_,
            "spread": self.spread_,
        }

    def restore(self, state: State) -> Self:
        # In 64 bits, the essays that share a batch no longer show in a prediction's sixth digit.
        self.centres_ = [centre.astype(float) for centre in in_order(state["centres"])]
        self.lengths_ = state["lengths"].tolist()
        self.weights_, self.coefficients_ = state["weights"], state["coefficients"]
        self.mean_, self.spread_ = state["mean"], state["spread"]
        self._set_basis(in_order(state["basis"]))
        return self

    def _measure(self, blocks: Blocks) -> None:
        self.centres_ = [block.mean(axis=0) for block in blocks]
        self.lengths_ = [float(np.sqrt(block.var(axis=0).sum())) or 1.0 for block in blocks]

    def _set_basis(self, compact: Blocks) -> None:
        self.compact_basis_, self.basis_ = compact, self._normalised(compact)
        self.basis_squares_ = _squares(self.basis_)

    def _normalised(self, blocks: Blocks) -> Blocks:
        centred = [block - centre for block, centre in zip(self.expand(blocks), self.centres_, strict=True)]
        for block, length in zip(centred, self.lengths_, strict=True):
            block /= length  # in place, as it may be hundreds of megabytes
        return centred

    def _to_basis(self, rows: Blocks) -> Array:
        terms = zip(self.weights_, _kernels(rows, self.basis_, self.basis_squares_), strict=True)
        return np.asarray(sum(weight * kernel for weight, kernel in terms))

    def _batches(self, rows: Blocks) -> Iterator[tuple[slice, Array]]:
        for batch in gen_batches(len(rows[0]), _BATCH):
            yield batch, self._to_basis(self._normalised([block[batch] for block in rows]))

    def _subset_of_regressors(self, gram: Array, rows: Blocks, target: Array) -> Array:
        # The jitter keeps the system positive definite when the basis holds duplicate essays.
        left, right = self.noise_ * (gram + 1e-4 * np.eye(len(gram))), np.zeros(len(gram))
        for batch, cross in self._batches(rows):
            left += cross.T @ cross
            right += cross.T @ target[batch]
        return np.asarray(linalg.solve(left, right, assume_a="pos"))


def _squares(blocks: Blocks) -> Blocks:
    """The squared length of each row."""
    return [np.einsum("ij,ij->i", block, block) for block in blocks]


def _kernels(left: Blocks, right: Blocks, right_squares: Blocks) -> Iterator[Array]:
    for x, z, x_squares, z_squares in zip(left, right, _squares(left), right_squares, strict=True):
        inner = (x @ z.T).astype(float)
        yield inner
        yield np.exp(inner - 0.5 * np.add.outer(x_squares, z_squares))


def negative_log_evidence(log_variances: Array, grams: Array, target: Array) -> tuple[float, Array]:
    """Up to a constant, with its gradient. The last variance is the noise; the others weigh `grams`."""
    variances = np.exp(log_variances)
    covariance = np.tensordot(variances[:-1], grams, 1)
    covariance[np.diag_indices_from(covariance)] += variances[-1]
    factor = linalg.cholesky(covariance, lower=True, check_finite=False)
    solved = linalg.cho_solve((factor, True), target, check_finite=False)
    value = 0.5 * target @ solved + np.log(np.diag(factor)).sum()
    # LAPACK gives the inverse's lower triangle; against symmetric grams, doubling it counts both.
    inverse = linalg.lapack.dpotri(factor, lower=True)[0].T
    inverse_trace = np.trace(inverse)
    inverse[np.diag_indices_from(inverse)] *= 0.5
    slopes = np.tensordot(grams, inverse - 0.5 * np.outer(solved, solved), 2)
    return float(value), variances * np.append(slopes, 0.5 * (inverse_trace - solved @ solved))


def _fit_weights(grams: Array, target: Array) -> tuple[Array, float]:
    start = np.log(np.append(np.full(len(grams), 0.7 / len(grams)), 0.3))

    def penalised(log_variances: Array) -> tuple[float, Array]:
        value, gradient = negative_log_evidence(log_variances, grams, target)
        offset = (log_variances - start) / _LOG_WEIGHT_PRIOR_SD
        return value + 0.5 * offset @ offset, gradient + offset / _LOG_WEIGHT_PRIOR_SD

    bounds = [(-12.0, 4.0)] * len(grams) + [(-6.0, 1.0)]
    best = optimize.minimize(
        penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4}
    )
    return np.exp(best.x[:-1]), float(np.exp(best.x[-1]))
