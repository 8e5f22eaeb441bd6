"""Words as CLIP sees them: how well each fits an image, and how close two are in meaning."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from b2t.arrays import BoolArray, FloatArray, unit

EmbedTexts = Callable[[Sequence[str]], FloatArray]


class Lexicon:
    """`reference` is a broad, fixed word list: the yardstick that any one word is held against."""

    def __init__(self, words: Iterable[str], reference: Sequence[str], template: str, embed: EmbedTexts) -> None:
        known = sorted({*words, *reference})
        self._position = {word: position for position, word in enumerate(known)}
        self._vectors = embed([template.replace("{}", word) for word in known])
        self._reference = self.vectors(reference)

    def vectors(self, words: Iterable[str]) -> FloatArray:
        return self._vectors[[self._position[word] for word in words]]

    def similarity(self, images: FloatArray, words: Iterable[str]) -> FloatArray:
        """Cosine similarity times 100, images by words."""
        return 100 * images @ self.vectors(words).T

    def prominence(self, images: FloatArray, words: Iterable[str]) -> FloatArray:
        """By how many standard deviations a word fits an image better than the reference words.

        Blurred images and drawings are closer to every text at once, which says nothing about
        any one word. This takes that level out.
        """
        yardstick = 100 * images @ self._reference.T
        level, spread = yardstick.mean(axis=1, keepdims=True), yardstick.std(axis=1, keepdims=True)
        return (self.similarity(images, words) - level) / spread

    def kinship(self, words: Iterable[str], others: Iterable[str]) -> FloatArray:
        """Cosine similarity of meanings, without what all prompts share: 0 for unrelated words."""
        centre = self._reference.mean(axis=0)
        return unit(self.vectors(words) - centre) @ unit(self.vectors(others) - centre).T


def shows(prominence: FloatArray) -> BoolArray:
    """The one rule for "this image shows it", per column.

    The prominence must be positive, and past halfway from the lower quartile of these images to
    the mean of their clearest 2% (at least three).
    """
    clearest = np.sort(prominence, axis=0)[-max(3, len(prominence) // 50) :].mean(axis=0)
    halfway = (np.percentile(prominence, 25, axis=0) + clearest) / 2
    return prominence > np.maximum(halfway, 0)
