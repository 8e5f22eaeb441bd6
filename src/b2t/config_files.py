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


class _Loader(yaml.SafeLoader):
    """Of a section that is there twice, PyYAML would drop the first."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"line {line} repeats {key.value!r}. Join the two.")
            seen.add(str(key.value))
        return node


def read_layer(path: Path) -> dict[str, Any]:
    """One YAML file of settings. A file that is not there sets nothing."""
    try:
        layer = yaml.load(path.read_bytes(), _Loader) or {} if path.exists() else {}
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
    editor.preserve_quotes, editor.width = True, 4096

    def updated(node: Any, before: Any, after: Any) -> Any:
        if not (isinstance(before, Mapping) and isinstance(after, Mapping) and before):
            # PyYAML will read it, and wants quotes around more words, such as "no".
            return editor.load(yaml.safe_dump(after, sort_keys=False, allow_unicode=True))
        node = node.copy()  # An alias may share it.
        for key in before.keys() - after.keys():
            del node[key]
        for key, value in after.items():
            if key not in before or before[key] != value:
                node[key] = updated(node.get(key), before.get(key), value)
        return node

    if not (saved := yaml.safe_load(text)):
        output.writelines(f"{line}\n" for line in text.splitlines() if line.startswith("#"))
    editor.dump(updated(editor.load(text), saved, dict(values)), output)
    return output.getvalue()
