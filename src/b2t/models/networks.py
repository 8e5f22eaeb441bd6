"""Image networks from timm, transformers and open_clip, behind one interface."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import nn

from b2t.arrays import FloatArray
from b2t.data.decode import decode
from b2t.models.engine import Engine, fold_batch_norms
from b2t.models.hub import Pinned
from b2t.models.loading import from_pretrained, loading

Preprocess = Callable[[Image.Image], torch.Tensor]


@dataclass
class Network:
    """A module that maps a batch of preprocessed images to one vector each."""

    module: nn.Module
    preprocess: Preprocess
    classes: list[str] | None = None

    def run(
        self, title: str, files: Sequence[tuple[str, str]], engine: Engine
    ) -> Iterator[FloatArray]:
        module = engine.place(fold_batch_norms(self.module))

        def prepare(batch: Sequence[tuple[str, str]]) -> torch.Tensor:
            return torch.stack([self.preprocess(decode(*file)) for file in batch])

        def infer(batch: torch.Tensor) -> FloatArray:
            return module(engine.pixels(batch)).float().cpu().numpy()

        return engine.map(title, files, prepare, infer, 8)


def load_encoder(pinned: Pinned) -> Network:
    """The model up to its features, without any classification layer."""
    with loading(pinned.name):
        library = pinned.library()
        if library == "open_clip":
            from b2t.models.clip import Clip

            clip = Clip(pinned)
            return Network(clip.model.visual, clip.preprocess)
        if library == "timm":
            module = timm_module(pinned)
            module.reset_classifier(0)
            return Network(module, timm_preprocess(module.pretrained_cfg))
        from transformers import AutoModel

        folder = pinned.weights_folder()
        return Network(
            Output(from_pretrained(AutoModel, folder), "pooler_output"),
            transformers_preprocess(folder),
        )


def timm_module(pinned: Pinned) -> Any:
    import timm

    return timm.create_model(f"local-dir:{pinned.weights_folder()}", pretrained=True)


def timm_preprocess(config: dict[str, Any]) -> Preprocess:
    """Resize, crop and normalise. Keys that `config` lacks take ImageNet's usual values."""
    import timm

    return timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=config))


def transformers_preprocess(folder: Path) -> Preprocess:
    from transformers import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    return lambda image: processor(image, return_tensors="pt")["pixel_values"][0]


class Output(nn.Module):
    """One field of a transformers model's output."""

    def __init__(self, model: nn.Module, field: str) -> None:
        super().__init__()
        self.model, self.field = model, field

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=pixels)[self.field].flatten(1)
