"""Clients that stall, against Uvicorn in this process with a short patience."""

import asyncio
import socket
from contextlib import suppress

import pytest
import uvicorn
import uvloop

from rescorer_service.http import connection, uploads

REQUEST = b"GET /%b HTTP/1.1\r\nHost: a\r\n\r\n"


async def app(scope, receive, send):
    await receive()
    if scope["path"] == "/slow":
        await asyncio.sleep(0.7)
    body = bytes(30_000_000) if scope["path"] == "/large" else b"ok"
    headers = [(b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


@pytest.fixture
def run(monkeypatch):
    """Runs `scenario(connect, open_connections)`."""

    async def beside_server(scenario):
        writers = []

        async def connect(sent):
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writers.append(writer)
            writer.write(sent)
            return reader, writer

        config = uvicorn.Config(app, http=connection.Connection, lifespan="off", log_config=None)
        server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
        serving = asyncio.create_task(server.serve([listener]))
        async with asyncio.timeout(20):
            await scenario(connect, server.server_state.connections)
        for writer in writers:
            writer.transport.abort()
        server.should_exit = True
        await serving

    def start(scenario, patience=0.3):
        monkeypatch.setattr(connection, "STALL_SECONDS", patience)
        monkeypatch.setattr(uploads, "UPLOAD_SECONDS", patience)
        uvloop.run(beside_server(scenario))

    return start


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET / HTTP/1.1\r\nHo",
        b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n",
        REQUEST % b"large",
        REQUEST % b"large" * 2,
    ],
    ids=["nothing", "half a header", "no body", "a reply never read", "two of them"],
)
def test_a_stalled_client_is_dropped(run, sent):
    async def scenario(connect, held):
        await connect(sent)
        await until(lambda: held)
        await until(lambda: not held)

    run(scenario)


def test_headers_that_trickle_after_a_first_request_do_not_keep_a_connection(run):
    async def scenario(connect, held):
        reader, writer = await connect(REQUEST % b"")
        await reader.readuntil(b"\r\n\r\nok")
        writer.write(b"GET / HTTP/1.1\r\nHost: ")
        while held and not writer.is_closing():
            writer.write(b"a")
            await asyncio.sleep(0.02)

    run(scenario)


def test_slow_work_and_a_rest_between_requests_are_no_stall(run):
    async def scenario(connect, _):
        reader, writer = await connect(REQUEST % b"slow")
        await reader.readuntil(b"\r\n\r\nok")
        await asyncio.sleep(0.7)
        writer.write(REQUEST % b"")
        await reader.readuntil(b"\r\n\r\nok")

    run(scenario)


def test_endless_headers_are_cut_off(run):
    async def scenario(connect, held):
        await connect(b"GET / HTTP/1.1\r\nHost: " + b"a" * (connection.HEAD_BYTES + 1))
        with suppress(TimeoutError):
            await asyncio.wait_for(until(lambda: held), 0.5)
        await until(lambda: not held)

    run(scenario, patience=60)


def test_idle_connections_make_way_for_new_ones_and_busy_ones_stay(run, monkeypatch):
    monkeypatch.setattr(connection, "most_connections", lambda: 20)

    async def scenario(connect, held):
        busy, _ = await connect(REQUEST % b"slow")
        for _ in range(60):
            await connect(b"")
        latest, _ = await connect(REQUEST % b"")
        await latest.readuntil(b"\r\n\r\nok")
        assert len(held) <= 20
        await busy.readuntil(b"\r\n\r\nok")

    run(scenario, patience=60)
