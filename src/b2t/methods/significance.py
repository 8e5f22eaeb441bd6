"""Are a keyword's errors more than chance? Tests within classes, corrected for the whole audit.

docs/method.md derives why the q-values hold although keywords come from the same errors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, gammaln, ndtr, xlogy

from b2t.arrays import BoolArray, FloatArray, IntArray, column_blocks

# Below this z the normal approximation is good enough: such a keyword is never significant.
REFINE_ABOVE = 1.5
# Above this one, which takes over a thousand images, it always is.
REFINE_BELOW = 36


@dataclass(frozen=True)
class Strata:
    """Images in runs of one class each. Only classes with both outcomes carry information."""

    rows: IntArray  # Positions in the caller's arrays.
    starts: IntArray
    sizes: IntArray
    wrong: FloatArray  # One column of 0 and 1.

    @classmethod
    def of(cls, labels: IntArray, wrong: BoolArray, among: BoolArray | None = None) -> Self:
        rows = np.arange(len(labels)) if among is None else np.flatnonzero(among)
        errors, sizes = np.bincount(labels[rows], wrong[rows]), np.bincount(labels[rows])
        mixed = (errors > 0) & (errors < sizes)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        rows = rows[mixed[labels[rows]]]
        starts = np.cumsum(sizes[mixed]) - sizes[mixed]
        return cls(rows, starts, sizes[mixed], wrong[rows, None].astype(np.float64))

    @cached_property
    def outcome(self) -> FloatArray:
        return self.centred(self.wrong)

    def sum(self, values: FloatArray) -> FloatArray:
        return np.add.reduceat(values, self.starts, axis=0)

    def spread(self, per_class: FloatArray) -> FloatArray:
        return np.repeat(per_class, self.sizes, axis=0)

    def centred(self, values: FloatArray) -> FloatArray:
        return values - self.spread(self.sum(values) / self.sizes[:, None])


@dataclass(frozen=True)
class Contrast:
    """Per keyword: errors minus correct images, within classes."""

    difference: FloatArray
    standard_error: FloatArray
    degrees_of_freedom: int


def contrast(similarity: FloatArray, strata: Strata) -> Contrast:
    """Equation 1 for one class; for several, its mean weighted by errors x correct / images."""
    freedom = max(len(strata.rows) - len(strata.sizes) - 1, 1)
    differences, squares = [], []
    for block in column_blocks(similarity):
        difference, residuals = regress(block, strata)
        differences.append(difference)
        squares.append((residuals**2).sum(axis=0))
    variance = np.concatenate(squares) / freedom / (strata.outcome**2).sum()
    return Contrast(np.concatenate(differences), np.sqrt(variance), freedom)


def regress(measure: FloatArray, strata: Strata) -> tuple[FloatArray, FloatArray]:
    """Each column's slope on the outcome, within classes, and the residuals of `strata.rows`."""
    values = strata.centred(measure[strata.rows].astype(np.float64))
    slope = (strata.outcome * values).sum(axis=0) / (strata.outcome**2).sum()
    return slope, values - strata.outcome * slope


def p_values(measure: FloatArray, strata: Strata) -> FloatArray:
    """Per column, the chance of errors that measure so high, were they drawn at random."""
    if not len(strata.rows):
        return np.ones(measure.shape[1])
    return np.concatenate([_tails(block, strata) for block in column_blocks(measure)])


def _tails(measure: FloatArray, strata: Strata) -> FloatArray:
    values, outcome = strata.centred(measure[strata.rows].astype(np.float64)), strata.outcome
    variance = (strata.sum(outcome**2) * strata.sum(values**2) / (strata.sizes[:, None] - 1)).sum(0)
    z = (outcome * values).sum(axis=0) / np.sqrt(variance + 1e-18)
    tail = ndtr(-z)
    if (promising := (z > REFINE_ABOVE) & (z < REFINE_BELOW)).any():
        chosen = values[:, promising]
        tail[promising] = _permutation_tail(chosen / chosen.std(axis=0), strata)
    return tail


def _permutation_tail(values: FloatArray, strata: Strata) -> FloatArray:
    """The permutation test's tail, by Skovgaard's (1987) double saddlepoint approximation.

    Shuffling cannot reach the 1e-6 that the correction asks for, and a t-test is far off
    there with few errors and skewed similarities.
    """
    sizes, errors = strata.sizes[:, None], strata.sum(strata.wrong)
    rate = errors / sizes
    null_likelihood = (xlogy(errors, rate) + xlogy(sizes - errors, 1 - rate)).sum()
    slope, likelihood, log_information = _fit_logistic(values, strata, rate)
    root = np.sqrt(2 * np.maximum(likelihood - null_likelihood, 1e-9))
    log_wald = (
        np.log(np.maximum(slope, 1e-9)) + (log_information - np.log(errors * (1 - rate)).sum()) / 2
    )
    saddlepoint = ndtr(-(root + (log_wald - np.log(root)) / root))
    log_arrangements = (
        gammaln(sizes + 1) - gammaln(errors + 1) - gammaln(sizes - errors + 1)
    ).sum()
    # Where the keyword separates the errors the saddlepoint runs off, and Chernoff's bound is
    # tight.
    chernoff = np.exp(np.minimum(-likelihood - log_arrangements, 0))
    return np.clip(np.minimum(saddlepoint, chernoff), np.exp(-log_arrangements), 1)


def _fit_logistic(
    values: FloatArray, strata: Strata, rate: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Regress being wrong on each column, with an intercept per class, by damped Newton steps.

    Returns the slope, the log-likelihood and the log-determinant of the information.
    """

    def log_likelihood(logit: FloatArray) -> FloatArray:
        return (strata.wrong * logit - np.logaddexp(0, logit)).sum(axis=0)

    logit = strata.spread(np.log(rate / (1 - rate))) + np.zeros_like(values)
    slope, damping = np.zeros(values.shape[1]), np.ones(values.shape[1])
    likelihood = log_likelihood(logit)
    for _ in range(40):
        chance = expit(logit)
        surprise, weight = strata.wrong - chance, chance * (1 - chance) + 1e-12
        class_information = strata.sum(weight)
        centred = values - strata.spread(strata.sum(weight * values) / class_information)
        information = (weight * centred**2).sum(axis=0)
        step = (surprise * centred).sum(axis=0) / information
        move = strata.spread(strata.sum(surprise) / class_information) + step * centred
        if (surprise * move).sum(axis=0).max() < 1e-5:
            break
        trial = log_likelihood(logit + damping * move)
        taken = damping * (trial >= likelihood)
        logit, slope = logit + taken * move, slope + taken * step
        damping = np.where(trial >= likelihood, np.minimum(2 * damping, 1), damping / 4)
        likelihood = np.maximum(trial, likelihood)
    return slope, likelihood, np.log(information) + np.log(class_information).sum(axis=0)


def q_values(p: FloatArray, shares: FloatArray) -> FloatArray:
    """Weighted Benjamini-Hochberg (Genovese, Roeder and Wasserman, 2006).

    `shares` is each test's part of the error budget. They sum to at most one over everything
    that could have been tested, so keywords that were passed over count as well.
    """
    weighted = p / shares
    order = np.argsort(weighted)
    stepped = weighted[order] / np.arange(1, len(order) + 1)
    q = np.minimum.accumulate(stepped[::-1])[::-1][np.argsort(order)]
    return np.clip(q, p, 1)
