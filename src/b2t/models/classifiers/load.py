"""From a classifier's config entry to a network that knows its classes."""

import dataclasses
from pathlib import Path
from typing import Any

from b2t.config import Classifier
from b2t.config_files import read_layer
from b2t.data.classes import read_class_list
from b2t.errors import B2TError, some
from b2t.models.blueprints import Blueprint, timm_preprocessing
from b2t.models.classifiers.torch_models import from_architecture, from_repository
from b2t.models.hub import Pinned
from b2t.models.loading import loading
from b2t.models.names import is_onnx
from b2t.models.networks import Network

PREPROCESS_KEYS = {"input_size", "crop_pct", "crop_mode", "interpolation", "mean", "std"}


def load_classifier(classifier: Classifier, pinned: Pinned | None) -> Network:
    """`pinned` is None for a bare architecture. The user's classes and preprocessing come first."""
    name = str(classifier.model)
    classes = read_class_list(classifier.classes) if classifier.classes else None
    with loading(name):
        preprocessing = _chosen_preprocessing(classifier.preprocess)
        if pinned is None:
            network = from_architecture(classifier, classes)
        elif is_onnx(name):
            from b2t.models.classifiers.onnx_file import Session, from_onnx

            session = Session(Path(name))
            preprocessing = _chosen_preprocessing(classifier.preprocess, session.input_size)
            network = from_onnx(session, Path(name), preprocessing)
        elif Path(name).is_file():
            if not name.endswith(".safetensors"):
                raise B2TError(
                    f"{name} is no .onnx file or b2t export. For weights, name their architecture "
                    "with --model, and the file with --weights."
                )
            from b2t.models.classifiers.exported import load_exported

            network = load_exported(Path(name))
        else:
            network = from_repository(pinned)
    if not (classes := classes or network.classes):
        raise B2TError(f"{name} does not say what its outputs are. Name them with --classes.")
    return dataclasses.replace(
        network, classes=classes, preprocessing=preprocessing or network.preprocessing
    )


def _chosen_preprocessing(
    name: str | dict[str, Any] | None, input_size: list[int] | None = None
) -> Blueprint | None:
    if name is None:
        return None
    if isinstance(name, str) and name != "imagenet" and not Path(name).is_file():
        raise B2TError(
            f"{name} does not exist. Preprocessing is 'imagenet' or a YAML or JSON file."
        )
    stated = (
        name if isinstance(name, dict) else {} if name == "imagenet" else read_layer(Path(name))
    )
    if unknown := set(stated) - PREPROCESS_KEYS:
        raise B2TError(
            f"{name} has unknown keys {some(sorted(unknown))}; it may have "
            f"{some(sorted(PREPROCESS_KEYS))}."
        )
    return timm_preprocessing(
        {"input_size": input_size or [3, 224, 224], "interpolation": "bilinear"} | stated
    )
