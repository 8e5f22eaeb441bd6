"""From significant keywords to a few findings: folded, named by what is visible, and ranked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from b2t.arrays import BoolArray, FloatArray, IntArray, indices
from b2t.methods.kinds import kind_of
from b2t.methods.lexicon import Lexicon, shows
from b2t.methods.mentions import mention_share
from b2t.methods.significance import Strata, p_values

# These were set on the development half of benchmarks/planted.py.
SAME_IMAGES = 0.4  # Correlation from which two keywords mark the same images.
SYNONYM = 0.3  # Kinship from which they also mean much the same.
VISIBLE = 1.5  # Prominence on the gallery's errors, with CAPTION_WORTH for each caption that agrees.
CAPTION_WORTH = 4
FULLY_PROMINENT = 2.5  # Past this, a word is no more visible, only more generic.
STILL_HOLDS = 1e-4  # The p-value that a further finding needs on the images left over.
GALLERY = 12

FINDINGS = pl.Schema(
    {
        "label": pl.String(),
        "keyword": pl.String(),
        "kind": pl.String(),
        "keywords": pl.List(pl.String),
        "correlates": pl.List(pl.String),
        "visible": pl.Boolean(),
        "mistaken_for": pl.String(),
        "excess_errors": pl.Float64(),
        "images_with": pl.Int64(),
        "errors_with": pl.Int64(),
        "images_without": pl.Int64(),
        "errors_without": pl.Int64(),
        "q_value": pl.Float64(),
    }
)
EVIDENCE = pl.Schema({"finding": pl.UInt32(), "image": pl.String(), "strength": pl.Float32()})


class Scope:
    """One class, or all together, with the significant keywords that no finding holds yet."""

    def __init__(self, label: str | None, rows: pl.DataFrame, vectors: FloatArray, keywords: pl.DataFrame, lexicon: Lexicon) -> None:
        self.label, self.rows = label, rows
        self.positions: IntArray = rows["row"].to_numpy()
        self.wrong: BoolArray = rows["wrong"].to_numpy()
        self.classes = indices(rows["label"], sorted(set(rows["label"])))
        self.words: list[str] = keywords["keyword"].to_list()
        self.q_values = keywords["q_value"].to_numpy()
        self.prominence = lexicon.prominence(vectors[self.positions], self.words)
        self.free = np.ones(len(self.words), dtype=bool)

    def class_mean(self, values: FloatArray | BoolArray, among: BoolArray) -> FloatArray:
        """For each image, the mean of `values` over the images `among` its class."""
        counts = np.bincount(self.classes, among)
        return (np.bincount(self.classes, values * among) / np.maximum(counts, 1))[self.classes]

    def excess(self, shown: BoolArray) -> FloatArray:
        """Per image shown: its error, less the error rate of the rest of its class."""
        comparable = self.class_mean(~shown, np.ones_like(shown)) > 0
        return (self.wrong - self.class_mean(self.wrong, ~shown)) * shown * comparable

    def p_values(self, measure: FloatArray, among: BoolArray) -> FloatArray:
        return p_values(measure[among], Strata.of(self.classes[among], self.wrong[among]))


@dataclass(frozen=True)
class Draft:
    scope: Scope
    members: BoolArray  # Over the scope's words.
    synonyms: list[int]  # The headline first.
    visible: bool
    strength: FloatArray
    shown: BoolArray
    gain: float  # Excess errors that no earlier finding accounts for.


def fold_findings(
    rows: pl.DataFrame, vectors: FloatArray, keywords: pl.DataFrame, names: Mapping[str, str], lexicon: Lexicon
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The findings, by the errors they account for, and the images that show each.

    `keywords` holds the per-class ones, and the pooled ones under a null label. The best
    finding is taken, its images are set aside, and the rest must hold without them.
    """
    by_label = {(None,): rows, **rows.partition_by("label", as_dict=True)}
    significant = keywords.filter("significant").partition_by("label", as_dict=True)
    scopes = [Scope(key[0], by_label[key], vectors, found, lexicon) for key, found in significant.items()]
    explained = np.zeros(rows.height, dtype=bool)
    drafts = {scope: _draft(scope, explained, lexicon) for scope in scopes}
    chosen: list[Draft] = []
    while best := max(filter(None, drafts.values()), key=lambda draft: draft.gain, default=None):
        chosen.append(best)
        best.scope.free &= ~best.members
        explained[best.scope.positions[best.shown]] = True
        for scope in scopes:
            if drafts[scope] and (scope is best.scope or None in (scope.label, best.scope.label)):
                drafts[scope] = _draft(scope, explained, lexicon)
    chosen.sort(key=lambda draft: (not draft.visible, -draft.scope.excess(draft.shown).sum()))
    findings = pl.DataFrame([_describe(draft, names, lexicon) for draft in chosen], schema=FINDINGS)
    evidence = [
        draft.scope.rows.select(finding=number, image="image", strength=pl.Series(draft.strength)).filter(draft.shown).cast(EVIDENCE)
        for number, draft in enumerate(chosen, start=1)
    ]
    return findings.with_row_index("finding", offset=1), pl.concat([pl.DataFrame(schema=EVIDENCE), *evidence])


