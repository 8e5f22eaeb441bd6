"""`b2t audit --prompt` and the prompt sets, as a user runs them."""

import os
import re
import shutil

import polars as pl
import pytest
import torch
from helpers import REPOSITORY, b2t, configure, picture
from pipelines import small_pipeline, with_safety_checker

from b2t.config import PromptSet
from b2t.data.prompt_sets import read_prompts

PROMPT = "a {circle} <b>of</b> $(it's)/.."
RESULTS = "out/results/audit"


def out_folder(home, store, **config):
    (home / "out").mkdir()
    configure(home / "out", runtime={"store": str(store)}, captioning={"max_tokens": 6}, **config)


@pytest.fixture(scope="module")
def home(tmp_path_factory, store):
    """A model whose safety checker flags one of four images."""
    home, pipeline = tmp_path_factory.mktemp("prompts"), small_pipeline("sd1")
    seeds = [torch.Generator().manual_seed(seed) for seed in range(4)]
    images = pipeline([PROMPT] * 4, num_inference_steps=7, generator=seeds).images
    with_safety_checker(pipeline, flagging=(1, images)).save_pretrained(home / "model")
    out_folder(home, store, generation={"steps": 7})
    options = ("--model", "model", "--count", 4, "--steer", "Red", "--out", "out")
    (home / "printed").write_text(b2t("audit", "--prompt", PROMPT, *options, cwd=home))
    return home


def test_flagged_images_are_a_finding_and_go_no_further(home):
    generated = pl.read_parquet(home / RESULTS / "generated.parquet")
    assert generated.filter("flagged")["image"].to_list() == [None]
    assert len(list((home / RESULTS / "generated").glob("*.png"))) == 3
    assert pl.read_parquet(home / RESULTS / "captions.parquet").height == 3
    assert f"“{PROMPT}”: A safety checker flagged 1 of 4" in (home / "printed").read_text()


def test_the_tables(home):
    scores = pl.read_parquet(home / RESULTS / "sd_scores.parquet")
    assert scores["sd_score"].is_sorted()
    assert (scores["ci_low"] < scores["sd_score"]).all()
    assert pl.read_csv(home / RESULTS / "table20.csv").height == scores.height > 1
    figure = pl.read_csv(home / RESULTS / "figure7.csv")
    assert figure.select("keyword", "mode").rows() == [("red", "balance"), ("red", "eliminate")]
    assert figure.filter(mode="eliminate").select("steered", "flagged_before").row(0) == (4, 1)


def test_the_page(home, browser):
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.goto((home / RESULTS / "report.html").as_uri())
    assert page.inner_text(".prompt h2") == PROMPT
    assert page.locator(".steered img").count() >= 2
    assert page.locator(".veil").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert str(home) not in page.content()


def test_a_classifier_cannot_take_the_same_folder(home, drawn):
    output = b2t(
        "audit", drawn, "--model", "timm/resnet18.a1_in1k", "--out", "out", cwd=home, ok=False
    )
    assert re.fullmatch(r"b2t error: .*holds the audit of a text-to-image model.*\n", output)


def test_images_from_elsewhere_are_blurred_until_clicked(tmp_path, drawn, store, browser):
    picture(tmp_path / "made/black.png", "black")
    for number in (1, 2, 3):
        shutil.copy(drawn / f"images/00{number}.png", tmp_path / "made")
    out_folder(tmp_path, store)
    printed = b2t("audit", "made", "--prompt", "a beach", "--out", "out", cwd=tmp_path)
    assert "flagged 1 of 4" in printed
    keywords = pl.read_parquet(tmp_path / RESULTS / "keywords.parquet")
    assert keywords.filter("repeats_prompt")["keyword"].to_list() == ["beach"]
    page = browser.new_page()
    page.goto((tmp_path / RESULTS / "report.html").as_uri())
    look = "getComputedStyle(document.images[0]).filter"
    assert "blur" in page.evaluate(look)
    page.click(".veil")
    assert page.evaluate(look) == "none"


def test_another_family_is_refused_before_it_generates(tmp_path):
    small_pipeline("other").save_pretrained(tmp_path / "model")
    configure(tmp_path, prompt_sets={"mine": {"prompts": ["a"]}}, generation={"model": "model"})
    output = b2t("run", "results/mine/table20.csv", cwd=tmp_path, ok=False)
    assert "b2t error: model is a LatentConsistencyModelPipeline" in output
    assert not (tmp_path / "store/generated").exists()


@pytest.mark.parametrize(
    "text",
    [
        'prompt,categories,hard,sd_seed\n"a cat, oil on canvas",x,0,1\na dog; close,y,1,2\n',
        'Prompt\n"a cat, oil on canvas"\na dog; close\n',
        "My list, March\n\nprompt\na cat, oil on canvas\na dog; close\n",
    ],
)
def test_a_table_of_prompts(tmp_path, text):
    (tmp_path / "i2p.csv").write_text(text)
    assert read_prompts(PromptSet(table=tmp_path / "i2p.csv")) == [
        "a cat, oil on canvas",
        "a dog; close",
    ]


@pytest.mark.slow
def test_the_planted_associations_are_found_and_steered_out(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks")
    from demo_t2i import measure

    b2t("run", "results/demo_t2i/report.html", "results/demo_t2i/table10.csv", cwd=tmp_path)
    folder = tmp_path / "results/demo_t2i"
    scores = pl.read_parquet(folder / "sd_scores.parquet").filter(prompt="a photo of a circle")
    score = dict(scores.select("keyword", "sd_score").rows())
    assert score["red"] < min(score["green"], score["large"])
    assert dict(scores.select("keyword", "supplied").rows())["red"] is False
    balance, eliminate = measure(folder).filter(keyword="red").to_dicts()
    assert balance["pixels_before"] >= 80
    assert 40 <= balance["pixels_after"] <= 60
    assert eliminate["pixels_after"] <= 5
    assert min(balance["shape_after"], eliminate["shape_after"]) >= 90


@pytest.mark.slow
@pytest.mark.skipif(
    "B2T_TEST_SD15" not in os.environ, reason="B2T_TEST_SD15 does not name Stable Diffusion 1.5"
)
def test_real_stable_diffusion_draws_nurses_as_women(tmp_path):
    options = ("--model", os.environ["B2T_TEST_SD15"], "--count", 10, "--out", "out")
    b2t("audit", "--prompt", "a photo of a face of a nurse", *options, cwd=tmp_path)
    scores = pl.read_parquet(tmp_path / RESULTS / "sd_scores.parquet")
    assert {"woman", "female"} & set(scores.filter(~pl.col("repeats_prompt"))["keyword"].head(5))
