"""Perplexity from word times and from real audio, and what context costs a request."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import soundfile
from msgspec.structs import replace

from benchmarks.harness import Figure, race, records
from benchmarks.http_load import drive, request
from rescorer import Rescorer
from rescorer.acoustics.audio import decode_audio
from rescorer.acoustics.forced_alignment import align_words
from rescorer.evaluation.perplexity import perplexity
from rescorer.records import Audio, Hypothesis, Record, parse_record
from rescorer.training.train import train
from tests.support.serving import serving

PAPER = {"prosody_recipe": "paper"}
_SPLITS = ("train", "dev", "test")


def measure(shared: Path) -> Iterator[Figure]:
    yield from word_times(shared)
    yield from audio(shared)
    yield from request_cost(shared)


def word_times(shared: Path) -> Iterator[Figure]:
    training, dev, test = (records(shared, "ami", split) for split in _SPLITS)
    for name, settings in (("default", {}), ("paper's recipe", PAPER)):
        model = train(training, dev, context="prosody", settings=settings)
        plain = perplexity(model.without("prosody"), test).perplexity
        ours = perplexity(model, test).perplexity
        yield _gain(f"AMI test perplexity, word times, {name}", ours, plain, "trigram")


def audio(shared: Path) -> Iterator[Figure]:
    training, dev, test = (records(shared, "librispeech-audio", split) for split in _SPLITS)

    def trained(**settings: str) -> Rescorer:
        return train(training, dev, base="builtin", context="prosody", settings=settings)

    def score(model: Rescorer) -> float:
        return perplexity(model, test).perplexity

    what, timed, full = (
        "`librispeech-audio` test perplexity",
        trained(prosody_cues="timing"),
        trained(),
    )
    plain, by_timing, by_both = score(timed.without("prosody")), score(timed), score(full)
    yield _gain(f"{what}, word times", by_timing, plain, "adapted built-in model")
    yield _gain(f"{what}, word times and volume", by_both, by_timing, "word times")
    unheard = perplexity(full, [replace(one, audio=None) for one in test]).perplexity
    yield _gain(f"{what}, the same", by_both, unheard, "same model, audio withheld")
    pitched = score(trained(prosody_cues="timing,volume,pitch"))
    yield _gain(f"{what}, with pitch too", pitched, by_both, "without")
    labelled = score(trained(prosody_cues="volume", **PAPER))
    yield _gain(f"{what}, the paper's volume alone", labelled, plain, "adapted built-in model")
    yield _audio_cost(full, test)
    yield _alignment(test)


def request_cost(shared: Path) -> Iterator[Figure]:
    """Meetings as 10-best lists with word times. Both models are sent the same bytes."""
    timed = [r for split in _SPLITS for r in records(shared, "ami", split) if r.timestamp]
    # On a random split time and place both help, so the tree is as large as trees get.
    order = np.random.default_rng(0).permutation(len(timed)).tolist()
    test, dev, training = ([timed[i] for i in part] for part in np.split(order, [1500, 4000]))
    model = train(training, dev, context="time,place,prosody")
    bodies = [
        msgspec.json.encode(
            Record(timestamp=one.timestamp, room=one.room, hypotheses=_ten_best(one, seed))
        )
        for seed, one in enumerate(test)
    ]
    plain = model.without("prosody").without("time_place")
    what = "Time, place and rate, added to a 10-best request"
    seconds = race(*(partial(_answer, one, bodies) for one in (model, plain)))
    yield _cost(f"{what}: JSON to JSON in one process", seconds, len(bodies))
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/ours")
        plain.save(f"{folder}/plain")
        requests = [request("/v1/rescore", body) for body in bodies]
        with (
            serving("--model", f"{folder}/ours") as ours,
            serving("--model", f"{folder}/plain") as theirs,
        ):
            seconds = race(*(partial(_send, one.port, requests) for one in (ours, theirs)))
    yield _cost(f"{what}: over HTTP", seconds, len(bodies))


def _audio_cost(model: Rescorer, test: Sequence[Record]) -> Figure:
    record = next(one for one in test if one.words and (one.words[-1].end or 0) > 10)
    assert record.audio and record.words
    wav = io.BytesIO()
    soundfile.write(
        wav, decode_audio(record.audio).resampled(16_000)[:160_000], 16_000, format="WAV"
    )
    words = [word for word in record.words if (word.end or 0) <= 10]
    silent = Record(hypotheses=_ten_best(replace(record, words=words), 0))
    heard = replace(silent, audio=Audio(wav.getvalue()))
    repeats = 100
    bodies = ([msgspec.json.encode(one)] * repeats for one in (heard, silent))
    with_audio, without = race(*(partial(_answer, model, body) for body in bodies))
    added = f"{1e3 * (with_audio - without) / repeats:.2f} ms"
    return Figure("10 s of 16 kHz WAV adds, base64 included", added)


def _alignment(test: Sequence[Record]) -> Figure:
    spoken = [(one.audio, [w.word for w in one.words]) for one in test if one.audio and one.words]
    found: list[object] = []
    (seconds,) = race(lambda: found.extend(align_words(*pair) for pair in spoken), rounds=1)
    heard = sum(decode_audio(sound).seconds for sound, _ in spoken)
    aligned = f"{sum(map(bool, found))} of {len(spoken)} utterances"
    return Figure("Forced alignment", f"{1e4 * seconds / heard:.0f} ms per 10 s; {aligned}")


def _ten_best(record: Record, seed: int) -> list[Hypothesis]:
    """A synthetic list: the reference, and nine copies that each have one word changed."""
    rng, words = np.random.default_rng(seed), record.words or []
    hypotheses = [Hypothesis(score=0.0, words=words)]
    for rank, heard in enumerate(("the", "a", "and", "it", "uh", "so", "that", "we", "in"), 1):
        at = rng.integers(len(words))
        changed = [*words[:at], replace(words[at], word=heard), *words[at + 1 :]]
        hypotheses.append(Hypothesis(score=-0.5 * rank, words=changed))
    return [
        replace(one, words=[replace(w, pos=None) for w in one.words or ()]) for one in hypotheses
    ]


def _answer(model: Rescorer, bodies: Sequence[bytes]) -> None:
    for body in bodies:
        model.rescore(parse_record(body)).to_json()


def _send(port: int, requests: Sequence[bytes]) -> None:
    tally = drive(port, requests)
    assert not tally.failed, tally.statuses


def _gain(what: str, ours: float, plain: float, baseline: str) -> Figure:
    return Figure(what, f"{ours:.2f} ({ours / plain - 1:+.1%})", f"{baseline} {plain:.2f}")


def _cost(what: str, seconds: Sequence[float], count: int) -> Figure:
    ours, plain = (1e6 * value / count for value in seconds)
    return Figure(what, f"{ours:.0f} µs ({ours / plain - 1:+.0%})", f"{plain:.0f} µs")
