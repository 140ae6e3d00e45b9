import io
import json
import math
import re
import wave
from datetime import date

import numpy as np
import pytest

from tests.support.serving import serving

expect = pytest.importorskip("playwright.sync_api").expect

KEY = "a-long-enough-key"
RISING = np.sin(np.arange(16000)) * np.arange(16000)
MARKUP = "<script>document.title='ran'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(toy_arpa):
    options = "--model", toy_arpa, "--data", toy_arpa.parent / "data"
    with serving(*options, env={"RESCORER_API_KEYS": KEY}) as running:
        yield running


@pytest.fixture
def paste(page, service):
    page.goto(service.url)
    page.get_by_label("API key").fill(KEY)
    expect(page.locator("#winner")).to_contain_text("turn")
    yield page.get_by_label("What the recognizer heard").fill
    assert all(url.removeprefix("blob:").startswith(service.url) for url in page.requested)


def sending(page, text):
    """Waits for the next record that is sent with this text in it."""
    return page.expect_request(
        lambda sent: "rescore" in sent.url and text in (sent.post_data or "")
    )


def wav(*channels):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as writer:
        writer.setparams((len(channels), 2, 16000, 0, "NONE", ""))
        writer.writeframes(np.column_stack(channels).astype("<i2").tobytes())
    return {"name": "speech.wav", "mimeType": "audio/wav", "buffer": sound.getvalue()}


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
    for name, word in (
        ("Conversation", "wall"),
        ("Names", "ready"),
        ("Combine", "Friday"),
        ("Lattice", "what"),
    ):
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
    page.get_by_label("Date").fill("2026-03-22")
    page.get_by_label("Time").fill("07:30")
    page.get_by_label("Room").fill("hall")
    with sending(page, "Joost") as sent:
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
    paste("N=3 L=2\nI=0 t=0\nI=1 t=0.5\nI=2 t=1\nJ=0 S=0 E=1 W=turn a=-1\nJ=1 S=1 E=2 W=on a=-1")
    page.get_by_label("Audio").set_input_files(wav(RISING))
    expect(page.locator("#volume figcaption")).to_have_text("Volume over 1.00 s.")
    expect(page.locator("#timed-words span").last).to_have_attribute(
        "style", "left: 50%; width: 50%;"
    )
    expect(page.locator("#warnings")).to_contain_text("audio was not used")


def test_speech_on_the_right_channel_is_drawn(page, paste):
    page.get_by_label("Audio").set_input_files(wav(0 * RISING, RISING))
    expect(page.locator("#volume figcaption")).to_contain_text("1.00 s")
    depths = re.findall(r",([\d.]+)", page.locator("#track path").get_attribute("d"))[1:-1]
    assert float(depths[5]) > float(depths[-1]) + 30


def test_numbers_stay_in_the_text_unless_the_user_says_they_are_scores(page, paste):
    paste("turn on 20.5\nturn off 21.5")
    expect(page.locator("#ranking .text")).to_have_text(["turn on 20.5", "turn off 21.5"])
    expect(page.locator("#numbers :checked")).to_contain_text("no scores")
    page.get_by_label("Numbers").select_option("A score ends each line")
    expect(page.locator("#ranking").get_by_text("turn off", exact=True)).to_be_visible()


def test_several_records_are_shown_one_at_a_time(page, paste):
    records = [{"text": "on", "hypotheses": [{"text": text}]} for text in ("lights", "sconce")]
    paste(json.dumps(records))
    expect(page.locator("#ranking .text")).to_have_text(["lights"])
    page.get_by_label("This holds 2 records").fill("2")
    expect(page.locator("#ranking .text")).to_have_text(["sconce"])


def test_a_record_keeps_its_own_context_after_an_example(page, paste):
    page.get_by_role("button", name="Names").click()
    record = {"hypotheses": [{"text": "on"}], "prompt": "Which room?", "phrases": ["hall"]}
    with sending(page, "Which room?") as sent:
        paste(json.dumps(record | {"conversation": "live"}))
    assert record.items() <= sent.value.post_data_json.items()
    assert "conversation" not in sent.value.post_data_json
    expect(page.get_by_text("From the record: Which room?")).to_be_visible()
    expect(page.get_by_label("Phrases")).to_be_empty()


