"""Classes and topics on AMI: the paper's table, and what `--context topic` gains and costs."""

import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.harness import Figure, race, records
from rescorer import Rescorer
from rescorer.dbn import Model
from rescorer.evaluation.perplexity import perplexity
from rescorer.features.keys import encode
from rescorer.lm.corpus import Corpus, Fitting
from rescorer.lm.topic import paper
from rescorer.lm.topic.lexicon import RARE
from rescorer.lm.topic.text import Stream, Text
from rescorer.ngram.prefix_tree import prefix_tree
from rescorer.records import Record
from rescorer.training.train import train

PAPER = [
    ("interpolated bigram", paper.bigram, "296.49"),
    ("interpolated trigram", paper.trigram, "280.76"),
    ("trigram + POS", paper.tags_and_trigram, "245.39"),
    ("64 topics", paper.topic_model, "242.92"),
]


def measure(shared: Path) -> Iterator[Figure]:
    corpus, dev, test = (records(shared, "ami", split) for split in ("train", "dev", "test"))
    plain = train(corpus, context="none")
    baseline = f"Kneser-Ney trigram {perplexity(plain, test).perplexity:.2f}"

    ngram = plain.lm.ngram
    text = Text(Fitting(ngram, Corpus.of(corpus, ngram), Corpus.of(dev, ngram), frozenset()))
    stream = Stream.of(Corpus.of(test, ngram), text.lexicon)
    for name, declare, published in PAPER:
        yield Figure(
            f"AMI test perplexity, the paper's setting: {name}",
            f"{_paper_perplexity(declare(text), stream):.2f}",
            f"the paper, on Dutch: {published}",
        )

    began = time.perf_counter()
    model = train(corpus, dev, context="topic")
    seconds = time.perf_counter() - began
    ours = f"{perplexity(model, test).perplexity:.2f}"
    yield Figure("AMI test perplexity, `--context topic`", ours, baseline)
    yield Figure("AMI training time, `--context topic`", f"{seconds:.0f} s")
    yield _list_cost(model, test)

    untagged = [msgspec.structs.replace(record, words=None) for record in corpus]
    ours = f"{perplexity(train(untagged, dev, context='topic'), test).perplexity:.2f}"
    yield Figure("AMI test perplexity, `--context topic` without `pos`", ours, baseline)


def _paper_perplexity(model: Model, stream: Stream) -> float:
    """Words seen once in training are outside the vocabulary, and are not scored."""
    conversations = np.split(stream.words, stream.starts[1:])
    probability = np.concatenate(
        [model.forward({"word": one}).probability for one in conversations]
    )
    return float(np.exp(-np.log(probability[stream.words != RARE]).mean()))


def _list_cost(model: Rescorer, test: list[Record]) -> Figure:
    """On synthetic 10-best lists: a reference, and nine copies with one word changed."""
    rng, trees = np.random.default_rng(0), []
    sentences = [words for record in test if len(words := str(record.text).split()) >= 4]
    for words in sentences[:1000]:
        changed = [(rng.integers(len(words)), sentences[rng.integers(1000)][2]) for _ in range(9)]
        texts = [words, *([*words[:at], other, *words[at + 1 :]] for at, other in changed)]
        trees.append(prefix_tree(model.lm.ngram.tables, *encode(list(map(" ".join, texts))))[0])
    moment = model.moment(Record())
    (seconds,) = race(lambda: [len(model.lm.predict(tokens, moment)) for tokens in trees])
    prefixes = np.mean([len(tokens.word) for tokens in trees])
    return Figure(
        f"The networks' time for a synthetic 10-best list ({prefixes:.0f} distinct prefixes)",
        f"{seconds / len(trees) * 1e6:.0f} µs",
    )
