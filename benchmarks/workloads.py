"""Synthetic decoder output, made from real sentences, in the usual size and in ten times that."""

import io
from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle, islice
from typing import NamedTuple

import msgspec
import numpy as np
import soundfile
from msgspec.structs import replace

from rescorer.formats.lattices import read_lattice, write_lattice
from rescorer.records import Audio, Hypothesis, LatticeSource, Record, Word

_WORD_SECONDS = 0.3


class Size(NamedTuple):
    hypotheses: int
    words: int
    links: int
    seconds: int  # of audio
    phrases: int
    sentence: int  # words in each source of a combination
    profile: int  # its phrases, and its feedback records


USUAL, TENFOLD = Size(10, 12, 20_000, 5, 20, 20, 500), Size(30, 40, 200_000, 50, 200, 200, 5_000)


def lists(texts: Sequence[str], size: Size, timed: bool = False) -> Iterator[Record]:
    """Without end. Each is a stretch of the texts, and copies of it with one word changed."""
    random, spoken = np.random.default_rng(0), " ".join(texts).split()
    running = cycle(spoken)
    for number in count():
        said = list(islice(running, size.words))
        versions = [list(said) for _ in range(size.hypotheses)]
        for version in versions[1:]:
            version[random.integers(size.words)] = spoken[random.integers(len(spoken))]
        edges = (
            np.cumsum(random.uniform(0.3, 1.7, size.words + 1) * _WORD_SECONDS).round(2).tolist()
        )
        hypotheses = [
            Hypothesis(" ".join(words), -0.5 * rank, words=_timed(words, edges) if timed else None)
            for rank, words in enumerate(versions)
        ]
        yield Record(f"u{number}", hypotheses)


def three_sources(texts: Sequence[str], words: int) -> Iterator[Record]:
    """Without end. Each source mishears a word in ten, and the first two give word times."""
    random, spoken = np.random.default_rng(0), " ".join(texts).split()
    running = cycle(spoken)
    for number in count():
        said, hypotheses = list(islice(running, words)), []
        edges = (np.arange(words + 1) * _WORD_SECONDS).round(2).tolist()
        for source in "abc":
            heard = list(said)
            for at in np.flatnonzero(random.random(words) < 0.1):
                heard[at] = spoken[random.integers(len(spoken))]
            timed = _timed(heard, edges) if source != "c" else None
            hypotheses.append(Hypothesis(" ".join(heard), words=timed, source=source))
        yield Record(f"u{number}", hypotheses)


def transcribed(texts: Sequence[str]) -> Iterator[Record]:
    """Usual lists in conversations of 50 turns, in which the right text comes at any rank."""
    random = np.random.default_rng(0)
    for number, record in enumerate(lists(texts, USUAL)):
        scores = random.permutation([one.score for one in record.hypotheses]).tolist()
        hypotheses = [replace(h, score=s) for h, s in zip(record.hypotheses, scores, strict=True)]
        yield Record(record.id, hypotheses, text=hypotheses[0].text, conversation=number // 50)


def _timed(words: list[str], edges: list[float]) -> list[Word]:
    return list(map(Word, words, edges, edges[1:]))


def slf_lattice(words: Sequence[str], links: int) -> str:
    """20 links a node, each with one of `words`, and with flat scores."""
    random, nodes = np.random.default_rng(links), links // 20
    source = np.arange(links) // 20
    reach = np.where(np.arange(links) % 20, random.integers(1, 30, links), 1)
    target = np.minimum(source + reach, nodes)
    spelled, scores = random.choice(words, links), random.uniform(-12, 0, links) - (target - source)
    rows = enumerate(zip(source, target, spelled, scores, strict=True))
    lines = [f"I={node} t={node / 100}" for node in range(nodes + 1)]
    lines += [f"J={link} S={s} E={e} W={word} a={score:.2f}" for link, (s, e, word, score) in rows]
    return "\n".join(lines)


def as_kaldi(slf: str) -> LatticeSource:
    word_ids: dict[str, int] = {}
    data = write_lattice(read_lattice(LatticeSource("slf", slf)), "kaldi", "u", word_ids)
    return LatticeSource("kaldi", data, symbols={at: word for word, at in word_ids.items()})


def wav(samples: np.ndarray, seconds: int) -> Audio:
    """16 kHz samples, repeated or cut to that length."""
    file = io.BytesIO()
    soundfile.write(file, np.resize(samples, 16_000 * seconds), 16_000, format="WAV")
    return Audio(file.getvalue())


def as_written_by(decoder: str, record: Record) -> bytes:
    """A list in one of `DECODERS`' own layouts."""
    beams = [(one.text, one.score) for one in record.hypotheses or []]
    written = DECODERS[decoder](beams, record.id)
    return written.encode() if isinstance(written, str) else msgspec.json.encode(written)


def with_fields(records: Iterator[Record], **fields: object) -> Iterator[Record]:
    return (replace(record, **fields) for record in records)


def _kaldi_nbest(beams: list[tuple[str, float]], name: object) -> str:
    entries = [(text, 1.0, -score) for text, score in beams]
    return "\n".join(
        f"{name}-{rank} {entry[archive]}"
        for archive in range(3)
        for rank, entry in enumerate(entries, 1)
    )


DECODERS: dict[str, Callable[[list[tuple[str, float]], object], object]] = {
    "kaldi-nbest": _kaldi_nbest,
    "vosk": lambda beams, _: {"alternatives": [{"text": t, "confidence": s} for t, s in beams]},
    "nemo": lambda beams, _: "\n".join(f"{t}\t{s}" for t, s in beams),
    "transformers": lambda beams, _: {
        "text": [t for t, _ in beams],
        "sequences_scores": [s for _, s in beams],
        "beam_indices": [[0] * len(t.split()) for t, _ in beams],
    },
    "ctranslate2": lambda beams, _: {
        "sequences": [[f"Ġ{word}" for word in t.split()] for t, _ in beams],
        "scores": [s for _, s in beams],
    },
    "pyctcdecode": lambda beams, _: [[t, None, [], s, s] for t, s in beams],
    "google": lambda beams, _: {
        "results": [{"alternatives": [{"transcript": t} for t, _ in beams]}]
    },
    "aws": lambda beams, _: {
        "results": {"segments": [{"alternatives": [{"transcript": t} for t, _ in beams]}]}
    },
    "azure": lambda beams, _: {"NBest": [{"Lexical": t, "Display": t} for t, _ in beams]},
}
