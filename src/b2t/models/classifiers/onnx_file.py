"""Classifiers in ONNX files."""

import json
from pathlib import Path

import onnxruntime
import torch
from torch import nn

from b2t.errors import B2TError
from b2t.models.blueprints import Blueprint
from b2t.models.networks import Network, transformers_preprocessing


class Session(nn.Module):
    """An ONNX graph, called like a torch module."""

    def __init__(self, graph: Path) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        # Idle workers would otherwise spin on the cores that decode images.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self.entry = self.session.get_inputs()[0]
        self.channels_last = self.entry.shape[-1] == 3

    @property
    def input_size(self) -> list[int] | None:
        sides = self.entry.shape[1:3] if self.channels_last else self.entry.shape[2:]
        return [3, *sides] if all(isinstance(side, int) for side in sides) else None

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        pixels = pixels.cpu().permute(0, 2, 3, 1) if self.channels_last else pixels.cpu()
        fixed = self.entry.shape[0] if isinstance(self.entry.shape[0], int) else None
        outputs = []
        for batch in pixels.split(fixed or len(pixels)):
            # A graph exported for one batch size takes no other, so fill up with repeats.
            full = batch[torch.arange(fixed or len(batch)) % len(batch)].contiguous()
            scores = self.session.run(None, {self.entry.name: full.numpy()})[0]
            outputs.append(torch.from_numpy(scores)[: len(batch)].flatten(1))
        return torch.cat(outputs)


def from_onnx(session: Session, graph: Path, preprocessing: Blueprint | None) -> Network:
    """Classes and preprocessing come from Optimum's files beside the graph, where they exist."""
    if preprocessing is None:
        if not graph.with_name("preprocessor_config.json").exists():
            raise B2TError(
                f"{graph} does not say how its images are prepared. Give --preprocess imagenet, "
                "or a file with input_size, crop_pct, mean and std."
            )
        preprocessing = transformers_preprocessing(graph.parent)
    config = graph.with_name("config.json")
    names = json.loads(config.read_bytes()).get("id2label", {}) if config.exists() else {}
    return Network(
        session, preprocessing, None, [names[key] for key in sorted(names, key=int)] or None
    )
