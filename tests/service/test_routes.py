import base64
import io
import json
import math
import re
import wave
from urllib.parse import quote

import pytest

from rescorer import Rescorer
from rescorer_service.api import examples
from tests.service.toy import LIGHTS, metric, new_name, remembers, sconce_or_scones, tell
from tests.support.serving import wait_until

VOSK = {
    "alternatives": [
        {"text": "turn on scones", "confidence": 200.0},
        {"text": "turn on sconce", "confidence": 199.9},
    ]
}


def wav(seconds=0.5):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(b"\x10\x00\xf0\xff" * int(seconds * 8000))
    return file.getvalue()


def test_a_list_is_reranked(client):
    result = client.post("/v1/rescore", json=LIGHTS).json()
    assert (result["id"], result["text"]) == ("u1", "turn on lights")
    assert result["hypotheses"][0]["score"] == pytest.approx(-12 - 1.6 * math.log(10))


def test_the_service_and_the_library_agree_through_a_conversation(client, toy_arpa):
    name = new_name()
    records = [
        {"id": 1, "conversation": name, "hypotheses": [{"text": "the sconce", "score": 0}]},
        examples.LATTICE | {"conversation": name},
        sconce_or_scones(name) | {"explain": True},
    ]
    expected = [json.loads(one.to_json()) for one in Rescorer.load(toy_arpa).rescore_many(records)]
    assert [client.post("/v1/rescore", json=record).json() for record in records] == expected
    client.delete(f"/v1/conversations/{name}")
    assert client.post("/v1/rescore/batch", json=records).json() == expected


