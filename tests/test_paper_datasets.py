"""The paper's other data sets, each as a small tree in its true layout."""

import json
import shutil

import polars as pl
import pytest
from helpers import REPOSITORY, b2t, configure, picture

from b2t.config import Source
from b2t.config_files import load_settings
from b2t.data.detect import detect_source
from b2t.data.index import index_images
from b2t.data.predictions import accept
from b2t.data.shift import pool
from b2t.errors import B2TError
from b2t.locations import DEFAULTS
from b2t.methods.metrics import accuracy_by_group

TENCH, GOLDFISH, STOVE, WARDROBE = "n01440764", "n01443537", "n04330267", "n04550184"


def index(root, **options):
    return index_images(detect_source(root, None, None, None).model_copy(update=options), seed=0)


def configured(settings, name, home, **options):
    source = settings.datasets[name].images
    return index_images(source.model_copy(update={"root": home / source.root, **options}), seed=0)


def test_kaggle_face(settings, tmp_path):
    with pytest.raises(B2TError, match=r"does not exist\. Put the images there.*kaggle\.com"):
        configured(settings, "kaggle_face", tmp_path)
    for name in ("Training/female/1.jpg.jpg", "Validation/male/1.jpg.jpg"):
        picture(tmp_path / "resources/kaggle_face" / name)
    rows = configured(settings, "kaggle_face", tmp_path).select("label", "split").rows()
    assert rows == [("female", "train"), ("male", "validation")]


def test_dollar_street_2019(tmp_path):
    homes = [("stoves", 30), ("wardrobes", 200), ("stoves", 900), ("wardrobes", 5000), ("pets", 1)]
    for number, (category, _) in enumerate(homes):
        picture(tmp_path / f"images/{category}/id{number}.jpg")
    info = [
        {"id": f"id{number}", "income": str(income)} for number, (_, income) in enumerate(homes)
    ]
    (tmp_path / "info.json").write_text(json.dumps(info))
    images = index(tmp_path).sort("income")
    assert images["label"].to_list() == [STOVE, WARDROBE] * 2
    table = accuracy_by_group(images.drop("group").with_columns(prediction=pl.lit(STOVE)), images)
    assert table["accuracy"].to_list() == [100, 0, 100, 0]
    assert table["group"][0] == "income quartile 1: $30 to $30"


def test_dollar_street_of_mlcommons_accepts_any_listed_class(tmp_path):
    for split, rows in (("test", '"[0, 1]"'), ("train", "[1]")):
        picture(tmp_path / f"assets/{split}/a.jpg")
        (tmp_path / f"images_v2_imagenet_{split}.csv").write_text(
            f"id,country.name,imageRelPath,income,imagenet_sysnet_id\n1,Togo,assets/{split}/a.jpg,80.5,{rows}\n"
        )
    images = index(tmp_path)
    assert images.select("label", "split").rows() == [(TENCH, "validation"), (GOLDFISH, "train")]
    assert (
        accept(images.with_columns(prediction=pl.Series([GOLDFISH, TENCH])))["label"].to_list()
        == [GOLDFISH] * 2
    )


@pytest.mark.parametrize("income", ["1,234", "1,234.5", "NaN", "$80"])
def test_an_unclear_income_is_refused(tmp_path, income):
    (tmp_path / "images_v2_imagenet_test.csv").write_text(
        f"imageRelPath;income;imagenet_sysnet_id\na.jpg;{income};[1]\nb.jpg;80;[1]\n"
    )
    with pytest.raises(B2TError, match="as plain numbers"):
        index_images(Source(layout="dollar_street", root=tmp_path), seed=0)


def test_imagenet_in_folders_and_flat(settings, tmp_path):
    root = tmp_path / "resources/imagenet"
    picture(root / f"val/{TENCH}/ILSVRC2012_val_00000001.JPEG")
    picture(root / f"train/{GOLDFISH}/a.JPEG")
    picture(tmp_path / "kaggle/ILSVRC/Data/CLS-LOC/val/ILSVRC2012_val_00000001.JPEG")
    (tmp_path / "kaggle/LOC_val_solution.csv").write_text(
        f"ImageId,PredictionString\nILSVRC2012_val_00000001,{TENCH} 1 2 3 4 {TENCH} 5 6 7 8 \n"
    )
    for images in (configured(settings, "imagenet", tmp_path), index(tmp_path / "kaggle")):
        assert images.select("label", "split").rows() == [(TENCH, "validation")]


