"""Does a keyword name a context, another class, or a variety of the class itself?"""

from collections.abc import Iterable, Sequence

from b2t.methods.lexicon import Lexicon
from b2t.methods.mentions import content_words

CONTEXT, CONFUSION, VARIETY = "context", "confusion", "variety"
# With "waterbird", the kinship of duck, seagull and penguin is 0.34-0.51; of water and lake, 0.21
# at most.
CLASS_LIKE = 0.3
CLEARLY_CLOSER = 0.1


def with_parts(keywords: Iterable[str]) -> set[str]:
    """The words that a lexicon must know to judge these keywords."""
    return {word for keyword in keywords for word in (keyword, *content_words(keyword))}


def names_a_class(keyword: str, classes: Sequence[str], lexicon: Lexicon) -> bool:
    return bool(lexicon.kinship(with_parts([keyword]), classes).max(initial=0) >= CLASS_LIKE)


def kind_of(keyword: str, own: Sequence[str], mistaken_for: Sequence[str], lexicon: Lexicon) -> str:
    """Only the classes that the images were mistaken for count: among 1,000, anything is one."""
    if not names_a_class(keyword, [*own, *mistaken_for], lexicon):
        return CONTEXT
    # By its parts too, so that "bird swimming" is about a bird and no other name for a waterbird.
    parts = with_parts([keyword])
    to_own, to_other = (
        lexicon.kinship(parts, names).max(initial=0) for names in (own, mistaken_for)
    )
    return CONFUSION if to_other > to_own + CLEARLY_CLOSER else VARIETY
