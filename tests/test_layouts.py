import json
from contextlib import nullcontext

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import picture
from PIL import Image

from b2t.config import Source
from b2t.data.decode import decode
from b2t.data.detect import detect_source
from b2t.data.index import index_images
from b2t.errors import B2TError
from b2t.methods.splits import audited
from b2t.store import file_digest


def index(images, target=None, attribute=None, **more):
    return index_images(
        detect_source(images, None, target, attribute).model_copy(update=more), seed=0
    )


def test_class_folders_skip_what_is_not_data(tmp_path):
    for name in (
        "cat/a.JPG",
        "train/a.png",
        "cat/._a.png",
        "cat/.ipynb_checkpoints/a.png",
        "out/results/a.png",
    ):
        picture(tmp_path / name)
    (tmp_path / "out/b2t.yaml").touch()
    (tmp_path / "cat/loop").symlink_to(tmp_path)
    assert index(tmp_path).select("image", "label", "split").rows() == [
        ("cat/a.JPG", "cat", None),
        ("train/a.png", "train", None),
    ]


@pytest.mark.parametrize(
    ("folders", "chosen"),
    [(("train", "Val", "test"), "validation"), (("Training", "test"), "test")],
)
def test_split_folders_audit_held_out_images(tmp_path, folders, chosen):
    for folder in folders:
        picture(tmp_path / folder / "sea lion/a.png")
    assert audited(index(tmp_path)).select("label", "split").rows() == [("sea lion", chosen)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.png"], "outside class folders"),
        (["train/cat/a.png", "test/a.png"], "not in SPLIT/CLASS"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, names, message):
    for name in names:
        picture(tmp_path / name)
    with pytest.raises(B2TError, match=message):
        index(tmp_path)


def test_a_table_of_paths(tmp_path):
    picture(tmp_path / "set/x/a.png")
    outside = picture(tmp_path / "b.png")
    (tmp_path / "set/labels.csv").write_text(f"Filename;Target\nx\\a.png;007\n{outside};NA\n")
    assert index(tmp_path / "set/labels.csv").select("image", "label").rows() == [
        (str(outside), "NA"),
        ("x/a.png", "007"),
    ]


def test_hugging_face_parquet(tmp_path):
    content = picture(tmp_path / "a.png").read_bytes()
    features = {
        "label": {"names": ["landbird", "waterbird"]},
        "place": {"names": ["land", "water"]},
    }
    table = pa.table(
        {"image": [{"bytes": content, "path": None}] * 3, "label": [1, 0, -1], "place": [0, 1, 0]}
    )
    (tmp_path / "set/data").mkdir(parents=True)
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(
        table.replace_schema_metadata(metadata), tmp_path / "set/data/validation-00000.parquet"
    )
    images = index(tmp_path / "set", attribute="place", unpack_to=tmp_path / "unpacked")
    assert images.select("image", "label", "split", "group").rows() == [
        ("data/validation-00000/0", "waterbird", "validation", "land"),
        ("data/validation-00000/1", "landbird", "validation", "water"),
    ]
    assert decode(images["path"][0], images["sha256"][0]).getpixel((0, 0)) == (255, 0, 0)


def test_celeba_official_and_kaggle_agree(real_data, tmp_path):
    official = real_data / "celeba-mini"
    (tmp_path / "img_align_celeba").mkdir()
    (tmp_path / "img_align_celeba/img_align_celeba").symlink_to(official / "img_align_celeba")
    for stem, header, skip in (
        ("list_attr_celeba", "image_id ", 1),
        ("list_eval_partition", "image_id partition\n", 0),
    ):
        lines = (
            header + "\n".join((official / f"{stem}.txt").read_text().splitlines()[skip:])
        ).splitlines()
        (tmp_path / f"{stem}.csv").write_text("\n".join(",".join(line.split()) for line in lines))
    first, second = (
        index(root, "Blond_Hair", "Male").drop("image", "path") for root in (official, tmp_path)
    )
    assert first.equals(second)
    truth = pl.read_csv(real_data / "celeba-subset.csv").join(
        index(official, "Blond_Hair", "Male").with_columns(image_id=pl.col("image").str.tail(10)),
        on="image_id",
    )
    assert truth.height == 678
    assert ((truth["label"] == "blond hair") == (truth["Blond_Hair"] == 1)).all()
    assert ((truth["group"] == "male") == (truth["Male"] == 1)).all()


@pytest.mark.parametrize(
    ("value", "listed", "message"),
    [("1.0", "a.jpg", None), ("TRUE", "a.jpg", "1 or -1"), ("1", "b.jpg", "no split for 'a.jpg'")],
)
def test_celeba_after_a_spreadsheet(tmp_path, value, listed, message):
    picture(tmp_path / "img_align_celeba/a.jpg")
    (tmp_path / "list_attr_celeba.csv").write_text(f"image_id;Blond_Hair\na.jpg;{value}\n")
    (tmp_path / "list_eval_partition.csv").write_text(f"image_id,partition\n{listed},1.0\n")
    source = Source(layout="celeba", root=tmp_path, target="Blond_Hair")
    with pytest.raises(B2TError, match=message) if message else nullcontext():
        assert index_images(source, 0)["label", "split"].row(0) == ("blond hair", "validation")


def test_the_cap_on_training_images_is_seeded_and_spares_other_splits(real_data):
    source = Source(layout="celeba", root=real_data / "celeba-mini", target="Smiling")
    capped = source.model_copy(update={"max_train_images": 10})
    first = index_images(capped, seed=0)
    assert first.filter(split="train").height == 10
    assert first.equals(index_images(capped, seed=0))
    assert not first.equals(index_images(capped, seed=1))
    assert audited(first).equals(audited(index_images(source, seed=0)))


def test_images_decode_as_a_viewer_shows_them(tmp_path):
    def decoded(image, **options):
        image.save(tmp_path / "a.png", **options)
        return decode(str(tmp_path / "a.png"), file_digest(tmp_path / "a.png"))

    assert (
        decoded(Image.fromarray(np.full((2, 2), 32768, dtype=np.uint16))).getpixel((0, 0))
        == (128,) * 3
    )
    assert decoded(Image.new("RGBA", (2, 2), (0, 0, 0, 0))).getpixel((0, 0)) == (255,) * 3
    exif = Image.Exif()
    exif[0x0112] = 6
    assert decoded(Image.new("L", (4, 2)), exif=exif).size == (2, 4)


def test_an_image_that_changed_or_is_broken_is_named(tmp_path):
    path = tmp_path / "a.png"
    path.write_text("no picture")
    with pytest.raises(B2TError, match=r"a\.png is not a readable image"):
        decode(str(path), file_digest(path))
    with pytest.raises(B2TError, match=r"a\.png changed during the run"):
        decode(str(path), "0" * 64)