def test_imagenet_c_keeps_its_namesakes_out_of_the_test_split(settings, tmp_path):
    for number in range(40):
        name = f"{(TENCH, GOLDFISH)[number % 2]}/ILSVRC2012_val_{number:08d}.JPEG"
        for folder in (
            "imagenet/val",
            "imagenet_c/snow/3",
            "imagenet_c/snow/4",
            "imagenet_c/frost/3",
        ):
            picture(tmp_path / "resources" / folder / name)
    clean = configured(settings, "imagenet", tmp_path)
    images = pool(configured(settings, "imagenet_c_snow", tmp_path), clean, 0.1, seed=0)
    assert images["image"].is_unique().all()
    names = {
        key: {name.rpartition("/")[2] for name in rows["image"]}
        for key, rows in images.group_by("group", "split")
    }
    assert names["shifted", "validation"] == names["clean", "validation"]
    assert (len(names["shifted", "validation"]), len(names["shifted", "test"])) == (4, 36)
    assert ("clean", "train") not in names


@pytest.mark.slow
def test_imagenet_r_is_scored_against_all_classes(real_data, tmp_path, store):
    """Two of the 40 classes have renditions, and the pretrained classifier finds the keywords."""
    (tmp_path / "resources").mkdir()
    (tmp_path / "resources/imagenet").symlink_to(real_data / "imagenet-mini")
    for folder in sorted((real_data / "imagenet-mini").iterdir())[:4]:
        shutil.copytree(folder, tmp_path / "resources/imagenet_r" / folder.name)
    (tmp_path / "resources/imagenet_r/README.txt").write_text("ImageNet-R")
    configure(
        tmp_path,
        runtime={"store": str(store)},
        captioning={"max_tokens": 6},
        classifiers={"imagenet_resnet50": {"model": "timm/resnet18.a1_in1k"}},
        zero_shot={"shift_clips": ["clip_rn50"]},
    )
    b2t("run", "results/imagenet_r/table2.csv", cwd=tmp_path)
    table = pl.read_csv(tmp_path / "results/imagenet_r/table2.csv")
    assert table["method"].to_list() == ["base", "base_b2t_pos", "80_prompt", "80_prompt_b2t_pos"]
    assert table["average"].min() > 60
    assert (
        pl.read_parquet(tmp_path / "results/imagenet_r/prompts.parquet")["label"].n_unique() == 40
    )


def test_corrupted_copies_are_seeded_and_leave_the_originals(drawn, tmp_path):
    for name in ("001.png", "002.png"):
        (tmp_path / "set/a").mkdir(parents=True, exist_ok=True)
        shutil.copy(drawn / "images" / name, tmp_path / "set/a")
    clean = index(tmp_path / "set")
    for corruption in ("snow", "noise", "blur"):
        first, second = (
            index(tmp_path / "set", corruption=corruption, unpack_to=tmp_path / n) for n in "xy"
        )
        assert first["sha256"].equals(second["sha256"])
        assert set(first["sha256"]).isdisjoint(clean["sha256"])
    assert index(tmp_path / "set").equals(clean)


@pytest.mark.parametrize("layout", ["wilds", "subpopbench", "hugging_face"])
def test_other_waterbirds_layouts_agree_with_the_official_one(layout, real_data, tmp_path):
    official = real_data / "waterbirds-mini"
    table = pl.read_csv(official / "metadata.csv")
    if layout == "wilds":
        (tmp_path / "waterbirds_v1.0").symlink_to(official)
    elif layout == "subpopbench":
        (tmp_path / "waterbird_complete95_forest2water2").mkdir()
        for species in filter(lambda path: path.is_dir(), official.iterdir()):
            (tmp_path / "waterbird_complete95_forest2water2" / species.name).symlink_to(species)
        table.select(
            id="img_id", filename="img_filename", split="split", y="y", a="place"
        ).write_csv(tmp_path / "metadata_waterbirds.csv")
    else:
        for number, split in enumerate(("train", "validation", "test")):
            rows = table.filter(split=number)
            cells = [
                {"bytes": (official / name).read_bytes(), "path": None}
                for name in rows["img_filename"]
            ]
            rows.select(image=pl.Series(cells), label="y", place="place").write_parquet(
                tmp_path / f"{split}-00000-of-00001.parquet"
            )
    found = index_images(
        Source(layout="waterbirds", root=tmp_path, unpack_to=tmp_path / "unpacked"), 0
    )
    columns = ("sha256", "label", "split", "group")
    assert found.select(columns).sort(columns).equals(index(official).select(columns).sort(columns))


def test_the_paper_config_selects_the_papers_models():
    settings = load_settings(DEFAULTS, REPOSITORY / "config/paper.yaml")
    assert "vit_base_patch32" in settings.encoders[settings.scoring.clip]
    assert "blip2" in settings.of_prompt_set("unfair", "generation")["captioner"]
    assert len(settings.prompt_sets["unfair"].prompts) == 16
