"""Classifiers from timm, torchvision and transformers, each with its own preprocessing."""

import json
from typing import Any

from b2t.config import Classifier
from b2t.data.imagenet import imagenet_names
from b2t.errors import B2TError
from b2t.models.blueprints import Blueprint, Output, build_classifier, timm_preprocessing
from b2t.models.hub import Pinned
from b2t.models.loading import from_pretrained, loading
from b2t.models.networks import Network, timm_network, transformers_preprocessing
from b2t.models.weights import read_weights


def from_repository(pinned: Pinned) -> Network:
    """A timm or transformers model, from the hub or a folder."""
    if pinned.library() == "timm":
        network = timm_network(pinned)
        module: Any = network.module
        imagenet = list(imagenet_names()) if module.num_classes == 1000 else None
        network.classes = module.pretrained_cfg.get("label_names") or imagenet
        return network
    from transformers import AutoModelForImageClassification

    folder = pinned.weights_folder()
    model = from_pretrained(AutoModelForImageClassification, folder, dtype="float32")
    config = json.loads(model.config.to_json_string()) | {"id2label": None, "label2id": None}
    names = [name for _, name in sorted(model.config.id2label.items())]
    return Network(
        Output(model, "logits"),
        transformers_preprocessing(folder),
        {"library": "transformers", "config": config},
        names,
    )


def from_architecture(classifier: Classifier, classes: list[str] | None) -> Network:
    """`timm/NAME` or `torchvision/NAME` with the user's weights, or torchvision's own."""
    library, _, name = str(classifier.model).partition("/")
    if library not in ("timm", "torchvision"):
        raise B2TError(
            "With --weights, the model must be timm/NAME or torchvision/NAME, not "
            f"{classifier.model!r}."
        )
    if classifier.weights and not classes:
        raise B2TError(
            f"{classifier.weights} does not say what its outputs are. Name them with --classes."
        )
    classes = classes or list(imagenet_names())
    module: Any
    if library == "timm":
        architecture = {"library": library, "config": {"model_name": name}}
        module = build_classifier(architecture, len(classes))
        preprocessing = timm_preprocessing(module.pretrained_cfg)
    else:
        from torchvision import models

        published, name = published_weights(name), name.partition(".")[0]
        architecture = {"library": library, "config": {"name": name}}
        module = models.get_model(
            name, weights=None if classifier.weights else published, num_classes=len(classes)
        )
        preprocessing = _torchvision_preprocessing(published.transforms())
    if classifier.weights:
        with loading(str(classifier.weights)):
            module.load_state_dict(read_weights(classifier.weights))
    return Network(module, preprocessing, architecture, classes)


def published_weights(name: str) -> Any:
    """torchvision's, for `resnet50` or `resnet50.IMAGENET1K_V1`."""
    from torchvision.models import get_model_weights

    architecture, _, variant = name.partition(".")
    return get_model_weights(architecture)[variant or "DEFAULT"]


def _torchvision_preprocessing(preset: Any) -> Blueprint:
    crop, resize = preset.crop_size[0], preset.resize_size[0]
    return timm_preprocessing(
        {
            "input_size": [3, crop, crop],
            "crop_pct": crop / (resize + 0.001),  # timm rounds crop / crop_pct down.
            "interpolation": preset.interpolation.value,
            "mean": preset.mean,
            "std": preset.std,
        }
    )
