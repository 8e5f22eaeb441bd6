"""Telling kinds of model apart by how the user names them."""

import re
from pathlib import Path

from b2t.config import Captioning, Classifier
from b2t.data.files import TABLE_SUFFIXES


def is_function(name: str) -> bool:
    """True for `package.module:function` and `path/to/file.py:function`."""
    return re.fullmatch(r"(.+\.py|[\w.]+):[A-Za-z_]\w*", name) is not None


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def is_table(name: str) -> bool:
    return name.rpartition(".")[2].lower() in TABLE_SUFFIXES


def is_clipcap(name: str) -> bool:
    """It is the one captioner that comes as a bare checkpoint."""
    return Path(name).is_file() and not is_table(name)


def is_architecture(classifier: Classifier) -> bool:
    """True if the name is of code in torchvision or timm, not of a repository or a file."""
    return classifier.weights is not None or str(classifier.model).startswith("torchvision/")


def named_model(classifier: Classifier) -> str | None:
    """The repository, file or folder that holds a classifier's network, if any does."""
    name = classifier.model
    return None if not name or is_architecture(classifier) or is_function(name) else name


def captioning_models(settings: Captioning) -> list[str]:
    """The captioners, and the models that they need."""
    clipcap = (
        settings.clipcap.params().values() if any(map(is_clipcap, settings.captioners)) else ()
    )
    return [*settings.captioners, *clipcap, *[settings.parts_model] * settings.parts]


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
