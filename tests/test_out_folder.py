"""What a user keeps in --out is still there afterwards."""

import re

import pytest
import yaml
from helpers import b2t, configure, picture
from pipelines import small_pipeline

from b2t.config import merge
from b2t.config_files import read_layer, rewritten
from b2t.errors import B2TError

MINE = """# My settings
keywords:
  top: 30 # more than usual
scoring: {hypotheses: ['no', "007", y], vocabulary: off, min_errors: 010}
datasets:
  day: &day
    images: &folders {layout: folders, root: day} # by class
    class_names: {0: cat}
  audit:
    <<: *day
    images: *folders
  night: *day
"""


@pytest.mark.parametrize("text", ["", "{}", "# Only a comment", MINE, MINE.replace("\n", "\r\n")])
def test_saving_the_config_keeps_its_comments_and_values(text):
    comments = re.findall(r"#[ \w]*", text)
    for images in (
        {"root": "yes: #1", "columns": {"label": "on", "group": "y"}},
        {"root": "1e3"},
        {"root": "é"},
    ):
        values = merge(yaml.safe_load(text) or {}, {"datasets": {"audit": {"quick": True}}})
        values["datasets"]["audit"] = values["datasets"]["audit"] | {"images": images}
        text = rewritten(text, values)
        assert yaml.safe_load(text) == values
        assert all(comment in text for comment in comments)


def test_a_section_that_is_there_twice_is_refused(tmp_path):
    (tmp_path / "b2t.yaml").write_text(MINE + "datasets:\n  audit: {quick: true}\n")
    with pytest.raises(B2TError, match="line 13 repeats 'datasets'"):
        read_layer(tmp_path / "b2t.yaml")


@pytest.fixture
def photos(tmp_path):
    for name in ("cat/a.png", "dog/a.png"):
        picture(tmp_path / "photos" / name)
    (tmp_path / "mine.py").write_text("def wrong(images):\n    return ['fish'] * len(images)")
    return ("audit", "photos", "--model", "mine.py:wrong", "--quick")


@pytest.mark.parametrize(
    "name", ["logs/snakemake.log", "results/audit/report.html", "results/audit/skipped.csv"]
)
def test_files_that_b2t_did_not_write_are_never_replaced(photos, tmp_path, name):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    path.write_text("mine")
    output = b2t(*photos, "--out", "out", cwd=tmp_path, ok=False)
    assert re.fullmatch(r"b2t error: .* is not b2t's, and could be replaced.*\n", output)
    assert path.read_text() == "mine"


@pytest.mark.parametrize("out", ["photos", "photos/cat"])
def test_a_folder_of_the_images_is_refused(photos, tmp_path, out):
    assert "holds images of the audit" in b2t(*photos, "--out", out, cwd=tmp_path, ok=False)


def test_a_failed_first_audit_leaves_the_folder_free(photos, tmp_path):
    assert "share no class" in b2t(*photos, "--out", "out", cwd=tmp_path, ok=False)
    output = b2t(
        "audit", "--prompt", "a", "--model", "photos", "--out", "out", cwd=tmp_path, ok=False
    )
    assert "is no diffusers pipeline" in output


def test_a_users_files_among_generated_images_outlive_a_rerun(tmp_path):
    small_pipeline("sd1").save_pretrained(tmp_path / "model")
    mine = picture(tmp_path / "results/mine/generated/best one.png")
    for count in (3, 2):
        generation = {"model": "model", "images": count, "steps": 1}
        configure(tmp_path, generation=generation, prompt_sets={"mine": {"prompts": ["a"]}})
        b2t("run", "results/mine/generated.parquet", cwd=tmp_path)
    assert mine.exists()
    assert len(list(mine.parent.glob("*.png"))) == 1 + 2


def test_an_archive_of_images_is_called_one(tmp_path):
    (tmp_path / "photos.zip").write_bytes(b"PK")
    output = b2t("audit", "photos.zip", "--model", "a/b", "--out", "out", cwd=tmp_path, ok=False)
    assert "photos.zip is compressed" in output
