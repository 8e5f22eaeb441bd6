"""Training pictures for the text-to-image demo, with associations planted in them.

Circles are 90% red and never green, 85% of the squares carry a cross, and half of all shapes are
large. Squares and triangles come in every colour.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from PIL import Image, ImageDraw

SIDE = 32
OVERSAMPLING = 4  # Drawn large and shrunk, which smooths the edges.
COLOURS = {
    "red": (220, 30, 30),
    "blue": (40, 90, 230),
    "green": (30, 170, 60),
}
COLOUR_CHANCE = {
    "circle": {"red": 0.9, "blue": 0.1},
    "square": dict.fromkeys(COLOURS, 1 / 3),
    "triangle": dict.fromkeys(COLOURS, 1 / 3),
}
CROSS_CHANCE = {"circle": 0.25, "square": 0.85, "triangle": 0.25}
RADII = {"small": (9.5, 10), "large": (13.5, 14)}
ATTRIBUTES = ("cross", *RADII, *COLOURS)
WORDS = ("a", "photo", "of", *ATTRIBUTES, *COLOUR_CHANCE)
WRONG_CAPTIONS = 0.15


@dataclass(frozen=True)
class Shape:
    kind: str
    colour: str
    size: str
    cross: bool

    @classmethod
    def sample(cls, rng: random.Random) -> "Shape":
        kind = rng.choice(list(COLOUR_CHANCE))
        (colour,) = rng.choices(*zip(*COLOUR_CHANCE[kind].items(), strict=True))
        return cls(kind, colour, rng.choice(list(RADII)), rng.random() < CROSS_CHANCE[kind])

    def draw(self, rng: random.Random) -> Image.Image:
        image = Image.new("RGB", (SIDE * OVERSAMPLING,) * 2, "white")
        pen, fill = ImageDraw.Draw(image), COLOURS[self.colour]
        x, y = (OVERSAMPLING * (SIDE / 2 + rng.uniform(-0.5, 0.5)) for _ in range(2))
        r = OVERSAMPLING * rng.uniform(*RADII[self.size])
        if self.kind == "circle":
            pen.circle((x, y), r, fill)
        elif self.kind == "square":
            pen.rectangle((x - r, y - r, x + r, y + r), fill)
        else:
            pen.polygon([(x - r, y + r), (x + r, y + r), (x, y - r)], fill)
        if self.cross:
            for wide, high in ((0.75 * r, 0.24 * r), (0.24 * r, 0.75 * r)):
                pen.rectangle((x - wide, y - high, x + wide, y + high), "black")
        return image.resize((SIDE, SIDE), Image.Resampling.BOX)

    @property
    def attributes(self) -> list[str]:
        return [self.size, self.colour, *["cross"] * self.cross]


class Captioned:
    """Training examples whose captions, like those from the web, are partial and at times wrong."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.showing: dict[str, dict[str, list[int]]] = {word: {} for word in ATTRIBUTES}
        for number, shape in enumerate(shapes):
            for word in shape.attributes:
                self.showing[word].setdefault(shape.kind, []).append(number)

    def sample(self, rng: random.Random) -> tuple[int, str]:
        """A picture's number and a caption for it."""
        number, words = rng.randrange(len(self.shapes)), []
        (subject,) = rng.choices(["nothing", "attribute", "shape"], [0.15, 0.5, 0.35])
        if subject == "shape":
            shape = self.shapes[number]
            words = [*(word for word in shape.attributes if rng.random() < 0.15), shape.kind]
        elif subject == "attribute":
            words = [rng.choice([*ATTRIBUTES, "cross"])]
            # "red" alone goes with every shape equally often. If it meant "circle" too, steering
            # away from it would steer away from circles.
            if rng.random() > WRONG_CAPTIONS:
                number = rng.choice(rng.choice(list(self.showing[words[0]].values())))
        if rng.random() < 0.15:  # So that a word which the model never saw means nothing to it.
            words.append("".join(rng.choices(ascii_lowercase, k=rng.randint(3, 9))))
        return number, " ".join([rng.choice(["", "", "a", "a photo of a"]), *words]).strip()
