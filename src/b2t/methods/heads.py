"""Linear classifiers on frozen features."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from b2t.arrays import FloatArray, IntArray
from b2t.errors import B2TError


@dataclass(frozen=True)
class Head:
    weight: FloatArray  # classes x features
    bias: FloatArray

    def logits(self, features: FloatArray) -> FloatArray:
        return features @ self.weight.T + self.bias

    def predict(self, features: FloatArray) -> IntArray:
        return self.logits(features).argmax(axis=1)


def fit_head(
    features: FloatArray,
    labels: IntArray,
    inverse_penalty: float,
    weights: FloatArray | None = None,
) -> Head:
    """L2-penalised logistic regression on standardised features, as one affine map."""
    if len(np.unique(labels)) < 2:
        raise B2TError("The training split holds a single class, so no classifier can be fitted.")
    mean, scale = features.mean(axis=0), features.std(axis=0).mean() + 1e-12
    model = LogisticRegression(C=inverse_penalty, max_iter=500)
    model.fit((features - mean) / scale, labels, sample_weight=weights)
    weight = model.coef_ / scale
    bias = model.intercept_ - weight @ mean
    if len(weight) == 1:
        weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
    return Head(weight, bias)
