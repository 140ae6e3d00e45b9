"""`Glossary`: lists of phrases, each indexed once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rescorer import limits
from rescorer.errors import InputError
from rescorer.glossary.documents import terms_in
from rescorer.glossary.terms import Origin, Terms
from rescorer.records import Phrase, parse_phrases

_Frozen = str | tuple[str, float | None, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Glossary:
    """A value. `a + b` holds both and copies nothing; each list keeps the odds of its own size."""

    lists: tuple[Terms, ...] = ()

    @classmethod
    def of(
        cls, phrases: Iterable[str | Phrase | dict] = (), documents: Iterable[str] = ()
    ) -> "Glossary":
        """From phrases as a record has them, and from plain texts to find terms in."""
        if isinstance(phrases, str) or isinstance(documents, str):
            raise InputError("a glossary takes a list of phrases and a list of texts, not one text")
        listed, documents = parse_phrases(list(phrases)), list(documents)
        limits.GLOSSARY.check(len(listed))
        limits.DOCUMENT_CHARACTERS.check(sum(map(len, documents)))
        found = terms_in(documents) if documents else []
        limits.GLOSSARY.check(len(found))
        return _holding(listed, Origin.LISTED) + _holding(found, Origin.DOCUMENT)

    @staticmethod
    def of_record(phrases: Sequence[str | Phrase]) -> "Glossary":
        """Clients send one list again and again, so the last few are kept."""
        frozen = (
            one if isinstance(one, str) else (one.text, one.boost, tuple(one.sounds_like or ()))
            for one in phrases
        )
        return _recent(tuple(frozen))

    @staticmethod
    @lru_cache(maxsize=512)
    def of_conversation(*terms: str) -> "Glossary":
        return _holding(terms, Origin.CONVERSATION)

    def indexed(self) -> "Glossary":
        """Itself, with the work done that its first English record would otherwise wait for."""
        for terms in self.lists:
            _ = terms.exact, terms.near(english=True)
        return self

    def __add__(self, other: "Glossary") -> "Glossary":
        return Glossary(self.lists + other.lists)

    def __len__(self) -> int:
        return sum(map(len, self.lists))

    def __bool__(self) -> bool:
        return bool(self.lists)


def _holding(phrases: Sequence[str | Phrase], origin: Origin) -> Glossary:
    return Glossary((Terms(phrases, origin),) if phrases else ())


@lru_cache(maxsize=16)
def _recent(frozen: tuple[_Frozen, ...]) -> Glossary:
    thawed = [one if isinstance(one, str) else Phrase(*one[:2], list(one[2])) for one in frozen]
    return _holding(thawed, Origin.LISTED)
