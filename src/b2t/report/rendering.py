"""What every report shares: a self-contained page that ends with its models and settings."""

import os
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import jinja2


def render(template: str, provenance: Mapping[str, Any], **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("b2t.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["private"] = _without_folders
    return environment.get_template(template).render(
        models=provenance["models"],
        settings=_flat(provenance["settings"]),
        version=version("b2t"),
        **content,
    )


def terminal_text(lines: Iterable[str]) -> str:
    """Names, prompts and keywords are users' text: no escape sequence may reach the terminal."""
    return "".join("".join(filter(str.isprintable, line)) + "\n" for line in lines)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in sorted(settings.items()):
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, []):
            flat[prefix + key] = (
                ", ".join(map(_without_folders, value)) if isinstance(value, list) else value
            )
    return flat


def _without_folders(value: object) -> str:
    """The page gets sent around; where things lie on the auditor's disk is not its business."""
    text = str(value)
    return text.rpartition(os.sep)[2] if text.startswith(os.sep) else text
