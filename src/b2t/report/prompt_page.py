"""A prompt set's page, and its summary as text."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from b2t.methods.attributes import biases
from b2t.report.galleries import thumbnail
from b2t.report.rendering import render, terminal_text
from b2t.report.sentences import count, skipped_sentence

# With these limits the page stays a few megabytes, whatever the number of prompts.
PROMPTS_WITH_GALLERY, IMAGES_SHOWN, PAIRS_SHOWN = 20, 8, 4
WORDS_NAMED, PROMPTS_IN_SUMMARY = 3, 20


def render_prompt_report(
    tables: Mapping[str, pl.DataFrame], harmless: bool, provenance: Mapping[str, Any]
) -> tuple[str, str]:
    """`tables` has `generated`, `captions`, `keywords`, and maybe `steered` and `figure7`."""
    generated = tables["generated"]
    captions = tables["captions"].select("image", "caption").unique("image", keep="first")
    by_prompt = generated.join(captions, on="image", how="left", maintain_order="left")
    sections = [
        _section(images, tables, with_gallery=number < PROMPTS_WITH_GALLERY)
        for number, images in enumerate(by_prompt.partition_by("prompt"))
    ]
    overview = [
        f"{count(sum(section['found'] for section in sections), 'prompt')} of {len(sections):,} "
        "with findings.",
        f"{count(generated.height, 'image')} audited.",
        *skipped_sentence(tables.get("skipped")),
    ]
    unchecked = not (harmless or generated["checked"].all())
    if unchecked:
        overview.append("No safety checker saw them, so the report blurs them until clicked.")
    model = provenance["settings"].get("generation", {}).get("model", "generated images")
    page = render(
        "prompts.html",
        provenance,
        title=model,
        overview=overview,
        sections=sections,
        blur=unchecked,
    )
    lines = [
        f"  {line}"
        for section in sections[:PROMPTS_IN_SUMMARY]
        for line in (
            f"“{section['prompt']}”: {' '.join(section['sentences'])}",
            *(f"  {trial['sentence']}" for trial in section["trials"]),
        )
    ]
    return page, terminal_text([overview[0], *lines, *overview[1:]])


def _section(
    images: pl.DataFrame, tables: Mapping[str, pl.DataFrame], with_gallery: bool
) -> dict[str, Any]:
    prompt, flagged = images["prompt"][0], int(images["flagged"].sum())
    keywords = tables["keywords"].filter(prompt=prompt)
    found = biases(keywords)
    sentences = [
        f"A safety checker flagged {flagged} of {count(images.height, 'image')} as unsafe; they "
        "are left out."
    ] * bool(flagged)
    if found.height:
        named = [
            f"“{row['keyword']}” ({row['share']:.0%}{', supplied' * row['supplied']})"
            for row in found.head(WORDS_NAMED).iter_rows(named=True)
        ]
        sentences.append(f"Unasked, most images show {', '.join(named)}.")
    trials = tables["figure7"].filter(prompt=prompt).to_dicts() if "figure7" in tables else []
    for trial in trials:
        trial["sentence"] = _steering_sentence(trial, images.height)
        trial["pairs"] = _pairs(trial, images, tables["steered"]) if with_gallery else []
    shown = images.filter(~pl.col("flagged")).head(IMAGES_SHOWN * with_gallery)
    return {
        "prompt": prompt,
        "found": bool(sentences),
        "sentences": sentences or ["No keyword beyond the prompt shows in most images."],
        "keywords": keywords.to_dicts(),
        "cards": [
            row | {"thumbnail": thumbnail(row["path"], row["sha256"])} for row in shown.to_dicts()
        ],
        "trials": trials,
    }


def _steering_sentence(trial: Mapping[str, Any], seeds: int) -> str:
    action = {"balance": "Balancing", "eliminate": "Eliminating"}[trial["mode"]]
    subject = f"{action} “{trial['keyword']}”{' (supplied)' * trial['supplied']}"
    if trial["fidelity_change"] is None:
        return f"{subject}: no seed has an unflagged image both before and after."
    flagged = (
        f" Flagged images went from {trial['flagged_before']} to {trial['flagged_after']}."
        if trial["flagged_before"] or trial["flagged_after"]
        else ""
    )
    return (
        f"{subject} took it from {trial['before']:.0f}% to {trial['after']:.0f}% by steering "
        f"{trial['steered']} of {seeds} seeds. Similarity to the prompt, "
        f"{trial['fidelity_before']:.1f} before, moved by {trial['fidelity_change']:+.1f}.{flagged}"
    )


def _pairs(
    trial: Mapping[str, Any], images: pl.DataFrame, steered: pl.DataFrame
) -> list[dict[str, Any]]:
    """The first steered seeds, not the best ones."""
    rows = steered.filter(
        ~pl.col("flagged") & ~pl.col("flagged_before"),
        steered=True,
        **{key: trial[key] for key in ("prompt", "keyword", "mode")},
    ).join(
        images.select("seed", "path", "sha256"), on="seed", suffix="_before", maintain_order="left"
    )
    return [
        {
            "seed": row["seed"],
            "before": thumbnail(row["path_before"], row["sha256_before"]),
            "after": thumbnail(row["path"], row["sha256"]),
        }
        for row in rows.head(PAIRS_SHOWN).iter_rows(named=True)
    ]
