"""Closed-form corrections of a zero-shot classifier. None of them trains anything."""

import numpy as np

from b2t.arrays import FloatArray, IntArray, unit
from b2t.methods.effects import balancing_weights, fit_effects, group_ids

ORTH_CALI_LAMBDA = 1000  # Chuang et al.'s value.


def calibrated(
    logits: FloatArray,
    contexts: FloatArray,
    known_logits: FloatArray,
    known_contexts: FloatArray,
    known_labels: IntArray,
) -> FloatArray:
    """Subtract from each logit what the image's contexts give it when all classes count equally.

    That is one offset per class and context, estimated from the `known` images. The text
    directions stay as they are. Without contexts, it is one offset per class.
    """
    weights = balancing_weights(group_ids(known_labels, known_contexts > 0.5))
    effects = fit_effects(known_logits, known_labels, logits.shape[1], known_contexts, weights)
    level = effects.of_class[np.unique(known_labels)].mean(axis=0)
    return logits - level - contexts @ effects.of_context


def projection(spurious: FloatArray) -> FloatArray:
    """The matrix that removes the span of these text embeddings."""
    return np.eye(spurious.shape[1]) - np.linalg.pinv(spurious) @ spurious


def orth_cali(classes: FloatArray, spurious: FloatArray, variants: list[FloatArray]) -> FloatArray:
    """Chuang et al. (2023): project, and pull together prompts that differ only in context.

    `variants` holds, per class, its embeddings in each context; every two of them are a pair.
    """
    pairs = [(rows[:, None] - rows[None])[np.triu_indices(len(rows), 1)] for rows in variants]
    scatter = sum(pair.T @ pair for pair in pairs) / max(sum(map(len, pairs)), 1)
    pulled = np.linalg.solve(np.eye(classes.shape[1]) + ORTH_CALI_LAMBDA * scatter, classes.T).T
    return unit(pulled @ projection(spurious))
