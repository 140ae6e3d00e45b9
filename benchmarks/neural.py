"""The recurrent LM: perplexity and training time on AMI, word errors and latency on DSTC2."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from benchmarks.harness import Figure, race, records, wer
from rescorer.evaluation.perplexity import perplexity
from rescorer.records import Record
from rescorer.training.train import train

NEURAL = {"neural": True}


def measure(shared: Path) -> Iterator[Figure]:
    yield from dialogues(shared)
    yield from meetings(shared)


def dialogues(shared: Path) -> Iterator[Figure]:
    corpus, dev, test = (records(shared, "dstc2", split) for split in ("train", "dev", "test"))
    texts = [replace(record, hypotheses=None) for record in corpus]  # so, with no reranker
    model, counts = train(texts, dev, settings=NEURAL), train(texts, dev)
    yield Figure(
        "DSTC2 test WER, language models only, `--neural`",
        f"{wer(test, model.rescore_many(test)):.2%}",
        f"{wer(test, counts.rescore_many(test)):.2%} without it",
    )
    some = test[:1000]
    ours, plain = race(
        lambda: list(model.rescore_many(some)), lambda: list(counts.rescore_many(some)), rounds=3
    )
    yield Figure(
        "Time for a 10-best list with that model",
        f"{1000 * ours / len(some):.2f} ms",
        f"{1000 * plain / len(some):.2f} ms without it",
    )


def meetings(shared: Path) -> Iterator[Figure]:
    corpus, dev, test = (records(shared, "ami", split) for split in ("train", "dev", "test"))
    began, worked = time.perf_counter(), time.process_time()
    model = train(corpus, dev, settings=NEURAL)
    minutes, cpu_minutes = (time.perf_counter() - began) / 60, (time.process_time() - worked) / 60
    yield Figure(
        "AMI training, all contexts and `--neural`",
        f"{minutes:.1f} min ({cpu_minutes:.1f} of CPU time)",
    )
    bare = [Record(text=one.text, conversation=one.conversation) for one in test]
    for what, given in (
        ("AMI test perplexity, all contexts and `--neural`", test),
        ("The same model, given only the text of each conversation", bare),
    ):
        yield Figure(what, f"{perplexity(model, given).perplexity:.2f}")
