"""Whole jobs on 2,000 synthetic lists and on 20,000, through Python, the command and HTTP."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.harness import drain, race, records, run_command
from benchmarks.workloads import USUAL, lists
from rescorer import Record, Rescorer, train, tune
from rescorer.evaluation.perplexity import perplexity
from rescorer.evaluation.summary import summarise
from rescorer.evaluation.trials import Trial, walk
from rescorer.evaluation.wer import word_errors
from rescorer.formats import read_records
from tests.support.serving import Service, serving

HEADER = ("seconds, usual / tenfold", "Python", "command", "HTTP")
_COUNTS = (2_000, 20_000)
_BATCH = 1_000

Ways = tuple[Callable[[], object] | None, ...]


def measure(shared: Path) -> Iterator[tuple[str, ...]]:
    texts = [one.text for one in records(shared, "chime6", "all")]
    seconds: dict[str, list[list[float | None]]] = {}
    with TemporaryDirectory() as folder, serving() as service:
        for count in _COUNTS:
            jobs = _jobs(list(islice(_transcribed(texts), count)), Path(folder), service)
            for name, ways in jobs.items():
                rounds = 2 if count == _COUNTS[0] else 1  # the first may have to compile
                timed = [way and race(way, rounds=rounds)[0] for way in ways]
                seconds.setdefault(name, []).append(timed)
    for name, (usual, tenfold) in seconds.items():
        pairs = zip(usual, tenfold, strict=True)
        yield name, *(f"{a:.3g} / {b:.3g}" if a else "" for a, b in pairs)


def _transcribed(texts: list[str]) -> Iterator[Record]:
    """Conversations of 50 turns, in which the right text comes at any rank."""
    random = np.random.default_rng(0)
    for number, record in enumerate(lists(texts, USUAL)):
        scores = random.permutation([one.score for one in record.hypotheses]).tolist()
        hypotheses = [replace(h, score=s) for h, s in zip(record.hypotheses, scores, strict=True)]
        yield Record(record.id, hypotheses, text=hypotheses[0].text, conversation=number // 50)


def _jobs(corpus: list[Record], folder: Path, service: Service) -> dict[str, Ways]:
    model, path, out = Rescorer.load(), folder / "lists.jsonl", folder / "model"
    path.write_bytes(msgspec.json.Encoder().encode_lines(corpus))
    read = partial(read_records, path)
    said, heard = [one.text for one in corpus], [one.hypotheses[1].text for one in corpus]
    for name, lines in (("ref", said), ("hyp", heard)):
        (folder / name).write_text("\n".join(lines))
    pairs = json.dumps({"references": said, "hypotheses": heard})

    def post(route: str, body: bytes | str) -> None:
        service.client.post(route, content=body).raise_for_status()

    def in_batches() -> None:
        for at in range(0, len(corpus), _BATCH):
            post("/v1/rescore/batch", msgspec.json.encode(corpus[at : at + _BATCH]))

    def command(*arguments: object) -> Callable[[], object]:
        return partial(run_command, *arguments)

    return {
        "`rescore`": (
            lambda: drain(one.to_json() for one in model.rescore_many(read())),
            command("rescore", path),
            in_batches,
        ),
        "`rescore --jobs 2`": (None, command("rescore", path, "--jobs", 2), None),
        "`eval --no-ablation`; over HTTP, `--url`": (
            lambda: summarise(list(walk(Trial(model), read(), {}))),
            command("eval", path, "--no-ablation"),
            command("eval", path, "--url", service.url),
        ),
        "`eval --html`": (None, command("eval", path, "--html", folder / "report.html"), None),
        "`wer`": (
            lambda: word_errors(said, heard),
            command("wer", folder / "ref", folder / "hyp"),
            partial(post, "/v1/wer", pairs),
        ),
        "`perplexity`": (lambda: perplexity(model, read()), command("perplexity", path), None),
        "`tune`": (lambda: tune(model, path), command("tune", path, "--out", out), None),
        "`train`, with the reranker": (
            lambda: train(path),
            command("train", path, "--out", out),
            None,
        ),
        "Loading that model": (lambda: Rescorer.load(out), command("inspect", out), None),
    }
