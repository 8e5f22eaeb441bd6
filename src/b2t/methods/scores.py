"""The CLIP score of every keyword, per class and pooled, with its interval and q-value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri, stdtrit

from b2t.arrays import FloatArray, IntArray, Vectors, blockwise, indices
from b2t.config import Scoring
from b2t.methods.lexicon import Lexicon
from b2t.methods.mentions import phrases, subgroup_accuracy
from b2t.methods.sampling import WRONG, one_per_image, without_copies
from b2t.methods.significance import Strata, contrast, p_values, q_values

TESTED, TOO_FEW_ERRORS, NO_CORRECT = "tested", "too few errors", "no correct images"
# The trait for which `detectable_gap` is stated: its share of a class, and the chance to find it.
TRAIT_SHARE, POWER = 0.2, 0.8
MEASURES_AT_ONCE = 120_000_000  # Images times keywords: half a gigabyte.

_SCHEMA = pl.Schema(
    {
        "label": pl.String(),
        "keyword": pl.String(),
        "sources": pl.List(pl.String),
        "share": pl.Float64(),
        "clip_score": pl.Float64(),
        "standard_error": pl.Float64(),
        "freedom": pl.Int64(),
        "p_value": pl.Float64(),
        "support": pl.Int64(),
        "support_correct": pl.Int64(),
        "subgroup_accuracy": pl.Float64(),
    }
)


@dataclass(frozen=True)
class Candidates:
    """The keywords to test."""

    from_captions: pl.DataFrame  # `label` (null for all classes together) and `keyword`.
    fixed: Mapping[
        str, Sequence[str]
    ]  # By source: lists that were written before any error was seen.
    max_words: int

    @property
    def words(self) -> list[str]:
        return sorted(set(self.from_captions["keyword"]).union(*self.fixed.values()))


@dataclass(frozen=True)
class Scores:
    keywords: pl.DataFrame
    pooled_keywords: pl.DataFrame
    classes: pl.DataFrame


def outcomes(predictions: pl.DataFrame, captions: pl.DataFrame) -> pl.DataFrame:
    """One numbered row per picture, with `wrong` and its caption if it has one."""
    rows = (
        without_copies(predictions)
        .select("image", "label", "prediction", WRONG)
        .with_row_index("row")
    )
    return rows.join(one_per_image(captions), on="image", how="left", maintain_order="left")


def score_keywords(
    rows: pl.DataFrame,
    image_vectors: Vectors | FloatArray,
    candidates: Candidates,
    lexicon: Lexicon,
    settings: Scoring,
) -> Scores:
    """Equation 1, times 100. `rows` come from `outcomes`, with one of `image_vectors` each."""
    classes = _class_status(rows, settings.min_errors)
    by_label = rows.partition_by("label", as_dict=True)
    tested = classes.filter(pl.col("status") == TESTED)["label"]
    scopes: dict[str | None, pl.DataFrame] = {label: by_label[(label,)] for label in tested}
    budgets: dict[str | None, float] = dict.fromkeys(scopes, 1 / max(len(scopes), 1))
    mixed = classes.filter(pl.col("errors").is_between(1, pl.col("images") - 1))
    if mixed.height > 1 and mixed["errors"].sum() >= settings.min_errors:
        # Pooling gets half of the error budget, however many classes share the rest.
        budgets = {label: budget / 2 for label, budget in budgets.items()} | {
            None: 0.5 if scopes else 1
        }
        scopes[None] = rows.join(mixed, on="label", how="semi", maintain_order="left")
    tests = pl.concat(
        [
            pl.DataFrame(schema=_SCHEMA),
            *(
                _test_scope(label, scope, budgets[label], image_vectors, candidates, lexicon)
                for label, scope in scopes.items()
            ),
        ]
    )
    judged = _judge(tests, settings.false_discovery_rate)
    return Scores(
        keywords=judged.filter(pl.col("label").is_not_null()),
        pooled_keywords=judged.filter(pl.col("label").is_null()).drop("label"),
        classes=_with_detectable_effect(classes, tests, settings.false_discovery_rate),
    )


def _class_status(rows: pl.DataFrame, min_errors: int) -> pl.DataFrame:
    counts = rows.group_by("label").agg(images=pl.len(), errors=pl.col("wrong").sum())
    status = (
        pl.when(pl.col("errors") == pl.col("images"))
        .then(pl.lit(NO_CORRECT))
        .when(pl.col("errors") < min_errors)
        .then(pl.lit(TOO_FEW_ERRORS))
        .otherwise(pl.lit(TESTED))
    )
    return counts.with_columns(status=status).sort("label")


def _test_scope(
    label: str | None,
    rows: pl.DataFrame,
    budget: float,
    image_vectors: Vectors | FloatArray,
    candidates: Candidates,
    lexicon: Lexicon,
) -> pl.DataFrame:
    """Test one class's keywords, or with no label the pooled ones."""
    captioned = rows.drop_nulls("caption")
    picked = candidates.from_captions.filter(pl.col("label").eq_missing(label))["keyword"]
    lists = {"caption": picked.to_list(), **candidates.fixed}
    lists = {source: words for source, words in lists.items() if words}
    if not lists:
        return pl.DataFrame(schema=_SCHEMA)
    could_have_been = {source: float(len(words)) for source, words in lists.items()}
    if "caption" in lists:
        could_have_been["caption"] = max(
            len(picked), _phrase_count(captioned, rows.height, candidates.max_words)
        )
    sources: dict[str, list[str]] = {}
    for source, words in lists.items():
        for word in dict.fromkeys(words):
            sources.setdefault(word, []).append(source)
    shares = [
        budget / len(lists) / min(map(could_have_been.__getitem__, found))
        for found in sources.values()
    ]
    positions = rows["row"].to_numpy()
    labels = indices(rows["label"], sorted(set(rows["label"])))
    strata = Strata.of(labels, rows["wrong"].to_numpy())
    words, step = list(sources), max(MEASURES_AT_ONCE // len(positions), 1)
    measured = pl.concat(
        _measure(words[start : start + step], image_vectors, positions, strata, lexicon)
        for start in range(0, len(words), step)
    )
    named = {"label": label, "keyword": words, "sources": list(sources.values()), "share": shares}
    tests = pl.DataFrame(named).hstack(measured)
    return tests.hstack(subgroup_accuracy(words, captioned)).cast(_SCHEMA)


def _measure(
    words: list[str],
    vectors: Vectors | FloatArray,
    positions: IntArray,
    strata: Strata,
    lexicon: Lexicon,
) -> pl.DataFrame:
    result = contrast(
        blockwise(partial(lexicon.similarity, words=words), vectors, positions), strata
    )
    chance = p_values(
        blockwise(partial(lexicon.prominence, words=words), vectors, positions), strata
    )
    return pl.DataFrame(
        {
            "clip_score": result.difference,
            "standard_error": result.standard_error,
            "freedom": result.degrees_of_freedom,
            "p_value": np.where(result.difference > 0, chance, 1),
        }
    )


def _phrase_count(captioned: pl.DataFrame, images: int, max_words: int) -> float:
    """How many phrases YAKE could have picked, had other images been the errors.

    New captions bring ever fewer new phrases, so scaling up linearly errs on the safe side.
    """
    seen = captioned.filter("wrong")["caption"]
    distinct_phrases = {phrase for caption in seen for phrase in phrases(caption, max_words)}
    return len(distinct_phrases) * images / max(len(seen), 1)


def _judge(tests: pl.DataFrame, rate: float) -> pl.DataFrame:
    q = q_values(tests["p_value"].to_numpy(), tests["share"].to_numpy())
    # Intervals at the level that the selection calls for (Benjamini and Yekutieli, 2005).
    level = np.minimum(rate * tests["share"].to_numpy() * max((q <= rate).sum(), 1), rate)
    margin = -stdtrit(tests["freedom"].to_numpy(), level / 2) * tests["standard_error"].to_numpy()
    judged = tests.with_columns(
        ci_low=pl.col("clip_score") - pl.Series(margin),
        ci_high=pl.col("clip_score") + pl.Series(margin),
        q_value=pl.Series(q),
        significant=pl.Series(q <= rate),
    )
    return judged.drop("share", "standard_error", "freedom").sort(
        "label", "clip_score", "keyword", descending=[False, True, False]
    )


def _with_detectable_effect(
    classes: pl.DataFrame, tests: pl.DataFrame, rate: float
) -> pl.DataFrame:
    """Add the smallest CLIP score, and accuracy gap in points, that would likely be found."""
    typical = tests.group_by("label").agg(pl.col("share", "standard_error").median())
    classes = classes.join(typical, on="label", how="left", maintain_order="left")
    needed_z = pl.Series(ndtri(POWER) - ndtri(rate * classes["share"].to_numpy())).fill_nan(None)
    error_rate = pl.col("errors") / pl.col("images")
    gap_error = (
        error_rate * (1 - error_rate) / (pl.col("images") * TRAIT_SHARE * (1 - TRAIT_SHARE))
    ).sqrt()
    return classes.with_columns(
        detectable_score=pl.col("standard_error") * needed_z,
        detectable_gap=100 * gap_error * needed_z,
    ).drop("share", "standard_error")
