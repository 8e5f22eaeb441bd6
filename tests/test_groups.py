"""Contexts, calibration and heads in a toy world: three classes, two independent contexts."""

import numpy as np
import polars as pl
import pytest
from helpers import toy_embed, toy_vector

from b2t.arrays import unit
from b2t.config import Context
from b2t.data.vocabulary import built_in_vocabulary
from b2t.methods.calibration import calibrated, orth_cali, projection
from b2t.methods.contexts import Detector, context_names, merge_contexts
from b2t.methods.effects import group_ids
from b2t.methods.heads import fit_head
from b2t.methods.lexicon import Lexicon
from b2t.methods.minorities import in_minority
from b2t.methods.robust_head import group_accuracy, robust_heads

CONTEXTS = [Context(words=["beach"], against=["forest"]), Context(words=["man"])]
CLASSES = toy_embed(["owl", "fox", "bat"])


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon([], built_in_vocabulary(), "{}", toy_embed)


def world(seed, skewed):
    """When skewed, owls are mostly on a beach and foxes mostly with a man."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=3000)
    present = rng.random((3000, 2)) < (
        np.where(labels[:, None] == [0, 1], 0.95, 0.05) if skewed else 0.5
    )
    scene = np.where(present[:, :1], toy_vector("beach"), toy_vector("forest")) + present[
        :, 1:
    ] * toy_vector("man")
    return (
        unit(0.5 * CLASSES[labels] + scene + rng.normal(0, 0.15, (3000, 256))).astype(np.float32),
        labels,
        present,
    )


def worst(predicted, labels, present):
    return group_accuracy(predicted == labels, group_ids(labels, present)).min()


def test_contexts_are_inferred_without_group_labels(lexicon, settings):
    vectors, labels, present = world(0, skewed=True)
    detector = Detector.fit(CONTEXTS, vectors, labels, lexicon, settings.groups)
    assert ((detector.given_class(vectors, labels) > 0.5) == present).mean() > 0.99
    vectors, _, present = world(1, skewed=False)
    assert ((detector.unlabelled(vectors) > 0.5) == present).mean() > 0.98


def test_opposite_findings_merge_and_independent_ones_do_not(lexicon, settings):
    vectors, labels, _ = world(0, skewed=True)
    candidates = [Context(words=[word]) for word in ("beach", "man", "forest")]
    assert merge_contexts(candidates, vectors, labels, lexicon, settings.groups) == CONTEXTS
    assert context_names(CONTEXTS, np.array([[True, False], [False, True]])) == [
        "beach + not man",
        "forest + man",
    ]


def test_without_contexts_there_is_one_group_per_class(lexicon, settings):
    vectors, labels, _ = world(0, skewed=False)
    present = (
        Detector.fit([], vectors, labels, lexicon, settings.groups).given_class(vectors, labels)
        > 0.5
    )
    assert set(context_names([], present)) == {"any"}
    (head,) = robust_heads(vectors, labels, present, [1], seed=0)
    assert (head.predict(vectors) == labels).mean() > 0.9


def test_the_robust_head_lifts_the_worst_group():
    train, (vectors, *truth) = world(0, skewed=True), world(1, skewed=False)
    (robust,) = robust_heads(*train, [1], seed=0)
    assert (
        worst(robust.predict(vectors), *truth)
        > worst(fit_head(*train[:2], 1).predict(vectors), *truth) + 0.15
    )


def test_calibration_is_one_offset_per_class_and_context():
    texts = unit(CLASSES + 0.4 * toy_embed(["beach", "man", "forest"]))
    (known, known_labels, known_present), (vectors, labels, present) = (
        world(0, skewed=True),
        world(1, skewed=False),
    )
    logits = vectors @ texts.T
    corrected = calibrated(
        logits, present * 1.0, known @ texts.T, known_present * 1.0, known_labels
    )
    assert np.ptp((corrected - logits)[present.all(axis=1)], axis=0) == pytest.approx(0, abs=1e-9)
    assert (
        worst(corrected.argmax(axis=1), labels, present)
        > 0.85
        > 0.6
        > worst(logits.argmax(axis=1), labels, present)
    )


def test_the_rivals_remove_the_spurious_direction():
    spurious = toy_embed(["beach", "forest"])
    texts = unit(CLASSES + spurious[0])
    assert texts @ projection(spurious) @ spurious.T == pytest.approx(0, abs=1e-9)
    pulled = orth_cali(texts, spurious[:1], [unit(row + spurious) for row in CLASSES])
    assert pulled @ spurious[0] == pytest.approx(0, abs=1e-9)
    assert (pulled @ CLASSES.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_near_even_split_has_no_minority():
    train = pl.DataFrame(
        {"label": ["a"] * 10 + ["b"] * 10, "group": ["x"] * 9 + ["y"] * 7 + ["x"] * 4}
    )
    assert np.flatnonzero(in_minority(train, train)).tolist() == [9]
