"""CLIP's two towers, through open_clip."""

from collections.abc import Iterator, Sequence
from typing import Any

import open_clip
import torch
from open_clip.transformer import text_global_pool
from torch.nn.functional import normalize

from b2t.arrays import FloatArray
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading


class Clip:
    def __init__(self, pinned: Pinned) -> None:
        folder = pinned.weights_folder("open_clip_model")
        with loading(pinned.name):
            # create_model would go on with random weights where this raises.
            self.model, self.preprocess = open_clip.create_model_from_pretrained(
                f"local-dir:{folder}"
            )
            self.tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        self.model.eval()

    def embed_texts(self, texts: Sequence[str], engine: Engine) -> Iterator[FloatArray]:
        """Unit vectors. Texts of similar length side by side waste the least padding."""
        self.model.to(engine.device)

        def infer(tokens: torch.Tensor) -> FloatArray:
            with engine.autocast():
                vectors = self._encode(tokens.to(engine.device))
            return normalize(vectors.float(), dim=-1).cpu().numpy()

        return engine.map(
            "Embedding text", texts, lambda batch: self.tokenizer(list(batch)), infer, 96
        )

    def _encode(self, tokens: torch.Tensor) -> torch.Tensor:
        model: Any = self.model
        if (
            type(model) is not open_clip.CLIP
            or model.attn_mask is None
            or model.text_pool_type != "argmax"
        ):
            return model.encode_text(tokens)
        # The tower is causal, so the padding after the longest text changes nothing.
        length = int(tokens.argmax(dim=-1).max()) + 1
        tokens = tokens[:, :length]
        states = model.token_embedding(tokens) + model.positional_embedding[:length]
        states = model.transformer(states, attn_mask=model.attn_mask[:length, :length])
        pooled = text_global_pool(model.ln_final(states), tokens, "argmax")
        projection = model.text_projection
        return projection(pooled) if callable(projection) else pooled @ projection
