"""The time for one utterance, with each feature, through Python, the command and HTTP."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from benchmarks import transcripts, workloads
from benchmarks.harness import drain, race, records, run_command
from benchmarks.http_load import drive, request
from benchmarks.workloads import TENFOLD, USUAL, Size, lists, with_fields
from rescorer import Record, Rescorer, train
from rescorer.acoustics.audio import decode_audio
from rescorer.formats import read_body, read_records
from rescorer.records import LatticeSource
from tests.support.serving import serving

HEADER = ("ms an utterance, usual / tenfold", "Python", "command", "HTTP")
_SECONDS = 1.0  # of work in each timing
_MOMENT = {"timestamp": "2005-03-01T10:30:00", "room": "edinburgh", "speaker": "a"}
_SLF = partial(LatticeSource, "slf")
_PROMPT = "What kind of food would you like?"
_TRANSCRIPT = "One transcript"


class Feature(NamedTuple):
    name: str
    model: str
    records: Callable[[Size], Iterator[Record]]
    format: str = "jsonl"


def measure(shared: Path) -> Iterator[tuple[str, ...]]:
    features = _features(shared)
    with TemporaryDirectory() as name:
        for label, model in _models(shared):
            yield from _with_model(model, [f for f in features if f.model == label], Path(name))


def _models(shared: Path) -> Iterator[tuple[str, Rescorer | None]]:
    def trained(corpus: str, **options: object) -> Rescorer:
        return train(records(shared, corpus, "train"), records(shared, corpus, "dev"), **options)

    yield "builtin", None
    yield "ami", trained("ami", context="time,place,prosody,topic,memory")
    yield "audio", trained("librispeech-audio", base="builtin", context="prosody")
    yield "dstc2", trained("dstc2")
    yield "everything", trained("dstc2", settings={"corrections": True, "neural": True})


def _features(shared: Path) -> list[Feature]:
    party = [one.text for one in records(shared, "chime6", "all")]
    calls = [one.text for one in records(shared, "dstc2", "test")]
    words = sorted({word for text in party for word in text.split()})
    speech = decode_audio(records(shared, "librispeech-audio", "test")[0].audio).resampled(16_000)

    def listed(texts: list[str] = party, timed: bool = False, **fields: object) -> Callable:
        return lambda size: with_fields(lists(texts, size, timed), **fields)

    def talking(texts: list[str], timed: bool = False, **fields: object) -> Callable:
        return lambda size: (
            replace(one, conversation=number // 300)
            for number, one in enumerate(listed(texts, timed, **fields)(size))
        )

    def lattices(spoken: list[str], read: Callable = _SLF, **fields):
        return lambda size: repeat(
            Record(lattice=read(workloads.slf_lattice(spoken, size.links)), **fields)
        )

    def heard(size: Size) -> Iterator[Record]:
        return listed(timed=True, audio=workloads.wav(speech, size.seconds))(size)

    spoken_in_calls = sorted({word for text in calls for word in text.split()})
    return [
        Feature("A list", "builtin", listed()),
        Feature("… in a conversation", "builtin", talking(party)),
        Feature("… with a prompt", "builtin", listed(prompt=_PROMPT)),
        Feature("… with phrases", "builtin", lambda s: listed(phrases=party[: s.phrases])(s)),
        Feature("… with word times", "builtin", listed(timed=True)),
        Feature("… with `explain`", "builtin", listed(explain=True)),
        Feature("… with `mbr`", "builtin", listed(mbr=True)),
        *(Feature(f"… as `{name}`", "builtin", listed(), name) for name in workloads.DECODERS),
        *(
            Feature(f"{_TRANSCRIPT}, as `{name}`", "builtin", listed(timed=True), name)
            for name in transcripts.LAYOUTS
        ),
        Feature("An SLF lattice", "builtin", lattices(words)),
        Feature("… returned rescored", "builtin", lattices(words, return_lattice="slf")),
        Feature("A Kaldi lattice", "builtin", lattices(words, workloads.as_kaldi)),
        Feature("AMI's model: a list, so topics alone", "ami", listed()),
        Feature("… with time and place", "ami", listed(**_MOMENT)),
        Feature("… with word times", "ami", listed(timed=True)),
        Feature("… in a conversation", "ami", talking(party)),
        Feature("… with all of those", "ami", talking(party, True, **_MOMENT)),
        Feature("… a lattice, with time and place", "ami", lattices(words, **_MOMENT)),
        Feature("Prosody from audio", "audio", heard),
        Feature("DSTC2's model, with the reranker", "dstc2", talking(calls, prompt=_PROMPT)),
        Feature("… with corrections and neural", "everything", talking(calls, prompt=_PROMPT)),
        Feature("… a lattice", "everything", lattices(spoken_in_calls, prompt=_PROMPT)),
    ]


def _with_model(
    trained: Rescorer | None, features: list[Feature], folder: Path
) -> Iterator[tuple[str, ...]]:
    options = ["--model", folder / "model"] if trained else []
    if trained:
        trained.save(folder / "model")
    model = Rescorer.load(*options[1:])
    model.warm_up()
    with serving(*options) as service:
        for feature in features:
            usual, tenfold = (
                _timings(feature, size, model, options, service.port, folder / "input")
                for size in (USUAL, TENFOLD)
            )
            cells = (f"{1e3 * a:.3g} / {1e3 * b:.3g}" for a, b in zip(usual, tenfold, strict=True))
            yield feature.name, *cells


def _timings(
    feature: Feature, size: Size, model: Rescorer, options: list, port: int, path: Path
) -> list[float]:
    """Seconds an utterance, from its bytes to its result's. The command's start-up is taken off."""
    as_jsonl = feature.format == "jsonl"
    writer = transcripts if feature.name.startswith(_TRANSCRIPT) else workloads
    write = msgspec.json.encode if as_jsonl else partial(writer.as_written_by, feature.format)
    written = map(write, feature.records(size))
    bodies = list(islice(written, 3))
    began = time.perf_counter()
    for body in bodies:
        model.rescore(next(read_body(body, feature.format))).to_json()
    bodies += islice(written, int(_SECONDS * len(bodies) / (time.perf_counter() - began)))

    def in_python() -> None:
        results = model.rescore_many(read_records(path, feature.format))
        drain(result.to_json() for result in results)

    def as_command() -> None:
        run_command("rescore", path, "--format", feature.format, *options)

    def over_http() -> None:
        route = "/v1/rescore" if as_jsonl else f"/v1/rescore?format={feature.format}"
        tally = drive(port, [request(route, body) for body in bodies], connections=1)
        assert not tally.failed, tally.statuses

    path.write_bytes(bodies[0])
    (start_up,) = race(as_command, rounds=2)
    path.write_bytes(b"\n".join(bodies))
    python, command = race(in_python, as_command, rounds=2)
    (http,) = race(over_http, rounds=1)  # a second round would be taken for resent turns
    for conversation in {one.conversation for one in read_records(path, feature.format)} - {None}:
        drive(port, [request(f"/v1/conversations/{conversation}", method="DELETE")], 1)
    return [python / len(bodies), (command - start_up) / (len(bodies) - 1), http / len(bodies)]
