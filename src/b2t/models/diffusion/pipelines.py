"""A diffusers pipeline, and what Stable Diffusion 1, 2 and XL have in common."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from PIL import Image

from b2t.errors import B2TError
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading, no_random_weights

Condition = dict[str, torch.Tensor]
# Stable Diffusion 1's. Batches are sized against it.
USUAL_LATENT_AREA = 64 * 64


def load_pipeline(pinned: Pinned, engine: Engine, safety_checker: bool) -> Any:
    """Half precision on a GPU, unless the engine is exact. It is what the models are made for."""
    for library in (diffusers, transformers):
        library.logging.disable_progress_bar()
    reduced = engine.device.type == "cuda" and engine.dtype != torch.float32
    options: dict[str, Any] = {"dtype": torch.float16 if reduced else torch.float32}
    if not safety_checker:
        options |= {"safety_checker": None, "requires_safety_checker": False}
    if pinned.local and _has_only_half_precision(Path(pinned.name)):
        options["variant"] = "fp16"
    with loading(pinned.name), no_random_weights():
        pipeline = diffusers.DiffusionPipeline.from_pretrained(
            pinned.name,
            revision=None if pinned.local else pinned.revision,
            trust_remote_code=False,
            **options,
        )
    pipeline.set_progress_bar_config(disable=True)
    return pipeline.to(engine.device)


def _has_only_half_precision(folder: Path) -> bool:
    """As when someone downloaded just the smaller files."""
    weights = list(folder.glob("*/diffusion_pytorch_model*"))
    return bool(weights) and all(".fp16" in file.name for file in weights)


class StableDiffusion:
    def __init__(self, pipeline: Any, size: int | None) -> None:
        self.pipeline, self.unet, self.vae = pipeline, pipeline.unet, pipeline.vae
        self.is_xl = self.unet.config.addition_embed_type == "text_time"
        if self.is_xl:
            self.vae.float()  # It overflows in float16.
        self.size = size or self.unet.config.sample_size * pipeline.vae_scale_factor
        side = self.size // pipeline.vae_scale_factor
        self.latent_shape = (self.unet.config.in_channels, side, side)
        self._condition = lru_cache(maxsize=256)(self._encode_text)
        self._tokenizing = threading.Lock()  # A fast tokenizer refuses two threads at once.

    def batch_size(self, usual: int, most: int) -> int:
        """`usual` for Stable Diffusion 1's size, fewer for larger images and more for smaller."""
        _, height, width = self.latent_shape
        return min(max(usual * USUAL_LATENT_AREA // (height * width), 1), most)

    def conditions(self, texts: Sequence[str | None]) -> Condition:
        """One row per text. None stands for no text."""
        with self._tokenizing:
            rows = [self._condition(text) for text in texts]
        return {key: torch.cat([row[key] for row in rows]) for key in rows[0]}

    def _encode_text(self, text: str | None) -> Condition:
        # The second of each pair is for no text, which in SDXL is not the empty text.
        encoded = self.pipeline.encode_prompt(
            text or "",
            device=self.unet.device,
            num_images_per_prompt=1,
            do_classifier_free_guidance=text is None,
        )
        states, *pooled = encoded[text is None :: 2]
        if not self.is_xl:
            return {"states": states}
        # The original size, the crop's corner and the target size.
        frame = states.new_tensor([[self.size, self.size, 0, 0, self.size, self.size]])
        return {"states": states, "text_embeds": pooled[0], "time_ids": frame}

    def predict(self, latents: torch.Tensor, time: Any, condition: Condition) -> torch.Tensor:
        added = {key: value for key, value in condition.items() if key != "states"}
        return self.unet(
            latents.to(self.unet.dtype), time, condition["states"], added_cond_kwargs=added
        ).sample.float()

    def encode(self, images: Sequence[Image.Image]) -> torch.Tensor:
        """The most likely latents, before `scale`."""
        pixels = self.pipeline.image_processor.preprocess(
            list(images), self.size, self.size, resize_mode="crop"
        )
        return self.vae.encode(pixels.to(self.vae.device, self.vae.dtype)).latent_dist.mode()

    def scale(self, latents: torch.Tensor) -> torch.Tensor:
        """To the spread that the denoiser was trained on."""
        return latents * self.vae.config.scaling_factor

    def decode(self, latents: torch.Tensor) -> list[Image.Image | None]:
        """None where the safety checker objects."""
        unscaled = (latents / self.vae.config.scaling_factor).to(self.vae.dtype)
        pixels = self.vae.decode(unscaled).sample
        if not pixels.isfinite().all():
            raise B2TError("The model's images hold NaN. Set runtime.precision to float32.")
        images = self.pipeline.image_processor.postprocess(pixels)
        if not is_checked(self.pipeline):
            return images
        _, flags = self.pipeline.run_safety_checker(pixels, pixels.device, self.unet.dtype)
        return [None if flagged else image for image, flagged in zip(images, flags, strict=True)]


def is_checked(pipeline: Any) -> bool:
    return getattr(pipeline, "safety_checker", None) is not None
