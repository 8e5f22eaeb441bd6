"""ImageNet's class names and CLIP's prompt templates, as timm and open_clip ship them.

Their files are read directly: importing either package would import torch.
"""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def _package_file(package: str, name: str) -> Path:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / name


@cache
def _zero_shot_metadata() -> dict[str, Any]:
    return runpy.run_path(str(_package_file("open_clip", "zero_shot_metadata.py")))


def clip_templates() -> list[str]:
    """The 80 templates of Radford et al., each with one {}."""
    return [template("{}") for template in _zero_shot_metadata()["OPENAI_IMAGENET_TEMPLATES"]]


@cache
def imagenet_names() -> dict[str, list[str]]:
    """For each wnid, in the order of a model's outputs: CLIP's name, then WordNet's."""
    wnids = _package_file("timm", "data/_info/imagenet_synsets.txt").read_text().split()
    lemmas = _package_file("timm", "data/_info/imagenet_synset_to_lemma.txt").read_text("utf-8")
    by_wnid = dict(line.split("\t") for line in lemmas.splitlines())
    return {
        wnid: [name, *by_wnid[wnid].split(", ")]
        for wnid, name in zip(wnids, _zero_shot_metadata()["IMAGENET_CLASSNAMES"], strict=True)
    }
