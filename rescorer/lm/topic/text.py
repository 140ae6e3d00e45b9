"""A corpus as the networks see it: one stream of word numbers, and labels for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np

from rescorer.dbn import Model, Network, Observed, build, em
from rescorer.dbn.counting import Entries
from rescorer.errors import InputError
from rescorer.lm.corpus import Corpus, Fitting
from rescorer.lm.topic.exchange import induce_classes
from rescorer.lm.topic.lexicon import RARE, Lexicon

BEAM = 0.02
_LONGEST_CHAIN = 5_000  # bounds the memory of forward-backward
MOST_DEV_TOKENS = 60_000
_MIX_DAMPING = 0.1  # keeps every case possible, however little dev data there is
_LEAST_TAG_SHARE = 0.05  # of a word's occurrences; rarer tags are mostly a tagger's slips
_COMMON_SHARE = 2 / 3  # of the text, made up by the words that count as common
_CONTENT_SHARE = 1 / 3  # of a content class's occurrences, made up by other words


@dataclass(frozen=True)
class Stream:
    """Word numbers, each conversation in one piece. Word 0 ends a sentence."""

    words: np.ndarray
    starts: np.ndarray  # where each conversation begins
    order: np.ndarray  # the corpus token at each place

    @classmethod
    def of(cls, corpus: Corpus, lexicon: Lexicon) -> "Stream":
        """Records without a conversation are taken as one running text."""
        numbers: dict[object, int] = {}
        of_record = [numbers.setdefault(one.conversation, len(numbers)) for one in corpus.records]
        conversation = np.array(of_record, np.int32)[corpus.record_of_token]
        order = np.argsort(conversation, kind="stable")
        starts = np.searchsorted(conversation[order], np.arange(len(numbers)))
        return cls(lexicon.number[corpus.tokens.word[order]], starts, order)

    def pieces(self, longest: int, most_tokens: int) -> list[slice]:
        """Even cuts of the conversations; an even sample of them if they are too many."""
        pieces: list[slice] = []
        for begin, end in pairwise([*self.starts, len(self.words)]):
            cuts = np.linspace(begin, end, ceil((end - begin) / longest) + 1, dtype=int)
            pieces += map(slice, cuts, cuts[1:])
        return pieces[:: ceil(len(self.words) / most_tokens)]

    def chains(self, most_tokens: int, **labels: np.ndarray) -> list[dict[str, np.ndarray]]:
        """Pieces of the words, and of other labels, to run a network over."""
        columns = {"word": self.words, **labels}.items()
        pieces = self.pieces(_LONGEST_CHAIN, most_tokens)
        return [{name: values[piece] for name, values in columns} for piece in pieces]


@dataclass(frozen=True)
class Text:
    """What a function that declares networks is given."""

    job: Fitting
    _classes: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.job.train.tokens.word, self.job.ngram.unigram)

    @cached_property
    def spellings(self) -> list[str]:
        """The word of each number."""
        return [self.job.ngram.vocabulary.words[index] for index in self.lexicon.ids]

    @property
    def size(self) -> int:
        """How many values the `word` variable has."""
        return len(self.spellings)

    @cached_property
    def train(self) -> Stream:
        return Stream.of(self.job.train, self.lexicon)

    @cached_property
    def dev(self) -> Stream:
        return Stream.of(self.job.dev, self.lexicon)

    def classes(self, fineness: float = 1) -> np.ndarray:
        """An induced class for each word number: about 40 times `fineness` on 700,000 words."""
        count = max(3, round(fineness * 0.45 * min(len(self.train.words), 2_000_000) ** (1 / 3)))
        if count not in self._classes:
            self._classes[count] = induce_classes(self.train.words, self.size, count)
        return self._classes[count]

    @cached_property
    def tags(self) -> np.ndarray:
        """A tag for each training word: from `pos` if most words have one, else induced."""
        words, given = self.train.words, _given_tags(self.job.train)[self.train.order]
        is_tagged = given > 0
        if 2 * np.count_nonzero(is_tagged) < np.count_nonzero(words):
            return self.classes()[words]
        counts = self._tag_counts(words[is_tagged], given[is_tagged])
        usual = np.where(counts.any(axis=1), counts.argmax(axis=1), counts.shape[1])
        usual[0] = 0
        trusted = counts > _LEAST_TAG_SHARE * counts.sum(axis=1, keepdims=True)
        tags = np.where(trusted[words, given], given, usual[words])
        return np.unique(tags, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def tag_counts(self) -> np.ndarray:
        """[words, tags]: how often each word has each tag."""
        return self._tag_counts(self.train.words, self.tags)

    @property
    def tag_size(self) -> int:
        return self.tag_counts.shape[1]

    @cached_property
    def is_common(self) -> np.ndarray:
        """Whether each word is among the few that make up most of the text."""
        counts = self.tag_counts.sum(axis=1)
        common = np.cumsum(counts) - counts < _COMMON_SHARE * counts.sum()
        common[RARE] = False
        return common

    @cached_property
    def is_content(self) -> np.ndarray:
        """1 for each tag of content words, else 0. It is told by frequency, for any tag set."""
        uncommon = self.tag_counts[~self.is_common].sum(axis=0)
        return (uncommon >= _CONTENT_SHARE * self.tag_counts.sum(axis=0)).astype(np.int32)

    def fit(
        self,
        network: Network,
        labels: Mapping[str, np.ndarray] | None = None,
        known: Mapping[str, Entries] | None = None,
    ) -> Model:
        """Count a network's tables on the training words, and learn its mixes on dev.

        `labels` gives each hidden variable other than `tag` a value for each training word.
        """
        observed = [one for one in network.variables if isinstance(one, Observed)]
        found = [(one.name, one.size, one.distribution is not None) for one in observed]
        if found != [("word", self.size, True)] or network.restart != "word":
            raise InputError(
                "a language model predicts one observed variable, 'word', of size `text.size`, "
                "and has restart='word'"
            )
        labels = {"word": self.train.words, "tag": self.tags, **(labels or {})}
        model = build(network, labels, known=known, beam=BEAM)
        mixes, chains = em.mixes(model), self.dev.chains(MOST_DEV_TOKENS)
        return em.train(model, chains, chains, mixes, _MIX_DAMPING) if mixes else model

    def _tag_counts(self, words: np.ndarray, tags: np.ndarray) -> np.ndarray:
        width = int(tags.max()) + 1
        cells = words.astype(np.int64) * width + tags
        return np.bincount(cells, minlength=self.size * width).reshape(-1, width)


def _given_tags(corpus: Corpus) -> np.ndarray:
    """A number from 1 for each token's `pos`; 0 where there is none, or words do not line up."""
    numbers: dict[str, int] = {"": 0}
    tags = np.zeros(len(corpus.tokens.word), np.int32)
    for record, (begin, end) in zip(corpus.records, pairwise(corpus.bounds), strict=True):
        if record.words and len(record.words) == end - begin - 1:
            names = (word.pos or "" for word in record.words)
            tags[begin : end - 1] = [numbers.setdefault(name, len(numbers)) for name in names]
    return tags
