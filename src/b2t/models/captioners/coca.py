"""CoCa (Yu et al., 2022), through open_clip."""

from collections.abc import Iterator

import torch

from b2t.config import Captioning
from b2t.errors import B2TError
from b2t.models.cached import Files, Models
from b2t.models.clip import Clip
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.networks import pixel_loader


def caption_images(
    pinned: Pinned, settings: Captioning, files: Files, models: Models, engine: Engine
) -> Iterator[list[str]]:
    clip = Clip(pinned)
    if not hasattr(clip.model, "generate"):
        raise B2TError(
            f"{pinned.name} has no text decoder. Of open_clip's models, CoCa can caption."
        )
    model = clip.model.to(engine.device)
    prepare = pixel_loader(
        {"library": "open_clip", "config": model.visual.preprocess_cfg}, engine.exact
    )

    def infer(pixels: torch.Tensor) -> list[str]:
        with engine.autocast():
            tokens = model.generate(
                pixels.to(engine.device),
                seq_len=settings.max_tokens + 1,
                min_seq_len=2,
                generation_type="top_k",
                top_k=1,
            )
        return [
            clip.tokenizer.decode(row[1:]).partition("<end_of_text>")[0]
            for row in tokens.view(len(pixels), -1).tolist()
        ]

    return engine.map("Captioning", files, prepare, infer, 8)
