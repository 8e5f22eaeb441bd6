"""The additive model behind calibration and the robust head: value = class + contexts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from b2t.arrays import BoolArray, FloatArray, IntArray

# A group of one or two images is as likely a wrong guess as a group; it is not blown up further.
SMALLEST_GROUP = 10


@dataclass(frozen=True)
class Effects:
    of_class: FloatArray  # classes x values, with every context absent
    of_context: FloatArray  # contexts x values

    def expected(self, labels: IntArray, contexts: FloatArray | BoolArray) -> FloatArray:
        return self.of_class[labels] + contexts @ self.of_context


def class_means(
    values: FloatArray, labels: IntArray, classes: int, weights: FloatArray | None = None
) -> FloatArray:
    """One row per class; zeros for a class without images."""
    weights = np.ones(len(labels)) if weights is None else weights
    members = csr_array((weights, (labels, np.arange(len(labels)))), shape=(classes, len(labels)))
    return (members @ values / np.maximum(members.sum(axis=1), 1e-12)[:, None]).astype(values.dtype)


def fit_effects(
    values: FloatArray,
    labels: IntArray,
    classes: int,
    contexts: FloatArray | BoolArray,
    weights: FloatArray,
) -> Effects:
    """Weighted least squares. A context's effect comes from differences within classes alone."""
    present = contexts.astype(values.dtype)
    means, shares = (class_means(x, labels, classes, weights) for x in (values, present))
    varying = present - shares[labels]
    weighted = (varying * weights[:, None]).astype(values.dtype)
    of_context = np.linalg.pinv(weighted.T @ varying, rcond=1e-5) @ (
        weighted.T @ (values - means[labels])
    )
    return Effects(means - shares @ of_context, of_context)


def whiten(directions: FloatArray, covariance: FloatArray, shrinkage: float) -> FloatArray:
    """Fisher's discriminant for each row, with the covariance shrunk towards its mean variance."""
    ridge = shrinkage * np.trace(covariance) / len(covariance) + 1e-12
    return np.linalg.solve(covariance + ridge * np.eye(len(covariance)), directions.T).T.astype(
        np.float32
    )


def group_ids(labels: IntArray, contexts: BoolArray) -> IntArray:
    """Number the combinations of class and contexts that occur."""
    return np.unique(np.column_stack([labels, contexts]), axis=0, return_inverse=True)[1]


def balancing_weights(groups: IntArray) -> FloatArray:
    """Weights with mean one that give each group the same total."""
    weights = 1 / np.maximum(np.bincount(groups), SMALLEST_GROUP)[groups]
    return weights / weights.mean()
