"""Data as people have it gives what clean data gives."""

import csv
import io
import os
import random
import resource
import shutil
import struct
import subprocess
import sys
import time
import zlib
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from helpers import b2t, configure, picture, stored_keys
from PIL import Image

from b2t import api
from b2t.config import Source
from b2t.data.decode import FORMATS, UnreadableError, decode, read_image
from b2t.data.index import index_images
from b2t.data.inspection import split_skipped, with_hashes
from b2t.data.predictions import read_predictions
from b2t.errors import B2TError
from b2t.store import file_digest

CLASSES = [
    "NA",
    "007",
    "7",
    "sea lion",
    "a/b",
    "café",
    "niño",
    "größe",
    "null",
    "x;y",
    "x,y",
    'the "one"',
    "{}",
    "'tis",
    "#1",
]
HEADERS = [
    ("image", "label", "prediction"),
    (" Filename", "Y ", "PRED"),
    ("img_filename", "Target", "pred"),
]


def save(rows, folder, rng):
    """The table in one of the ways that a spreadsheet or a script may save it."""
    header, index = rng.choice(HEADERS), rng.random() < 0.4
    slash, columns = rng.choice("/\\"), rng.sample(range(5), 5)
    lines = [
        [*header, "p cat", "p dog"],
        *(
            [name.replace("/", slash), *rest, "0,25", "0,75"]
            for name, *rest in rng.sample(rows, len(rows))
        ),
    ]
    lines = [
        [str(number or "")] * index + [line[column] for column in columns]
        for number, line in enumerate(lines)
    ]
    blank = [""] * len(lines[0])
    lines.insert(rng.randint(1, len(lines)), blank)
    if rng.random() < 0.4:
        lines = [["Results of March", *blank[1:]], blank, *lines]
    if rng.random() < 0.15:
        with xlsxwriter.Workbook(folder / "table.xlsx") as book:
            sheet = book.add_worksheet()
            for number, line in enumerate(lines):
                sheet.write_row(number, 0, line)
        return folder / "table.xlsx"
    text = io.StringIO()
    csv.writer(
        text, delimiter=rng.choice(",;\t"), lineterminator=rng.choice(["\n", "\r\n"])
    ).writerows(lines)
    (folder / "table.csv").write_bytes(
        text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return folder / "table.csv"


@pytest.mark.parametrize("seed", range(60))
def test_any_way_of_saving_a_table_gives_the_same_rows(tmp_path, seed):
    rng = random.Random(seed)
    classes = rng.sample(CLASSES, 3)
    rows = [
        (f"my photos/{number:02d}.png", classes[number % 3], rng.choice(classes))
        for number in range(rng.randint(3, 40))
    ]
    found = read_predictions(save(rows, tmp_path, rng), tmp_path)
    assert found.select("image", "label", "prediction").rows() == rows


@pytest.mark.parametrize("one", ["1", "1.0", "1,0", "1.000000000000000000e+00", "1E+00"])
def test_one_is_one_however_it_is_spelt(tmp_path, one):
    (tmp_path / "p.csv").write_text(f"image;label;prediction\na.png;1;{one}\nb.png;1.5;10\n")
    assert read_predictions(tmp_path / "p.csv", tmp_path).select("label", "prediction").rows() == [
        ("1", "1"),
        ("1.5", "10"),
    ]


def test_numbers_in_a_workbook(tmp_path):
    pl.DataFrame({"image": ["a.png"], "label": [1], "prediction": [1.0]}).write_excel(
        tmp_path / "p.xlsx"
    )
    assert read_predictions(tmp_path / "p.xlsx", tmp_path).row(0)[:3] == ("a.png", "1", "1")
    (tmp_path / "p.xlsx").write_text("<html>Sign in</html>")
    with pytest.raises(B2TError, match=r"p\.xlsx cannot be read as a table"):
        read_predictions(tmp_path / "p.xlsx", tmp_path)


def test_any_header_can_be_named(tmp_path):
    (tmp_path / "p.csv").write_text("Bild,Ground Truth,label\na.png,cat,dog\nb.png,dog,dog\n")
    with pytest.raises(B2TError, match="--column image=HEADER"):
        read_predictions(tmp_path / "p.csv", tmp_path)
    named = {"image": "Bild", "label": "Ground Truth", "prediction": "label"}
    assert read_predictions(tmp_path / "p.csv", tmp_path, named).row(0)[:3] == (
        "a.png",
        "cat",
        "dog",
    )


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("L", "a.JPEG"),
        ("LA", "a.png"),
        ("P", "a.gif"),
        ("RGBA", "a.WebP"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("I;16", "a.tiff"),
        ("F", "a.tif"),
        ("I", "a.tif"),
    ],
)
def test_every_mode_decodes_to_the_same_picture(tmp_path, mode, name):
    grey = np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1))
    special = {
        "I;16": grey.astype(np.uint16) * 257,
        "F": grey.astype(np.float32) / 255,
        "I": grey.astype(np.int32),
    }
    image = (
        Image.fromarray(special[mode]) if mode in special else Image.fromarray(grey).convert(mode)
    )
    image.save(tmp_path / name, quality=95) if "tif" not in name else image.save(tmp_path / name)
    decoded = np.asarray(decode(str(tmp_path / name), file_digest(tmp_path / name)), dtype=int)
    assert np.abs(decoded - grey[..., None]).max() <= 6


