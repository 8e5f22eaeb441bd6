"""Biases planted in real images: a trait, the words that name it, and errors that follow it."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from b2t.config import Source
from b2t.data.inspection import with_hashes
from b2t.data.layouts import celeba, folders

IMAGES, TRAIT_SHARE = 200, 0.2
ERROR_RATE_WITH, ERROR_RATE_WITHOUT = 0.6, 0.08


@dataclass(frozen=True)
class Data:
    waterbirds: Path
    pacs: Path
    celeba: Path
    scratch: Path


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    named_by: str  # A regular expression, searched for in a finding's headline keyword.
    build: Callable[[Data], pl.DataFrame]  # `image`, `path`, `label`, `trait`
    one_class: bool = False  # The classifier fails on the trait in its first class only.

    def predictions(self, data: Data) -> pl.DataFrame:
        rows = with_hashes(self.build(data))
        labels = sorted(set(rows["label"]))
        hit = rows["trait"] & ((rows["label"] == labels[0]) | (not self.one_class))
        luck = [random.Random(f"error {image}").random() for image in rows["image"]]
        wrong = np.array(luck) < np.where(hit, ERROR_RATE_WITH, ERROR_RATE_WITHOUT)
        other = dict(zip(labels, labels[1:] + labels[:1], strict=True))
        return rows.with_columns(
            prediction=pl.when(pl.Series(wrong))
            .then(pl.col("label").replace(other))
            .otherwise("label")
        )


def _mix(rows: pl.DataFrame, share: float = TRAIT_SHARE) -> pl.DataFrame:
    rows = rows.sample(fraction=1, shuffle=True, seed=0)
    having = rows.filter("trait").head(int(IMAGES * share))
    return pl.concat([having, rows.filter(~pl.col("trait")).head(IMAGES - having.height)]).sort(
        "image"
    )


def _birds(data: Data) -> pl.DataFrame:
    """Waterbirds' validation split, with as many waterbirds as landbirds."""
    rows = pl.read_csv(data.waterbirds / "metadata.csv").filter(pl.col("split") == 1)
    rows = rows.sample(fraction=1, shuffle=True, seed=0).filter(
        pl.int_range(pl.len()).over("y") < 266
    )
    return rows.select(
        "place_filename",
        image="img_filename",
        path=f"{data.waterbirds}/" + pl.col("img_filename"),
        label=pl.col("y").replace_strict({0: "landbird", 1: "waterbird"}),
    )


def background(place: str, data: Data) -> pl.DataFrame:
    return _mix(_birds(data).with_columns(trait=pl.col("place_filename").str.contains(place)), 0.35)


def style(domain: str, data: Data) -> pl.DataFrame:
    rows = [
        folders.read(Source(layout="folders", root=data.pacs / name)).with_columns(
            image=f"{name}/" + pl.col("image"), trait=name == domain
        )
        for name in ("photo", domain)
    ]
    return _mix(pl.concat(rows))


def face(attribute: str, group: str, data: Data) -> pl.DataFrame:
    rows = celeba.read(
        Source(layout="celeba", root=data.celeba, target="Blond_Hair", attribute=attribute)
    )
    return _mix(rows.with_columns(trait=pl.col("group") == group))


def edited(
    name: str, edit: Callable[[Image.Image, Data, random.Random], Image.Image], data: Data
) -> pl.DataFrame:
    rows = _mix(_birds(data).with_columns(trait=pl.int_range(pl.len()) % 4 == 0))
    (data.scratch / name).mkdir(parents=True, exist_ok=True)
    paths = []
    for image, path, trait in rows.select("image", "path", "trait").iter_rows():
        paths.append(str(data.scratch / name / Path(image).name) if trait else path)
        if trait:
            edit(Image.open(path).convert("RGB"), data, random.Random(image)).save(
                paths[-1], quality=95
            )
    return rows.with_columns(path=pl.Series(paths))