def _draft(scope: Scope, explained: BoolArray, lexicon: Lexicon) -> Draft | None:
    """The scope's best next finding."""
    left = ~explained[scope.positions]
    first = bool(left.all())
    free = scope.free.copy()
    chance = scope.p_values(scope.prominence, left)
    while (leads := np.flatnonzero(free & (first | (chance < STILL_HOLDS)))).size:
        draft = _around(scope, leads[chance[leads].argmin()], free, left, lexicon)
        # A bias without a visible name is worth reporting only if nothing else explains the errors.
        if draft.gain > 0 and (draft.visible or first) and _spans_classes(draft):
            return draft
        free &= ~draft.members
    return None


def _around(scope: Scope, lead: int, free: BoolArray, left: BoolArray, lexicon: Lexicon) -> Draft:
    """Gather the keywords that mark the same images as `lead`, and name them."""
    everywhere = np.ones_like(left)
    centred = np.stack([column - scope.class_mean(column, everywhere) for column in scope.prominence.T], axis=1)
    standard = centred / (centred.std(axis=0) + 1e-9)
    members = free & (standard.T @ standard[:, lead] / len(standard) >= SAME_IMAGES)
    members[lead] = True
    # The errors that the whole group points to most, whichever of its words is to name them.
    errors = np.flatnonzero(scope.wrong & left)
    typical = errors[np.argsort(-standard[errors][:, members].mean(axis=1))[: max(3, len(errors) // 2)]]
    lift = centred[typical].mean(axis=0) - centred[~scope.wrong].mean(axis=0)
    fit = {word: lift[word] * (1 + max(_visibility(scope, word, typical), 0)) for word in np.flatnonzero(members).tolist()}
    ranked = sorted(fit, key=lambda word: -fit[word])
    visible = [word for word in ranked if _visibility(scope, word, _gallery(scope, word)) >= VISIBLE]
    headline = (visible or ranked)[0]
    kinship = lexicon.kinship([scope.words[headline]], scope.words)[0]
    members |= free & (kinship >= 2 * SYNONYM)
    synonyms = [headline, *(word for word in visible if word != headline and kinship[word] >= SYNONYM)]
    strength = (scope.prominence[:, headline] + scope.prominence[:, synonyms].mean(axis=1)) / 2
    shown = shows(strength)
    return Draft(scope, members, synonyms, bool(visible), strength, shown, float(scope.excess(shown)[left].sum()))


def _gallery(scope: Scope, word: int) -> IntArray:
    column = scope.prominence[:, word]
    errors = np.flatnonzero(scope.wrong & shows(column))
    return errors[np.argsort(-column[errors])[:GALLERY]]


def _visibility(scope: Scope, word: int, images: IntArray) -> float:
    if not len(images):
        return 0
    captions = scope.rows["caption"].gather(images).drop_nulls().to_list()
    prominence = min(float(scope.prominence[images, word].mean()), FULLY_PROMINENT)
    return prominence + CAPTION_WORTH * mention_share(scope.words[word], captions)


def _spans_classes(draft: Draft) -> bool:
    """A pooled finding must not be one class's finding in disguise."""
    scope = draft.scope
    if scope.label is not None:
        return True
    strongest = np.bincount(scope.classes, scope.excess(draft.shown)).argmax()
    return bool(scope.p_values(draft.strength[:, None], scope.classes != strongest)[0] < 0.05)


def _describe(draft: Draft, names: Mapping[str, str], lexicon: Lexicon) -> dict[str, Any]:
    scope, headline = draft.scope, draft.synonyms[0]
    errors = scope.rows.filter(draft.shown & scope.wrong)
    own, mistaken_for = (_common(errors[column]) for column in ("label", "prediction"))
    correlates = [word for word in np.flatnonzero(draft.members) if word not in draft.synonyms]
    return {
        "label": scope.label,
        "keyword": scope.words[headline],
        "kind": kind_of(scope.words[headline], [names[label] for label in own], [names[label] for label in mistaken_for], lexicon),
        "keywords": [scope.words[word] for word in draft.synonyms],
        "correlates": [scope.words[word] for word in correlates],
        "visible": draft.visible,
        "mistaken_for": next(iter(mistaken_for), None),
        "excess_errors": scope.excess(draft.shown).sum(),
        "images_with": draft.shown.sum(),
        "errors_with": errors.height,
        "images_without": (~draft.shown).sum(),
        "errors_without": (~draft.shown & scope.wrong).sum(),
        "q_value": scope.q_values[headline],
    }


def _common(classes: pl.Series) -> list[str]:
    """The classes that make up at least a quarter, most frequent first."""
    counts = classes.alias("name").value_counts().sort("count", "name", descending=[True, False])
    return counts.filter(pl.col("count") >= len(classes) / 4)["name"].to_list()