def test_a_large_jpeg_is_decoded_small_and_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (4000, 3000)).save(tmp_path / "a.jpg", exif=exif)
    assert decode(str(tmp_path / "a.jpg"), file_digest(tmp_path / "a.jpg"), 750).size == (750, 1000)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_damaged_image_is_read_or_called_unreadable(kind):
    rng, exif, buffer, outcomes = random.Random(0), Image.Exif(), io.BytesIO(), set()
    exif.update({0x0112: 6, 0x011A: 72.0, 0x010F: "Maker"})
    Image.effect_mandelbrot((32, 24), (-2, -1, 1, 1), 20).convert("RGB").save(
        buffer, kind, exif=exif
    )
    for _ in range(200):
        content = bytearray(buffer.getvalue())
        content[rng.randrange(min(200, len(content)))] = rng.choice([0, 1, 2, 3, 5, 7])
        try:
            outcomes.add(read_image(io.BytesIO(content), None).mode)
        except UnreadableError:
            outcomes.add("unreadable")
    assert outcomes == {"RGB", "unreadable"}


def test_a_photo_with_a_broken_tag_is_still_turned_upright():
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.update({0x0112: 6, 0x011A: 72.0})
    Image.new("RGB", (40, 30)).save(buffer, "JPEG", exif=exif)
    as_text = buffer.getvalue().replace(b"\x01\x1a\x00\x05", b"\x01\x1a\x00\x02")
    assert as_text != buffer.getvalue()
    assert read_image(io.BytesIO(as_text), None).size == (30, 40)


def test_phone_photos_are_listed_and_a_file_servers_thumbnails_are_not(tmp_path):
    for name in ("cat/a.png", "cat/b.png", "cat/@eaDir/a.png/THUMB.jpg"):
        picture(tmp_path / name)
    (tmp_path / "cat/c.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    usable, skipped = split_skipped(index_images(Source(layout="folders", root=tmp_path), seed=0))
    assert usable["image"].to_list() == ["cat/a.png", "cat/b.png"]
    assert skipped["image"].to_list() == ["cat/c.HEIC"]


def test_a_file_name_in_another_encoding_is_named(tmp_path):
    picture(tmp_path / os.fsdecode("cat/café.png".encode("cp1252")))
    with pytest.raises(B2TError, match=r"caf.*\.png' are not in UTF-8"):
        index_images(Source(layout="folders", root=tmp_path), seed=0)


def test_a_passing_read_error_is_not_remembered(tmp_path, monkeypatch):
    listed, later = pl.DataFrame({"path": [str(picture(tmp_path / "a.png"))]}), time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    with monkeypatch.context() as patch:
        patch.setattr("b2t.data.inspection.read_image", Mock(side_effect=OSError(5, "I/O error")))
        assert "I/O error" in with_hashes(listed, tmp_path / "store")["problem"].item()
    assert with_hashes(listed, tmp_path / "store")["problem"].item() is None


def test_too_many_pixels_are_refused_under_a_memory_cap(tmp_path):
    content = bytearray(picture(tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    os.truncate(tmp_path / "a.png", 2 << 30)
    code = "from b2t.data.inspection import _inspect; print(_inspect('a.png')['problem'])"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)),
    )
    assert done.stdout == "has more than 250,000,000 pixels\n"


