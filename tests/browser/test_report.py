import json

import pytest
from msgspec import structs

from rescorer import Rescorer
from rescorer.cli import main
from rescorer.evaluation.report.html import render
from rescorer.evaluation.summary import summarise
from rescorer.evaluation.trials import Trial, walk
from rescorer.records import parse_record
from tests.service.toy import LIGHTS

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><!--<script>document.title='ran'</script><img src=x onerror=alert(1)>"


@pytest.fixture
def open_report(page, tmp_path, toy_arpa):
    def open_report(records):
        source, report = tmp_path / "test.jsonl", tmp_path / "report.html"
        source.write_text("".join(json.dumps(record) + "\n" for record in records))
        assert main(["eval", str(source), "--model", str(toy_arpa), "--html", str(report)]) == 0
        page.goto(report.as_uri())

    return open_report


def test_changes_can_be_searched_and_filtered(page, open_report):
    fixed = [LIGHTS | {"id": f"good-{n}", "text": "turn on lights"} for n in range(39)]
    open_report([*fixed, LIGHTS | {"id": "bad", "text": "turn off lights"}])
    rows = page.locator("#changes li")
    expect(page.locator(".verdict h2")).to_have_text("A significant gain")
    expect(page.locator("#rescored")).to_have_text("0.83%")
    expect(page.locator("svg")).to_have_count(4)
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(40)

    page.get_by_label("Kind of change").select_option("Broken")
    expect(rows.locator("b")).to_have_text(["bad"])
    expect(rows.locator("mark")).to_have_text(["on"])
    expect(rows.locator(".reason")).to_have_text(["language model +2.76", "first pass −2.00"])

    page.get_by_label("Kind of change").select_option("Fixed")
    page.get_by_label("Search").fill("GOOD-38")
    expect(rows.locator("b")).to_have_text(["good-38"])
    assert page.requested == [page.url]


def test_the_search_marks_its_matches_with_either_apostrophe(page, open_report):
    hypotheses = [one | {"text": f"{one['text']} it’s late"} for one in LIGHTS["hypotheses"]]
    open_report([LIGHTS | {"hypotheses": hypotheses, "text": "turn on lights it's late"}])
    for typed in ("IT'S", "it’s"):
        page.get_by_label("Search").fill(typed)
        expect(page.locator("mark.found")).to_have_text(["it's"] * 3)
    page.get_by_label("Search").fill("rn off li")
    assert "".join(page.locator("mark.found").all_text_contents()) == "rn off li"
    page.get_by_label("Search").fill("(.*")
    expect(page.locator("#count")).to_have_text("0 of 1.")


def test_a_phone_shows_each_gain_and_each_score_has_one_name(page, open_report):
    page.set_viewport_size({"width": 360, "height": 700})
    open_report([LIGHTS | {"text": "turn on lights", "room": "a long name " * n} for n in (1, 5)])
    gains = [cell.bounding_box() for cell in page.locator("th", has_text="gain").all()]
    assert len(gains) > 1 and all(box["x"] + box["width"] < 345 for box in gains)
    for place in ("svg", ".ablation", ".reason"):
        expect(page.locator(place).first).to_contain_text("language model")


def test_edits_terms_and_sources_are_shown(page, open_report):
    heard = {"a": "turn of lights", "b": "turn on lice", "c": "burn on lights"}
    hypotheses = [{"source": source, "text": text} for source, text in heard.items()]
    open_report([{"hypotheses": hypotheses, "text": "turn on lights", "phrases": ["lights"]}])
    expect(page.locator(".edit")).to_contain_text(["heard it"])
    expect(page.get_by_role("heading", name="Names and terms")).to_be_visible()
    for source in heard:
        expect(page.get_by_role("row", name=f"{source} alone 33.33%")).to_be_visible()


def test_markup_in_records_stays_text(page, open_report):
    hypotheses = [one | {"text": f"{one['text']} <script>"} for one in LIGHTS["hypotheses"]]
    fields = {"id": MARKUP, "room": MARKUP, "speaker": MARKUP, "hypotheses": hypotheses}
    open_report([LIGHTS | fields | {"text": f"turn on lights {MARKUP}"}] * 2)
    expect(page.locator("#changes b").first).to_have_text(MARKUP)
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(2)
    expect(page.locator(".warnings")).to_contain_text(MARKUP)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_a_large_report_builds_only_the_rows_in_view(page, tmp_path, toy_arpa):
    record = parse_record(LIGHTS | {"text": "turn on lights"})
    [outcome] = walk(Trial(Rescorer.load(toy_arpa)), [record], {})
    outcomes = [structs.replace(outcome, id=f"u{number}") for number in range(50_000)]
    (tmp_path / "large.html").write_text(render(summarise(outcomes), outcomes, ""), "utf-8")
    page.goto((tmp_path / "large.html").as_uri())
    assert page.locator("*").count() < 2_000
    page.get_by_label("Search").fill("u49999")
    expect(page.locator("#count")).to_have_text("1 of 50,000.")
