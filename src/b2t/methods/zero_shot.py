"""CLIP's zero-shot classifier, from an ensemble of prompts."""

from collections.abc import Sequence

from b2t.arrays import FloatArray
from b2t.methods.lexicon import EmbedTexts


def ensemble(prompts: Sequence[str], templates: Sequence[str], embed: EmbedTexts) -> FloatArray:
    """Per prompt, the mean of its unit embeddings in all templates."""
    texts = [template.replace("{}", prompt) for prompt in prompts for template in templates]
    return embed(texts).reshape(len(prompts), len(templates), -1).mean(axis=1)
