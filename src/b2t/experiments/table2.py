"""Table 2: zero-shot accuracy under a distribution shift, with and without the keywords."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from b2t.arrays import indices, matrix, unit
from b2t.data.imagenet import clip_templates
from b2t.methods.metrics import accuracy_table
from b2t.models.cached import Models


def shift_table(
    prompts: pl.DataFrame, test: pl.DataFrame, clips: Mapping[str, str], models: Models, seed: int
) -> pl.DataFrame:
    """Every class of `prompts` competes, also those that the shifted images lack."""
    labels = sorted(set(prompts["label"]))
    truth, tables = indices(test["label"], labels), []
    for name, clip in clips.items():
        vectors = matrix(models.embeddings(test, clip)["embedding"])
        for row, templates in (("base", ["a photo of a {}."]), ("80_prompt", clip_templates())):
            correct = {}
            for method, title in (("base", row), ("b2t_pos", f"{row}_b2t_pos")):
                chosen = prompts.filter(method=method).sort("label", maintain_order=True)
                texts = models.prompt_ensembles(chosen["prompt"].to_list(), templates, clip)
                weights = unit(texts.reshape(len(labels), -1, texts.shape[1]).mean(axis=1))
                correct[title] = np.argmax(vectors @ weights.T, axis=1) == truth
            table = accuracy_table(correct, test.with_columns(label=pl.lit("")), test.clear(), seed)
            tables.append(table.select("method", "^average.*$", clip=pl.lit(name)))
    return pl.concat(tables)
