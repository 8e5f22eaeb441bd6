"""Scores and findings in a toy world, where an image is the sum of the words that it shows."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from helpers import toy_embed, toy_vector

from b2t.arrays import unit
from b2t.data.vocabulary import built_in_vocabulary
from b2t.discovery import discover
from b2t.methods.keywords import candidate_keywords
from b2t.methods.kinds import kind_of
from b2t.methods.lexicon import Lexicon
from b2t.methods.sampling import weigh
from b2t.report import sentences

SCENES = ["beach", "forest", "kitchen", "street", "desert"]


def audit(settings, rows, seed=0, **scoring):
    """Each row is a label, a prediction and what the image shows."""
    predictions = pl.DataFrame(rows, schema=["label", "prediction", "caption"], orient="row")
    predictions = predictions.with_columns(image=pl.int_range(pl.len()).cast(str)).with_columns(
        sha256="image"
    )
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(rows), 256))
    vectors = unit(np.stack([toy_vector(f"{label} {shown}") for label, _, shown in rows]) + noise)
    captions = weigh(predictions, predictions).select("image", "caption", "weight")
    result = discover(
        predictions,
        captions,
        candidate_keywords(
            captions.with_columns(captioner=pl.lit("")), predictions, settings.keywords
        ),
        predictions.select("image", embedding=pl.Series(vectors)),
        settings=settings.scoring.model_copy(update=scoring),
        max_words=3,
        class_names={},
        clip="toy",
        models=SimpleNamespace(embedder=lambda clip: toy_embed),
    )
    names = {name: name for name in {*predictions["label"], *predictions["prediction"]}}
    return result, sentences.overview(predictions, result.classes, result.findings, names)


def population(label, other, error_rates, rng, size=200):
    scenes = rng.choice(SCENES, size)
    return [
        (label, other if rng.random() < error_rates.get(scene, 0.05) else label, str(scene))
        for scene in scenes
    ]


def test_one_class_bias_is_found_once_and_not_pooled(settings):
    rng = np.random.default_rng(0)
    result, _ = audit(
        settings, population("owl", "fox", {"beach": 0.7}, rng) + population("fox", "owl", {}, rng)
    )
    assert result.findings.select("label", "keyword", "kind").rows() == [
        ("owl", "beach", "context")
    ]
    beach = result.keywords.filter(label="owl", keyword="beach").row(0, named=True)
    assert beach["sources"] == ["caption", "vocabulary"]
    assert 0 < beach["ci_low"] < beach["clip_score"] < beach["ci_high"]
    finding = result.findings.row(0, named=True)
    assert finding["images_with"] == beach["support"] == result.evidence.height
    assert 1 - finding["errors_with"] / finding["images_with"] == pytest.approx(
        beach["subgroup_accuracy"]
    )


def test_findings_are_ranked_by_their_errors(settings):
    rows = population("owl", "fox", {"beach": 0.55, "kitchen": 0.95}, np.random.default_rng(1), 500)
    assert audit(settings, rows)[0].findings["keyword"].to_list() == ["kitchen", "beach"]


def test_a_bias_of_all_classes_is_found_although_none_has_enough_errors(settings):
    rows = [
        (f"c{c}", "other" if scene == "street" else f"c{c}", scene)
        for c in range(30)
        for scene in SCENES
    ]
    result, lines = audit(settings, rows)
    assert result.findings.select("label", "keyword").rows() == [(None, "street")]
    assert result.keywords.is_empty()
    assert "Too few errors to test alone" in lines[-1]


def test_random_errors_rarely_name_a_bias(settings):
    alarms = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = population("owl", "fox", dict.fromkeys(SCENES, 0.4), rng) + population(
            "fox", "owl", {}, rng
        )
        result, lines = audit(settings, rows, seed)
        alarms += (
            result.keywords["significant"].any() or result.pooled_keywords["significant"].any()
        )
        if result.findings.is_empty():
            assert lines[0] == "No bias found."
            assert "points of accuracy or more" in lines[2]
    assert alarms <= 4


def test_classes_that_cannot_be_tested_are_reported_and_the_rest_go_on(settings):
    rows = population("owl", "fox", {"beach": 0.8}, np.random.default_rng(0))
    rows += [("fox", "owl", "forest")] * 8 + [("bat", "bat", "cave")] * 8
    result, _ = audit(settings, rows)
    assert dict(result.classes.select("label", "status").rows()) == {
        "bat": "too few errors",
        "fox": "no correct images",
        "owl": "tested",
    }
    assert result.findings["keyword"].to_list() == ["beach"]


def test_no_errors_and_a_single_predicted_class_are_said(settings):
    assert (
        "made no errors"
        in audit(settings, [("owl", "owl", "beach"), ("fox", "fox", "beach")])[1][0]
    )
    assert (
        "for every image"
        in audit(settings, [("owl", "owl", "beach"), ("fox", "owl", "beach")])[1][2]
    )


def test_a_hypothesis_faces_a_milder_correction_than_the_vocabulary(settings):
    rows = population("owl", "fox", {"beach": 0.3}, np.random.default_rng(0))
    plain, suspected = (
        audit(settings, rows, hypotheses=words)[0].keywords.filter(keyword="beach")
        for words in ([], ["beach"])
    )
    assert "hypothesis" in suspected["sources"][0]
    assert suspected["q_value"][0] < plain["q_value"][0] / 20


def test_images_that_look_like_the_predicted_class_are_confusions(settings):
    rows = [("owl", "fox", "fox")] * 12 + [("owl", "owl", scene) for scene in SCENES * 20]
    finding = audit(settings, rows)[0].findings.row(0, named=True)
    assert (finding["keyword"], finding["kind"], finding["mistaken_for"]) == (
        "fox",
        "confusion",
        "fox",
    )


def test_real_clip_tells_contexts_from_classes(settings, models):
    expected = {
        "beach": "context",
        "water": "context",
        "duck": "confusion",
        "seagull": "confusion",
        "bird swimming": "variety",
    }
    words = [*expected, "swimming", "landbird", "waterbird"]
    lexicon = Lexicon(
        words,
        built_in_vocabulary(),
        settings.scoring.template,
        models.embedder(settings.encoders["clip_rn50"]),
    )
    assert {
        word: kind_of(word, ["landbird"], ["waterbird"], lexicon) for word in expected
    } == expected
