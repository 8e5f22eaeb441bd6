"""What captions say about a keyword: how often it occurs, with what accuracy, in which phrase."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

PREPOSITIONS = (
    "in front of|on top of|next to|in|on|at|with|near|over|under|by|above|behind|against|among"
)

FILLER = {"a", "an", "the", "and", "of", "in", "on", "with", "person", "image", "photo", "scene"}


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*", text.lower())


def content_words(keyword: str) -> list[str]:
    """What a caption must say to back a keyword: "glasses" for "person with glasses"."""
    return [word for word in words(keyword) if word not in FILLER] or words(keyword)


def stems(keyword: str) -> set[str]:
    return {word.removesuffix("s") for word in content_words(keyword)}


def mention_share(keyword: str, captions: Sequence[str]) -> float:
    needed = stems(keyword)
    said = ({word.removesuffix("s") for word in words(caption)} for caption in captions)
    return sum(needed <= caption for caption in said) / max(len(captions), 1)


def phrases(text: str, max_words: int) -> Iterator[str]:
    """Every run of up to `max_words` words."""
    tokens = words(text)
    for length in range(1, max_words + 1):
        for start in range(len(tokens) - length + 1):
            yield " ".join(tokens[start : start + length])


def subgroup_accuracy(keywords: Sequence[str], captions: pl.DataFrame) -> pl.DataFrame:
    """Per keyword: `support`, the captions that contain it, and the accuracy on their images.

    `captions` has `caption`, `weight` and `wrong`. The weights undo the sampling. If they cover
    only one outcome there is no accuracy to estimate.
    """
    plain = [" ".join(words(keyword)) for keyword in keywords]
    wanted, longest = set(plain), max((len(words(keyword)) for keyword in plain), default=0)
    support: Counter[str] = Counter()
    support_correct: Counter[str] = Counter()
    mass = {outcome: dict.fromkeys(wanted, 0.0) for outcome in (True, False)}
    for caption, weight, wrong in captions.select("caption", "weight", "wrong").iter_rows():
        for keyword in wanted.intersection(phrases(caption, longest)):
            support[keyword] += 1
            support_correct[keyword] += not wrong
            mass[wrong][keyword] += weight
    estimable = captions["wrong"].n_unique() == 2
    accuracy = [
        mass[False][k] / (mass[False][k] + mass[True][k]) if estimable and support[k] else None
        for k in plain
    ]
    return pl.DataFrame(
        {
            "support": [support[k] for k in plain],
            "support_correct": [support_correct[k] for k in plain],
            "subgroup_accuracy": accuracy,
        },
        schema={"support": pl.Int64, "support_correct": pl.Int64, "subgroup_accuracy": pl.Float64},
    )


def phrasing(keyword: str, captions: Sequence[str]) -> str:
    """A template that uses a keyword as most captions do: "{} on the beach", "sketch of a {}"."""
    # Adjectives in between are dropped: "on a sandy beach" counts as "on a beach".
    pattern = re.compile(
        rf"\b({PREPOSITIONS}) ((?:a|an|the) )?"
        rf"(?:(?!(?:{PREPOSITIONS}|of|and|an?|the) )\w+ )?{re.escape(keyword)}\b"
    )
    leads = Counter(
        f"{preposition} {article}"
        for text in captions
        for preposition, article in pattern.findall(text.lower())
    )
    lead = min(leads, key=lambda lead: (-leads[lead], lead), default="with ")
    as_subject = re.compile(rf"\b{re.escape(keyword)} of an? ")
    if sum(bool(as_subject.search(text.lower())) for text in captions) > leads.total():
        return f"{keyword} of a {{}}"
    return f"{{}} {lead}{keyword}"
