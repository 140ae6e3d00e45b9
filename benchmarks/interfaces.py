"""The time for one utterance, with each feature, through Python, the command and HTTP."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from benchmarks import transcripts, workloads
from benchmarks.glossaries import rare_words
from benchmarks.harness import drain, race, records, run_command
from benchmarks.http_load import drive, request
from benchmarks.workloads import TENFOLD, USUAL, Size, lists, with_fields
from rescorer import Profile, Record, Rescorer, train
from rescorer.acoustics.audio import decode_audio
from rescorer.formats import read_body, read_records
from rescorer.records import LatticeSource
from tests.support.serving import Service, serving

HEADER = ("ms an utterance, usual / tenfold", "Python", "command", "HTTP")
_SECONDS = 1.0  # of work in each timing
_MOMENT = {"timestamp": "2005-03-01T10:30:00", "room": "edinburgh", "speaker": "a"}
_SLF = partial(LatticeSource, "slf")
_PROMPT = "What kind of food would you like?"
_TRANSCRIPT = "One transcript"
_TRAINING = {
    "ami": ("ami", {"context": "time,place,prosody,topic,memory"}),
    "audio": ("librispeech-audio", {"base": "builtin", "context": "prosody"}),
    "dstc2": ("dstc2", {}),
    "everything": ("dstc2", {"settings": {"corrections": True, "neural": True}}),
}


class Feature(NamedTuple):
    name: str
    model: str
    records: Callable[[Size], Iterator[Record]]
    format: str = "jsonl"
    profile: Callable[[Size], tuple[list[str], list[Record]]] | None = None  # phrases and feedback


def measure(shared: Path, rows: str = "") -> Iterator[tuple[str, ...]]:
    features = [one for one in _features(shared) if re.search(rows, one.name)]
    with TemporaryDirectory() as name:
        for label, own in groupby(features, lambda one: one.model):
            yield from _with_model(_trained(shared, label), list(own), Path(name))


def _trained(shared: Path, label: str) -> Rescorer | None:
    if label not in _TRAINING:
        return None
    corpus, options = _TRAINING[label]
    return train(records(shared, corpus, "train"), records(shared, corpus, "dev"), **options)


def _features(shared: Path) -> list[Feature]:
    party = [one.text for one in records(shared, "chime6", "all")]
    calls = [one.text for one in records(shared, "dstc2", "test")]
    words = sorted({word for text in party for word in text.split()})
    spoken_in_calls = sorted({word for text in calls for word in text.split()})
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

    def taught(size: Size) -> tuple[list[str], list[Record]]:
        """The feedback has no lists, so that no fit is due."""
        feedback = [Record(text=text) for text in party[: size.profile]]
        return rare_words(shared)[::20][: size.profile], feedback

    def combined(size: Size) -> Iterator[Record]:
        return workloads.three_sources(party, size.sentence)

    return [
        Feature("A list", "builtin", listed()),
        Feature("… in a conversation", "builtin", talking(party)),
        Feature("… with a prompt", "builtin", listed(prompt=_PROMPT)),
        Feature("… with phrases", "builtin", lambda s: listed(phrases=party[: s.phrases])(s)),
        Feature("… with word times", "builtin", listed(timed=True)),
        Feature("… with `explain`", "builtin", listed(explain=True)),
        Feature("… with `mbr`", "builtin", listed(mbr=True)),
        Feature("… under a profile", "builtin", listed(), profile=taught),
        *(Feature(f"… as `{name}`", "builtin", listed(), name) for name in workloads.DECODERS),
        *(
            Feature(f"{_TRANSCRIPT}, as `{name}`", "builtin", listed(timed=True), name)
            for name in transcripts.LAYOUTS
        ),
        Feature("Three sources, combined", "builtin", combined),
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
                _timings(feature, size, model, options, service, folder / "input")
                for size in (USUAL, TENFOLD)
            )
            pairs = zip(usual, tenfold, strict=True)
            cells = (f"{1e3 * a:.3g} / {1e3 * b:.3g}" if a else "" for a, b in pairs)
            yield feature.name, *cells


def _timings(
    feature: Feature, size: Size, model: Rescorer, options: list, service: Service, path: Path
) -> list[float | None]:
    """Seconds an utterance, from its bytes to its result's. The command's start-up is taken off."""
    as_jsonl = feature.format == "jsonl"
    writer = transcripts if feature.name.startswith(_TRANSCRIPT) else workloads
    write = msgspec.json.encode if as_jsonl else partial(writer.as_written_by, feature.format)
    asked, port = feature.records(size), service.port
    if feature.profile:
        phrases, feedback = feature.profile(size)
        model = Profile(model).with_glossary(phrases).with_feedback(feedback).model
        profile = f"/v1/profiles/{size.profile}"
        taught = (
            request(f"{profile}/phrases", phrases, "PUT"),
            request(f"{profile}/feedback", feedback),
        )
        assert not drive(port, taught, connections=1).failed
        asked = with_fields(asked, profile=size.profile)
    written = map(write, asked)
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

    if feature.profile:  # which the command does not look up
        path.write_bytes(b"\n".join(bodies))
        python, http = race(in_python, over_http, rounds=2)
        return [python / len(bodies), None, http / len(bodies)]
    path.write_bytes(bodies[0])
    (start_up,) = race(as_command, rounds=2)
    path.write_bytes(b"\n".join(bodies))
    python, command = race(in_python, as_command, rounds=2)
    (http,) = race(over_http, rounds=1)  # a second round would be taken for resent turns
    for conversation in {one.conversation for one in read_records(path, feature.format)} - {None}:
        drive(port, [request(f"/v1/conversations/{conversation}", method="DELETE")], 1)
    return [python / len(bodies), (command - start_up) / (len(bodies) - 1), http / len(bodies)]
