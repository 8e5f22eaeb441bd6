"""One self-contained HTML page, and its summary as text."""

import os
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import jinja2
import polars as pl

from b2t.data.classes import readable_names
from b2t.report import sentences
from b2t.report.charts import score_chart
from b2t.report.galleries import galleries

# With these limits the page stays a few megabytes, whatever the number of classes.
FINDINGS_WITH_GALLERY = 20
OPEN_CHARTS = 4


def render_report(
    title: str,
    audit: Mapping[str, pl.DataFrame],
    tables: Mapping[str, pl.DataFrame],
    class_names: Mapping[str, str],
    provenance: Mapping[str, Any],
) -> tuple[str, str]:
    """`audit` has one classifier's tables by their file names, `tables` the debiasing results."""
    predictions, findings, classes = audit["predictions"], audit["findings"], audit["classes"]
    names = readable_names(
        [*predictions["label"].unique(), *predictions["prediction"].unique()], class_names
    )
    images = predictions.drop("caption", strict=False).join(
        audit["captions"].select("image", "caption"), on="image", how="left"
    )
    overview = sentences.overview(predictions, classes, findings, names)
    verdict = sentences.debiasing_verdict(tables["debiased"]) if "debiased" in tables else None
    described = [
        finding
        | {"sentence": sentences.finding_sentence(finding, names)}
        | {f"accuracy_{side}": sentences.accuracy(finding, side) for side in ("with", "without")}
        | (
            galleries(finding, images, audit["evidence"])
            if finding["finding"] <= FINDINGS_WITH_GALLERY
            else {}
        )
        for finding in findings.iter_rows(named=True)
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("b2t.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["private"] = _without_folders
    page = environment.get_template("report.html").render(
        title=title,
        overview=overview,
        verdict=verdict,
        findings=described,
        names=names,
        classes=_class_sections(audit),
        open_charts=OPEN_CHARTS,
        tables={name: table.to_dicts() for name, table in tables.items()},
        models=provenance["models"],
        settings=_flat(provenance["settings"]),
        rate=provenance["settings"]["scoring"]["false_discovery_rate"],
        version=version("b2t"),
    )
    return page, sentences.summary([*overview, *filter(None, [verdict])], findings, names)


def _class_sections(audit: Mapping[str, pl.DataFrame]) -> list[dict[str, Any]]:
    """Classes with findings first, then by errors. The pool is a class without a label."""
    keywords = audit["keywords"].partition_by("label", as_dict=True)
    sections = audit["classes"].sort("errors", "label", descending=[True, False]).to_dicts()
    if audit["pooled_keywords"].height:
        keywords[(None,)] = audit["pooled_keywords"]
        totals = audit["classes"].select(pl.sum("images", "errors")).row(0, named=True)
        sections.insert(0, totals | {"label": None, "status": "pooled", "detectable_score": None})
    headlines = dict(audit["findings"].group_by("label").agg("keyword").iter_rows())
    for section in sections:
        scored = keywords.get((section["label"],))
        section["chart"] = (
            None if scored is None else score_chart(scored, headlines.get(section["label"], ()))
        )
    return sorted(sections, key=lambda section: section["label"] not in headlines)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in sorted(settings.items()):
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, []):
            flat[prefix + key] = ", ".join(map(str, value)) if isinstance(value, list) else value
    return flat


def _without_folders(value: object) -> str:
    """The page gets sent around; where things lie on the auditor's disk is not its business."""
    text = str(value)
    return text.rpartition(os.sep)[2] if text.startswith(os.sep) else text
