import json

import pytest

from rescorer import Rescorer
from rescorer.cli import main
from tests.service.toy import LIGHTS, sconce_or_scones, write_arpa
from tests.support.serving import free_port, serving

# The toy model turns the decoder's `turn off lights` into `turn on lights`.
FIXED = [LIGHTS | {"id": n, "text": "turn on lights", "conversation": n} for n in range(8)]
BROKEN = [record | {"text": "turn off lights"} for record in FIXED]
REMEMBERED = [
    turn
    for n in range(8)
    for turn in (
        {"id": f"a{n}", "conversation": n, "text": "sconce", "hypotheses": [{"text": "sconce"}]},
        sconce_or_scones(n, f"b{n}") | {"text": "turn on sconce"},
    )
]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return str(write_arpa(tmp_path_factory.mktemp("toy") / "toy.arpa"))


@pytest.fixture
def run(tmp_path, capsys, toy):
    def run(records, *options):
        path = tmp_path / "test.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        model = [] if "--url" in options else ["--model", toy]
        return main(["eval", str(path), *model, *map(str, options)]), *capsys.readouterr()

    return run


@pytest.fixture
def evaluate(run):
    return lambda records, *options: json.loads(run(records, "--json", *options)[1])


def gains(found):
    return {one["name"]: one["gain"]["absolute"] for one in found["contributions"]}


def test_first_pass_rescored_and_oracle_are_counted(evaluate):
    found = evaluate(FIXED[:6] + BROKEN[6:])
    assert [found[key]["errors"] for key in ("first_pass", "rescored", "oracle")] == [6, 2, 0]
    assert (found["rescored"]["words"], found["fixed"], found["broken"]) == (24, 6, 2)
    assert found["oracle_by_depth"] == {
        "first_pass": [[1, 6 / 24], [2, 0]],
        "rescored": [[1, 2 / 24], [2, 0]],
    }


def test_the_first_pass_is_the_best_scored_whatever_the_record_asks_for(evaluate):
    record = FIXED[0] | {"hypotheses": LIGHTS["hypotheses"][::-1], "top": 1}
    assert evaluate([record])["first_pass"]["errors"] == 1


def test_the_gain_is_credited_to_the_column_that_made_it(evaluate):
    found = evaluate(FIXED)
    assert gains(found)["lm"] == pytest.approx(1 / 3)
    assert [wer for weight, wer in found["wer_by_lm_weight"]] == [1 / 3] * 3 + [0] * 10


def test_a_word_bonus_is_not_held_against_the_lm_that_it_offsets(evaluate):
    hypotheses = [{"text": "turn on", "score": -1}, {"text": "turn on sconce", "score": -2}]
    record = {"hypotheses": hypotheses, "text": "turn on", "weights": {"lm": 1, "words": 2}}
    assert gains(evaluate([record]))["lm"] == 0


def test_the_gain_is_credited_to_the_context_that_made_it(evaluate):
    assert gains(evaluate(REMEMBERED))["memory"] == pytest.approx(1 / 4)
    assert "memory" not in gains(evaluate(REMEMBERED, "--no-ablation"))


def test_the_model_never_sees_a_reference(evaluate, monkeypatch):
    seen, moment = [], Rescorer.moment
    monkeypatch.setattr(
        Rescorer, "moment", lambda *given: seen.append(given[1].reference) or moment(*given)
    )
    evaluate(REMEMBERED)
    assert set(seen) == {None}


def test_breakdowns(evaluate):
    context = {"room": {"hall": 0.2, "den": 0.8}, "timestamp": "2026-03-22T07:30+09:00"}
    found = evaluate([FIXED[0] | context | {"speaker": "ann"}, BROKEN[1] | {"room": "hall"}])
    errors = {
        trait: {one["name"]: one["rescored"]["errors"] for one in slices}
        for trait, slices in found["breakdowns"].items()
    }
    assert errors == {
        "room": {"den": 0, "hall": 1},
        "hour": {"07:00": 0},
        "speaker": {"ann": 0},
        "length": {"3 to 5": 1},
    }


def test_calibration_sets_confidence_against_being_right(evaluate):
    [(confidence, right, size)] = evaluate(FIXED[:6] + BROKEN[6:])["calibration"]["bins"]
    assert (confidence, right, size) == (pytest.approx(0.682, abs=1e-3), 0.75, 8)


