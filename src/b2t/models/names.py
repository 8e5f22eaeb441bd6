"""Telling kinds of model apart by how the user names them."""

import re
from pathlib import Path

from b2t.config import Classifier


def is_function(name: str) -> bool:
    """True for `package.module:function` and `path/to/file.py:function`."""
    return re.fullmatch(r"(.+\.py|[\w.]+):[A-Za-z_]\w*", name) is not None


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def is_architecture(classifier: Classifier) -> bool:
    """True if the name is of code in torchvision or timm, not of a repository or a file."""
    return classifier.weights is not None or str(classifier.model).startswith("torchvision/")


def side_files(classifier: Classifier) -> list[str]:
    """What shapes a classifier's answers besides the model named: files, or words for presets."""
    named = [classifier.weights, classifier.classes, classifier.preprocess]
    files = [str(name) for name in named if name]
    if classifier.model and is_onnx(classifier.model):
        graph = Path(classifier.model)
        # Large graphs keep their weights beside them, and Optimum its configs.
        beside = (
            f"{graph.name}.data",
            f"{graph.name}_data",
            "config.json",
            "preprocessor_config.json",
        )
        files += [str(path) for name in beside if (path := graph.with_name(name)).exists()]
    return files