def test_every_hypothesis_can_be_reached_and_merged_ones_are_noted(page, paste):
    paste("\n".join([*(f"turn on lights w{n}x" for n in range(120)), "Turn on lights w0x."]))
    expect(page.locator("#listed")).to_contain_text("1 more had the same words")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#ranking li")).to_have_count(120)


def test_a_time_alone_counts_as_todays(page, paste):
    with sending(page, "T07:30") as sent:
        page.get_by_label("Time").fill("07:30")
    assert (
        abs(date.fromisoformat(sent.value.post_data_json["timestamp"][:10]) - date.today()).days < 2
    )
    page.get_by_label("Date").fill("")
    expect(page.get_by_role("alert")).to_contain_text("Give the time a date")


def test_the_slider_says_when_the_model_stood_aside(page, paste):
    paste("mach das licht an\nmach das licht aus")
    expect(page.locator("#lm-shown")).to_have_text("not used for this text")
    expect(page.get_by_label("Language model weight")).to_be_disabled()
    paste("turn on lights")
    expect(page.get_by_label("Language model weight")).to_be_enabled()


@pytest.mark.parametrize(
    "answer, said",
    [(lambda route: None, "slow to answer"), (lambda route: route.abort(), "does not answer")],
    ids=["hanging", "unreachable"],
)
def test_a_service_that_gives_no_answer_can_be_tried_again(page, paste, answer, said):
    page.route("**/v1/rescore", answer, times=1)
    paste("lights on")
    expect(page.get_by_role("alert")).to_contain_text(said)
    expect(page.locator("#result")).to_have_class("stale")
    expect(page.get_by_role("progressbar")).to_have_count(int("slow" in said))
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#result:not(.stale) #winner")).to_have_text("lights on")
    expect(page.get_by_role("progressbar")).to_be_hidden()


def test_a_reload_keeps_the_input_and_not_the_key(page, paste):
    paste("lights on")
    page.get_by_label("Room").fill("hall")
    page.reload()
    expect(page.get_by_label("API key")).to_be_empty()
    expect(page.get_by_label("What the recognizer heard")).to_have_value("lights on")
    expect(page.get_by_label("Room")).to_have_value("hall")


def test_an_edit_is_shown_with_its_reason(page, paste):
    page.get_by_role("button", name="Combine").click()
    expect(page.locator("#ranking li").first).to_contain_text("combination")
    expect(page.locator("#edits .note").first).to_contain_text("heard it")
    page.locator("#ranking button", has_text="gamma").click()
    expect(page.locator("#edits")).to_be_hidden()


def test_a_profile_takes_a_correction_and_phrases_and_is_erased(page, paste, service):
    def stored(route=""):
        return service.client.get(f"/v1/profiles/ward 7{route}", headers={"X-API-Key": KEY})

    paste("turn on scones -5.0\nturn on sconce -5.1")
    expect(page.get_by_label("What was really said")).to_have_value("turn on scones")
    page.get_by_role("button", name="Correct").click()
    expect(page.locator("#taught")).to_contain_text("Name a profile first")
    page.get_by_label("Profile name").fill("ward 7")
    expect(page.locator("#profile-holds")).to_contain_text("New")
    for said in ("turn on scone", "turn on sconce"):  # the second replaces the first
        page.get_by_label("What was really said").fill(said)
        with sending(page, "ward 7"):
            page.get_by_role("button", name="Correct").click()
        expect(page.locator("#result")).not_to_have_class("stale")
    assert stored("/feedback").json()["text"] == "turn on sconce"
    expect(page.locator("#winner")).to_have_text("turn on sconce")

    for count, phrase in enumerate(("Anneke", "Joost"), 1):
        page.get_by_label("Phrases").fill(phrase)
        page.get_by_role("button", name="Move the phrases").click()
        expect(page.locator("#profile-holds")).to_contain_text(f"{count} phrase")
    assert stored("/phrases").json() == ["Anneke", "Joost"]

    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#winner")).to_have_text("turn on scones")
    assert stored().status_code == 404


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


def test_the_answer_stays_in_view_on_a_phone(page, paste):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Lattice").click()
    expect(page.locator("#volume")).to_be_visible()
    expect(page.locator("#winner")).to_be_in_viewport(ratio=1)


def test_the_api_docs_fit_a_phone(browser, service):
    with browser.new_context(viewport={"width": 360, "height": 700}, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(f"{service.url}/docs")
        page.get_by_text("Rescore Batch").click()
        expect(page.get_by_role("button", name="Execute")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
