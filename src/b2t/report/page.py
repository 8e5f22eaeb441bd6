"""A classifier's page, and its summary as text."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from b2t.data.classes import readable_names
from b2t.methods.sampling import one_per_image
from b2t.report import sentences
from b2t.report.charts import score_chart
from b2t.report.galleries import galleries
from b2t.report.rendering import render

# With these limits the page stays a few megabytes, whatever the number of classes.
FINDINGS_WITH_GALLERY = 20
OPEN_CHARTS = 4
CLASSES_COMPARED, KEYWORDS_COMPARED, CHANGES_IN_SUMMARY = 20, 10, 10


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
        one_per_image(audit["captions"]), on="image", how="left"
    )
    overview = sentences.overview(predictions, classes, findings, names)
    overview += sentences.skipped_sentence(audit.get("skipped"))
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
    changes = [
        row | {"sentence": sentences.change_sentence(row, names)}
        for row in (audit["changes"].to_dicts() if "changes" in audit else ())
    ]
    page = render(
        "report.html",
        provenance,
        title=title,
        overview=overview,
        verdict=verdict,
        findings=described,
        names=names,
        classes=_class_sections(audit),
        open_charts=OPEN_CHARTS,
        changes=changes,
        keyword_gaps=_keyword_gaps(audit["table3"]) if "table3" in audit else [],
        tables={name: table.to_dicts() for name, table in tables.items()},
        rate=provenance["settings"]["scoring"]["false_discovery_rate"],
    )
    return page, sentences.summary(
        [
            *overview,
            *filter(None, [verdict]),
            *(row["sentence"] for row in changes[:CHANGES_IN_SUMMARY]),
        ],
        findings,
        names,
    )


def _class_sections(audit: Mapping[str, pl.DataFrame]) -> list[dict[str, Any]]:
    """Classes with findings first, then the hardest. The pool is a class without a label."""
    keywords = audit["keywords"].partition_by("label", as_dict=True)
    sections = (
        audit["classes"]
        .sort(pl.col("errors") / pl.col("images"), "label", descending=[True, False])
        .to_dicts()
    )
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


def _keyword_gaps(table: pl.DataFrame) -> list[list[list[dict[str, Any]]]]:
    """By class, then by keyword, one entry per classifier."""
    return [
        [rows.to_dicts() for rows in of_class.partition_by("keyword")[:KEYWORDS_COMPARED]]
        for of_class in table.partition_by("label")[:CLASSES_COMPARED]
    ]
