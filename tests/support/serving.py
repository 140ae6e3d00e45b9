"""A real `rescorer serve` on a free loopback port, for tests and benchmarks."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

START_SECONDS = 600  # a first start compiles the kernels


@dataclass
class Service:
    url: str
    port: int
    client: httpx.Client
    process: subprocess.Popen
    log_file: Path

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=20, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value


def worker_of(response):
    return response.headers["x-request-id"].split("-")[0]


def wait_for_workers(service, count):
    """The port opens with the first worker; the others may take a moment longer."""
    seen = set()

    def probe(_):
        return worker_of(service.client.get("/healthz", headers={"Connection": "close"}))

    with ThreadPoolExecutor(2 * count) as pool:
        wait_until(lambda: seen.update(pool.map(probe, range(20))) or len(seen) == count, 120)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, log_file, env=None):
    """A server process, from when it listens on `port` until the block ends."""
    with log_file.open("ab") as log:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={**os.environ, **(env or {})},
        )
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port), START_SECONDS)
        assert process.poll() is None, log_file.read_text()
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            raise


@contextmanager
def serving(*options, env=None, port=None):
    """`with serving("--model", path) as service: service.client.post("/v1/rescore", ...)`."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "rescorer", "serve", "--port", port, *options]
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder) / "service.log"
        env = {"TMPDIR": folder, "RESCORER_DATA": f"{folder}/data", **(env or {})}
        with (
            running(command, port, log_file, env) as process,
            httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        ):
            client.get("/readyz").raise_for_status()
            yield Service(url, port, client, process, log_file)
