"""Favouring the hypotheses that hold a glossary's names and terms."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer import limits
from rescorer.features.keys import NO_KEYS
from rescorer.ngram.vocabulary import word_ids
from rescorer.tokens import Sentences

if TYPE_CHECKING:
    from rescorer.glossary import Glossary


class Matches(NamedTuple):
    boosts: np.ndarray  # by sentence
    texts: list[list[str]]  # by sentence: the phrases that it holds
    keys: np.ndarray  # of the words that were matched, and are favoured


class Phrases(NamedTuple):
    glossary: "Glossary"

    def matches(self, sentences: Sentences) -> Matches:
        """A phrase counts once, by its best form. Of lists that share it, the first counts."""
        held: defaultdict[int, dict[str, tuple[float, str]]] = defaultdict(dict)
        places: set[int] = set()
        bounds = sentences.bounds.tolist()
        for terms in self.glossary.lists:
            if not (found := terms.exact.find(sentences).tolist()):
                continue
            in_wholes: set[int] = set()
            for sentence, start, stop, form, _ in sorted(
                found, key=lambda row: row[3] >= len(terms)
            ):
                words = range(bounds[sentence] + start, bounds[sentence] + stop)
                places.update(words if terms.boosts[form] > 0 else ())
                if form < len(terms):
                    in_wholes.update(words)
                elif words[0] in in_wholes:
                    continue
                phrase = terms.phrase.item(form)
                match = terms.boosts.item(form), terms.texts[phrase]
                held[sentence].setdefault(terms.normal[phrase], match)
        boosts = np.zeros(len(bounds) - 1)
        texts: list[list[str]] = [[] for _ in bounds[1:]]
        if not held:
            return Matches(boosts, texts, NO_KEYS)
        for sentence, matches in held.items():
            boosts[sentence] = sum([boost for boost, _ in matches.values()])
            texts[sentence] = [text for _, text in matches.values()]
        limits.PHRASES_NAMED.check(sum([len(text) for named in texts for text in named]))
        return Matches(boosts, texts, sentences.keys[list(places)] if places else NO_KEYS)

    def word_bonus(self, keys: np.ndarray) -> np.ndarray:
        """Each word's share of the best phrase that it is in: a lure for the lattice search."""
        tables = (terms.word_shares for terms in self.glossary.lists)
        keys = np.ascontiguousarray(keys)
        return np.max([shares[word_ids(places, keys)] for places, shares in tables], axis=0)
