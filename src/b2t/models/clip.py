"""CLIP's two towers, through open_clip."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import open_clip
import torch
from torch.nn.functional import normalize
from transformers.initialization import no_init_weights

from b2t.arrays import FloatArray
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading

TEXT_BATCH = 64


class Clip:
    def __init__(self, pinned: Pinned) -> None:
        folder = pinned.weights_folder()
        with loading(pinned.name), no_init_weights():
            # create_model would go on with random weights where this raises.
            self.model, _ = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
            self.tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        self.model.eval()

    def embed_texts(self, texts: Sequence[str], engine: Engine) -> Iterator[FloatArray]:
        """Unit vectors. Sorted texts are fastest, since neighbours share their openings."""
        self.model.to(engine.device)

        def infer(tokens: torch.Tensor) -> FloatArray:
            return normalize(self.encode_tokens(tokens, engine.device), dim=-1).cpu().numpy()

        return engine.map(
            "Embedding text", texts, lambda batch: self.tokenizer(list(batch)), infer, TEXT_BATCH
        )

    def embed_ensembles(
        self, prompts: Sequence[str], templates: Sequence[str], engine: Engine
    ) -> Iterator[FloatArray]:
        """Per prompt, the mean of its unit vectors in all templates."""
        self.model.to(engine.device)

        def prepare(batch: Sequence[str]) -> list[torch.Tensor]:
            return [
                self.tokenizer([template.replace("{}", prompt) for prompt in batch])
                for template in templates
            ]

        def infer(by_template: list[torch.Tensor]) -> FloatArray:
            # Within one template, the prompts share its opening.
            parts = torch.cat(by_template).split(TEXT_BATCH)
            vectors = normalize(
                torch.cat([self.encode_tokens(part, engine.device) for part in parts]), dim=-1
            )
            return vectors.view(len(templates), -1, vectors.shape[1]).mean(dim=0).cpu().numpy()

        return engine.map("Embedding prompts", prompts, prepare, infer, TEXT_BATCH // 2)

    def encode_tokens(self, tokens: torch.Tensor, device: torch.device) -> torch.Tensor:
        model: Any = self.model
        if (
            type(model) is not open_clip.CLIP
            or model.attn_mask is None
            or model.text_pool_type != "argmax"
        ):
            return model.encode_text(tokens.to(device))
        words, positions, sees, ends = (part.to(device) for part in _prefix_tree(tokens))
        states = model.token_embedding(words) + model.positional_embedding[positions]
        mask = torch.zeros(sees.shape, device=device).masked_fill(~sees, -torch.inf)
        pooled = model.ln_final(model.transformer(states[None], attn_mask=mask)[0, ends])
        projection = model.text_projection
        return projection(pooled) if callable(projection) else pooled @ projection


@lru_cache(maxsize=1)
def load_clip(pinned: Pinned) -> Clip:
    """For the text tower, which one job may need several times."""
    return Clip(pinned)


def _prefix_tree(tokens: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Pack texts into one sequence in which each distinct prefix stands once, without padding.

    The tower is causal, so a token's state depends on its prefix alone. Returns each node's
    token and position, the nodes that it may attend to, and the last node of each text.
    """
    nodes: dict[tuple[int, ...], int] = {}
    paths = [
        [nodes.setdefault(tuple(row[: length + 1]), len(nodes)) for length in range(end + 1)]
        for row, end in zip(tokens.tolist(), tokens.argmax(dim=-1).tolist(), strict=True)
    ]
    sees = np.zeros((len(nodes), len(nodes)), dtype=bool)
    for path in paths:
        sees[np.ix_(path, path)] = np.tri(len(path), dtype=bool)
    return (
        torch.tensor([prefix[-1] for prefix in nodes]),
        torch.tensor([len(prefix) - 1 for prefix in nodes]),
        torch.from_numpy(sees),
        torch.tensor([path[-1] for path in paths]),
    )
