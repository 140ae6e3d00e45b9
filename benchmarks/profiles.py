"""What a profile learns, from the built-in model, over HTTP, with no training and no restart."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.harness import Figure, records
from examples.household import speech
from rescorer import Record
from rescorer.evaluation.wer import word_errors
from rescorer.text.normalisation import normalise
from tests.support.serving import Service, serving, wait_until

_BATCH = 500
_NAMES = {
    "shivon": "Siobhan",
    "neeve": "Niamh",
    "Catherine": "Kathryn",
    "sir shah": "Saoirse",
    "wah keen": "Joaquin",
    "John": "Jon",
    "ocon quo": "Okonkwo",
    "pre a": "Priya",
}


def measure(shared: Path) -> Iterator[Figure]:
    with serving("--quiet") as service:
        yield _names(service)
        yield from _household(service)
        train, test = (records(shared, "dstc2", split) for split in ("train", "test"))
        untuned = f"no profile {_wer(service, None, test):.2%}"
        done = 0
        for count in sorted({*(10 * 2**power for power in range(10)), 200, len(train)}):
            teach(service, "line", train[done:count])
            done = count
            what = f"`dstc2` test, after {count:,} turns of feedback"
            yield Figure(what, f"{_wer(service, 'line', test):.2%}", untuned)
        wrong = [one for one in train if normalise(one.hypotheses[0].text) != normalise(one.text)]
        teach(service, "mistakes", wrong[:200])
        what = "`dstc2` test, after 200 turns that were all misheard"
        yield Figure(what, f"{_wer(service, 'mistakes', test):.2%}", untuned)
        spoiled = [
            replace(one, text=train[-1 - at].text) if at % 20 == 0 else one
            for at, one in enumerate(train[:640])
        ]
        teach(service, "spoiled", spoiled)
        what = "`dstc2` test, after 640 turns, one in 20 with another turn's text"
        yield Figure(what, f"{_wer(service, 'spoiled', test):.2%}", untuned)


def teach(service: Service, profile: str, feedback: Sequence[object]) -> None:
    """Send the feedback, and wait until any fit is done."""
    route = f"/v1/profiles/{profile}"
    body = msgspec.json.encode(feedback)
    service.client.post(f"{route}/feedback", content=body).raise_for_status()
    wait_until(lambda: not service.client.get(route).json()["pending"], 3600, pause=0.5)


def _wer(service: Service, profile: str | None, test: list[Record]) -> float:
    """Each conversation is deleted afterwards, so that every pass starts afresh."""
    texts = []
    for at in range(0, len(test), _BATCH):
        batch = [replace(one, text=None, profile=profile, top=1) for one in test[at : at + _BATCH]]
        results = service.client.post("/v1/rescore/batch", content=msgspec.json.encode(batch))
        texts += [result["text"] for result in results.json()]
    for conversation in {one.conversation for one in test}:
        service.client.delete(f"/v1/conversations/{conversation}")
    return word_errors([one.text for one in test], texts).wer


def _names(service: Service) -> Figure:
    def right(profile: str | None) -> str:
        asked = [
            {"hypotheses": [{"text": f"Tell {heard} that dinner is ready."}], "profile": profile}
            for heard in _NAMES
        ]
        results = service.client.post("/v1/rescore/batch", json=asked).json()
        found = sum(name in one["text"] for name, one in zip(_NAMES.values(), results, strict=True))
        return f"{found} of {len(_NAMES)}"

    told = [
        {"hypotheses": [{"text": f"call {heard}"}], "text": f"call {name}"}
        for heard, name in _NAMES.items()
    ]
    teach(service, "names", told)
    what = "Made-up mishearings of names, each corrected once: right in another sentence"
    return Figure(what, right("names"), f"no profile {right(None)}")


def _household(service: Service) -> Iterator[Figure]:
    def drink(profile: str, hour: str, room: str) -> str:
        tied = [{"text": f"i would like some {one}", "score": -5} for one in ("cocoa", "coffee")]
        record = {"hypotheses": tied, "timestamp": f"2026-06-01T{hour}", "room": room}
        result = service.client.post("/v1/rescore", json=record | {"profile": profile}).json()
        return result["text"].split()[-1]

    moments = ("07:30", "kitchen"), ("21:00", "bedroom")
    before = [drink("names", *moment) for moment in moments]
    teach(service, "home", list(speech(range(14))))
    for moment, was in zip(moments, before, strict=True):
        what = "The synthetic household after two weeks, at {} in the {}".format(*moment)
        other = f"another profile: {drink('names', *moment)}; before, {was}"
        yield Figure(what, drink("home", *moment), other)
