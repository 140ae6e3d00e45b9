"""Whisper's normalisation against its package, Mandarin, and time against length."""

import time
from collections.abc import Iterator
from pathlib import Path

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

from benchmarks.harness import Figure, race, records, wer
from rescorer import Rescorer, train
from rescorer.evaluation.wer import word_errors
from rescorer.text import whisper
from rescorer.text.spans import word_spans

Pairs = tuple[list[str], list[str]]


def measure(shared: Path) -> Iterator[Figure]:
    for corpus in ("earnings21", "primock57"):
        yield from whisper_figures(shared, corpus)
    yield mandarin(shared)
    yield from lengths()


def whisper_figures(shared: Path, corpus: str) -> Iterator[Figure]:
    sources: dict[str, Pairs] = {}
    for record in records(shared, corpus, "test"):
        for hypothesis in record.hypotheses or ():
            said, heard = sources.setdefault(str(hypothesis.source), ([], []))
            said.append(record.text or "")
            heard.append(hypothesis.text)
    ours = theirs = 0.0
    rules = EnglishTextNormalizer()
    for source, pairs in sources.items():
        whisper._english.cache_clear()  # as in a new process
        began = time.process_time()
        found = word_errors(*pairs, normalisation="whisper")
        middle = time.process_time()
        peer = jiwer.process_words(*([rules(text) for text in side] for side in pairs))
        ours, theirs = ours + middle - began, theirs + time.process_time() - middle
        yield Figure(
            f"`{corpus}`, {source}: errors, WER",
            f"{found.errors}, {found.wer:.2%}",
            f"{peer.substitutions + peer.deletions + peer.insertions}, {peer.wer:.2%}",
        )
    yield Figure(f"`{corpus}`, all six", f"{ours:.2f} s ({theirs / ours:.1f}x)", f"{theirs:.2f} s")


def mandarin(shared: Path) -> Figure:
    fit, dev, test = (records(shared, "aishell1", split) for split in ("train", "dev", "test"))
    model = train(fit, dev, settings={"corrections": True})
    first = word_errors([one.text for one in test], [one.hypotheses[0].text for one in test])
    return Figure(
        "`aishell1`, `train --corrections`: character errors",
        f"{wer(test, model.rescore_many(test)):.2%}",
        f"first pass {first.wer:.2%}",
    )


def lengths() -> Iterator[Figure]:
    """Synthetic texts that are hard on a normaliser."""
    model = Rescorer.load()

    def work(text: str) -> None:
        model.rescore({"hypotheses": [{"text": text}, {"text": "a"}]})
        word_spans(text)

    kinds = {
        "zeros": "0",
        "combining marks": "\u0301\u0316",
        "Chinese": "你好，",
        "sums": "$1,250 ",
    }
    for name, piece in kinds.items():
        short, long = ("a " + piece * (size // len(piece.encode())) for size in (20_000, 200_000))
        times = race(lambda text=short: work(text), lambda text=long: work(text), rounds=3)
        yield Figure(
            f"Rescoring 20 KB and 200 KB of {name}",
            " and ".join(f"{1000 * seconds:.1f} ms" for seconds in times),
        )
