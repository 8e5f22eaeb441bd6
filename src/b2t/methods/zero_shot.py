"""CLIP's zero-shot classifier, from an ensemble of prompts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from b2t.arrays import FloatArray, unit
from b2t.methods.lexicon import EmbedTexts


def ensemble(prompts: Sequence[str], templates: Sequence[str], embed: EmbedTexts) -> FloatArray:
    """Per prompt, the mean of its unit embeddings in all templates."""
    texts = [template.replace("{}", prompt) for prompt in prompts for template in templates]
    return embed(texts).reshape(len(prompts), len(templates), -1).mean(axis=1)


def class_vectors(
    prompts: pl.DataFrame, labels: Sequence[str], templates: Sequence[str], embed: EmbedTexts
) -> dict[str, FloatArray]:
    """Per method, one unit vector per label: the mean over its prompts (Section 2.1)."""
    vectors = ensemble(prompts["prompt"].to_list(), templates, embed)
    rows = prompts.with_row_index().group_by("method", "label").agg("index")
    means = {
        (method, label): vectors[index].mean(axis=0) for method, label, index in rows.iter_rows()
    }
    return {
        method: unit(np.stack([means[method, label] for label in labels]))
        for method in prompts["method"].unique(maintain_order=True)
    }
