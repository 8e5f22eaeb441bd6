"""Class names: how they read in a sentence, and which of a model's outputs each one is."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from b2t.data.imagenet import imagenet_names
from b2t.data.text import read_text
from b2t.errors import B2TError, some


def readable_names(labels: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The words that stand for each label in prompts and in the report, sorted by label."""

    def readable(label: str) -> str:
        if re.fullmatch(r"n\d{8}", label) and label in imagenet_names():
            return imagenet_names()[label][0]
        return label.replace("_", " ")

    return {label: chosen.get(label) or readable(label) for label in sorted(set(labels))}


def read_class_list(name: str) -> list[str]:
    """In the order of a model's outputs: `imagenet`, `cat,dog`, or a file with one per line."""
    if name == "imagenet":
        return list(imagenet_names())
    if not os.path.isfile(name):  # noqa: PTH113 - Path.is_file raises on a list too long for a path
        if "," in name:
            return [part.strip() for part in name.split(",")]
        raise B2TError(
            f"{name} does not exist. Give a file with one class per line, names with commas, or "
            "'imagenet'."
        )
    if not (names := [line.strip() for line in read_text(Path(name)).splitlines() if line.strip()]):
        raise B2TError(f"{name} is empty. Write one class per line.")
    return names


def name_outputs(outputs: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Rename a model's outputs to the data set's labels, matching by name and never by order.

    Outputs that match no label keep a name of their own, which is never one of the labels.
    """
    aliases = _aliases(outputs)
    exact: dict[str, set[int]] = {}
    loose: dict[str, set[int]] = {}
    for position, names in enumerate(aliases):
        exact.setdefault(outputs[position], set()).add(position)
        for name in names:
            loose.setdefault(_plain(name), set()).add(position)
    matched: dict[int, str] = {}
    for label in labels:
        found = sorted(exact.get(label) or loose.get(_plain(label)) or ())
        if len(found) > 1:
            rivals = [" / ".join(dict.fromkeys(aliases[position][:3])) for position in found]
            problem = f"The class {label!r} matches several of the model's: {some(rivals)}."
        elif not found:
            problem = f"The class {label!r} matches none of the model's."
        elif found[0] in matched:
            problem = f"The classes {matched[found[0]]!r} and {label!r} match the same output."
        else:
            matched[found[0]] = label
            continue
        raise B2TError(
            f"{problem} The images have: {some(labels, 20)}. The model has: "
            f"{some((names[0] for names in aliases), 20)}. Rename the class, or name the model's "
            "outputs with --classes."
        )
    by_wnid = any(label in imagenet_names() for label in labels)
    own = [names[1] if by_wnid and len(names) > 1 else names[0] for names in aliases]
    taken = set(labels)
    return [
        matched.get(position) or (f"{name} (output {position})" if name in taken else name)
        for position, name in enumerate(own)
    ]


def spell_like(predicted: pl.Series, labels: Sequence[str], origin: object) -> pl.Series:
    """Predicted names in the labels' spelling, so that "Sea_lion" is no error for "sea lion"."""
    spellings: dict[str, set[str]] = {}
    for label in labels:
        wnid = re.fullmatch(r"n\d{8}", label)
        for name in _aliases([label])[0] if wnid else [label]:
            spellings.setdefault(_plain(name), set()).add(label)
    renamed = {}
    for name in set(predicted) - set(labels):
        found = spellings.get(_plain(name), set())
        if len(found) > 1:
            raise B2TError(
                f"{origin}: the prediction {name!r} could mean any of {some(sorted(found))}. "
                "Spell it like the label."
            )
        renamed[name] = next(iter(found), name)
    predicted = predicted.replace(renamed)
    if set(labels).isdisjoint(predicted):
        raise B2TError(
            f"{origin}: labels ({some(labels)}) and predictions ({some(sorted(set(predicted)))}) "
            "share no class. Write both with the same names."
        )
    return predicted


def _aliases(outputs: Sequence[str]) -> list[list[str]]:
    """Each output's names. For an ImageNet class, the second is its wnid."""
    known = imagenet_names()
    if len(outputs) == len(known):
        # Libraries spell a few of the thousand differently.
        agreeing = sum(
            _plain(output.split(",")[0]) in map(_plain, names)
            for output, names in zip(outputs, known.values(), strict=True)
        )
        if agreeing > 950:
            outputs = list(known)
    return [
        [known[name][0], name, *known[name][1:], ", ".join(known[name][1:])]
        if name in known
        else [name]
        for name in outputs
    ]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()
