"""Whole jobs on 2,000 synthetic lists and on 20,000, through Python, the command and HTTP."""

import json
import random
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from benchmarks.glossaries import rare_words
from benchmarks.harness import drain, records, run_command
from benchmarks.http_load import drive, request
from benchmarks.workloads import USUAL, three_sources, transcribed
from rescorer import Profile, Record, Rescorer, train, tune
from rescorer.evaluation.perplexity import perplexity
from rescorer.evaluation.summary import summarise
from rescorer.evaluation.trials import Trial, walk
from rescorer.evaluation.wer import word_errors
from rescorer.formats import read_records
from rescorer.profiles.warm_up import warm_up
from tests.support.serving import Service, serving, wait_until

HEADER = ("seconds, usual / tenfold", "Python", "command", "HTTP")
_COUNTS = (2_000, 20_000)
_BATCH, _SINGLY = 1_000, 200

Ways = tuple[Callable[[], object] | None, ...]


class Took(float):
    """What a way returns if only part of it is to be timed."""


def measure(shared: Path, rows: str = "") -> Iterator[tuple[str, ...]]:
    texts = [one.text for one in records(shared, "chime6", "all")]
    seconds: dict[str, list[list[float | None]]] = {}
    with TemporaryDirectory() as name, serving("--quiet") as service:
        for count in _COUNTS:
            corpus, folder = list(islice(transcribed(texts), count)), Path(name)
            jobs = _jobs(corpus, folder, service) | _combining(texts, count, folder, service)
            jobs |= _teaching(corpus, rare_words(shared)[::20][: count // 2], folder, service)
            for job, ways in jobs.items():
                if re.search(rows, job):
                    rounds = 2 if count == _COUNTS[0] else 1  # the first may have to compile
                    timed = [way and min(map(_seconds, [way] * rounds)) for way in ways]
                    seconds.setdefault(job, []).append(timed)
    for job, (usual, tenfold) in seconds.items():
        pairs = zip(usual, tenfold, strict=True)
        yield job, *(f"{a:.3g} / {b:.3g}" if a else "" for a, b in pairs)


def _seconds(way: Callable[[], object]) -> Took:
    began = time.perf_counter()
    own = way()
    return own if isinstance(own, Took) else Took(time.perf_counter() - began)


def _command(*arguments: object) -> Callable[[], object]:
    return partial(run_command, *arguments)


def _post(service: Service, route: str, some: list, size: int = _BATCH) -> None:
    bodies = (request(route, some[at : at + size]) for at in range(0, len(some), size))
    assert not drive(service.port, bodies, connections=1).failed


def _jobs(corpus: list[Record], folder: Path, service: Service) -> dict[str, Ways]:
    model, path, out = Rescorer.load(), folder / "lists.jsonl", folder / "model"
    path.write_bytes(msgspec.json.Encoder().encode_lines(corpus))
    read = partial(read_records, path)
    said, heard = [one.text for one in corpus], [one.hypotheses[1].text for one in corpus]
    for name, lines in (("ref", said), ("hyp", heard)):
        (folder / name).write_text("\n".join(lines))
    pairs = json.dumps({"references": said, "hypotheses": heard})

    return {
        "`rescore`": (
            lambda: drain(one.to_json() for one in model.rescore_many(read())),
            _command("rescore", path),
            partial(_post, service, "/v1/rescore/batch", corpus),
        ),
        "`rescore --jobs 2`": (None, _command("rescore", path, "--jobs", 2), None),
        "`eval --no-ablation`; over HTTP, `--url`": (
            lambda: summarise(list(walk(Trial(model), read(), {}))),
            _command("eval", path, "--no-ablation"),
            _command("eval", path, "--url", service.url),
        ),
        "`eval --html`": (None, _command("eval", path, "--html", folder / "report.html"), None),
        "`wer`": (
            lambda: word_errors(said, heard),
            _command("wer", folder / "ref", folder / "hyp"),
            lambda: service.client.post("/v1/wer", content=pairs).raise_for_status(),
        ),
        "`perplexity`": (lambda: perplexity(model, read()), _command("perplexity", path), None),
        "`tune`": (lambda: tune(model, path), _command("tune", path, "--out", out), None),
        "`train`, with the reranker": (
            lambda: train(path),
            _command("train", path, "--out", out),
            None,
        ),
        "Loading what `train` made": (lambda: Rescorer.load(out), _command("inspect", out), None),
    }


def _combining(texts: list[str], count: int, folder: Path, service: Service) -> dict[str, Ways]:
    model = Rescorer.load()

    def ways(name: str, some: list[Record]) -> Ways:
        files = [folder / f"{name}.{source}.jsonl" for source in "abc"]
        for at, file in enumerate(files):
            own = [Record(one.id, [one.hypotheses[at]]) for one in some]
            file.write_bytes(msgspec.json.Encoder().encode_lines(own))
        asked = [replace(one, top=1) for one in some]  # as the command asks
        return (
            lambda: drain(one.to_json() for one in model.rescore_many(asked)),
            _command("combine", *files),
            partial(_post, service, "/v1/rescore/batch", asked),
        )

    sentences = list(islice(three_sources(texts, USUAL.sentence), count))
    recording = [next(three_sources(texts, 5 * count))]
    return {
        "`combine`, three sources": ways("sentences", sentences),
        "`combine`, one recording of 10,000 / 100,000 words": ways("recording", recording),
    }


def _teaching(
    corpus: list[Record], phrases: list[str], folder: Path, service: Service
) -> dict[str, Ways]:
    blank, route, log = Profile(Rescorer.load()), "/v1/profiles/home", corpus[: len(corpus) // 20]
    (folder / "log.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(log))
    send = partial(_post, service, f"{route}/feedback")

    def in_new_profile(timed: Callable[[], object], held: list[Record]) -> Took:
        send(held)
        seconds = _seconds(timed)
        service.client.delete(route).raise_for_status()
        return seconds

    def one_by_one() -> Took:
        profile = blank.with_feedback(corpus[_SINGLY:])
        added = accumulate(
            corpus[:_SINGLY], lambda it, one: it.with_feedback([one]), initial=profile
        )
        return _seconds(lambda: drain(one.model for one in added))

    def unseen_phrases() -> list[str]:
        """A list that was seen before is cached."""
        return random.sample(phrases, len(phrases))

    def set_phrases() -> None:
        service.client.put(f"{route}/phrases", json=unseen_phrases()).raise_for_status()

    def wait_for_fit() -> None:
        wait_until(lambda: not service.client.get(route).json()["pending"], 600, pause=0.1)

    return {
        "A profile: setting 1,000 / 10,000 phrases": (
            lambda: warm_up(blank.with_glossary(unseen_phrases())),
            None,
            partial(in_new_profile, set_phrases, []),
        ),
        "A profile: the lists as feedback": (
            lambda: blank.with_feedback(corpus).model,
            None,
            partial(in_new_profile, partial(send, corpus), []),
        ),
        f"A profile: the last {_SINGLY} of them, one at a time": (
            one_by_one,
            None,
            partial(in_new_profile, partial(send, corpus[:_SINGLY], 1), corpus[_SINGLY:]),
        ),
        "A profile: the fit to 100 / 1,000 of them; the command is `eval --replay`": (
            lambda: _seconds(blank.with_feedback(log).fitted),
            _command("eval", folder / "log.jsonl", "--replay", "--no-ablation"),
            partial(in_new_profile, wait_for_fit, log),
        ),
    }
