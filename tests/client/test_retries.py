"""What the clients do when the service is busy, away or something else."""

import asyncio
import socket
import subprocess
import sys
import time
from email.utils import formatdate

import httpx
import pytest

from rescorer.client import AsyncClient, Client, ServiceError
from rescorer.errors import InputError
from tests.support.serving import free_port

LIST = {"hypotheses": [{"text": "second", "score": -5}, {"text": "first", "score": -4}]}
RESULT = {"id": None, "text": "rescored", "hypotheses": [], "context_used": [], "warnings": []}
RESULT["model"] = "0123abcd"


@pytest.fixture(params=[Client, AsyncClient])
def scripted(request, monkeypatch):
    """Calls a method against a script of answers. Its `requests` and `pauses` are noted."""

    def call(answers, method, *arguments, **options):
        def answer(sent):
            call.requests.append(sent)
            given = answers.pop(0) if answers else httpx.Response(200, json=RESULT)
            if isinstance(given, Exception):
                raise given
            return httpx.Response(given.status_code, headers=given.headers, content=given.content)

        client = request.param(transport=httpx.MockTransport(answer), **options)
        reply = getattr(client, method)(*arguments)
        return asyncio.run(reply) if request.param is AsyncClient else reply

    async def pause(seconds):
        call.pauses.append(seconds)

    call.requests, call.pauses = [], []
    monkeypatch.setattr(time, "sleep", call.pauses.append)
    monkeypatch.setattr(asyncio, "sleep", pause)
    return call


def busy(retry_after="1"):
    return httpx.Response(429, json={"error": "busy"}, headers={"Retry-After": retry_after})


def test_it_waits_as_long_as_it_is_asked_to(scripted):
    answers = [busy("2"), busy(formatdate(time.time() + 10, usegmt=True)), busy("soon")]
    assert scripted(answers, "rescore", LIST).text == "rescored"
    assert [int(pause) for pause in scripted.pauses] == [2, pytest.approx(9, abs=2), 0]


def test_retries_end_with_the_last_refusal(scripted):
    with pytest.raises(ServiceError, match="answered 429: busy") as caught:
        scripted([busy("0")] * 5, "rescore", LIST, retries=2)
    assert (caught.value.status, len(scripted.requests)) == (429, 3)


def test_it_does_not_wait_past_its_time_out(scripted):
    assert scripted([busy("5")], "best_text", LIST) == "first"
    assert scripted.pauses == []


@pytest.mark.parametrize("lost", [httpx.ReadError("reset"), httpx.Response(502)])
def test_a_turn_that_may_have_arrived_is_sent_again_only_if_it_has_an_id(scripted, lost):
    turn = LIST | {"conversation": "call"}
    assert scripted([lost], "rescore", turn | {"id": 1}).text == "rescored"
    assert scripted([httpx.ConnectError("refused"), busy()], "rescore", turn).text == "rescored"
    with pytest.raises(ServiceError):
        scripted([lost], "rescore", turn)


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(422, json={"error": "bad"}),
        httpx.Response(500, text="<html>"),
        httpx.Response(200, text="<html>"),
        httpx.Response(307, headers={"Location": "/elsewhere"}),
    ],
)
def test_other_failures_fall_back_at_once(scripted, answer, caplog):
    assert scripted([answer], "best_text", LIST) == "first"
    assert len(scripted.requests) == 1
    assert "kept the decoder's text" in caplog.text


@pytest.mark.parametrize(
    "hypotheses",
    [
        [{"text": "own"}, {"text": "other"}],
        [{"text": "own", "score": -1}, {"text": "other", "score": -1}],
        [{"text": "other", "acoustic": -10, "lm": -5}, {"text": "own", "acoustic": -20, "lm": -1}],
        [{"text": "own", "score": -9, "source": "a"}, {"text": "b", "score": 0, "source": "b"}],
        [{"text": "other", "score": float("-inf")}, {"words": [{"word": "own"}], "score": -1}],
        [{"text": "scored", "display": "own"}],
    ],
)
def test_the_fallback_is_the_decoders_own_choice(scripted, hypotheses):
    record = {"hypotheses": hypotheses, "scale": 0.1}
    assert scripted([httpx.Response(500)], "best_text", record) == "own"


def test_the_fallback_for_an_ordered_list_is_its_first(scripted):
    assert scripted([httpx.Response(500)], "best_text", LIST | {"ordered": True}) == "second"


def test_a_lattice_needs_its_fallback_before_the_service_fails(scripted):
    with pytest.raises(InputError, match="needs a `fallback`"):
        scripted([], "best_text", {"lattice": {"data": ""}})
    assert scripted([httpx.Response(500)], "best_text", {"lattice": {"data": ""}}, "") == ""


def test_an_id_cannot_name_another_route(scripted):
    scripted([], "delete_document", "ward 7", "../a?b")
    assert scripted.requests[0].url.raw_path == b"/v1/profiles/ward%207/documents/..%2Fa%3Fb"
    with pytest.raises(InputError, match="only dots"):
        scripted([], "delete_document", "ward 7", "..")


def test_it_falls_back_when_unheard_or_unanswered():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            url = f"http://127.0.0.1:{port}"
            with Client(url) as client:
                assert client.best_text(LIST, timeout=0.1) == "first"
            assert asyncio.run(AsyncClient(url).best_text(LIST, timeout=0.1)) == "first"


@pytest.mark.parametrize("url", ["localhost", "localhost:8000", "http://a:b@c", "http://a:99999"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError, match="must look like"):
        Client(url)


def test_it_imports_neither_numpy_nor_numba():
    program = (
        "import sys, rescorer.client; sys.exit('numpy' in sys.modules or 'numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
