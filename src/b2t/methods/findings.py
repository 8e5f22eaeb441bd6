"""From significant keywords to a few findings: folded, named by what is visible, and ranked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from b2t.arrays import BoolArray, FloatArray, Vectors, unit
from b2t.methods.kinds import kind_of
from b2t.methods.lexicon import Lexicon, shows
from b2t.methods.scope import Scope

# These were set on the cases of benchmarks/planted.py.
SAME_IMAGES = 0.4  # Correlation from which two keywords mark the same images.
SYNONYM = 0.5  # Kinship from which they also mean much the same.
STILL_HOLDS = 1e-4  # The p-value that a further finding needs on the images left over.
MATTERS_WITHIN = 0.01  # The p-value at which one word takes the headline from another.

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


@dataclass(frozen=True)
class Draft:
    scope: Scope
    members: BoolArray  # Over the scope's words.
    synonyms: list[int]  # The headline first.
    visible: bool
    strength: FloatArray
    shown: BoolArray
    reach: BoolArray  # Images that show it by any of its measures; later findings do without them.
    gain: float  # Excess errors that no earlier finding accounts for.

    def merit(self) -> tuple[bool, float]:
        return self.visible, self.gain


def fold_findings(
    rows: pl.DataFrame,
    vectors: Vectors,
    keywords: pl.DataFrame,
    names: Mapping[str, str],
    lexicon: Lexicon,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The findings, by the errors they account for, and the images that show each.

    `keywords` holds the per-class ones, and the pooled ones under a null label. The best
    finding is taken, its images are set aside, and the rest must hold without them.
    """
    by_label = {(None,): rows, **rows.partition_by("label", as_dict=True)}
    significant = keywords.filter("significant").partition_by("label", as_dict=True)
    scopes = [
        Scope(key[0], by_label[key], vectors, found, names, lexicon)
        for key, found in significant.items()
    ]
    explained = np.zeros(rows.height, dtype=bool)
    drafts = {scope: _draft(scope, explained, lexicon) for scope in scopes}
    chosen: list[Draft] = []
    while best := max(filter(None, drafts.values()), key=Draft.merit, default=None):
        chosen.append(best)
        best.scope.free &= ~best.members
        explained[best.scope.positions[best.reach]] = True
        for scope in scopes:
            if drafts[scope] and (scope is best.scope or None in (scope.label, best.scope.label)):
                drafts[scope] = _draft(scope, explained, lexicon)
    chosen.sort(key=lambda draft: (not draft.visible, -draft.scope.excess(draft.shown).sum()))
    findings = pl.DataFrame([_describe(draft, names, lexicon) for draft in chosen], schema=FINDINGS)
    evidence = [
        draft.scope.rows.select(finding=number, image="image", strength=pl.Series(draft.strength))
        .filter(draft.shown)
        .cast(EVIDENCE)
        for number, draft in enumerate(chosen, start=1)
    ]
    return findings.with_row_index("finding", offset=1), pl.concat(
        [pl.DataFrame(schema=EVIDENCE), *evidence]
    )


def _draft(scope: Scope, explained: BoolArray, lexicon: Lexicon) -> Draft | None:
    """The scope's best next finding, headed by the word that fits its errors best."""
    left = ~explained[scope.positions]
    first = bool(left.all())
    untried = scope.free & (first | (scope.p_values(scope.prominence, left) < STILL_HOLDS))
    fit = {word: scope.fit(word, left) for word in np.flatnonzero(untried).tolist()}
    for headline in sorted(fit, key=lambda word: (not scope.visible[word], -fit[word])):
        # A bias without a visible name is worth reporting only if nothing else explains the errors.
        if untried[headline] and (scope.visible[headline] or first):
            draft = _around(scope, _real_cause(scope, headline, fit, left), left, lexicon)
            if draft.gain > 0 and _spans_classes(draft):
                return draft
            untried &= ~draft.members
    return None


def _real_cause(scope: Scope, word: int, fit: Mapping[int, float], left: BoolArray) -> int:
    """Swap "man" for "beard" if beards matter among men, and being a man does not without one."""
    within = scope.p_values(scope.prominence, left & shows(scope.prominence[:, word]))
    for other in sorted(fit, key=lambda other: within[other]):
        if within[other] >= min(MATTERS_WITHIN, within[word]):
            break
        without = scope.p_values(
            scope.prominence[:, [word]], left & ~shows(scope.prominence[:, other])
        )[0]
        if without > MATTERS_WITHIN and scope.is_backed(other):
            return other
    return word


def _around(scope: Scope, headline: int, left: BoolArray, lexicon: Lexicon) -> Draft:
    """Gather the keywords that mean the same as the headline, or mark the same images."""
    leading = unit(scope.centred(headline))
    correlation = np.array(
        [unit(scope.centred(word)) @ leading for word in range(len(scope.words))]
    )
    kin = lexicon.kinship([scope.words[headline]], scope.words)[0] >= SYNONYM
    members = scope.free & (correlation >= SAME_IMAGES)
    members |= scope.free & kin & (correlation > 0)
    members[headline] = True
    others = [
        word for word in np.argsort(-correlation).tolist() if members[word] and word != headline
    ]
    names = [headline, *(word for word in others if kin[word] or scope.is_backed(word))]
    # One word is a noisy measure; those that go with it steady it where the trait is rare.
    named, folded = scope.prominence[:, names], scope.prominence.mean(axis=1, where=members)
    strength = (named.mean(axis=1) + folded) / 2
    shown = shows(strength)
    reach = shown | shows(folded) | shows(named).any(axis=1)
    return Draft(
        scope,
        members,
        names,
        bool(scope.visible[headline]),
        strength,
        shown,
        reach,
        float(scope.excess(shown)[left].sum()),
    )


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
        "kind": kind_of(
            scope.words[headline],
            [names[label] for label in own],
            [names[label] for label in mistaken_for],
            lexicon,
        ),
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
