"""What a text-to-image model can be asked for."""

from typing import NamedTuple

# Timesteps of 1,000 (Appendix E.3). Clean images get no noise at all.
NOISE_LEVELS = {"clean": None, "low": (0, 200), "mid": (400, 600), "high": (800, 1000)}


class Request(NamedTuple):
    """One image. A negative `scale` steers it away from the concept, a positive one towards it."""

    prompt: str
    seed: int
    concept: str | None = None
    scale: float = 0.0


class Comparison(NamedTuple):
    """One image under its prompt and under a keyword."""

    sha256: str
    prompt: str
    keyword: str
