"""Several recognizers combined word by word, beside each alone and beside NIST's ROVER."""

import random
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, groupby
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.glossaries import lines, names
from benchmarks.harness import Figure, records
from rescorer import Rescorer
from rescorer.evaluation.wer import word_errors
from rescorer.features.keys import encode
from rescorer.formats.recordings import joined
from rescorer.records import Hypothesis, Record
from rescorer.results import Result
from rescorer.text.alignment import GAP, align
from rescorer.text.whisper import whisper_texts
from rescorer.training.train import train

# Best first on dev, since ROVER breaks ties by order.
SIX = ("espnet", "kaldi", "microsoft", "speechmatics", "amazon", "google")
THREE = ("microsoft", "speechmatics", "amazon")
_BINS = 10


def measure(shared: Path) -> Iterator[Figure]:
    for sources in (SIX, THREE):
        yield from calls(shared, sources)
    yield from consultations(shared)
    yield from with_names(shared, "test")
    yield from whole_calls(shared)
    yield from subsets(shared)


def wer(said: Sequence[Record], heard: Sequence[Result] | Sequence[str]) -> float:
    texts = [one if isinstance(one, str) else one.text for one in heard]
    return 100 * word_errors([one.text for one in said], texts, normalisation="whisper").wer


def only(some: Sequence[Record], sources: Sequence[str]) -> list[Record]:
    return [
        replace(record, hypotheses=[one for one in record.hypotheses if one.source in sources])
        for record in some
    ]


def alone(some: Sequence[Record]) -> dict[str, float]:
    return {
        one.source: wer(some, [record.hypotheses[at].text for record in some])
        for at, one in enumerate(some[0].hypotheses)
    }


def timed(model: Rescorer, some: Sequence[Record]) -> tuple[list[Result], float]:
    """With the seconds of CPU, once the kernels are loaded."""
    model.rescore(some[0])
    began = time.process_time()
    return list(model.rescore_many(some)), time.process_time() - began


@cache
def trained(shared: Path, sources: Sequence[str]) -> Rescorer:
    return train(*(only(records(shared, "earnings21", one), sources) for one in ("train", "dev")))


def calls(shared: Path, sources: Sequence[str]) -> Iterator[Figure]:
    test, label = (
        only(records(shared, "earnings21", "test"), sources),
        f"{len(sources)} recognizers",
    )
    rover_wer, rover_seconds = rover(test, sources) if shutil.which("sctk") else (np.nan, np.nan)
    peer = f"ROVER {rover_wer:.2f}; best alone {min(alone(test).values()):.2f}"
    for how, model in (("untuned", Rescorer.load()), ("trained", trained(shared, sources))):
        results, seconds = timed(model, test)
        yield Figure(f"Earnings-21, {label}, {how}: WER, %", f"{wer(test, results):.2f}", peer)
        speed = f"{seconds:.1f} s, {rover_seconds / seconds:.1f}x"
        yield Figure("The same: CPU time", speed, f"ROVER {rover_seconds:.1f} s")
        yield Figure("The same: calibration error of words", calibration(test, results))


