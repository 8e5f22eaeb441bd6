"""Rival ways to find a minority without words, as Table 6 and Figure 5 compare them (G.1.2)."""

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from b2t.arrays import BoolArray, FloatArray, IntArray
from b2t.methods.heads import fit_head

DOMINO_WEIGHT = 10


def erm_errors(
    features: FloatArray, labels: IntArray, inverse_penalty: float, seed: int
) -> BoolArray:
    """Cross-validated, because a head makes next to no errors on its own training images."""
    wrong = np.zeros(len(labels), dtype=bool)
    for fit, held in KFold(5, shuffle=True, random_state=seed).split(features):
        known, dense = np.unique(labels[fit], return_inverse=True)
        wrong[held] = (
            known[fit_head(features[fit], dense, inverse_penalty).predict(features[held])]
            != labels[held]
        )
    return wrong


def george(features: FloatArray, labels: IntArray, seed: int) -> BoolArray:
    """After Sohoni et al. (2020): the smaller of two clusters in each class, with PCA for UMAP."""
    minority = np.zeros(len(labels), dtype=bool)
    for label in np.flatnonzero(np.bincount(labels) > 2):
        reduced = PCA(2, random_state=seed).fit_transform(features[labels == label])
        cluster = GaussianMixture(2, n_init=3, random_state=seed).fit_predict(reduced)
        minority[labels == label] = cluster == np.bincount(cluster, minlength=2).argmin()
    return minority


def failure_direction(known: FloatArray, known_wrong: BoolArray, vectors: FloatArray) -> FloatArray:
    """Jain et al. (2023): a linear SVM between one class's errors and its correct images."""
    return LinearSVC(class_weight="balanced").fit(known, known_wrong).decision_function(vectors)


def domino(
    known: FloatArray, known_wrong: BoolArray, vectors: FloatArray, wrong: BoolArray, seed: int
) -> FloatArray:
    """Eyuboglu et al. (2022): log-odds of the worse of two slices of one class.

    The mixture is over the embedding and, with weight 10, the prediction. Within one class the
    label's term is the same for both slices.
    """
    reduce = PCA(min(128, *known.shape), random_state=seed).fit(known)
    points = reduce.transform(known)
    share = np.stack([~known_wrong, known_wrong], axis=1) * 0.98 + 0.01

    def log_joint(at: FloatArray, outcome: BoolArray) -> FloatArray:
        mass = share.sum(axis=0) + 1e-9
        mean = share.T @ points / mass[:, None]
        variance = share.T @ points**2 / mass[:, None] - mean**2 + 1e-6
        error_rate = (known_wrong @ share / mass).clip(1e-6, 1 - 1e-6)
        gaussian = -0.5 * (((at[:, None] - mean) ** 2 / variance) + np.log(variance)).sum(axis=2)
        agreement = np.log(np.where(outcome[:, None], error_rate, 1 - error_rate))
        return np.log(mass) + gaussian + DOMINO_WEIGHT * agreement

    for _ in range(100):
        share = softmax(log_joint(points, known_wrong), axis=1)
    joint = log_joint(reduce.transform(vectors), wrong)
    return joint[:, 1] - joint[:, 0]
