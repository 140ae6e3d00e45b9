"""Reading an hour's transcript in each layout, beside loading it. Needs `srt` and `webvtt-py`."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import drain, race, records
from benchmarks.workloads import USUAL, lists
from rescorer.formats import read_records
from rescorer.formats.rewriting import next_passage
from rescorer.formats.source import Trace
from rescorer.records import Record, Word

Segments = list[list[Word]]

_HOUR = 1000  # segments of twelve words


def measure(shared: Path) -> Iterator[tuple[str, str, str]]:
    import srt
    import webvtt

    peers: dict[str, tuple[str, Callable[[Path], object]]] = {
        "srt": ("srt", lambda path: list(srt.parse(path.read_text()))),
        "vtt": ("webvtt-py", lambda path: [cue.text for cue in webvtt.read(path)]),
        "text": ("splitlines", lambda path: path.read_text().splitlines()),
    }
    loading = ("json.loads, unchecked", lambda path: json.loads(path.read_text()))
    texts = [one.text or "" for one in records(shared, "chime6", "all")]
    with TemporaryDirectory() as folder:
        for format, layout in LAYOUTS.items():
            peer, load = peers.get(format, loading)
            path = Path(folder, "call.txt")
            seconds = []
            for hours in (1, 10):
                path.write_text(_as_text(layout(_segments(texts, hours * _HOUR))))
                runners = (lambda p=path: drain(read_records(p)), lambda p=path, f=load: f(p))
                seconds.append(race(*runners, rounds=3 if hours == 1 else 1))
            ours, theirs = (
                f"{1e3 * a:.0f} / {1e3 * b:.0f} ms" for a, b in zip(*seconds, strict=True)
            )
            yield f"Reading 1 / 10 hours as `{format}`", ours, f"{theirs} ({peer})"
        path.write_text(_srt(_segments(texts, _HOUR)))
        [taken] = race(lambda: _edit_every_tenth(path), rounds=3)
        yield (
            "Reading an hour of SRT and writing it back, 100 cues edited",
            f"{1e3 * taken:.0f} ms",
            "",
        )


def as_written_by(format: str, record: Record) -> bytes:
    """A record's first hypothesis in one of the `LAYOUTS`."""
    return _as_text(LAYOUTS[format]([record.hypotheses[0].words])).encode()


def _edit_every_tenth(path: Path) -> None:
    trace = Trace()
    for number, record in enumerate(read_records(path, trace=trace)):
        text = record.hypotheses[0].text
        next_passage(trace, text if number % 10 else f"Kathryn {text.partition(' ')[2]}")


def _segments(texts: list[str], count: int) -> Segments:
    found = islice(lists(texts, USUAL._replace(hypotheses=1), timed=True), count)
    return [
        [Word(it.word, round(it.start + 3.6 * at, 2), round(it.end + 3.6 * at, 2)) for it in words]
        for at, words in enumerate(one.hypotheses[0].words for one in found)
    ]


def _as_text(written: object) -> str:
    return written if isinstance(written, str) else json.dumps(written)


def _text(*segments: list[Word]) -> str:
    return " ".join(word.word for words in segments for word in words)


def _timed(words: list[Word], name: str, confidence: str, unit: int = 1) -> list[dict]:
    return [
        {name: it.word, "start": unit * it.start, "end": unit * it.end, confidence: 0.9}
        for it in words
    ]


def _whisper(segments: Segments) -> dict:
    listed = [
        {"start": it[0].start, "text": _text(it), "words": _timed(it, "word", "probability")}
        for it in segments
    ]
    return {"text": _text(*segments), "segments": listed, "language": "en"}


def _whisper_cpp(segments: Segments) -> dict:
    def piece(*words: Word) -> dict:
        offsets = {"from": round(1000 * words[0].start), "to": round(1000 * words[-1].end)}
        return {"offsets": offsets, "text": f" {_text(list(words))}", "p": 0.9}

    return {"transcription": [{**piece(*it), "tokens": list(map(piece, it))} for it in segments]}


def _deepgram(segments: Segments) -> dict:
    words = [word for it in segments for word in _timed(it, "word", "confidence")]
    heard = {"transcript": _text(*segments), "words": words}
    return {"results": {"channels": [{"alternatives": [heard]}]}}


def _assemblyai(segments: Segments) -> dict:
    words = [word for it in segments for word in _timed(it, "text", "confidence", 1000)]
    return {"id": "1", "status": "completed", "text": _text(*segments), "words": words}


def _aws(segments: Segments) -> dict:
    items = [
        {
            "start_time": str(it.start),
            "end_time": str(it.end),
            "alternatives": [{"confidence": "0.9", "content": it.word}],
            "type": "pronunciation",
        }
        for words in segments
        for it in words
    ]
    return {"results": {"transcripts": [{"transcript": _text(*segments)}], "items": items}}


def _srt(segments: Segments, mark: str = ",") -> str:
    def clock(seconds: float) -> str:
        time = f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"
        return time.replace(".", mark)

    return "".join(
        f"{number}\n{clock(it[0].start)} --> {clock(it[-1].end)}\n{_text(it)}\n\n"
        for number, it in enumerate(segments, 1)
    )


LAYOUTS: dict[str, Callable[[Segments], object]] = {
    "whisper": _whisper,
    "whisper-cpp": _whisper_cpp,
    "deepgram": _deepgram,
    "assemblyai": _assemblyai,
    "aws": _aws,
    "srt": _srt,
    "vtt": lambda segments: f"WEBVTT\n\n{_srt(segments, '.')}",
    "text": lambda segments: "\n".join(map(_text, segments)),
}
