"""Which images are in which context, from the findings' words and class labels alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn.mixture import GaussianMixture

from b2t.arrays import BoolArray, FloatArray, IntArray
from b2t.config import Context, Groups
from b2t.methods.effects import class_means, whiten
from b2t.methods.kinds import CONTEXT
from b2t.methods.lexicon import Lexicon

SAME_CONTEXT = 0.6  # Within-class correlation from which two findings are sides of one context.
MOST_FINDINGS = 12


@dataclass(frozen=True)
class Detector:
    """Linear log-likelihood ratios of each context, and how common each is."""

    weight: FloatArray  # contexts x features
    bias: FloatArray
    share: FloatArray

    @classmethod
    def fit(
        cls,
        contexts: Sequence[Context],
        vectors: FloatArray,
        labels: IntArray,
        lexicon: Lexicon,
        settings: Groups,
    ) -> Self:
        """Start from the words, split by a two-component mixture, then let the images refine it.

        Each round takes Fisher's discriminant between the images on either side, compared
        within classes, so that it learns the context and not the class that goes with it.
        """
        classes = int(labels.max()) + 1
        centred = vectors - class_means(vectors, labels, classes)[labels]
        covariance = centred.T @ centred / len(centred)
        present: FloatArray = np.zeros((len(vectors), len(contexts)))
        for column, context in enumerate(contexts):
            present[:, column] = _by_words(context, vectors, lexicon)
        for _ in range(settings.rounds):
            varying = present - class_means(present, labels, classes)[labels]
            directions = whiten(varying.T.astype(np.float32) @ centred, covariance, 1)
            scores = (vectors @ directions.T).astype(np.float64)
            high, low = (
                (scores * side).sum(axis=0) / (side.sum(axis=0) + 1e-9)
                for side in (present, 1 - present)
            )
            variance = (present * (scores - high) ** 2 + (1 - present) * (scores - low) ** 2).mean(
                axis=0
            )
            slope = (high - low) / (variance + 1e-18)
            detector = cls(
                directions * slope[:, None], -slope * (high + low) / 2, present.mean(axis=0)
            )
            present = detector.given_class(vectors, labels)
        return detector

    def log_ratios(self, vectors: FloatArray) -> FloatArray:
        return vectors @ self.weight.T + self.bias

    def unlabelled(self, vectors: FloatArray) -> FloatArray:
        """Each context's probability from the image alone, as at test time."""
        return expit(self.log_ratios(vectors) + logit(self.share.clip(1e-3, 1 - 1e-3)))

    def given_class(self, vectors: FloatArray, labels: IntArray) -> FloatArray:
        """The same where the class is known, with its share of each context estimated by EM."""
        evidence, sizes = self.log_ratios(vectors), np.bincount(labels)[:, None]
        present = expit(evidence)
        for _ in range(30):
            # Two images at the overall share steady the estimate for small classes.
            counts = class_means(present, labels, len(sizes)) * sizes + 2 * present.mean(axis=0)
            present = expit(evidence + logit((counts / (sizes + 2)).clip(1e-4, 1 - 1e-4))[labels])
        return present


def _by_words(context: Context, vectors: FloatArray, lexicon: Lexicon) -> FloatArray:
    score = lexicon.prominence(vectors, context.words).mean(axis=1, dtype=np.float64)
    if context.against:
        score -= lexicon.prominence(vectors, context.against).mean(axis=1)
    mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(score[:, None])
    return mixture.predict_proba(score[:, None])[:, mixture.means_.argmax()]


def candidate_contexts(findings: pl.DataFrame) -> list[Context]:
    """One per finding that names a context. Confusions and varieties describe the class itself."""
    named = findings.filter("visible", pl.col("kind") == CONTEXT).head(MOST_FINDINGS)
    return [Context(words=words) for words in named["keywords"].to_list()]


def merge_contexts(
    candidates: Sequence[Context],
    vectors: FloatArray,
    labels: IntArray,
    lexicon: Lexicon,
    settings: Groups,
) -> list[Context]:
    """Join those that mark the same images, or opposite ones: "beach" against "forest"."""
    if not candidates:
        return []
    present = Detector.fit(candidates, vectors, labels, lexicon, settings).given_class(
        vectors, labels
    )
    varying = present - class_means(present, labels, int(labels.max()) + 1)[labels]
    standard = varying / (np.linalg.norm(varying, axis=0) + 1e-9)
    correlation = standard.T @ standard
    sides: dict[int, tuple[list[str], list[str]]] = {}
    for number, candidate in enumerate(candidates):
        first = next(
            (first for first in sides if abs(correlation[first, number]) >= SAME_CONTEXT), number
        )
        sides.setdefault(first, ([], []))[int(correlation[first, number] < 0)].extend(
            candidate.words
        )
    merged = [
        Context(words=list(dict.fromkeys(words)), against=list(dict.fromkeys(against)))
        for words, against in sides.values()
    ]
    return merged[: settings.max_contexts]


def context_names(contexts: Sequence[Context], present: BoolArray) -> list[str]:
    """Per image, its side of every context: "beach + not man"."""
    sides = [(c.against[0] if c.against else f"not {c.words[0]}", c.words[0]) for c in contexts]
    return [
        " + ".join(side[on] for side, on in zip(sides, row, strict=True)) or "any"
        for row in present.tolist()
    ]
