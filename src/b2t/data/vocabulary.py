"""The built-in vocabulary of scenes, objects, people, styles and image conditions."""

from functools import cache
from pathlib import Path

import yaml


@cache
def built_in_vocabulary() -> tuple[str, ...]:
    facets = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return tuple(word for words in facets.values() for word in words)