def rover(some: Sequence[Record], sources: Sequence[str]) -> tuple[float, float]:
    """Its WER and CPU time, on words that are normalised for it beforehand."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["sctk", "rover", "-m", "meth1", "-o", f"{folder}/out.ctm"]
        for source in sources:
            texts = whisper_texts([one.hypotheses[0].text for one in only(some, [source])])
            Path(folder, source).write_text(
                "".join(
                    f"u{number:05} A {at / 10:.1f} 0.1 {word} 1\n"
                    for number, text in enumerate(texts)
                    for at, word in enumerate(text.split() or ["@"])
                )
            )
            command += ["-h", f"{folder}/{source}", "ctm"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, capture_output=True, check=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        heard = defaultdict(str)
        for fields in map(str.split, Path(folder, "out.ctm").read_text().splitlines()):
            heard[int(fields[0][1:])] += f" {fields[4]}" * (fields[4] != "@")
    said = whisper_texts([one.text for one in some])
    found = word_errors(said, [heard[at] for at in range(len(some))], normalisation="none")
    return 100 * found.wer, seconds


def calibration(some: Sequence[Record], results: Sequence[Result]) -> str:
    """Expected calibration error over ten bins, under the standard normalisation."""
    sure, right = [], []
    for record, result in zip(some, results, strict=True):
        words = result.hypotheses[0].words or []
        said, heard = encode([record.text]).keys, encode([word.word for word in words])
        pairs = align(said, heard.keys)
        pairs = pairs[pairs[:, 1] != GAP]
        right += (np.append(said, 0)[pairs[:, 0]] == heard.keys).tolist()
        sure += np.repeat([word.confidence for word in words], np.diff(heard.bounds)).tolist()
    bins = np.minimum(np.multiply(sure, _BINS), _BINS - 1).astype(int)
    return f"{np.abs(np.bincount(bins, np.subtract(sure, right))).sum() / len(sure):.3f}"


def consultations(shared: Path) -> Iterator[Figure]:
    test = records(shared, "primock57", "test")
    results, seconds = timed(Rescorer.load(), test)
    best = f"best alone {min(alone(test).values()):.2f}"
    yield Figure("PriMock57, 6 recognizers, untuned: WER, %", f"{wer(test, results):.2f}", best)
    yield Figure("The same: CPU time", f"{seconds:.2f} s")
    yield Figure("The same: calibration error of words", calibration(test, results))


def with_names(shared: Path, split: str, respell: bool = True) -> Iterator[Figure]:
    common, model = set(lines(shared, "biasing/common-words.txt")), Rescorer.load()
    totals = np.zeros((2, 4))
    for call, group in groupby(records(shared, "earnings21", split), lambda one: one.conversation):
        turns, listed = list(group), names(shared, call)
        terms = [word for word in " ".join(listed).lower().split() if word not in common]
        for total, phrases in zip(totals, (listed, None), strict=True):
            asked = [replace(one, phrases=phrases, respell=respell) for one in turns]
            texts = [result.text for result in model.rescore_many(asked)]
            said = [one.text for one in turns]
            found = word_errors(said, texts, normalisation="whisper", terms=terms)
            total += found.errors, found.words, found.terms.errors, found.terms.words
    ours, without = (f"{100 * a / b:.2f} / {100 * c / d:.1f}" for a, b, c, d in totals)
    yield Figure("Earnings-21 with each call's names: WER / terms, %", ours, f"without, {without}")


def whole_calls(shared: Path) -> Iterator[Figure]:
    test, model = records(shared, "earnings21", "test"), Rescorer.load()
    wholes, by_sentence = [], []
    for _, group in groupby(test, lambda one: one.conversation):
        turns = list(group)
        hypotheses = [
            replace(joined(only(turns, [source])).hypotheses[0], source=source) for source in SIX
        ]
        wholes.append(Record(hypotheses=hypotheses, text=" ".join(one.text for one in turns)))
        by_sentence.append(" ".join(result.text for result in model.rescore_many(turns)))
    results, _ = timed(model, wholes)
    sentences = f"in sentences, {wer(wholes, by_sentence):.2f}"
    yield Figure(
        "Earnings-21, each call as one record: WER, %", f"{wer(wholes, results):.2f}", sentences
    )
    gaps = [
        wer([a], [b]) - wer([a], [c]) for a, b, c in zip(wholes, results, by_sentence, strict=True)
    ]
    yield Figure(
        "The same, less the WER in sentences, by call", f"{min(gaps):+.2f} to {max(gaps):+.2f}"
    )
    longest = max(wholes, key=lambda one: len(one.text))
    words = f"{len(longest.text.split()):,}"
    yield Figure(
        f"The longest call, {words} words: CPU time", f"{timed(model, [longest])[1]:.2f} s"
    )


def _faults(others: Sequence[Record]) -> dict[str, Callable[[list[str]], list[str]]]:
    draw = random.Random(0)

    def elsewhere(_: list[str]) -> list[str]:
        return draw.choice(others).hypotheses[0].text.split()

    return {
        "is empty": lambda words: [],
        "loops": lambda words: words[:400] + words[395:400] * 40 + words[400:],
        "skips 150 words": lambda words: words[:400] + words[550:],
        "has half its words wrong": lambda words: [
            draw.choice(words) if draw.random() < 0.5 else word for word in words
        ],
        "heard other audio": elsewhere,
    }


def subsets(shared: Path) -> Iterator[Figure]:
    model = Rescorer.load()
    for corpus, step in (("earnings21", 8), ("primock57", 1)):
        test = records(shared, corpus, "test")[::step]
        each = alone(test)
        for size in (2, 3):
            found = {
                some: wer(test, list(model.rescore_many(only(test, some))))
                for some in combinations(each, size)
            }
            for name, summary in (("mean", np.mean), ("best", min)):
                gaps = [rate - summary([each[one] for one in some]) for some, rate in found.items()]
                what = f"{corpus}, every {size} of the 6: WER less that of their {name}"
                yield Figure(what, f"{min(gaps):+.2f} to {max(gaps):+.2f}")
    pair = only(test, ("parakeet", "deepgram"))
    without = f"the two without it, {wer(pair, list(model.rescore_many(pair))):.2f}"
    for fault, spoil in _faults(test).items():
        spoiled = [
            Hypothesis(" ".join(spoil(one.hypotheses[0].text.split())), source="spoiled")
            for one in test
        ]
        three = [
            replace(a, hypotheses=[b, *a.hypotheses]) for a, b in zip(pair, spoiled, strict=True)
        ]
        rate = wer(test, list(model.rescore_many(three)))
        yield Figure(f"primock57, two and a third that {fault}: WER, %", f"{rate:.2f}", without)
