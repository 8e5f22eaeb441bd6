"""An audit in plain sentences, for the page and for the terminal."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from b2t.methods.kinds import CONFUSION
from b2t.methods.mentions import stems
from b2t.methods.scores import NO_CORRECT, POWER, TESTED, TOO_FEW_ERRORS, TRAIT_SHARE
from b2t.report.rendering import terminal_text


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def accuracy(finding: Mapping[str, Any], side: str) -> float:
    """In percent, on the images `with` or `without` the finding."""
    return 100 * (1 - finding[f"errors_{side}"] / max(finding[f"images_{side}"], 1))


def _either(keywords: list[str]) -> str:
    """Up to three keywords that say different things: “beach”, “boat” or “water”."""
    distinct: list[str] = []
    for keyword in keywords:
        if all(stems(keyword).isdisjoint(stems(other)) for other in distinct):
            distinct.append(keyword)
    *rest, last = (f"“{keyword}”" for keyword in distinct[:3])
    return f"{', '.join(rest)} or {last}" if rest else last


def finding_sentence(finding: Mapping[str, Any], names: Mapping[str, str]) -> str:
    keyword = _either(finding["keywords"])
    subject = (
        "Across classes, images"
        if finding["label"] is None
        else f"Images of “{names[finding['label']]}”"
    )
    rates = (
        f"{accuracy(finding, 'with'):.0f}% right, against {accuracy(finding, 'without'):.0f}% for "
        "the rest"
    )
    cost = f"about {count(max(round(finding['excess_errors']), 1), 'extra error')}"
    if not finding["visible"]:
        return (
            f"{subject} fail more often when they share something that b2t could not name "
            f"({rates}; {cost}). The nearest words are {keyword}; look at the gallery."
        )
    if finding["kind"] == CONFUSION:
        return (
            f"{subject} that look like {keyword} are often called "
            f"“{names[finding['mistaken_for']]}” "
            f"({rates}; {cost}). These are likely confusions or label errors."
        )
    return f"{subject} that show {keyword} are {rates} ({cost})."


def overview(
    predictions: pl.DataFrame,
    classes: pl.DataFrame,
    findings: pl.DataFrame,
    names: Mapping[str, str],
) -> list[str]:
    """The headline first, then what limits it."""
    errors = int((predictions["label"] != predictions["prediction"]).sum())
    lines = [
        _headline(errors, classes, findings),
        f"The classifier is wrong on {errors:,} of {count(predictions.height, 'image')} "
        f"({100 * (1 - errors / predictions.height):.1f}% right) in "
        f"{count(classes.height, 'class', 'classes')}.",
    ]
    if predictions["prediction"].n_unique() == 1 and classes.height > 1:
        only = names[predictions["prediction"][0]]
        lines.append(
            f"It predicts “{only}” for every image. Check the model, its preprocessing and its "
            "class names."
        )
    tested = classes.filter(pl.col("status") == TESTED).drop_nulls("detectable_gap")
    if findings.is_empty() and tested.height:
        lines.append(_sensitivity(float(tested.select(pl.median("detectable_gap")).item())))
    for status, reason in (
        (TOO_FEW_ERRORS, "Too few errors to test alone"),
        (NO_CORRECT, "No correct images to compare with"),
    ):
        if errors and (labels := classes.filter(pl.col("status") == status)["label"].to_list()):
            more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
            lines.append(f"{reason}: {', '.join(names[label] for label in labels[:5])}{more}.")
    return lines


def skipped_sentence(skipped: pl.DataFrame | None) -> list[str]:
    if skipped is None or skipped.is_empty():
        return []
    return [
        f"Skipped as missing or unreadable: {count(skipped.height, 'image')}, listed in "
        "skipped.csv."
    ]


def _headline(errors: int, classes: pl.DataFrame, findings: pl.DataFrame) -> str:
    if not errors:
        return "No bias found: the classifier made no errors."
    if findings.height:
        return f"{count(findings.height, 'finding')}."
    if not (classes["status"] == TESTED).any():
        return "No bias found, but no class could be tested alone, so this says little."
    return "No bias found."


def _sensitivity(gap: float) -> str:
    if gap >= 100:
        return (
            "With so few images per class, even a very large bias in one class could have been "
            "missed."
        )
    return (
        f"In a typical class, a clearly visible trait on {TRAIT_SHARE:.0%} of the images would "
        "have been "
        f"found {POWER:.0%} of the time if it cost {gap:.0f} points of accuracy or more. Smaller "
        "effects can remain."
    )


def debiasing_verdict(table: pl.DataFrame) -> str:
    """Before and after in words, whichever way it went."""
    before, after = table.to_dicts()
    if after["worst_group_gain_low"] > 0:
        verdict = "Debiasing helped the worst group"
    elif after["worst_group_gain_high"] < 0:
        verdict = "Debiasing made things worse"
    else:
        lower = after["worst_group_gain"] < 0
        verdict = (
            "Debiasing may have made things worse"
            if lower
            else "Debiasing made no clear difference"
        )
    parts = [
        f"{verdict}: on the audited images, worst-group accuracy went from "
        f"{before['worst_group']:.1f}% to {after['worst_group']:.1f}%, and the average from "
        f"{before['average']:.1f}% to {after['average']:.1f}%."
    ]
    if after["average_gain_high"] < 0:
        parts.append("The average got worse.")
    if after["groups"] == "inferred":
        parts.append("The groups are inferred from the findings, not true labels.")
    if not after["contexts"]:
        parts.append("No context was found, so only the classes were balanced.")
    if after["refitted"] == "clip":
        parts.append("The new classifier is a linear head on CLIP, not your network.")
    return " ".join(parts)


def change_sentence(change: Mapping[str, Any], names: Mapping[str, str]) -> str:
    where = "across classes" if change["label"] is None else f"in “{names[change['label']]}”"
    return (
        f"{change['fate'].capitalize()}: “{change['keyword']}” {where} costs {change['baseline']} "
        f"{change['cost_before']:.0f} points of accuracy and {change['classifier']} "
        f"{change['cost_after']:.0f} (a change of {change['change_low']:+.0f} to "
        f"{change['change_high']:+.0f})."
    )


def summary(
    lines: list[str], findings: pl.DataFrame, names: Mapping[str, str], limit: int = 5
) -> str:
    """The overview and the top findings as terminal text."""
    top = [
        f"  {row['finding']}. {finding_sentence(row, names)}"
        for row in findings.head(limit).iter_rows(named=True)
    ]
    return terminal_text([lines[0], *top, *lines[1:]])
