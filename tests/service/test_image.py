"""The Dockerfile's steps, run without Docker: a new virtual environment, and empty caches."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from rescorer_service.api import examples
from tests.support.serving import free_port, running

ROOT = Path(__file__).parents[2]


def instructions(prefix):
    text = (ROOT / "Dockerfile").read_text()
    for folder in ("/tmp", "/data"):
        text = text.replace(folder, f"/opt/rescorer{folder}")
    text = text.replace("/opt/rescorer", str(prefix))
    return re.findall(r"^([A-Z]+) (.*)$", text.replace("\\\n", " "), re.MULTILINE)


@pytest.mark.skipif("CI" not in os.environ, reason="installs and compiles for minutes; set CI=1")
def test_the_image_serves_without_compiling_or_converting(tmp_path):
    prefix, source = tmp_path / "opt", tmp_path / "source"
    source.mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith("RESCORER_")}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    last = {}
    for word, rest in instructions(prefix):
        last[word] = rest
        if word == "ENV":
            env |= dict(pair.replace("$PATH", env["PATH"]).split("=") for pair in rest.split())
        elif word == "ARG":
            env.setdefault(*shlex.split(rest)[0].split("="))
        elif word == "COPY" and "--from" not in rest:
            for name in rest.split()[:-1]:
                assert f"!{name}" in (ROOT / ".dockerignore").read_text().split()
                if (ROOT / name).is_dir():
                    skipped = shutil.ignore_patterns("__pycache__")
                    shutil.copytree(ROOT / name, source / name, ignore=skipped)
                else:
                    shutil.copy(ROOT / name, source)
        elif word == "RUN" and not rest.startswith("useradd"):
            subprocess.run(rest, shell=True, check=True, cwd=source, env=env)
    shutil.rmtree(source)
    assert last["USER"] != "root"
    subprocess.run(["python", "-c", "import kenlm, redis"], check=True, cwd=tmp_path, env=env)

    prepared = set((prefix / "cache").rglob("*"))
    assert all(file.stat().st_mode & 0o024 == 0o024 for file in prepared)  # for any user
    port = free_port()
    env |= {"RESCORER_HOST": "127.0.0.1", "RESCORER_PORT": str(port)}
    command = json.loads(last["ENTRYPOINT"]) + json.loads(last["CMD"])
    health_check = last["HEALTHCHECK"].partition("CMD")[2]
    with running(command, port, tmp_path / "log", env):
        subprocess.run(health_check, shell=True, check=True, env=env)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
            for record in examples.RECORDS.values():
                client.post("/v1/rescore", json=record).raise_for_status()
            for page in ("/", "/page/main.js", "/swagger/swagger-ui.css"):
                client.get(page).raise_for_status()
    assert set((prefix / "cache").rglob("*")) == prepared
    assert subprocess.run(health_check, shell=True, env=env, capture_output=True).returncode