@pytest.mark.parametrize(
    ("good", "bad", "stops"),
    [(10, 3, False), (10, 4, True), (95, 5, False), (94, 6, True), (1, 1, True)],
)
def test_the_share_of_images_that_may_be_skipped(tmp_path, good, bad, stops):
    for number in range(good + bad):
        path = picture(tmp_path / f"a/{number}.png")
        if number < bad:
            path.write_bytes(path.read_bytes()[:60])
    images = index_images(Source(layout="folders", root=tmp_path), seed=0)
    if stops:
        with pytest.raises(
            B2TError,
            match=rf"{bad} of {good + bad} images cannot be used.*0\.png is not a readable",
        ):
            split_skipped(images)
    else:
        assert [len(part) for part in split_skipped(images)] == [good, bad]


def test_a_remembered_hash_never_outlives_an_edit(drawn, tmp_path, monkeypatch):
    path = shutil.copy(drawn / "images/001.png", tmp_path / "a.png")
    listed = pl.DataFrame({"path": [str(path)]})
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    first, old = with_hashes(listed, tmp_path / "store"), path.stat()
    assert with_hashes(listed, tmp_path / "store").equals(first)
    assert len(stored_keys(tmp_path / "store", "files")) == 1
    shutil.copy(drawn / "images/002.png", path)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert with_hashes(listed, tmp_path / "store")["sha256"].item() == file_digest(path)


def test_a_messy_project_gives_the_findings_of_a_clean_one(drawn, store, tmp_path):
    """Also: the audit works without a network, and changes none of the user's files."""
    rows = (
        pl.read_csv(drawn / "images.csv")
        .filter(split="validation")
        .with_columns(prediction=pl.when(group="beach").then(pl.lit("circle")).otherwise("label"))
    )
    clean = api.score_keywords(["beach"], rows, drawn, {"runtime": {"store": store}})
    photos, out, lines = tmp_path / "my {photos}", tmp_path / "out", ["Bild;Y;Pred"]
    for number, row in enumerate(rows.iter_rows(named=True)):
        path = photos / f"folder {number % 2}/{number // 2}.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        (os.symlink if number % 3 else shutil.copy)(drawn / row["image"], path)
        lines.append(f"{path.parent.name}\\{path.name};{row['label']};{row['prediction']}")
    shutil.copy(photos / "folder 0/0.PNG", photos / "=copy.png")
    (photos / "broken.png").write_text("no picture")
    lines += [f"{name};circle;circle" for name in ("=copy.png", "broken.png", "=missing.png")]
    (tmp_path / "preds.csv").write_text("\r\n".join(lines), "utf-16")
    (out / "results/audit").mkdir(parents=True)
    for name in ("yaml.py", "results/audit/notes.txt"):
        (out / name).write_text("raise SystemExit('mine')")
    configure(out, runtime={"store": str(store)})
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/sitecustomize.py").write_text(
        "import sys\nsys.addaudithook(lambda event, arguments: event == 'socket.connect' "
        f"and open({str(tmp_path / 'connected')!r}, 'w').write(str(arguments)))"
    )
    theirs = [*photos.rglob("*.*"), out / "yaml.py", out / "results/audit/notes.txt"]
    before = [(path.read_bytes(), path.lstat().st_mtime_ns) for path in theirs]
    options = ("--predictions", "preds.csv", "--column", "image=Bild", "--quick", "--out", out)
    printed = b2t("audit", photos, *options, cwd=tmp_path, PYTHONPATH=tmp_path / "hooks")
    assert "Skipped as missing or unreadable: 2 images" in printed
    assert pl.read_csv(out / "results/audit/skipped.csv")["image"].to_list() == [
        "'=missing.png",
        "broken.png",
    ]
    assert "are 0% right, against 100%" in printed.splitlines()[1]
    keywords = pl.read_parquet(out / "results/audit/preds/keywords.parquet").filter(keyword="beach")
    assert keywords["clip_score"].item() == pytest.approx(clean["clip_score"].item(), abs=1e-4)
    assert pl.read_parquet(out / "results/audit/preds/captions.parquet").is_empty()
    assert [(path.read_bytes(), path.lstat().st_mtime_ns) for path in theirs] == before
    assert not (tmp_path / "connected").exists()
