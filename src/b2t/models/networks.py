"""Image networks from timm, transformers and open_clip, behind one interface."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from b2t.arrays import FloatArray
from b2t.data.decode import ENOUGH_PIXELS, decode
from b2t.models.blueprints import Blueprint, Output, build_preprocess, timm_preprocessing
from b2t.models.cached import Files
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import from_pretrained, loading

PixelLoader = Callable[[Files], torch.Tensor]


@dataclass
class Network:
    """A module that maps a batch of preprocessed images to one vector each."""

    module: nn.Module
    preprocessing: Blueprint
    architecture: Blueprint | None = None  # None if it cannot be rebuilt.
    classes: list[str] | None = None

    def ready(self, engine: Engine) -> tuple[PixelLoader, Callable[[torch.Tensor], torch.Tensor]]:
        """How to load a batch and how to run it. Changes the module for good: its precision,
        and batch norms folded away.
        """
        module = engine.place(self.module)
        return pixel_loader(self.preprocessing, engine.exact), lambda pixels: module(
            engine.pixels(pixels)
        )

    def run(self, title: str, files: Files, engine: Engine) -> Iterator[FloatArray]:
        prepare, forward = self.ready(engine)
        return engine.map(
            title, files, prepare, lambda pixels: forward(pixels).float().cpu().numpy(), 8
        )


def pixel_loader(preprocessing: Blueprint, exact: bool) -> PixelLoader:
    preprocess, at_least = build_preprocess(preprocessing), None if exact else ENOUGH_PIXELS
    return lambda batch: torch.stack([preprocess(decode(*file, at_least)) for file in batch])


def load_encoder(pinned: Pinned) -> Network:
    """The model up to its features, without any classification layer."""
    with loading(pinned.name):
        library = pinned.library()
        if library == "open_clip":
            from b2t.models.clip import Clip

            visual = Clip(pinned).model.visual
            config = json.loads(
                (pinned.folder("*config.json") / "open_clip_config.json").read_bytes()
            )["model_cfg"]
            config.pop("custom_text", None)
            return Network(
                visual,
                {"library": library, "config": visual.preprocess_cfg},
                {"library": library, "config": config},
            )
        if library == "timm":
            network = timm_network(pinned)
            module: Any = network.module
            module.reset_classifier(0)
            return network
        from transformers import AutoModel

        folder = pinned.weights_folder()
        return Network(
            Output(from_pretrained(AutoModel, folder), "pooler_output"),
            transformers_preprocessing(folder),
        )


def timm_network(pinned: Pinned) -> Network:
    import timm

    folder = pinned.weights_folder()
    module = timm.create_model(f"local-dir:{folder}", pretrained=True)
    saved = json.loads((folder / "config.json").read_bytes())
    config = {
        "model_name": saved["architecture"],
        "pretrained_cfg": saved.get("pretrained_cfg"),
        **saved.get("model_args", {}),
    }
    return Network(
        module, timm_preprocessing(module.pretrained_cfg), {"library": "timm", "config": config}
    )


def transformers_preprocessing(folder: Path) -> Blueprint:
    from transformers import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    return {"library": "transformers", "config": json.loads(processor.to_json_string())}
