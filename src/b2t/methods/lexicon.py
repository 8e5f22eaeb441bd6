"""Words as CLIP sees them: how well each fits an image, and how close two are in meaning."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from b2t.arrays import BoolArray, FloatArray, unit

EmbedTexts = Callable[[Sequence[str]], FloatArray]

# "a photo of a dark image" alone reads poorly, so prominence averages over these as well.
OTHER_WORDINGS = ("a {}", "{}")


class Lexicon:
    """`reference` is a broad, fixed word list: the yardstick that any one word is held against."""

    def __init__(
        self, words: Iterable[str], reference: Sequence[str], template: str, embed: EmbedTexts
    ) -> None:
        known = sorted({*words, *reference})
        self._position = {word: position for position, word in enumerate(known)}
        texts = [
            wording.replace("{}", word) for wording in (template, *OTHER_WORDINGS) for word in known
        ]
        vectors = embed(texts).reshape(1 + len(OTHER_WORDINGS), len(known), -1)
        self._in_template, self._in_all = vectors[0], unit(vectors.mean(axis=0))
        self._reference = self._rows(reference)

    def _rows(self, words: Iterable[str]) -> list[int]:
        return [self._position[word] for word in words]

    def vectors(self, words: Iterable[str]) -> FloatArray:
        return self._in_all[self._rows(words)]

    def similarity(self, images: FloatArray, words: Iterable[str]) -> FloatArray:
        """Cosine similarity times 100, images by words."""
        return 100 * images @ self._in_template[self._rows(words)].T

    def prominence(self, images: FloatArray, words: Iterable[str]) -> FloatArray:
        """By how many standard deviations a word fits an image better than the reference words.

        Blurred images and drawings are closer to every text at once, which says nothing about
        any one word. This takes that level out.
        """
        yardstick = images @ self._in_all[self._reference].T
        level, spread = yardstick.mean(axis=1, keepdims=True), yardstick.std(axis=1, keepdims=True)
        return (images @ self.vectors(words).T - level) / spread

    def kinship(self, words: Iterable[str], others: Iterable[str]) -> FloatArray:
        """Cosine similarity of meanings, without what all prompts share: 0 for unrelated words."""
        centre = self._in_template[self._reference].mean(axis=0)
        left, right = (
            unit(self._in_template[self._rows(side)] - centre) for side in (words, others)
        )
        return left @ right.T


def showing_level(prominence: FloatArray, absent: FloatArray) -> FloatArray:
    """The one rule for "this image shows it": the prominence that it must exceed, per column.

    That is halfway from the lower quartile of `absent`, of which at least a quarter lack it, to
    the mean of the clearest 2% (at least three), and never below zero.
    """
    clearest = np.sort(prominence, axis=0)[-max(3, len(prominence) // 50) :].mean(axis=0)
    return np.maximum((np.percentile(absent, 25, axis=0) + clearest) / 2, 0)


def shows(prominence: FloatArray) -> BoolArray:
    return prominence > showing_level(prominence, prominence)
