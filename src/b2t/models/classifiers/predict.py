"""Predictions of any kind of classifier, under the data set's own class names."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from b2t.arrays import FloatArray, matrix, unit
from b2t.config import Classifier
from b2t.data.classes import name_outputs, read_class_list, spell_like
from b2t.data.imagenet import clip_templates
from b2t.errors import B2TError
from b2t.models.cached import Files, Models
from b2t.models.names import is_architecture, is_function, side_files
from b2t.store import file_digest

if TYPE_CHECKING:
    from b2t.models.engine import Engine
    from b2t.models.networks import Network


class StoredClassifier:
    """A network whose class list and outputs go through the store. It loads only if needed."""

    def __init__(self, classifier: Classifier, models: Models) -> None:
        self.classifier, self.models = classifier, models
        name = str(classifier.model)
        if is_architecture(classifier):
            library = "timm" if name.startswith("timm/") else "torchvision"
            self.pinned, identity = (
                None,
                {"model": name, "revision": f"{library} {version(library)}"},
            )
            models.used[name] = identity["revision"]
        else:
            self.pinned = models.pin(name)
            identity = self.pinned.identity
        sides = [_content(side) for side in side_files(classifier)]
        self.recipe: dict[str, Any] = {**identity, "with": sides}
        self.network = cache(self.load)

    def load(self) -> "Network":
        from b2t.models.classifiers.load import load_classifier

        return load_classifier(self.classifier, self.pinned)

    def classes(self) -> list[str]:
        return self.models.recall("classes", self.recipe, lambda: self.network().classes)

    def is_zero_shot(self) -> bool:
        pinned = self.pinned
        return (
            pinned is not None
            and not Path(pinned.name).is_file()
            and pinned.library() == "open_clip"
        )

    def logits(self, images: pl.DataFrame) -> FloatArray:
        def compute(files: Files, engine: "Engine") -> Iterator[FloatArray]:
            for batch in self.network().run("Predicting", files, engine):
                yield _checked(batch, self.network().classes or [])

        return matrix(self.models.per_image("logits", self.recipe, images, compute))


def predict(
    classifier: Classifier, images: pl.DataFrame, names: Mapping[str, str], models: Models
) -> pl.Series:
    """One class name per image. `names` has every label of the data set, and how it reads."""
    model = str(classifier.model)
    if is_function(model):
        return _predict_by_function(classifier, images, list(names), models)
    stored = StoredClassifier(classifier, models)
    if stored.is_zero_shot():
        outputs = list(names)
        texts = models.prompt_ensembles(list(names.values()), clip_templates(), model)
        scores: FloatArray = matrix(models.embeddings(images, model)["embedding"]) @ unit(texts).T
    else:
        # Before the long part, so that a mismatch shows at once.
        outputs = name_outputs(stored.classes(), list(names))
        scores = stored.logits(images)
    return _best(scores, outputs, list(names), classifier.restrict_classes)


def _predict_by_function(
    classifier: Classifier, images: pl.DataFrame, labels: list[str], models: Models
) -> pl.Series:
    from b2t.models.classifiers.function import answers, imported
    from b2t.models.engine import Engine

    classes = read_class_list(classifier.classes) if classifier.classes else None
    with imported(str(classifier.model), classifier.run_in) as function:
        classes = classes or [str(name) for name in getattr(function, "classes", [])]
        outputs = name_outputs(classes, labels) if classes else []
        rows = answers(
            function, images.select("path", "sha256").rows(), Engine(models.runtime, models.threads)
        )
    if isinstance(rows[0], str):
        return spell_like(pl.Series(rows), labels, str(classifier.model))
    if not outputs:
        raise B2TError(
            "Your function returns numbers. Name them with --classes, or return class names."
        )
    numbers = np.array(rows)
    if numbers.ndim == 1 and numbers.dtype.kind == "i" and set(numbers) <= set(range(len(outputs))):
        return pl.Series(outputs).gather(numbers)
    return _best(
        _checked(numbers.reshape(len(rows), -1), outputs),
        outputs,
        labels,
        classifier.restrict_classes,
    )


def _checked(scores: FloatArray, classes: list[str]) -> FloatArray:
    if scores.shape[1] != len(classes):
        raise B2TError(
            f"The model gives {scores.shape[1]} scores per image, but {len(classes)} classes are "
            "named. It must give one score per class."
        )
    if np.isnan(scores).any():
        raise B2TError("The model's scores hold NaN. Check its weights and preprocessing.")
    return scores


def _best(scores: FloatArray, outputs: list[str], labels: list[str], restrict: bool) -> pl.Series:
    allowed = np.isin(outputs, labels) | (not restrict)
    return pl.Series(outputs).gather(np.where(allowed, scores, -np.inf).argmax(axis=1))


def _content(name: str) -> str:
    return file_digest(Path(name)) if os.path.isfile(name) else name  # noqa: PTH113
