"""Settings in YAML files: reading the layers, and saving one without losing a user's comments."""

import io
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from b2t.config import Settings, explain, merge
from b2t.errors import B2TError


def read_layer(path: Path) -> dict[str, Any]:
    """One YAML file of settings. A file that is not there sets nothing."""
    try:
        layer = yaml.safe_load(path.read_bytes()) or {} if path.exists() else {}
    except yaml.YAMLError as error:
        raise B2TError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(layer, dict):
        raise B2TError(f"{path} must hold 'key: value' lines.")
    return layer


def load_settings(*layers: Path | Mapping[str, Any]) -> Settings:
    """Merge files and mappings, later over earlier, and name the first fault in one line."""
    values = reduce(merge, (read_layer(x) if isinstance(x, Path) else dict(x) for x in layers))
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise B2TError(f"Invalid config: {explain(error)}") from None


def rewritten(text: str, values: Mapping[str, Any]) -> str:
    """YAML that holds `values`, with the comments and order of `text`."""
    from ruamel.yaml import YAML  # Only the `b2t` command needs it.

    editor, output = YAML(), io.StringIO()
    editor.version, editor.preserve_quotes = (1, 1), True  # As PyYAML reads it: "no" needs quotes.
    editor.allow_duplicate_keys, editor.width = True, 4096
    before = yaml.safe_load(text)
    document = _updated(editor.load(text), before, values)
    editor.dump(document, output)
    return ("" if before else text) + output.getvalue().removeprefix("%YAML 1.1\n---\n")


def _updated(node: Any, before: Any, after: Any) -> Any:
    if not (isinstance(before, Mapping) and isinstance(after, Mapping) and before):
        return after
    node = node.copy()  # An alias may share it.
    for key in before.keys() - after.keys():
        del node[key]
    for key, value in after.items():
        if key not in before or before[key] != value:
            node[key] = _updated(node.get(key), before.get(key), value)
    return node
