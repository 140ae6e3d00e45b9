"""All contexts together on AMI: perplexity, and the cost of training and of a list."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from benchmarks.harness import Figure, race, records, run_command
from rescorer import Hypothesis, Record, Rescorer, train
from rescorer.evaluation.perplexity import perplexity


def measure(shared: Path) -> Iterator[Figure]:
    corpus, dev, test = (records(shared, "ami", split) for split in ("train", "dev", "test"))
    memory = perplexity(train(corpus, dev, context="memory"), test).perplexity
    yield Figure("AMI test perplexity, `--context memory`", f"{memory:.2f}", "trigram 89.19")
    with TemporaryDirectory() as folder:
        files = [shared / "data" / "ami" / f"{split}.jsonl.gz" for split in ("train", "dev")]
        seconds, megabytes = run_command("train", files[0], "--dev", files[1], "--out", folder)
        model = Rescorer.load(folder)
    what = f"AMI test perplexity, `--context auto` ({', '.join(model.contexts)})"
    yield Figure(what, f"{perplexity(model, test).perplexity:.2f}", "trigram 89.19")
    yield Figure("Training it", f"{seconds:.0f} s, {megabytes:.0f} MB")

    lists = [replace(one, conversation="one") for one in synthetic_lists(test[:2_100])]
    costs = []
    for turn in (200, 2_000):  # the same lists, early and late in one conversation
        states = {}
        list(model.rescore_many(lists[:turn], states))
        (best,) = race(lambda: list(model.rescore_many(lists[2_000:], dict(states))))  # noqa: B023
        costs.append(f"{best * 10:.2f} ms at turn {turn:,}")
    yield Figure("A synthetic 10-best list with word times", ", ".join(costs))


def synthetic_lists(references: list[Record]) -> Iterator[Record]:
    """Each reference and nine copies with one word changed, all with its word times."""
    random = np.random.default_rng(0)
    spoken = [word.word for record in references for word in record.words]
    for record in references:
        versions = [record.words]
        for at in random.integers(len(record.words), size=9):
            versions.append(list(record.words))
            versions[-1][at] = replace(record.words[at], word=spoken[random.integers(len(spoken))])
        hypotheses = [Hypothesis(score=-rank, words=words) for rank, words in enumerate(versions)]
        yield replace(record, text=None, words=None, hypotheses=hypotheses)
