"""b2t in a notebook: no workflow and no result files, but the same store and the same numbers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from b2t.captioning import caption
from b2t.config import Settings, load_settings
from b2t.data.index import with_hashes
from b2t.data.predictions import read_predictions
from b2t.discovery import Audit, discover
from b2t.locations import DEFAULTS
from b2t.methods.keywords import candidate_keywords
from b2t.models.cached import Models

Predictions = pl.DataFrame | str | Path


def audit(
    predictions: Predictions, images: str | Path = ".", config: Mapping[str, Any] | None = None
) -> Audit:
    """Caption the errors, test every keyword and fold the findings.

    `predictions` is a table, or its file, with `image`, `label` and `prediction`. Paths in it
    are absolute or relative to `images`. `config` overrides config/config.yaml.
    """
    return _audit(predictions, images, load_settings(DEFAULTS, config or {}), from_captions=True)


def score_keywords(
    keywords: Sequence[str],
    predictions: Predictions,
    images: str | Path = ".",
    config: Mapping[str, Any] | None = None,
) -> pl.DataFrame:
    """Score and test just these keywords, without a captioner. Pooled rows have a null label."""
    only = {"scoring": {"vocabulary": False, "extra_vocabulary": [], "hypotheses": keywords}}
    result = _audit(
        predictions, images, load_settings(DEFAULTS, config or {}, only), from_captions=False
    )
    return pl.concat([result.keywords, result.pooled_keywords], how="diagonal")


def _audit(
    predictions: Predictions, images: str | Path, settings: Settings, from_captions: bool
) -> Audit:
    table = predictions if isinstance(predictions, pl.DataFrame) else Path(predictions)
    rows = with_hashes(read_predictions(table, Path(images)))
    models = Models(settings.runtime, pl.thread_pool_size())
    wanted = rows if from_captions or rows["caption"].is_not_null().any() else rows.clear()
    captions = caption(wanted, models, settings.captioning, settings.seed)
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
