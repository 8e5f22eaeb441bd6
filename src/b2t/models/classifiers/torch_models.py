"""Classifiers from timm, torchvision and transformers, each with its own preprocessing."""

from pathlib import Path

from torch import nn

from b2t.config import Classifier
from b2t.data.imagenet import imagenet_names
from b2t.errors import B2TError
from b2t.models.hub import Pinned
from b2t.models.loading import from_pretrained
from b2t.models.networks import (
    Network,
    Output,
    timm_module,
    timm_preprocess,
    transformers_preprocess,
)


def from_repository(pinned: Pinned) -> Network:
    """A timm or transformers model, from the hub or a folder."""
    if pinned.library() == "timm":
        module = timm_module(pinned)
        config = module.pretrained_cfg
        names = config.get("label_names") or (
            list(imagenet_names()) if module.num_classes == 1000 else None
        )
        return Network(module, timm_preprocess(config), names)
    from transformers import AutoModelForImageClassification

    folder = pinned.weights_folder()
    model = from_pretrained(AutoModelForImageClassification, folder, dtype="float32")
    names = [name for _, name in sorted(model.config.id2label.items())]
    return Network(Output(model, "logits"), transformers_preprocess(folder), names)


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
    if library == "timm":
        import timm

        module = timm.create_model(name, num_classes=len(classes))
        preprocess = timm_preprocess(module.pretrained_cfg)
    else:
        from torchvision import models

        name, _, variant = name.partition(".")
        published = models.get_model_weights(name)[variant or "DEFAULT"]
        module = models.get_model(
            name, weights=None if classifier.weights else published, num_classes=len(classes)
        )
        preprocess = published.transforms()
    if classifier.weights:
        _load_weights(module, classifier.weights)
    return Network(module, preprocess, classes)


def _load_weights(module: nn.Module, weights: Path) -> None:
    from timm.models import load_state_dict

    # Unwraps training checkpoints, and reads tensors only: no code in the file runs.
    module.load_state_dict(load_state_dict(str(weights), use_ema=False, weights_only=True))
