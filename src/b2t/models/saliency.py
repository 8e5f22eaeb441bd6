"""Grad-CAM (Selvaraju et al., 2017): where a classifier looks for its top class."""

from collections.abc import Iterator
from typing import Any

import torch

from b2t.arrays import FloatArray
from b2t.errors import B2TError
from b2t.models.cached import Files
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading
from b2t.models.networks import pixel_loader, timm_network


def grad_cam(pinned: Pinned, files: Files, engine: Engine) -> Iterator[FloatArray]:
    """One square map per image, flattened. It spans the whole image, which is not cropped."""
    with loading(pinned.name):
        network = timm_network(pinned)
    module: Any = engine.place(network.module).requires_grad_(False)
    whole = network.preprocessing["config"] | {"crop_mode": "squash", "crop_pct": 1.0}

    def infer(pixels: torch.Tensor) -> FloatArray:
        features = module.forward_features(engine.pixels(pixels))
        if features.ndim != 4 or features.shape[1] != module.num_features:
            raise B2TError(
                f"captioning.parts_model must be convolutional, which {pinned.name} is not."
            )
        with torch.inference_mode(False), torch.enable_grad():
            features = features.clone().requires_grad_()
            (slope,) = torch.autograd.grad(
                module.forward_head(features).amax(dim=1).sum(), features
            )
        heat = (slope.mean(dim=(2, 3), keepdim=True) * features).sum(dim=1).relu()
        return heat.flatten(1).float().detach().cpu().numpy()

    return engine.map(
        "Finding parts",
        files,
        pixel_loader({"library": "timm", "config": whole}, engine.exact),
        infer,
        8,
    )
