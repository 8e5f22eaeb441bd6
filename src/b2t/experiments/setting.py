"""What every debiasing experiment starts from: images, their CLIP embeddings and the contexts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from b2t.arrays import BoolArray, FloatArray, IntArray, indices, vectors_of
from b2t.config import Context, Groups
from b2t.discovery import lexicon_of
from b2t.methods.contexts import Detector, context_names, merge_contexts
from b2t.methods.effects import balancing_weights, group_ids
from b2t.methods.lexicon import Lexicon
from b2t.models.cached import Models


@dataclass
class Setting:
    """Nothing here reads the `group` column."""

    labels: list[str]
    embeddings: pl.DataFrame
    contexts: list[Context]
    settings: Groups
    template: str
    clip: str
    models: Models

    @cached_property
    def lexicon(self) -> Lexicon:
        words = [word for context in self.contexts for word in (*context.words, *context.against)]
        return lexicon_of(words, self.template, self.clip, self.models)

    def vectors(self, rows: pl.DataFrame) -> FloatArray:
        return vectors_of(rows, self.embeddings)

    def classes(self, rows: pl.DataFrame) -> IntArray:
        return indices(rows["label"], self.labels)

    def merged(self, rows: pl.DataFrame) -> list[Context]:
        return merge_contexts(
            self.contexts, self.vectors(rows), self.classes(rows), self.lexicon, self.settings
        )

    def detector(self, rows: pl.DataFrame) -> Detector:
        return Detector.fit(
            self.contexts, self.vectors(rows), self.classes(rows), self.lexicon, self.settings
        )

    def groups(self, rows: pl.DataFrame, detector: Detector) -> pl.DataFrame:
        """Each image's `context`, the `weight` that balances the groups, and what is `present`."""
        classes = self.classes(rows)
        present = detector.given_class(self.vectors(rows), classes) > 0.5
        return rows.select(
            "image",
            "label",
            context=pl.Series(context_names(self.contexts, present)),
            weight=pl.Series(balancing_weights(group_ids(classes, present))),
            present=pl.Series(present.tolist(), dtype=pl.List(pl.Boolean)),
        )


def presence(groups: pl.DataFrame) -> BoolArray:
    """The `present` column as a matrix of images by contexts."""
    return np.array(groups["present"].to_list(), dtype=bool)


def contexts_table(contexts: list[Context]) -> pl.DataFrame:
    return pl.DataFrame(
        [context.params() for context in contexts],
        schema=dict.fromkeys(("words", "against"), pl.List(pl.String)),
    )
