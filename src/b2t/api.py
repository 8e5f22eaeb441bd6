"""b2t in a notebook: no workflow and no result files, but the same store and the same numbers."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from b2t.captioning import caption, choose
from b2t.config import Columns, Settings
from b2t.config_files import load_settings
from b2t.data.inspection import split_skipped, with_hashes
from b2t.data.predictions import read_predictions
from b2t.discovery import Audit, discover
from b2t.errors import some
from b2t.locations import DEFAULTS
from b2t.methods.keywords import candidate_keywords
from b2t.models.cached import Models

Predictions = pl.DataFrame | str | Path


def audit(
    predictions: Predictions,
    images: str | Path = ".",
    config: Mapping[str, Any] | None = None,
    columns: Columns | None = None,
) -> Audit:
    """Caption the errors, test every keyword and fold the findings.

    `predictions` is a table, or its file, with `image`, `label` and `prediction`. Paths in it
    are absolute or relative to `images`. `config` overrides config/config.yaml, and `columns`
    names headers that b2t does not know, as in {"label": "truth"}.
    """
    return _audit(
        predictions, images, load_settings(DEFAULTS, config or {}), columns, from_captions=True
    )


def score_keywords(
    keywords: Sequence[str],
    predictions: Predictions,
    images: str | Path = ".",
    config: Mapping[str, Any] | None = None,
    columns: Columns | None = None,
) -> pl.DataFrame:
    """Score and test just these keywords, without a captioner. Pooled rows have a null label."""
    only = {"scoring": {"vocabulary": False, "extra_vocabulary": [], "hypotheses": keywords}}
    result = _audit(
        predictions,
        images,
        load_settings(DEFAULTS, config or {}, only),
        columns,
        from_captions=False,
    )
    return pl.concat([result.keywords, result.pooled_keywords], how="diagonal")


def _audit(
    predictions: Predictions,
    images: str | Path,
    settings: Settings,
    columns: Columns | None,
    from_captions: bool,
) -> Audit:
    table = predictions if isinstance(predictions, pl.DataFrame) else Path(predictions)
    listed = read_predictions(table, Path(images), columns)
    rows, skipped = split_skipped(with_hashes(listed, settings.runtime.store))
    if skipped.height:
        warnings.warn(f"Skipped as missing or unreadable: {some(skipped['image'])}", stacklevel=3)
    models = Models(settings.runtime, pl.thread_pool_size())
    chosen = choose(rows, settings.captioning, settings.seed, quick=not from_captions)
    captions = caption(chosen, rows, models, settings.captioning)
    clip = settings.encoders[settings.scoring.clip]
    return discover(
        rows,
        captions,
        candidate_keywords(
            captions if from_captions else captions.clear(), rows, settings.keywords
        ),
        models.embeddings(rows, clip),
        settings=settings.scoring,
        max_words=settings.keywords.max_words,
        class_names={},
        clip=clip,
        models=models,
    )


def load_classifier(path: str | Path) -> tuple[Any, Any, list[str]]:
    """A file that `b2t debias` exported: its torch module, its preprocessing and its classes."""
    from b2t.models.blueprints import build_preprocess
    from b2t.models.classifiers.exported import load_exported

    network = load_exported(Path(path))
    return network.module, build_preprocess(network.preprocessing), network.classes or []
