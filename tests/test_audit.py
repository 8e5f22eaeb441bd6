"""`b2t audit`, its report and the Python API, as a user runs them."""

import re

import polars as pl
import pytest
from helpers import REPOSITORY, b2t, configure, stored_keys

from b2t import api
from b2t.cli.launch import exclusive

OWL = "owl <img src=x onerror=alert(1)> {x}"


@pytest.fixture(scope="module")
def home(tmp_path_factory, drawn, store):
    """Owls are missed on the beach. Captions come with the predictions."""
    home = tmp_path_factory.mktemp("my {audit} it's")
    rows = (
        pl.read_csv(drawn / "images.csv")
        .filter(split="validation")
        .with_columns(pl.col("label").replace({"square": OWL}))
    )
    rows.with_columns(
        prediction=pl.when(pl.col("group") == "beach").then(pl.lit("circle")).otherwise("label"),
        caption="<script>alert(1)</script> a shape on the " + pl.col("group"),
    ).write_csv(home / "preds.csv")
    (home / "photos").symlink_to(drawn)
    (home / "out").mkdir()
    (home / "out/config.yaml").write_text("mine")
    configure(home / "out", runtime={"store": str(store)})
    return home


@pytest.fixture(scope="module")
def printed(home):
    return b2t(
        "audit",
        "photos",
        "--predictions",
        "preds.csv",
        "--out",
        "out",
        "--hypothesis",
        "seaside",
        cwd=home,
    )


def test_the_findings_and_the_report_are_printed(home, printed):
    assert re.search(rf"1\. Images of “{re.escape(OWL)}” that show .*beach.* are 0% right", printed)
    assert printed.endswith(f"Report: {home}/out/results/audit/report.html\n")
    assert "rule " not in printed
    assert (home / "out/config.yaml").read_text() == "mine"
    keywords = pl.read_parquet(home / "out/results/audit/preds/keywords.parquet")
    assert keywords.filter(keyword="seaside").select("sources", "significant").rows() == [
        (["hypothesis"], True)
    ]
    assert keywords.select("label", "keyword").is_unique().all()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_is_offline_inert_and_fits_the_screen(home, printed, browser, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
    report = home / "out/results/audit/report.html"
    page.goto(report.as_uri())
    assert len(events) == 1
    assert OWL in page.inner_text(".findings")
    assert "<script>alert(1)</script>" in page.inner_text(".gallery")
    assert page.evaluate(
        "document.images.length >= 12 && [...document.images].every(i => i.naturalWidth > 0)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".chart .plot.yes").count() > 0
    assert "satellite" in page.inner_text("header")
    assert str(home.parent) not in report.read_text()


def test_the_api_gives_the_same_numbers(home, printed, store):
    config = {"runtime": {"store": store}, "scoring": {"hypotheses": ["seaside"]}}
    result = api.audit(pl.read_csv(home / "preds.csv"), home / "photos", config)
    assert result.keywords.equals(
        pl.read_parquet(home / "out/results/audit/preds/keywords.parquet").select(
            result.keywords.columns
        )
    )
    scored = api.score_keywords(
        ["beach", "forest"],
        pl.read_csv(home / "preds.csv").drop("caption"),
        home / "photos",
        config,
    )
    assert scored.select("keyword", "significant").rows() == [("beach", True), ("forest", False)]


def test_the_polars_examples_of_the_docs_run(home, printed, monkeypatch):
    monkeypatch.chdir(home / "out")
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/outputs.md").read_text(), re.S)
    )
    names = {}
    exec(code.replace("audit/results", "results"), names)
    assert names["errors"].height == 24


def test_bad_input_is_one_line_and_loses_nothing(home, printed):
    before = {path: path.read_bytes() for path in (home / "out").glob("results/**/*.parquet")}
    (home / "bad.csv").write_text("image,label,prediction\nnowhere.png,a,a\n")
    output = b2t(
        "audit",
        "photos",
        "--predictions",
        "bad.csv",
        "--name",
        "preds",
        "--out",
        "out",
        cwd=home,
        ok=False,
    )
    assert re.fullmatch(r"b2t error: 1 of 1 listed images do not exist: .*nowhere\.png.*\n", output)
    with exclusive(home / "out"):
        assert "Another b2t is running" in b2t(
            "audit", "photos", "--predictions", "preds.csv", "--out", "out", cwd=home, ok=False
        )
    assert {path: path.read_bytes() for path in before} == before


def test_other_predictions_reuse_the_store(home, printed, store):
    before = len(stored_keys(store, "image_embeddings"))
    pl.read_csv(home / "preds.csv").with_columns(prediction="label").write_csv(home / "perfect.csv")
    assert "made no errors" in b2t(
        "audit", "photos", "--predictions", "perfect.csv", "--out", "out", cwd=home
    )
    assert len(stored_keys(store, "image_embeddings")) == before
    assert (home / "out/results/audit/preds/findings.parquet").exists()


def test_a_model_on_class_folders(real_data, tmp_path, store):
    configure(tmp_path, runtime={"store": str(store)}, captioning={"max_tokens": 6})
    output = b2t(
        "audit",
        real_data / "imagenet-mini",
        "--model",
        "timm/resnet18.a1_in1k",
        "--out",
        ".",
        cwd=tmp_path,
    )
    assert "of 40 images" in output
    assert "No correct images to compare with" in output
    assert (
        pl.read_parquet(tmp_path / "results/audit/resnet18.a1_in1k/predictions.parquet").height
        == 40
    )
    output = b2t(
        "audit",
        real_data / "pacs-mini/photo",
        "--model",
        "timm/resnet18.a1_in1k",
        "--out",
        ".",
        cwd=tmp_path,
        ok=False,
    )
    assert re.fullmatch(r"b2t error: The class 'dog' matches none.*\n", output)
