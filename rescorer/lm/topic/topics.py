"""Finding the topics: clusters of passages to begin with, then damped EM, stopped on dev."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rescorer.dbn import Mix, Model, Network, Observed, Sticky, Table, build, em
from rescorer.dbn.counting import UNLABELLED, Entries
from rescorer.lm.topic.clusters import cluster_documents, lemmas
from rescorer.lm.topic.lexicon import RARE
from rescorer.lm.topic.text import MOST_DEV_TOKENS, Stream, Text

TABLE = "topic words"
DAMPING = 0.5
_PASSAGE = 300  # tokens in a document, where conversations are longer
_MOST_DOCUMENTS = 2_500  # clustering is quadratic in them
_DOCUMENTS_PER_TOPIC = 4  # at least
_MOST_TOKENS = 2_000_000  # in a round of EM
_CHANGES = (0.003, 0.01, 0.03, 0.1)  # from one content word to the next
_LISTED_WORDS = 10


class Topics(NamedTuple):
    """What a network needs to use the topics: the variable, and the entries of `topic_table`."""

    variable: Sticky
    known: dict[str, Entries]


def topic_table(by_tag: Table) -> Table:
    """P(word | tag, topic). For the tags of function words it defers to `by_tag`."""
    return Table(["tag", "topic"], backoff=by_tag, name=TABLE)


def find_topics(text: Text, most: int = 64) -> Topics:
    """Topics are learned on the content words alone, since n-gram tables, which know the
    training text by heart, would leave them nothing to explain."""
    first = _first_topics(text, most)
    topic = Sticky("topic", int(first.max()) + 1, _CHANGES[1])
    by_tag = Table(["tag"])
    word = Observed("word", text.size, Mix([by_tag, topic_table(by_tag)]))
    network = Network([topic, Observed("tag", text.tag_size), word])
    is_content = text.is_content[text.tags] == 1
    labels = {"word": text.train.words, "tag": text.tags, "topic": first}
    model = build(network, {name: values[is_content] for name, values in labels.items()})

    usual_tag = text.tag_counts.argmax(axis=1)
    train = _content_chains(text, text.train, text.tags, _MOST_TOKENS)
    dev = _content_chains(text, text.dev, usual_tag[text.dev.words], 2 * MOST_DEV_TOKENS)
    if train and dev:
        model = em.train(model, train, dev, [TABLE], DAMPING)
        trials = [replace(model, change=change) for change in _CHANGES]
        model = max(trials, key=lambda trial: em.mean_logprob(trial, dev))
    per_word = model.change * float(is_content.mean())
    return Topics(replace(topic, change=per_word), {TABLE: model.entries(TABLE)})


def telling_words(text: Text, model: Model) -> np.ndarray:
    """[topics, n] vocabulary ids: the words that most set each topic apart."""
    keys, probability = model.entries(TABLE)
    tags, words = np.divmod(keys, text.size + 1)
    expected = np.zeros((text.size + 1, probability.shape[1]))
    np.add.at(expected, words, probability * text.tag_counts.sum(axis=0)[tags, None])
    expected = expected[RARE + 1 : text.size] + 1e-9
    divergence = expected * np.log(expected / expected.mean(axis=1, keepdims=True))
    return text.lexicon.ids[RARE + 1 + np.argsort(-divergence.T)[:, :_LISTED_WORDS]]


def _first_topics(text: Text, most: int) -> np.ndarray:
    """A topic for each training word of the passages that are typical of one."""
    stream = text.train
    passages = stream.pieces(_PASSAGE, len(stream.words))
    passages = passages[:: ceil(len(passages) / _MOST_DOCUMENTS)]
    document = np.full(len(stream.words), len(passages))
    for index, passage in enumerate(passages):
        document[passage] = index
    counted = (text.is_content[text.tags] == 1) & ~text.is_common[stream.words]
    counted &= (stream.words != RARE) & (document < len(passages))
    cells = (document[counted], lemmas(text.spellings)[stream.words[counted]])
    counts = sparse.csr_array((np.ones(len(cells[0])), cells), shape=(len(passages), text.size))
    topics = min(most, len(passages) // _DOCUMENTS_PER_TOPIC)
    found = cluster_documents(counts, topics) if topics > 1 else np.zeros(len(passages), np.int32)
    return np.append(found, UNLABELLED)[document]


def _content_chains(
    text: Text, stream: Stream, tags: np.ndarray, most_tokens: int
) -> list[dict[str, np.ndarray]]:
    return [
        {name: values[is_content] for name, values in chain.items()}
        for chain in stream.chains(most_tokens, tag=tags)
        if (is_content := text.is_content[chain["tag"]] == 1).any()
    ]
