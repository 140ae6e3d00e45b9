import io
import json
import math
import wave

import numpy as np
import pytest

from tests.support.serving import serving

expect = pytest.importorskip("playwright.sync_api").expect

KEY = "a-long-enough-key"
MARKUP = "<script>document.title='ran'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(toy_arpa):
    with serving("--model", toy_arpa, env={"RESCORER_API_KEYS": KEY}) as running:
        yield running


@pytest.fixture
def paste(page, service):
    page.goto(service.url)
    page.get_by_label("API key").fill(KEY)
    expect(page.locator("#winner")).to_contain_text("turn")
    yield page.get_by_label("What the recognizer heard").fill
    assert all(url.removeprefix("blob:").startswith(service.url) for url in page.requested)


def test_it_asks_for_a_key_and_then_shows_the_model(page, service):
    page.goto(service.url)
    expect(page.get_by_role("alert")).to_have_text("This service needs an API key.")
    page.get_by_label("API key").fill("wrong")
    expect(page.get_by_role("alert")).to_have_text("That API key was not accepted.")
    page.get_by_label("API key").fill(KEY)
    expect(page.locator("#contexts .has").get_by_text("memory")).to_be_visible()
    expect(page.locator("#contexts :not(.has)").get_by_text("prosody")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_every_example_runs(page, paste):
    for name, word in (("Conversation", "wall"), ("Names", "anneke"), ("Lattice", "what")):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator("#winner")).to_contain_text(word)


def test_the_ranking_follows_the_weight(page, paste):
    paste("turn off lights -10\nturn on lights -12")
    expect(page.locator("#winner")).to_have_text("turn off lights")
    page.get_by_label("Language model weight").fill("1")
    expect(page.locator("#ranking .text")).to_have_text(["turn on lights", "turn off lights"])
    expect(page.locator("#tokens td").first).to_have_text(f"−{0.2 * math.log(10):.2f}")
    page.get_by_role("button", name="turn off lights").click()
    expect(page.locator("#tokens tr").first).to_contain_text("off")


@pytest.mark.parametrize("field, row", [("Said earlier", "memory"), ("Prompt", "prompt")])
def test_context_changes_the_winner_and_shows_its_share(page, paste, field, row):
    paste("turn on scones -5.0\nturn on sconce -5.1")
    expect(page.locator("#winner")).to_have_text("turn on scones")
    page.get_by_label(field).fill("the sconce is broken")
    expect(page.locator("#winner")).to_have_text("turn on sconce")
    expect(page.locator("#tokens tr", has_text=row).locator("td").nth(2)).to_contain_text("+")


def test_time_room_and_phrases_are_sent(page, paste):
    page.get_by_label("Time").fill("2026-03-22T07:30")
    page.get_by_label("Room").fill("hall")
    with page.expect_request(lambda request: "Joost" in (request.post_data or "")) as sent:
        page.get_by_label("Phrases").fill("Anneke, Joost")
    context = {"timestamp": "2026-03-22T07:30", "room": "hall", "phrases": ["Anneke", "Joost"]}
    assert context.items() <= sent.value.post_data_json.items()


def test_pasted_layouts(page, paste):
    for text, winner in {
        "call 911\ncall 912": "call 911",
        "-9.5\tturn off\n-1.5\tlights on": "lights on",
        '["lights", "off"]': "lights",
        "0 1 turn 1,10,1_1_1\n1 2 on 1,10,1_1\n2 0.5,0,": "turn on",
    }.items():
        paste(text)
        expect(page.locator("#winner")).to_have_text(winner)


def test_audio_is_drawn_under_the_words(page, paste):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes((np.sin(np.arange(16000)) * np.arange(16000)).astype("<i2").tobytes())
    paste("N=3 L=2\nI=0 t=0\nI=1 t=0.5\nI=2 t=1\nJ=0 S=0 E=1 W=turn a=-1\nJ=1 S=1 E=2 W=on a=-1")
    upload = {"name": "rising.wav", "mimeType": "audio/wav", "buffer": sound.getvalue()}
    page.get_by_label("Audio").set_input_files(upload)
    expect(page.locator("#volume figcaption")).to_have_text("Volume over 1.00 s.")
    expect(page.locator("#timed-words span").last).to_have_attribute(
        "style", "left: 50%; width: 50%;"
    )
    expect(page.locator("#warnings")).to_contain_text("audio was not used")


def test_a_refusal_is_shown(page, paste):
    paste("N=2 L=2\nJ=0 S=0 E=1 W=a a=oops\nJ=1 S=0 E=1 W=b a=-1")
    expect(page.get_by_role("alert")).to_contain_text("line 2")


def test_markup_in_a_record_stays_text(page, paste):
    hypothesis = {"text": MARKUP, "words": [{"word": MARKUP, "start": 0, "end": 1}]}
    volume = {"step": 0.5, "db": [-20, -30]}
    paste(json.dumps({"id": MARKUP, "hypotheses": [hypothesis], "volume": volume, MARKUP: 1}))
    for place in ("#winner", "#ranking .text", "#timed-words"):
        expect(page.locator(place)).to_have_text(MARKUP)
    assert page.locator("main :is(script, img)").count() == 0


def test_nothing_overflows_a_phone(page, paste):
    page.set_viewport_size({"width": 360, "height": 700})
    paste("lights " * 40)
    expect(page.locator("#tokens td").nth(40)).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
