"""The features that a classifier's last layer sees, for fitting a new one."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from b2t.arrays import FloatArray
from b2t.config import Classifier
from b2t.methods.heads import Head
from b2t.models.cached import Files, Models
from b2t.models.classifiers.predict import StoredClassifier
from b2t.models.names import is_function, is_onnx

if TYPE_CHECKING:
    from b2t.models.engine import Engine
    from b2t.models.networks import Network


class Backbone:
    """The audited network up to its last layer. Where b2t cannot reach that, `fallback` serves."""

    def __init__(self, classifier: Classifier, fallback: str, models: Models) -> None:
        self.models, self.name = models, fallback
        self.audited: StoredClassifier | None = None
        model = classifier.model
        if model and not is_function(model) and not is_onnx(model):
            stored = StoredClassifier(classifier, models)
            if stored.is_zero_shot():
                self.name = model
            elif self._last_layer(stored):
                self.name, self.audited = model, stored

    def _last_layer(self, stored: StoredClassifier) -> str:
        def find() -> str:
            from b2t.models.classifiers.exported import last_layer

            return last_layer(stored.load()) or ""

        return self.models.recall("last_layers", stored.recipe, find)

    def features(self, images: pl.DataFrame) -> pl.DataFrame:
        """`image` and `embedding`."""
        if (stored := self.audited) is None:
            return self.models.embeddings(images, self.name)

        def compute(files: Files, engine: "Engine") -> Iterator[FloatArray]:
            from torch import nn

            network = stored.load()
            network.module.set_submodule(self._last_layer(stored), nn.Identity())
            return (
                batch.astype(np.float16)
                for batch in network.run("Extracting features", files, engine)
            )

        return images.select(
            "image", embedding=self.models.per_image("features", stored.recipe, images, compute)
        )

    def export(self, head: Head, classes: list[str], path: Path) -> None:
        from b2t.models.classifiers.exported import export
        from b2t.models.networks import load_encoder

        network: Network = (
            self.audited.load() if self.audited else load_encoder(self.models.pin(self.name))
        )
        export(network, head, classes, path)
