"""Model outputs through the store.

torch and the model libraries take seconds to import, so each is imported only once a value
turns out to be missing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from b2t.arrays import FloatArray, matrix, unit
from b2t.config import Runtime
from b2t.models.hub import Pinned, pin
from b2t.store import Shelf

if TYPE_CHECKING:
    from b2t.models.engine import Engine
    from b2t.models.networks import Network

Item = TypeVar("Item")
Files = Sequence[tuple[str, str]]

# Raise a stage's number when the same input and settings would give another value.
STAGE_VERSIONS = {
    "captions": 1,
    "image_embeddings": 1,
    "text_embeddings": 1,
    "logits": 1,
    "classes": 1,
    "last_layers": 1,
    "features": 1,
    "checkpoints": 1,
    "prompt_ensembles": 1,
    "saliency": 1,
    "generated": 1,
    "latents": 1,
    "sd_distances": 1,
    "tiny_pipelines": 1,
}
# These stay in float32. An audited model must make its own errors, and a prompt's rounding
# error shifts every image the same way instead of averaging out. An SD score is a difference of
# about 0.003 per element, which half precision would round away. Packed layers have no gradient.
EXACT_STAGES = (
    "logits",
    "text_embeddings",
    "prompt_ensembles",
    "saliency",
    "latents",
    "sd_distances",
)


class Models:
    def __init__(self, runtime: Runtime, threads: int) -> None:
        self.runtime, self.threads = runtime, threads
        self.used: dict[str, str] = {}
        self._encoder: dict[Pinned, Network] = {}  # The last one: steering needs it every round.

    def pin(self, name: str) -> Pinned:
        pinned = pin(name, self.runtime.store)
        self.used[pinned.name] = pinned.revision
        return pinned

    def embeddings(self, images: pl.DataFrame, encoder: str) -> pl.DataFrame:
        """`image` and its `embedding`, a unit vector."""
        pinned = self.pin(encoder)

        def compute(files: Files, engine: "Engine") -> Iterator[FloatArray]:
            from b2t.models.networks import load_encoder

            if pinned not in self._encoder:
                self._encoder = {pinned: load_encoder(pinned)}
            batches = self._encoder[pinned].run(f"Embedding ({pinned.name})", files, engine)
            return (unit(batch).astype(np.float16) for batch in batches)

        vectors = self.per_image("image_embeddings", pinned.identity, images, compute)
        return images.select("image", embedding=vectors)

    def text_embeddings(self, texts: Sequence[str], clip: str) -> FloatArray:
        """One unit vector per text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        pinned = self.pin(clip)

        def compute(missing: Sequence[str], engine: "Engine") -> Iterator[FloatArray]:
            from b2t.models.clip import load_clip

            return load_clip(pinned).embed_texts(missing, engine)

        order = sorted(range(len(texts)), key=texts.__getitem__)
        ordered = [texts[position] for position in order]
        vectors = self.fetch("text_embeddings", pinned.identity, ordered, ordered, compute)
        return matrix(vectors)[np.argsort(order)]

    def prompt_ensembles(
        self, prompts: Sequence[str], templates: Sequence[str], clip: str
    ) -> FloatArray:
        """Per prompt, the mean of its unit embeddings in all templates.

        Only the means are stored: ImageNet's classes with 20 keywords make 1.7 million texts.
        """
        pinned = self.pin(clip)

        def compute(missing: Sequence[str], engine: "Engine") -> Iterator[FloatArray]:
            from b2t.models.clip import load_clip

            return load_clip(pinned).embed_ensembles(missing, templates, engine)

        recipe = pinned.identity | {"templates": list(templates)}
        return matrix(self.fetch("prompt_ensembles", recipe, prompts, prompts, compute))

    def embedder(self, clip: str) -> Callable[[Sequence[str]], FloatArray]:
        return lambda texts: self.text_embeddings(texts, clip)

    def per_image(
        self,
        stage: str,
        recipe: dict[str, Any],
        images: pl.DataFrame,
        compute: Callable[[Files, "Engine"], Iterable[Any]],
    ) -> pl.Series:
        files = images.select("path", "sha256").rows()
        return self.fetch(stage, recipe, images["sha256"].to_list(), files, compute)

    def recall(self, stage: str, recipe: dict[str, Any], compute: Callable[[], Any]) -> Any:
        """One fact about a model, so that it need not be loaded just to be asked."""
        return self.fetch(stage, recipe, [stage], [None], lambda *_: [[compute()]]).to_list()[0]

    def fetch(
        self,
        stage: str,
        recipe: dict[str, Any],
        keys: Sequence[str],
        items: Sequence[Item],
        compute: Callable[[Sequence[Item], "Engine"], Iterable[Any]],
    ) -> pl.Series:
        recipe = recipe | {"stage_version": STAGE_VERSIONS[stage]}
        shelf = Shelf(self.runtime.store, stage, recipe, self.runtime.flush_seconds)

        def compute_missing(positions: list[int]) -> Iterator[pl.Series]:
            from b2t.models.engine import Engine

            engine = Engine(self.runtime, self.threads, exact=stage in EXACT_STAGES)
            shelf.notes["precision"] = engine.precision
            return map(pl.Series, compute([items[position] for position in positions], engine))

        return shelf.fetch(keys, compute_missing)