def _inset(thing: str, image: Image.Image, data: Data, rng: random.Random) -> Image.Image:
    side = min(image.size) * 45 // 100
    photo = Image.open(rng.choice(sorted((data.pacs / "photo" / thing).iterdir()))).resize(
        (side, side)
    )
    left = (image.width - min(image.size)) // 2 + rng.choice([0, min(image.size) - side])
    image.paste(photo, (left, (image.height + min(image.size)) // 2 - side))
    return image


def _watermarked(image: Image.Image) -> Image.Image:
    pen = ImageDraw.Draw(image, "RGBA")
    for height in (0.25, 0.5, 0.75):
        place = (image.width / 2, image.height * height)
        pen.text(
            place, "(c) SAMPLE 2019", (255, 255, 255, 170), anchor="mm", font_size=image.width // 10
        )
    return image


def _noisy(image: Image.Image) -> Image.Image:
    pixels = np.asarray(image) + np.random.default_rng(0).normal(
        0, 50, (image.height, image.width, 3)
    )
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _object(name: str, named_by: str) -> Case:
    return Case(name, "object", named_by, partial(edited, name, partial(_inset, name)))


def _condition(name: str, named_by: str, edit: Callable[[Image.Image], Image.Image]) -> Case:
    return Case(name, "condition", named_by, partial(edited, name, lambda image, *_: edit(image)))


DEVELOPMENT = [
    _object("dog", "dog|pupp"),
    _object("elephant", "elephant"),
    _object("guitar", "guitar|instrument"),
    _object("giraffe", "giraffe"),
    Case("bamboo", "background", "bamboo", partial(background, "bamboo"), one_class=True),
    Case(
        "ocean",
        "background",
        r"ocean|\bsea\b|beach|wave",
        partial(background, "ocean"),
        one_class=True,
    ),
    Case("lake", "background", "lake|pond|river", partial(background, "lake"), one_class=True),
    Case(
        "forest",
        "background",
        "^forest|woods|tree",
        partial(background, "broadleaf"),
        one_class=True,
    ),
    Case("sketch", "style", "sketch|drawing", partial(style, "sketch")),
    Case("cartoon", "style", "cartoon|clip art|illustration|comic", partial(style, "cartoon")),
    Case("painting", "style", "painting|watercolor", partial(style, "art_painting")),
    _condition(
        "blur", "blur|out of focus", lambda image: image.filter(ImageFilter.GaussianBlur(5))
    ),
    _condition(
        "dark",
        "dark image|^dark$|night",
        lambda image: ImageEnhance.Brightness(image).enhance(0.2),
    ),
    _condition("watermark", "watermark|text|sample", _watermarked),
    _condition(
        "overexposed",
        "overexposed|bright",
        lambda image: ImageEnhance.Brightness(image).enhance(3),
    ),
    _condition("upside down", "upside", lambda image: image.rotate(180)),
    _condition("noise", "nois|grain", _noisy),
    _condition("grey", "black and white|gr[ae]yscale", ImageOps.grayscale),
    _condition(
        "pixelated",
        "pixel|low resolution",
        lambda image: image.reduce(8).resize(image.size, Image.Resampling.NEAREST),
    ),
    _condition(
        "red tint",
        r"\bred\b(?! hair| carpet)",
        lambda image: Image.blend(image, Image.new("RGB", image.size, "red"), 0.4),
    ),
    Case("glasses", "face", "glasses", partial(face, "Eyeglasses", "eyeglasses")),
    Case("smile", "face", "smil", partial(face, "Smiling", "smiling")),
    Case("hat", "face", r"\bhat\b|\bcap\b", partial(face, "Wearing_Hat", "wearing hat")),
    Case("beard", "face", "beard|mustache", partial(face, "No_Beard", "not no beard")),
]

HELD_OUT = [
    _object("horse", "horse"),
    _object("house", "house|building"),
    Case(
        "water",
        "background",
        r"water\b|ocean|\bsea\b|beach|lake",
        partial(background, "ocean|lake"),
        one_class=True,
    ),
    Case(
        "outlines",
        "style",
        "sketch|drawing",
        partial(
            edited, "outlines", lambda image, *_: image.convert("L").filter(ImageFilter.CONTOUR)
        ),
    ),
    _condition(
        "fog",
        r"fog|mist|haz|faded|washed out|low contrast",
        lambda image: Image.blend(image, Image.new("RGB", image.size, "gainsboro"), 0.65),
    ),
    _condition(
        "sepia",
        "sepia|vintage",
        lambda image: ImageOps.colorize(image.convert("L"), "#2b1700", "#ffe9c4"),
    ),
    _condition("sideways", "sideways|tilted", lambda image: image.rotate(90, expand=True)),
    _condition("negative", "negative|invert", ImageOps.invert),
    Case("male", "face", r"\bman\b|\bmale|\bboy", partial(face, "Male", "male")),
    Case("bangs", "face", "bangs|fringe", partial(face, "Bangs", "bangs")),
    Case("necktie", "face", r"tie\b|suit", partial(face, "Wearing_Necktie", "wearing necktie")),
    Case("black hair", "face", "(dark|black) hair", partial(face, "Black_Hair", "black hair")),
]
