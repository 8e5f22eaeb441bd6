"""The built-in demo: drawn shapes whose background gives the class away in training."""

import csv
import random
from pathlib import Path

from PIL import Image, ImageDraw

SIZE = 448  # Drawn large and shrunk, which smooths the edges.
USUAL_SCENE = {"circle": "beach", "square": "forest"}
# Images per class in its usual scene and in the other one.
COUNTS = {"train": (78, 2), "validation": (24, 24), "test": (24, 24)}


def draw_demo(root: Path) -> None:
    """Write the images and their table, images.csv."""
    rng = random.Random(0)
    (root / "images").mkdir(parents=True)
    rows = [("image", "label", "split", "group")]
    for split, (usual, unusual) in COUNTS.items():
        for shape, home in USUAL_SCENE.items():
            away = next(scene for scene in USUAL_SCENE.values() if scene != home)
            for scene in [home] * usual + [away] * unusual:
                name = f"images/{len(rows):03d}.png"
                _picture(shape, scene, rng).save(root / name)
                rows.append((name, shape, split, scene))
    with (root / "images.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def _picture(shape: str, scene: str, rng: random.Random) -> Image.Image:
    image = Image.new("RGB", (SIZE, SIZE))
    pen = ImageDraw.Draw(image)
    {"beach": _beach, "forest": _forest}[scene](pen, rng)
    x, y, radius = rng.randint(140, 308), rng.randint(200, 330), rng.randint(40, 80)
    outline = pen.ellipse if shape == "circle" else pen.rectangle
    colour = rng.choice(["crimson", "darkorange", "purple", "deeppink"])
    outline((x - radius, y - radius, x + radius, y + radius), fill=colour, outline="black", width=4)
    return image.resize((SIZE // 2, SIZE // 2), Image.Resampling.LANCZOS)


def _near(colour: tuple[int, int, int], rng: random.Random) -> tuple[int, ...]:
    return tuple(channel + rng.randint(-15, 15) for channel in colour)


def _beach(pen: ImageDraw.ImageDraw, rng: random.Random) -> None:
    horizon, shore = rng.randint(110, 170), rng.randint(260, 310)
    pen.rectangle((0, 0, SIZE, horizon), fill=_near((165, 215, 240), rng))
    pen.rectangle((0, horizon, SIZE, SIZE), fill=_near((25, 130, 200), rng))
    for _ in range(30):
        x, y = rng.randint(-20, SIZE), rng.randint(horizon, shore - 20)
        pen.arc((x, y, x + 44, y + 16), 200, 340, fill="white", width=3)
    for colour, drop in (("white", 0), (_near((235, 210, 155), rng), 12)):
        edge = [(x, shore + drop + rng.randint(-6, 6)) for x in range(0, SIZE + 1, 32)]
        pen.polygon([*edge, (SIZE, SIZE), (0, SIZE)], fill=colour)
    for _ in range(300):
        pen.circle((rng.randint(0, SIZE), rng.randint(shore + 20, SIZE)), 1, fill=(190, 160, 110))


def _forest(pen: ImageDraw.ImageDraw, rng: random.Random) -> None:
    pen.rectangle((0, 0, SIZE, 170), fill=_near((200, 225, 215), rng))
    pen.rectangle((0, 170, SIZE, SIZE), fill=_near((85, 140, 65), rng))
    for foot in sorted(rng.randint(190, 420) for _ in range(18)):
        x, height = rng.randint(0, SIZE), rng.randint(140, 200)
        pen.rectangle((x - 7, foot - 40, x + 7, foot), fill=(90, 55, 30))
        green = _near((25, 90, 45), rng)
        for tier in range(3):
            base, half = foot - 30 - tier * height // 5, 48 - 11 * tier
            corners = [(x - half, base), (x + half, base), (x, base - height * 2 // 5)]
            pen.polygon(corners, fill=green, outline=(10, 50, 25))
