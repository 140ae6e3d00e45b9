import os
import subprocess
import sys
from pathlib import Path

import pytest

from rescorer import Rescorer
from rescorer.formats import read_records
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
SPOKEN = "please turn off the lights in the kitchen"


@pytest.fixture(scope="module")
def service():
    with serving() as running:
        yield running


def run_example(name, url):
    """What the decoder heard, and what came back."""
    command = [sys.executable, "-m", f"examples.{name}", "examples/speech.flac", "--url", url]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "kept the decoder's text" not in done.stderr
    return [line.partition(":")[2].strip() for line in done.stdout.splitlines()]


def test_the_built_in_model_mends_the_shipped_lists():
    records = list(read_records(EXAMPLES / "lists.jsonl"))
    assert sum(record.hypotheses[0].text != record.text for record in records) == 3
    results = Rescorer.load().rescore_many(records)
    assert [result.text for result in results] == [record.text for record in records]


def test_the_built_in_model_mends_the_shipped_lattice():
    [record] = read_records(EXAMPLES / "lattice.slf", "slf")
    result = Rescorer.load().rescore(record)
    [first_pass] = [one.text for one in result.hypotheses if one.first_pass_rank == 1]
    assert (first_pass, result.text) == ("turn of the likes", "turn off the lights")


def test_pocketsphinx_decodes_audio_and_the_service_rescores_its_lattice(service):
    assert run_example("with_pocketsphinx", service.url)[1] == SPOKEN


@pytest.mark.skipif("CI" not in os.environ, reason="downloads Whisper; set CI=1")
def test_whisper_decodes_audio_and_the_service_rescores_its_beams(service):
    assert run_example("with_whisper", service.url)[1].lower().rstrip(".") == SPOKEN
