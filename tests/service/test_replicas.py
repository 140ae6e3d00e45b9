"""The topology of docker/compose.yaml, as processes on loopback."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from tests.service.toy import LIGHTS, new_name, remembers, sconce_or_scones, tell
from tests.support.serving import free_port, serving, wait_until
from tests.support.topology import NGINX_CONF, nginx, redis_server


@pytest.fixture(scope="module")
def site(toy_arpa):
    redis_port = free_port()
    options = ["--model", toy_arpa, "--redis-url", f"redis://127.0.0.1:{redis_port}"]
    with ExitStack() as stack:
        replicas = [stack.enter_context(serving(*options)) for _ in range(2)]
        port = stack.enter_context(nginx([replica.port for replica in replicas]))
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False)
        yield SimpleNamespace(
            client=stack.enter_context(client), replicas=replicas, redis_port=redis_port
        )


def wait_for_store(site, status):
    for replica in site.replicas:
        wait_until(lambda r=replica: r.client.get("/readyz").json()["conversation_store"] == status)


def test_replicas_answer_without_redis_and_share_conversations_with_it(site):
    name = new_name()
    wait_for_store(site, "away")
    result = site.client.post("/v1/rescore", json=sconce_or_scones(name)).json()
    assert result["text"] == "turn on scones" and "store is away" in result["warnings"][0]
    assert tell(site.client, name).json()["kept"] is False
    refused = site.client.delete(f"/v1/conversations/{name}")
    assert refused.status_code == 503 and refused.headers["retry-after"]

    for _ in ("started", "restarted"):
        with redis_server(site.redis_port):
            wait_for_store(site, "ok")
            assert tell(site.client, name).json()["kept"]
            assert all(remembers(replica.client, name) for replica in site.replicas)


def test_nginx_passes_large_bodies_and_request_ids(site):
    body = json.dumps(LIGHTS).ljust(3_000_000)
    response = site.client.post("/v1/rescore", content=body, headers={"X-Request-ID": "trace-2"})
    assert (response.status_code, response.headers["x-request-id"]) == (200, "trace-2")
    too_large = {"Content-Length": "100000001"}
    chunks = itertools.chain(itertools.repeat(bytes(1_000_000), 100), [b" "])
    refused = site.client.post("/v1/rescore", content=chunks, headers=too_large)
    assert refused.status_code == 413 and "100,000,000" in refused.json()["error"]


def test_no_request_fails_when_a_replica_is_killed(site):
    for number in range(40):
        if number == 10:
            site.replicas[0].process.kill()
        assert site.client.post("/v1/rescore", json=LIGHTS).json()["text"] == "turn on lights"


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_the_compose_file_is_valid_and_publishes_only_on_loopback():
    file = NGINX_CONF.with_name("compose.yaml")
    command = ["docker-compose", "-f", file, "config", "--format", "json"]
    variables = os.environ | {"MODEL": "calls", "MODELS": "models"}
    config = json.loads(subprocess.check_output(command, env=variables))
    services = config["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 8080)]
    assert services["replica"]["deploy"]["replicas"] == 2
    assert services["replica"]["environment"]["RESCORER_MODEL"] == "/models/calls"
    (models,) = services["replica"]["volumes"]
    assert (models["type"], models["source"]) == ("bind", str(file.with_name("models")))
    assert services["nginx"]["stop_grace_period"] == services["replica"]["stop_grace_period"]
