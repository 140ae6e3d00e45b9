"""Recognizers' own transcripts and partial results, over HTTP."""

from tests.formats.test_transcripts import TEXT, TRANSCRIPTS
from tests.service.toy import new_name, remembers


def test_a_transcript_gives_one_result_or_one_for_each_segment(client):
    whisper = TRANSCRIPTS["whisper"]
    assert client.post("/v1/rescore?format=whisper", json=whisper).json()["text"] == TEXT
    results = client.post("/v1/rescore/batch?format=auto", json=whisper).json()
    assert [result["text"] for result in results] == ["Hello, Ann.", "Hi."]


def test_only_a_final_result_is_remembered(client):
    for field, is_kept in (("partial", False), ("text", True)):
        query = {"format": "vosk", "conversation": new_name()}
        result = client.post("/v1/rescore", params=query, json={field: "the sconce"}).json()
        assert result["text"] == "the sconce"
        assert remembers(client, query["conversation"]) == is_kept
