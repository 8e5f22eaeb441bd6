"""A group-robust last layer, and the usual rivals, all on frozen features."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from b2t.arrays import BoolArray, FloatArray, IntArray
from b2t.methods.effects import SMALLEST_GROUP, balancing_weights, fit_effects, group_ids, whiten
from b2t.methods.heads import Head, fit_head

FOLDS = 5
MINIMAX_ROUNDS, MINIMAX_STEP = 10, 2
INVERSE_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)
JTT_UPWEIGHTS = (5, 20, 50, 100)


def robust_heads(
    features: FloatArray,
    labels: IntArray,
    contexts: BoolArray,
    shrinkages: Sequence[float],
    seed: int,
) -> list[Head]:
    """One head per shrinkage, in two linear stages.

    The first is a discriminant for each class and each context, with all groups weighted
    equally. The second learns how much of each context to take back out, for the worst group.
    It sees
    out-of-fold scores, since the first stage fits its few minority images too well.
    """
    classes, groups = int(labels.max()) + 1, group_ids(labels, contexts)
    weights = balancing_weights(groups)
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), groups))
    fold = np.argsort(order) % FOLDS

    def discriminants(rows: BoolArray) -> list[Head]:
        effects = fit_effects(features[rows], labels[rows], classes, contexts[rows], weights[rows])
        residuals = features[rows] - effects.expected(labels[rows], contexts[rows])
        covariance = residuals.T @ residuals / len(residuals)
        seen = np.bincount(labels[rows], minlength=classes) > 0
        of_class = (effects.of_class - effects.of_class[seen].mean(axis=0)) * seen[:, None]
        centre = np.average(features[rows], axis=0, weights=weights[rows])
        directions = [
            whiten(np.vstack([of_class, effects.of_context]), covariance, s) for s in shrinkages
        ]
        return [Head(weight, -weight @ centre) for weight in directions]

    held_out = np.zeros(
        (len(shrinkages), len(labels), classes + contexts.shape[1]), dtype=np.float32
    )
    for number in range(FOLDS):
        rows = fold == number
        held_out[:, rows] = [first.logits(features[rows]) for first in discriminants(~rows)]
    heads = []
    for first, scores in zip(discriminants(fold >= 0), held_out, strict=True):
        scale = scores.std(axis=0) + 1e-9
        second = _minimax_head(scores / scale, labels, groups, weights)
        heads.append(Head(second.weight / scale @ first.weight, second.logits(first.bias / scale)))
    return heads


def _minimax_head(
    scores: FloatArray, labels: IntArray, groups: IntArray, weights: FloatArray
) -> Head:
    """Group DRO for a convex model: refit, moving weight to the groups with the higher loss."""
    for _ in range(MINIMAX_ROUNDS):
        head = fit_head(scores, labels, 1, weights)
        missed = 1 - softmax(head.logits(scores), axis=1)[np.arange(len(labels)), labels]
        # A small group's loss is mostly noise, so it is shrunk towards the mean.
        loss = (
            np.bincount(groups, missed) + SMALLEST_GROUP * np.average(missed, weights=weights)
        ) / (np.bincount(groups) + SMALLEST_GROUP)
        weights = weights * np.exp(MINIMAX_STEP * loss)[groups]
        weights /= weights.mean()
    return head


def class_balanced_heads(features: FloatArray, labels: IntArray) -> Iterator[Head]:
    return (fit_head(features, labels, c, balancing_weights(labels)) for c in INVERSE_PENALTIES)


def jtt_heads(features: FloatArray, labels: IntArray) -> Iterator[Head]:
    """Just Train Twice (Liu et al., 2021): upweight the errors of an underfitted first head."""
    for penalty in INVERSE_PENALTIES[:2]:
        wrong = fit_head(features, labels, penalty).predict(features) != labels
        for second, upweight in product(INVERSE_PENALTIES[:3], JTT_UPWEIGHTS):
            weights = np.where(wrong, upweight, 1.0)
            yield fit_head(features, labels, second, weights / weights.mean())


def group_accuracy(correct: BoolArray, groups: IntArray) -> FloatArray:
    return np.bincount(groups, correct) / np.bincount(groups)


def most_robust(
    heads: Iterable[Head], features: FloatArray, labels: IntArray, groups: IntArray
) -> Head:
    """The head with the best worst group on these images; ties go to the best mean."""

    def merit(head: Head) -> tuple[float, float]:
        accuracy = group_accuracy(head.predict(features) == labels, groups)
        return accuracy.min(), accuracy.mean()

    return max(heads, key=merit)
