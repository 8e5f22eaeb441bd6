"""Modules and preprocessing from plain JSON, so that a network can be saved and rebuilt.

Each blueprint has a `library` and that library's own `config`.
"""

from collections.abc import Callable
from typing import Any

import torch
from PIL import Image
from torch import nn
from torch.nn.functional import normalize

Blueprint = dict[str, Any]
Preprocess = Callable[[Image.Image], torch.Tensor]


class Output(nn.Module):
    """One field of a transformers model's output."""

    def __init__(self, model: nn.Module, field: str) -> None:
        super().__init__()
        self.model, self.field = model, field

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=pixels)[self.field].flatten(1)


class Probe(nn.Module):
    """A linear head on CLIP's unit image embeddings."""

    def __init__(self, visual: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        self.visual, self.head = visual, head

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.head(normalize(self.visual(pixels), dim=-1))


def timm_preprocessing(config: dict[str, Any]) -> Blueprint:
    """Resize, crop and normalise. Keys that `config` lacks take ImageNet's usual values."""
    import timm

    return {"library": "timm", "config": timm.data.resolve_data_config(pretrained_cfg=config)}


def build_preprocess(blueprint: Blueprint) -> Preprocess:
    config = blueprint["config"]
    if blueprint["library"] == "timm":
        import timm

        return timm.data.create_transform(**config)
    if blueprint["library"] == "open_clip":
        from open_clip.transform import PreprocessCfg, image_transform_v2

        return image_transform_v2(PreprocessCfg(**config), is_train=False)
    import transformers

    processor = getattr(transformers, config["image_processor_type"]).from_dict(config)
    return lambda image: processor(image, return_tensors="pt")["pixel_values"][0]


def build_classifier(blueprint: Blueprint, classes: int) -> nn.Module:
    """The architecture with untrained weights; the caller must load real ones."""
    config = blueprint["config"]
    if blueprint["library"] == "timm":
        import timm

        return timm.create_model(**config, num_classes=classes)
    if blueprint["library"] == "torchvision":
        from torchvision.models import get_model

        return get_model(**config, num_classes=classes)
    if blueprint["library"] == "open_clip":
        import open_clip

        return Probe(open_clip.CLIP(**config).visual, nn.Linear(config["embed_dim"], classes))
    from transformers import AutoConfig, AutoModelForImageClassification

    described = AutoConfig.for_model(
        **config | {"id2label": {n: str(n) for n in range(classes)}, "label2id": None}
    )
    return Output(
        AutoModelForImageClassification.from_config(described, trust_remote_code=False), "logits"
    )
