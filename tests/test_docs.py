"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
import tomllib
import types
from pathlib import Path

import pytest

from rescorer import Rescorer, train
from rescorer.formats import format_names, read_body

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "NOTICE.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial_runs_and_says_what_happens(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    script = "".join(blocks("docs/tutorial.md", "sh"))
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"some coffee\n.*some cocoa\n.*please stop\n.*please stay\n", done.stdout)
    assert (tmp_path / "home" / "report.html").exists()
    (example,) = blocks("docs/tutorial.md", "python")
    exec(example, {})


def test_the_profile_example_runs():
    (example,) = blocks("docs/profiles.md", "python")
    exec(example, {})


def test_the_combining_example_runs():
    (example,) = blocks("docs/combining.md", "python")
    exec(example, {})


def test_the_memory_example_runs():
    (example,) = blocks("docs/models/conversation.md", "python")
    exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def as_module(name, source, monkeypatch):
    module = types.ModuleType(name)
    monkeypatch.setitem(sys.modules, name, module)
    exec(source, vars(module))


def install(group, module, tmp_path, monkeypatch):
    """The manual's module, as a package installed with the manual's entry point."""
    (entry,) = [one for one in blocks("docs/architecture.md", "toml") if group in one]
    ((name, place),) = tomllib.loads(entry)["project"]["entry-points"][group].items()
    as_module("my_package", "", monkeypatch)
    as_module(place.partition(":")[0], module, monkeypatch)
    installed = tmp_path / "my_package-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n{name} = {place}\n")
    monkeypatch.syspath_prepend(tmp_path)


def test_a_context_model_takes_one_file_and_an_entry_point(tmp_path, monkeypatch):
    install("rescorer.parts", blocks("docs/architecture.md", "python")[0], tmp_path, monkeypatch)
    rooms = [f"room{number}" for number in range(40)]
    corpus = [{"text": f"light the {room}", "room": room} for room in rooms]
    train([{**one, "room": "hall"} for one in corpus], corpus).save(tmp_path / "model")
    hypotheses = [{"text": f"light the {room}", "score": 0} for room in rooms]
    result = Rescorer.load(tmp_path / "model").rescore({"hypotheses": hypotheses, "room": "room7"})
    assert (result.text, result.context_used) == ("light the room7", ["room"])


def test_a_decoder_format_takes_one_file_and_an_entry_point(tmp_path, monkeypatch, request):
    (module,) = [one for one in blocks("docs/architecture.md", "python") if "def read(" in one]
    install("rescorer.formats", module, tmp_path, monkeypatch)
    format_names.cache_clear()
    request.addfinalizer(format_names.cache_clear)
    (record,) = read_body(b"u1\t3\tturn on\nu1\t5\tturn off\n", "costs")
    assert [(one.text, one.score) for one in record.hypotheses] == [
        ("turn on", -3),
        ("turn off", -5),
    ]


def test_the_readme_shows_the_reply_that_its_request_gets(builtin):
    (request,) = re.findall(r"-d '(.*?)'", "".join(blocks("README.md", "sh")), re.DOTALL)
    (reply,) = blocks("README.md", "json")
    rounded = json.loads(
        builtin.rescore(request).to_json(), parse_float=lambda x: round(float(x), 2)
    )
    assert rounded == json.loads(reply)