def test_a_lattice_has_its_own_first_pass_and_oracle_beyond_the_paths_returned(evaluate):
    choices = {"zzz": 0, "on": -0.1, "lights": -0.2, "scones": -50}
    links = [f"S={n} E={n + 1} W={word} a={a}" for n in range(5) for word, a in choices.items()]
    slf = "N=6 L=20\n" + "".join(f"J={n} {link}\n" for n, link in enumerate(links))
    found = evaluate([{"lattice": {"data": slf}, "text": "zzz zzz zzz scones scones"}])
    assert [found[key]["errors"] for key in ("first_pass", "rescored", "oracle")] == [2, 5, 0]
    assert "the lattice has no LM scores" in found["warnings"][0]


def test_two_models_side_by_side(evaluate, tmp_path):
    compared = evaluate(FIXED, "--compare", write_arpa(tmp_path / "off.arpa", off=-0.5))["compared"]
    assert compared["counts"]["errors"] == 8
    assert compared["verdict"].startswith("A significant gain")


def test_processes_give_the_same_figures(evaluate):
    assert evaluate(REMEMBERED, "--jobs", 2) == evaluate(REMEMBERED)


@pytest.mark.parametrize(
    "records, options, status, words",
    [
        (FIXED, ["--require-gain", "--max-wer", "0"], 0, "A significant gain."),
        (FIXED[:2], ["--require-gain"], 3, "too few conversations"),
        (BROKEN, ["--require-gain"], 3, "A significant loss."),
        (BROKEN, ["--max-wer", "34%"], 0, "33.33%"),
        (BROKEN, ["--max-wer", "0.33"], 3, "33.33%"),
    ],
)
def test_thresholds_set_the_exit_status(run, records, options, status, words):
    found, output, _ = run(records, *options)
    assert found == status
    assert words in output


@pytest.mark.parametrize(
    "records, message",
    [
        ([FIXED[0], LIGHTS], "line 2: record 'u1' has no reference"),
        ([{"text": "turn on"}], "line 1: nothing to rescore"),
        ([LIGHTS | {"text": ""}], "every reference is empty"),
        ([], "no records"),
    ],
)
def test_bad_input_gets_one_line_and_no_report(run, tmp_path, records, message):
    status, _, error = run(records, "--html", tmp_path / "report.html")
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
    assert not (tmp_path / "report.html").exists()


def test_the_report_never_replaces_the_input(run, tmp_path):
    assert "would replace an input" in run(FIXED, "--html", tmp_path / "test.jsonl")[2]


def test_a_running_service_gives_the_same_figures_and_keeps_no_conversation(
    run, evaluate, toy, tmp_path, monkeypatch
):
    (tmp_path / "on.slf").write_text("N=2 L=1\nJ=0 S=0 E=1 W=on a=-1\n")
    records = [*REMEMBERED, {"id": "l", "lattice": {"path": "on.slf"}, "text": "off"}]
    options = "--model", toy, "--max-conversations", 8
    with serving(*options, env={"RESCORER_API_KEYS": "a-long-enough-key"}) as service:
        assert "set RESCORER_API_KEY" in run(records, "--url", service.url)[2]
        monkeypatch.setenv("RESCORER_API_KEY", "a-long-enough-key")
        for _ in range(2):  # the second run has room only if the first cleaned up
            assert evaluate(records, "--url", service.url) == evaluate(records, "--no-ablation")


def test_a_service_that_takes_small_batches_gets_every_turn_in_order(run, evaluate, toy):
    with serving("--model", toy, "--max-batch", 3) as service:
        assert evaluate(REMEMBERED, "--url", service.url) == evaluate(REMEMBERED, "--no-ablation")
        bad = {"id": "bad", "text": "on"}
        message = run([FIXED[0], bad, FIXED[1]], "--url", service.url)[2]
        assert "line 2" in message
        assert "hypotheses" in message


def test_a_new_model_is_gated_against_the_live_one(run, toy, tmp_path):
    live = write_arpa(tmp_path / "live.arpa", off=-0.1)  # it keeps `turn off lights`
    with serving("--model", live) as service:
        assert run(FIXED, "--compare", service.url, "--require-gain")[0] == 0
        assert run(FIXED, "--compare", service.url, "--require-gain", "--model", live)[0] == 3


def test_a_service_that_is_away_gets_one_line(run):
    assert "no answer from" in run(FIXED, "--url", f"http://127.0.0.1:{free_port()}")[2]
    assert "must look like" in run(FIXED, "--url", "localhost")[2]
