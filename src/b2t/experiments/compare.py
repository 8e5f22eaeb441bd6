"""Tables 3 to 5: several classifiers on one data set, each against the first."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from b2t.arrays import BoolArray, IntArray, indices, vectors_of
from b2t.discovery import LexiconOf
from b2t.errors import B2TError, some
from b2t.methods.comparison import cost_change, fate, score_gaps
from b2t.methods.mentions import stems
from b2t.methods.sampling import WRONG

# Each classifier's tables, by their file names.
Audits = Mapping[str, Mapping[str, pl.DataFrame]]

_SCORES = [f"{name}{end}" for name in ("clip_score", "gap") for end in ("", "_low", "_high")]
_COSTS = [
    f"{name}{end}"
    for name in ("cost_before", "cost_after", "change")
    for end in ("", "_low", "_high")
]
KEYWORD_GAPS = dict.fromkeys(
    ("label", "keyword", "classifier", "status"), pl.String
) | dict.fromkeys(_SCORES, pl.Float64)
CHANGES = dict.fromkeys(
    ("baseline", "classifier", "label", "keyword", "found_in", "fate"), pl.String
) | dict.fromkeys(_COSTS, pl.Float64)


class Comparison:
    def __init__(self, audits: Audits) -> None:
        self.audits = audits
        self.baseline = next(iter(audits))
        self.images = audits[self.baseline]["predictions"].sort("image")
        self.wrong: dict[str, BoolArray] = {}
        for name, audit in audits.items():
            theirs = audit["predictions"].sort("image")
            if odd := set(theirs["image"]) ^ set(self.images["image"]):
                raise B2TError(
                    f"{name} and {self.baseline} can only be compared on the same images, but "
                    f"{len(odd)} are in just one: {some(sorted(odd), 3)}."
                )
            self.wrong[name] = theirs.select(WRONG).to_series().to_numpy()
        self.classes: IntArray = indices(self.images["label"], sorted(set(self.images["label"])))

    def keyword_gaps(self, embeddings: pl.DataFrame, lexicon_of: LexiconOf) -> pl.DataFrame:
        """Every caption keyword and headline of any classifier, scored on the errors of each."""
        tested = pl.concat(
            pl.concat([audit["keywords"], audit["pooled_keywords"]], how="diagonal").with_columns(
                classifier=pl.lit(name)
            )
            for name, audit in self.audits.items()
        )
        from_captions = pl.col("sources").list.contains("caption")
        listed = [
            tested.filter(from_captions),
            *(audit["findings"] for audit in self.audits.values()),
        ]
        wanted = (
            pl.concat(rows.select("label", "keyword") for rows in listed)
            .unique()
            .sort("label", "keyword", nulls_last=True)
        )
        lexicon, vectors = lexicon_of(wanted["keyword"]), vectors_of(self.images, embeddings)
        tables = [pl.DataFrame(schema=KEYWORD_GAPS).drop("status")]
        for (label,), words in wanted.group_by("label", maintain_order=True):
            rows = self._rows(label)
            similarity = lexicon.similarity(vectors[rows], words["keyword"])
            gaps = score_gaps(
                similarity,
                self.classes[rows],
                {name: wrong[rows] for name, wrong in self.wrong.items()},
            )
            order = gaps[self.baseline]["clip_score"].rank("ordinal", descending=True).fill_null(0)
            both = [
                words.with_columns(classifier=pl.lit(name)).hstack(table).with_columns(order=order)
                for name, table in gaps.items()
            ]
            tables.append(pl.concat(both).sort("order", maintain_order=True).drop("order"))
        status = (
            pl.when("significant")
            .then(pl.lit("significant"))
            .when(from_captions)
            .then(pl.lit("found"))
        )
        keys = ["label", "keyword", "classifier"]
        return (
            pl.concat(tables)
            .join(
                tested.select(*keys, status=status),
                on=keys,
                how="left",
                nulls_equal=True,
                maintain_order="left",
            )
            .with_columns(pl.col("status").fill_null("not found"))
            .select(list(KEYWORD_GAPS))
        )

    def changes(self) -> pl.DataFrame:
        """Per later classifier: the baseline's findings, then those of its own that are new."""
        rows = []
        known = self.audits[self.baseline]["findings"].to_dicts()
        for name, audit in list(self.audits.items())[1:]:
            new = [
                finding
                for finding in audit["findings"].to_dicts()
                if not any(_same_bias(finding, other) for other in known)
            ]
            for origin, finding in [
                *((self.baseline, old) for old in known),
                *((name, own) for own in new),
            ]:
                evidence = self.audits[origin]["evidence"].filter(finding=finding["finding"])
                # Evidence names one copy of each picture.
                pictures = self.images.join(evidence, on="image", how="semi")["sha256"]
                shown = self.images["sha256"].is_in(pictures.to_list()).to_numpy()
                among = self._rows(finding["label"])
                cost = cost_change(
                    shown[among],
                    self.classes[among],
                    self.wrong[self.baseline][among],
                    self.wrong[name][among],
                )
                rows.append(
                    {
                        "baseline": self.baseline,
                        "classifier": name,
                        "found_in": origin,
                        "fate": fate(cost),
                    }
                    | {key: finding[key] for key in ("label", "keyword")}
                    | cost
                )
        return pl.DataFrame(rows, schema=CHANGES)

    def _rows(self, label: str | None) -> BoolArray:
        """One class's images, or with no label all."""
        return (self.images["label"].to_numpy() == label) | (label is None)


def _same_bias(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Each was folded from words that hold the other's headline."""
    in_scope = None in (one["label"], other["label"]) or one["label"] == other["label"]
    return in_scope and any(
        stems(first["keyword"]) == stems(word)
        for first, second in ((one, other), (other, one))
        for word in (*second["keywords"], *second["correlates"])
    )