def test_a_body_saved_with_a_byte_order_mark_and_no_content_type(client):
    body = json.dumps(LIGHTS, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    assert client.post("/v1/rescore", content=body).json()["text"] == "turn on lights"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"hypotheses": [{"text": "secret', "not valid JSON"),
        (b'{"hypotheses": [{"text": "secret \xff"}]}', "not valid JSON"),
        (b'{"hypotheses": [{"text": "secret", "score": NaN}]}', "finite"),
        (b'{"hypotheses": [{"text": "secret", "score": "secret"}]}', "$.hypotheses[0].score"),
        (b'{"hypotheses": [], "text": "secret"}', "hypotheses"),
        (b'{"hypotheses": [{"words": [{"word": "secret", "start": 2, "end": 1}]}]}', "before"),
        (b'{"lattice": {"data": "N=2 L=1\\nJ=0 S=0 E=0 W=secret\\n"}}', "lattice"),
    ],
)
def test_bad_input_is_named_and_not_quoted(service, body, cause):
    response = service.client.post("/v1/rescore", content=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]
    assert "secret" not in response.text + service.log_file.read_text()


def test_bad_records_of_a_batch_fail_alone(client):
    not_a_number = {"id": "nan", "hypotheses": [{"text": "a", "score": math.nan}]}
    batch = [LIGHTS, not_a_number, 7, {"id": 3}, {"id": "\ud800"}, LIGHTS]
    outcomes = client.post("/v1/rescore/batch", content=json.dumps(batch)).json()
    assert [one["id"] for one in outcomes] == ["u1", "nan", None, 3, None, "u1"]
    assert ["error" in one for one in outcomes] == [False, True, True, True, True, False]


@pytest.mark.parametrize("field", ["lattice", "audio"])
def test_a_path_is_refused_however_it_is_sent(client, tmp_path, field):
    file = tmp_path / "ours"
    file.write_bytes(examples.LATTICE["lattice"]["data"].encode() if field == "lattice" else wav())
    named = {field: {"path": str(file)}}
    record = named if field == "lattice" else LIGHTS | named
    text = json.dumps(record)
    answers = [
        client.post("/v1/rescore", json=record).json(),
        client.post("/v1/rescore", content=text.replace('"path"', '"PATH"')).json(),
        client.post("/v1/rescore?format=jsonl", json=record).json(),
        client.post("/v1/rescore", files={"record": text, "audio": wav()}).json(),
        client.post("/v1/rescore", files={"record": "{}", "context": text}).json(),
        *client.post("/v1/rescore/batch", json=[record]).json(),
        *client.post("/v1/rescore/batch?format=jsonl", json=record).json(),
    ]
    assert all(f"opens no `{field}.path`" in answer["error"] for answer in answers)


def test_multipart_audio_is_the_same_as_base64(client):
    inline = LIGHTS | {"audio": {"base64": base64.b64encode(wav()).decode()}}
    expected = client.post("/v1/rescore", json=inline).json()
    assert any("audio" in warning for warning in expected["warnings"])  # so it was seen
    text = json.dumps(LIGHTS)
    as_file = client.post("/v1/rescore", files={"record": text, "audio": wav()})
    as_field = client.post("/v1/rescore", data={"record": text}, files={"audio": wav()})
    assert as_file.json() == as_field.json() == expected


@pytest.mark.parametrize("parts", [{"audio": b"x"}, {"record": "{}", "adio": b"x"}])
def test_wrong_parts_are_refused(client, parts):
    assert "one `record`" in client.post("/v1/rescore", files=parts).json()["error"]


def test_a_decoders_output_takes_its_context_from_the_query(client):
    name = new_name()
    assert client.post("/v1/rescore?format=vosk", json=VOSK).json()["text"] == "turn on scones"
    tell(client, name)
    query = {"format": "vosk", "conversation": name, "id": "v", "top": 1, "rooom": "hall"}
    result = client.post("/v1/rescore", params=query, json=VOSK).json()
    assert (result["id"], result["text"], len(result["hypotheses"])) == ("v", "turn on sconce", 1)
    assert any("rooom" in warning for warning in result["warnings"])


def test_the_query_and_the_context_part_can_turn_respelling_off(client):
    def text(query="", record=None, **context):
        parts = {
            "record": json.dumps(examples.NAMES | (record or {})),
            "context": json.dumps(context),
        }
        return client.post(f"/v1/rescore?{query}", files=parts).json()["text"]

    heard = examples.NAMES["hypotheses"][0]["text"]
    assert "Xarelto" in text()
    assert text("respell=false") == text(respell=False) == heard
    assert text("top=1", {"respell": False}) == heard


def test_turns_of_a_decoder_that_gives_no_ids_are_not_taken_for_resends(client):
    name = new_name()
    for text in ("turn on", "the sconce"):
        said = {"alternatives": [{"text": text, "confidence": 1}]}
        client.post("/v1/rescore", params={"format": "vosk", "conversation": name}, json=said)
    assert remembers(client, name)


def test_several_utterances_belong_on_the_batch_route(client):
    stream = json.dumps(VOSK) + "\n" + json.dumps(VOSK)
    assert "/batch" in client.post("/v1/rescore?format=vosk", content=stream).json()["error"]
    assert len(client.post("/v1/rescore/batch?format=vosk", content=stream).json()) == 2
    assert "vosk" in client.post("/v1/rescore?format=nope", content=stream).json()["error"]


def test_conversations_are_apart_and_can_be_deleted(client):
    ours, theirs = f"calls/{new_name()}", new_name()
    assert tell(client, ours).json() == {"id": "told", "kept": True, "warnings": []}
    assert remembers(client, ours) and not remembers(client, theirs)
    assert client.delete(f"/v1/conversations/{ours}").status_code == 204
    assert not remembers(client, ours)


@pytest.mark.parametrize("ending", ["\nb", "\n", "\r\n", "/turns", " ?#%2F", "/../é"])
def test_any_id_can_be_told_and_deleted(client, ending):
    stem = new_name()
    name, in_path = stem + ending, quote(stem + ending, safe="")
    assert tell(client, in_path).json()["kept"] and tell(client, stem).json()["kept"]
    assert remembers(client, name)
    assert client.delete(f"/v1/conversations/{in_path}").status_code == 204
    assert not remembers(client, name) and remembers(client, stem)


@pytest.mark.parametrize("route", ["/v1/rescore", "/v1/rescore/batch"])
def test_a_partial_record_reads_its_conversation_and_never_writes_it(client, route):
    def text(record):
        answer = client.post(route, json=[record] if "batch" in route else record).json()
        return (answer[0] if "batch" in route else answer)["text"]

    name = new_name()
    text({"conversation": name, "hypotheses": [{"text": "the sconce"}], "partial": True})
    assert text(sconce_or_scones(name) | {"partial": True}) == "turn on scones"
    tell(client, name)
    assert text(sconce_or_scones(name) | {"partial": True}) == "turn on sconce"


def test_an_empty_id_is_no_conversation_and_a_number_is_its_digits(client):
    said = {"conversation": "", "hypotheses": [{"text": "the sconce"}]}
    assert not tell(client, "").json()["kept"]
    client.post("/v1/rescore", json=said)
    assert not remembers(client, "")
    batch = [said, sconce_or_scones(""), said | {"conversation": 7}, sconce_or_scones("7")]
    outcomes = client.post("/v1/rescore/batch", json=batch).json()
    assert [one["text"] for one in outcomes[1::2]] == ["turn on scones", "turn on sconce"]
    client.delete("/v1/conversations/7")
    assert not remembers(client, 7)


def test_a_turn_replaces_the_one_with_its_id(client):
    name = new_name()
    tell(client, name)
    tell(client, name, "the lights are broken")
    assert not remembers(client, name)


def test_word_errors(client):
    pairs = {"references": ["a b c d e"], "hypotheses": ["x y z a b"]}
    assert client.post("/v1/wer", json=pairs).json()["errors"] == 5
    assert client.post("/v1/wer", json=pairs | {"rule": "sclite"}).json()["errors"] == 6
    uneven = client.post("/v1/wer", json=pairs | {"hypotheses": []})
    assert (uneven.status_code, "0 hypotheses" in uneven.text) == (422, True)


def test_the_model_is_described(client, toy_arpa):
    assert client.get("/v1/model").json()["fingerprint"] == Rescorer.load(toy_arpa).fingerprint


def test_unknown_routes_and_methods_answer_in_json(client):
    assert client.get("/v1/nothing").json() == {"error": "Not Found"}
    assert client.get("/v1/rescore").status_code == 405


def test_every_example_in_the_docs_works(client):
    sent = 0
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        body = methods.get("post", {}).get("requestBody")
        for example in body["content"]["application/json"]["examples"].values() if body else ():
            client.post(path.format(id=new_name()), json=example["value"]).raise_for_status()
            sent += 1
    assert sent == 9


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_pages_load_only_from_the_service(client, page):
    response = client.get(page)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    links = re.findall(r'(?:src|href)="([^"#]+)"', response.text)
    assert links and not any("//" in link for link in links)
    assert all(client.get(f"/{link}").status_code == 200 for link in links)


def test_metrics_count_what_rescoring_did(client):
    names = ["records", "top_changed", "words", "unknown_words"]
    before = [metric(client, f"rescorer_{name}_total") for name in names]
    client.post("/v1/rescore", json=LIGHTS)
    client.post("/v1/rescore", json={"hypotheses": [{"text": "turn zzz"}], "phrases": ["turn"]})
    after = [metric(client, f"rescorer_{name}_total") for name in names]
    assert [now - was for now, was in zip(after, before, strict=True)] == [2, 1, 5, 1]
    assert metric(client, 'rescorer_context_used_total{context="phrases"}') >= 1


def test_the_log_names_the_request_but_not_the_conversation(service):
    name = new_name()
    response = tell(service.client, name, headers={"X-Request-ID": "trace-1"})
    assert response.headers["x-request-id"] == "trace-1"
    (line,) = wait_until(lambda: [one for one in service.log() if "trace-1" in one.values()])
    assert line["status"] == 200 and line["route"].endswith("/turns")
    text = service.log_file.read_text() + service.client.get("/metrics").text
    assert name not in text and "sconce" not in text


def test_other_sites_cannot_call_a_service_with_no_key(service):
    def status(origin):
        return service.client.get("/v1/model", headers={"Origin": origin}).status_code

    assert (status(service.url), status("https://localhost.example")) == (200, 403)


def test_a_compressed_body_is_named_as_such(client):
    response = client.post("/v1/rescore", content=b"\x1f\x8b", headers={"Content-Encoding": "gzip"})
    assert (response.status_code, "uncompressed" in response.text) == (422, True)


def test_a_new_users_slips_get_an_answer_or_the_way_to_one(client):
    bare = client.post("/v1/rescore", json={"hypotheses": ["play bluey", "play blue"]})
    assert [one["text"] for one in bare.json()["hypotheses"]] == ["play bluey", "play blue"]
    whisper = client.post("/v1/rescore", json={"text": " Hi.", "segments": [], "language": "en"})
    assert whisper.status_code == 422 and "?format=auto" in whisper.json()["error"]
    posted = client.post("/v1/profiles/home/phrases", json=["Bluey"])
    assert posted.status_code == 405 and "PUT" in posted.json()["error"]
