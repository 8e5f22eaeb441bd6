"""From captions and embeddings to findings. Its rule and the Python API both call this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from b2t.arrays import Vectors
from b2t.config import Scoring
from b2t.data.classes import readable_names
from b2t.data.vocabulary import built_in_vocabulary
from b2t.methods.findings import fold_findings
from b2t.methods.kinds import with_parts
from b2t.methods.lexicon import Lexicon
from b2t.methods.scores import Candidates, outcomes, score_keywords
from b2t.models.cached import Models

LexiconOf = Callable[[Iterable[str]], Lexicon]


@dataclass(frozen=True)
class Audit:
    """The tables of one classifier's audit; docs/outputs.md has their columns."""

    keywords: pl.DataFrame
    pooled_keywords: pl.DataFrame
    classes: pl.DataFrame
    findings: pl.DataFrame
    evidence: pl.DataFrame


def lexicon_of(words: Iterable[str], template: str, clip: str, models: Models) -> Lexicon:
    return Lexicon(with_parts(words), built_in_vocabulary(), template, models.embedder(clip))


def discover(
    predictions: pl.DataFrame,
    captions: pl.DataFrame,
    caption_keywords: pl.DataFrame,
    embeddings: pl.DataFrame,
    *,
    settings: Scoring,
    max_words: int,
    class_names: Mapping[str, str],
    clip: str,
    models: Models,
) -> Audit:
    """Score and test every candidate keyword, then fold the significant ones into findings."""
    vocabulary = [
        *(built_in_vocabulary() if settings.vocabulary else ()),
        *settings.extra_vocabulary,
    ]
    candidates = Candidates(
        caption_keywords, {"vocabulary": vocabulary, "hypothesis": settings.hypotheses}, max_words
    )
    names = readable_names(
        [*predictions["label"].unique(), *predictions["prediction"].unique()], class_names
    )
    lexicon = lexicon_of([*candidates.words, *names.values()], settings.template, clip, models)
    rows = outcomes(predictions, captions)
    vectors = Vectors(rows, embeddings)
    scores = score_keywords(rows, vectors, candidates, lexicon, settings)
    every_keyword = pl.concat([scores.keywords, scores.pooled_keywords], how="diagonal")
    findings, evidence = fold_findings(rows, vectors, every_keyword, names, lexicon)
    return Audit(scores.keywords, scores.pooled_keywords, scores.classes, findings, evidence)
