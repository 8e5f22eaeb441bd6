"""A text-to-image model whose images and scores go through the store. It loads only if needed."""

import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from PIL import Image

from b2t.arrays import matrix
from b2t.config import Generation, Guidance, SdScore
from b2t.data.decode import decode
from b2t.errors import B2TError
from b2t.models.cached import Files, Models
from b2t.models.diffusion.requests import NOISE_LEVELS, Comparison, Request
from b2t.store import digest

if TYPE_CHECKING:
    from b2t.models.diffusion.pipelines import StableDiffusion
    from b2t.models.engine import Engine

STABLE_DIFFUSION = ("StableDiffusionPipeline", "StableDiffusionXLPipeline")
STORED_IMAGE = pl.Struct({"png": pl.Binary, "checked": pl.Boolean})
IMAGES_AT_ONCE = 256  # Bounds the memory that their bytes take.


class StoredGenerator:
    def __init__(self, settings: Generation, models: Models) -> None:
        self.settings, self.models = settings, models
        self.pinned = models.pin(settings.model)
        self._pipelines: dict[str, Any] = {}
        self.family = self.pinned.pipeline_class()
        if self.family is None:
            raise B2TError(
                f"{settings.model} is no diffusers pipeline: it has no model_index.json. Give a "
                "text-to-image model's hub name, or a folder that its save_pretrained wrote."
            )

    def refusal(self) -> str | None:
        """Why SD scores and steering are out of reach, if they are."""
        if self.family in STABLE_DIFFUSION:
            return None
        return (
            f"{self.settings.model} is a {self.family}, but SD scores and steering need Stable "
            "Diffusion 1, 2 or XL. Its images, keywords and shares can still be audited."
        )

    def images(
        self, requests: Sequence[Request], folder: Path, edits: Guidance | None = None
    ) -> pl.DataFrame:
        """Write each image into `folder`. A flagged one has no file, name or hash."""
        recipe = self.pinned.identity | self.settings.params(
            "steps", "guidance", "size", "safety_checker"
        )
        recipe["edits"] = edits and edits.params()
        folder.mkdir(parents=True, exist_ok=True)
        rows = []
        for start in range(0, len(requests), IMAGES_AT_ONCE):
            wanted = requests[start : start + IMAGES_AT_ONCE]
            stored = self.models.fetch(
                "generated",
                recipe,
                [digest(request) for request in wanted],
                wanted,
                lambda missing, engine: self._generate(missing, engine, edits),
            )
            for request, value in zip(wanted, stored, strict=True):
                file = _save(value["png"], request, folder) if value["png"] else (None,) * 3
                rows.append(
                    (request.prompt, request.seed, *file, not value["png"], value["checked"])
                )
        schema: dict[str, Any] = {"prompt": pl.String, "seed": pl.Int64}
        schema |= dict.fromkeys(("image", "path", "sha256"), pl.String)
        schema |= dict.fromkeys(("flagged", "checked"), pl.Boolean)
        return pl.DataFrame(rows, schema=schema, orient="row")

    def _generate(
        self, requests: Sequence[Request], engine: "Engine", edits: Guidance | None
    ) -> Iterator[pl.Series]:
        from b2t.models.diffusion.pipelines import is_checked
        from b2t.models.diffusion.sampling import sample, sample_other_family

        pipeline = self._pipeline(engine)
        model = None if self.refusal() else self._stable_diffusion(engine)

        def infer(batch: Sequence[Request]) -> pl.Series:
            images = (
                model.decode(sample(model, batch, self.settings, edits))
                if model
                else sample_other_family(pipeline, batch, self.settings)
            )
            values = [
                {"png": image and _png(image), "checked": is_checked(pipeline)} for image in images
            ]
            return pl.Series(values, dtype=STORED_IMAGE)

        size = model.batch_size(usual=1, most=25) if model else 1
        title = "Steering" if edits else "Generating"
        return engine.map(title, requests, list, infer, size, reentrant=model is not None)

    def distances(self, pairs: pl.DataFrame, settings: SdScore) -> pl.Series:
        """The SD score of each row's image, given `path`, `sha256`, `prompt` and `keyword`."""
        interval = NOISE_LEVELS[settings.noise]

        def compute(missing: Sequence[Comparison], engine: "Engine") -> Iterator[list[float]]:
            import torch

            from b2t.models.diffusion.distance import distances

            groups = [list(group) for _, group in groupby(missing, key=lambda item: item[:2])]
            needed = pairs.filter(pl.col("sha256").is_in({item.sha256 for item in missing}))
            needed = needed.unique("sha256")
            latents = dict(zip(needed["sha256"], matrix(self._latents(needed)), strict=True))
            model = self._stable_diffusion(engine)

            def score(group: list[Comparison]) -> list[float]:
                sha256, prompt, _ = group[0]
                latent = torch.from_numpy(latents[sha256]).view(model.latent_shape)
                latent = model.scale(latent) if settings.scale_latents else latent
                keywords, seed = [item.keyword for item in group], int(sha256[:15], 16)
                return distances(model, latent, prompt, keywords, interval, settings.draws, seed)

            return engine.map(
                f"SD scores ({settings.noise})",
                groups,
                list,
                lambda batch: [value for group in batch for value in score(group)],
                1,
            )

        recipe = self.pinned.identity | self.settings.params("size")
        recipe |= settings.params("scale_latents") | {
            "noise": interval and [*interval, settings.draws]
        }
        items = [Comparison(*row) for row in pairs.select(Comparison._fields).iter_rows()]
        keys = [digest(item) for item in items]
        return self.models.fetch("sd_distances", recipe, keys, items, compute).cast(pl.Float64)

    def _latents(self, images: pl.DataFrame) -> pl.Series:
        def compute(files: Files, engine: "Engine") -> Iterator[Any]:
            model = self._stable_diffusion(engine)
            return engine.map(
                "Encoding",
                files,
                lambda batch: [decode(*file) for file in batch],
                lambda batch: model.encode(batch).flatten(1).cpu().numpy(),
                model.batch_size(usual=1, most=25),
            )

        recipe = self.pinned.identity | self.settings.params("size")
        return self.models.per_image("latents", recipe, images, compute)

    def _pipeline(self, engine: "Engine") -> Any:
        from b2t.models.diffusion.pipelines import load_pipeline

        if engine.precision not in self._pipelines:
            pipeline = load_pipeline(self.pinned, engine, self.settings.safety_checker)
            self._pipelines = {engine.precision: pipeline}
        return self._pipelines[engine.precision]

    def _stable_diffusion(self, engine: "Engine") -> "StableDiffusion":
        from b2t.models.diffusion.pipelines import StableDiffusion

        if refusal := self.refusal():
            raise B2TError(refusal)
        return StableDiffusion(self._pipeline(engine), self.settings.size)


def cleared(folder: Path) -> Path:
    """The folder, without the images that `_save` wrote there."""
    for path in folder.glob("*.png"):
        if re.fullmatch(r"[0-9a-f]{10}-\d{4,}", path.stem):
            path.unlink()
    return folder


def _png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()


def _save(png: bytes, request: Request, folder: Path) -> tuple[str, str, str]:
    # Prompts are users' text, so only their hash goes into a file name.
    path = folder / f"{digest(request._replace(seed=0))[:10]}-{request.seed:04d}.png"
    path.write_bytes(png)
    return f"{folder.name}/{path.name}", str(path.absolute()), hashlib.sha256(png).hexdigest()
