"""The real captioner and CLIP through the real workflow: nothing twice, and nothing stale."""

import os
import shutil
import sys

import polars as pl
import pytest
from helpers import REPOSITORY, command, configure, stored_keys

CAPTIONS = "results/shapes/first/captions.parquet"
TARGETS = ("results/shapes/first/candidates.parquet", "results/shapes/embeddings/clip_rn50.parquet")
SNAKEMAKE = (sys.executable, "-m", "snakemake")


def lay_out(folder, drawn, count):
    for name in ("rules", "workflow", "config", "envs", "profiles"):
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "Snakefile", folder)
    for label in "ab":
        (folder / "photos" / label).mkdir(parents=True)
    images = [f"{'ab'[number % 2]}/{number}.png" for number in range(count)]
    for number, image in enumerate(images):
        shutil.copy(drawn / f"images/{number + 40:03d}.png", folder / "photos" / image)
    rows = pl.DataFrame({"image": images, "label": [image[0] for image in images]})
    rows.with_columns(prediction=pl.col("label").replace({"a": "b", "b": "a"})).write_csv(
        folder / "first.csv"
    )
    rows.with_columns(prediction=pl.lit("a")).write_csv(folder / "second.csv")
    configure(
        folder,
        runtime={"flush_seconds": 0},
        captioning={"max_tokens": 6},
        datasets={"shapes": {"images": {"layout": "folders", "root": "photos"}}},
        classifiers={name: {"predictions": f"{name}.csv"} for name in ("first", "second")},
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory, drawn):
    folder = tmp_path_factory.mktemp("project")
    lay_out(folder, drawn, 4)
    command(*SNAKEMAKE, *TARGETS, cwd=folder)
    return folder


def computed(project):
    return [
        sorted(stored_keys(project / "store", stage)) for stage in ("captions", "image_embeddings")
    ]


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in command(*SNAKEMAKE, *TARGETS, cwd=project)
    assert [len(keys) for keys in computed(project)] == [4, 4]


def test_forceall_loads_no_model(project, monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('torch was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    before, captions = computed(project), pl.read_parquet(project / CAPTIONS)
    assert "caption_images" in command(*SNAKEMAKE, *TARGETS, "--forceall", cwd=project)
    assert computed(project) == before
    assert pl.read_parquet(project / CAPTIONS).equals(captions)


def test_a_touched_script(project):
    before = computed(project)
    (project / "workflow/scripts/caption_images.py").touch()
    assert "caption_images" in command(*SNAKEMAKE, *TARGETS, cwd=project)
    assert computed(project) == before


def test_new_yake_settings(project):
    before = computed(project)
    command(*SNAKEMAKE, *TARGETS, "--config", "keywords={top: 1}", cwd=project)
    assert pl.read_parquet(project / TARGETS[0])["label"].to_list() == ["a", "b", None]
    assert computed(project) == before


def test_a_second_classifier(project):
    before = computed(project)
    command(*SNAKEMAKE, "results/shapes/second/captions.parquet", cwd=project)
    assert pl.read_parquet(project / "results/shapes/second/captions.parquet").height == 2
    assert computed(project) == before


def test_predictions_edited_with_the_old_mtime(project):
    file, target = project / "second.csv", "results/shapes/second/predictions.parquet"
    command(*SNAKEMAKE, target, cwd=project)
    old = file.stat()
    file.write_text(file.read_text().replace(",a\n", ",b\n"))
    os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
    command(*SNAKEMAKE, target, cwd=project)
    assert set(pl.read_parquet(project / target)["prediction"]) == {"b"}


def test_edited_added_and_removed_images(project, drawn):
    def embedded():
        command(*SNAKEMAKE, *TARGETS, cwd=project)
        return dict(pl.read_parquet(project / TARGETS[1]).iter_rows())

    before, edited = embedded(), project / "photos/a/0.png"
    old = edited.stat()
    shutil.copy(drawn / "images/090.png", edited)
    os.utime(edited, ns=(old.st_atime_ns, old.st_mtime_ns))
    after = embedded()
    assert [image for image in before if before[image] != after[image]] == ["a/0.png"]
    assert [len(keys) for keys in computed(project)] == [5, 5]

    shutil.copy(project / "photos/b/1.png", project / "photos/b/copy.png")
    assert embedded()["b/copy.png"] == before["b/1.png"]
    (project / "photos/b/copy.png").unlink()
    assert "b/copy.png" not in embedded()
    assert [len(keys) for keys in computed(project)] == [5, 5]


def test_another_number_of_shards_recomputes_nothing(project):
    command(*SNAKEMAKE, *TARGETS, cwd=project)
    before, captions = computed(project), pl.read_parquet(project / CAPTIONS)
    output = command(*SNAKEMAKE, *TARGETS, "--config", "shards=5", cwd=project)
    assert output.count("rule caption_images_shard") == output.count("rule embed_images_shard") == 5
    assert computed(project) == before
    assert pl.read_parquet(project / CAPTIONS).equals(captions)
