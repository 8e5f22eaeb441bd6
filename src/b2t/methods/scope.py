"""How well each significant keyword of a class describes its errors."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from b2t.arrays import BoolArray, FloatArray, IntArray, Vectors, blockwise, indices
from b2t.methods.kinds import names_a_class
from b2t.methods.lexicon import Lexicon, shows
from b2t.methods.mentions import mention_share
from b2t.methods.significance import Strata, p_values

# These were set on the cases of benchmarks/planted.py.
BACKED = 0.33  # Share of its gallery's captions from which a word joins a finding's names.
PROMINENT = 2  # What a word needs on its gallery to count as visible without captions,
STANDS_OUT = 1  # and by how much it must exceed the correct images there.
CAPTION_WORTH = 4  # In prominence, if all the gallery's captions say the word.
FULLY_PROMINENT = 2.5  # Past this, a word is no more visible, only more generic.
GALLERY = 12


class Scope:
    """One class, or all together, with the significant keywords that no finding holds yet."""

    def __init__(
        self,
        label: str | None,
        rows: pl.DataFrame,
        vectors: Vectors,
        keywords: pl.DataFrame,
        names: Mapping[str, str],
        lexicon: Lexicon,
    ) -> None:
        self.label, self.rows = label, rows
        self.positions: IntArray = rows["row"].to_numpy()
        self.wrong: BoolArray = rows["wrong"].to_numpy()
        self.classes = indices(rows["label"], sorted(set(rows["label"])))
        self.words: list[str] = keywords["keyword"].to_list()
        own = [names[label] for label in rows["label"].unique()]
        self.is_context = [not names_a_class(word, own, lexicon) for word in self.words]
        self.q_values = keywords["q_value"].to_numpy()
        self.prominence = blockwise(
            partial(lexicon.prominence, words=self.words), vectors, self.positions
        )
        self._sizes = np.bincount(self.classes)
        self.free = np.ones(len(self.words), dtype=bool)
        self.visible = [self.is_visible(word) for word in range(len(self.words))]

    def centred(self, word: int) -> FloatArray:
        """A word's prominence, less its mean in each image's class."""
        column = self.prominence[:, word]
        return column - (np.bincount(self.classes, column) / self._sizes)[self.classes]

    def class_mean(self, values: FloatArray | BoolArray, among: BoolArray) -> FloatArray:
        """For each image, the mean of `values` over the images `among` its class."""
        counts = np.bincount(self.classes, among)
        return (np.bincount(self.classes, values * among) / np.maximum(counts, 1))[self.classes]

    def excess(self, shown: BoolArray) -> FloatArray:
        """Per image shown: its error, less the error rate of the rest of its class."""
        comparable = self.class_mean(~shown, np.ones_like(shown)) > 0
        return (self.wrong - self.class_mean(self.wrong, ~shown)) * shown * comparable

    def p_values(self, measure: FloatArray, among: BoolArray) -> FloatArray:
        return p_values(measure, Strata.of(self.classes, self.wrong, among))

    def gallery(self, word: int) -> IntArray:
        """The errors that show a word most clearly."""
        column = self.prominence[:, word]
        errors = np.flatnonzero(self.wrong & shows(column))
        return errors[np.argsort(-column[errors])[:GALLERY]]

    def lift(self, word: int, images: IntArray) -> float:
        """How much more prominent a word is on `images` than on the correct ones."""
        centred = self.centred(word)
        return float(centred[images].mean() - centred[~self.wrong].mean())

    def mentioned(self, word: int, images: IntArray) -> float:
        return mention_share(
            self.words[word], self.rows["caption"].gather(images).drop_nulls().to_list()
        )

    def is_visible(self, word: int) -> bool:
        """The word fits its gallery and stands out on it, or the gallery's captions say it."""
        if not len(images := self.gallery(word)):
            return False
        margin = min(
            float(self.prominence[images, word].mean()) - PROMINENT,
            self.lift(word, images) - STANDS_OUT,
        )
        return margin + CAPTION_WORTH * self.mentioned(word, images) >= 0

    def is_backed(self, word: int) -> bool:
        """Captions say the word, and not just because it is what the class is called."""
        return self.is_context[word] and self.mentioned(word, self.gallery(word)) >= BACKED

    def fit(self, word: int, left: BoolArray) -> float:
        """How well a word would name the errors `left`, judged on the half that it fits best."""
        errors = np.flatnonzero(self.wrong & left)
        half = errors[np.argsort(-self.centred(word)[errors])[: max(3, len(errors) // 2)]]
        seen = np.clip(self.prominence[half, word].mean(), 0, FULLY_PROMINENT)
        return self.lift(word, errors) * float(
            1 + seen + CAPTION_WORTH * self.mentioned(word, half)
        )
