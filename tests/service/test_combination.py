def test_several_recognizers_are_combined(client):
    heard = {"a": "Turn of lights.", "b": "turn on light", "c": "turn on lights now"}
    hypotheses = [{"source": source, "text": text} for source, text in heard.items()]
    best = client.post("/v1/rescore", json={"hypotheses": hypotheses}).json()["hypotheses"][0]
    assert (best["text"], best["origin"]) == ("Turn on lights.", "combination")
    assert best["edits"] == [{"from": "of", "to": "on", "reason": "as b and c heard it"}]
