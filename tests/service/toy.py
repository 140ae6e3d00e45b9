"""A toy bigram, and requests whose right answers under it are plain."""

import uuid

PLAIN_WEIGHTS = {"first_pass": 1, "lm": 1, "words": 0, "oov": 0}
LIGHTS = {
    "id": "u1",
    "hypotheses": [
        {"text": "turn off lights", "score": -10},
        {"text": "turn on lights", "score": -12},
    ],
    "weights": PLAIN_WEIGHTS,
}


def write_arpa(path, off=-1.5):
    unigrams = {"<unk>": -2, "<s>": -99, "</s>": -1, "turn": -1, "on": -1, "off": off}
    unigrams |= {"lights": -1, "sconce": -3, "scones": -3}
    lines = ["\\data\\", f"ngram 1={len(unigrams)}", "ngram 2=3", "", "\\1-grams:"]
    lines += [f"{logprob}\t{word}\t0" for word, logprob in unigrams.items()]
    lines += ["", "\\2-grams:", "-0.2\t<s> turn", "-0.3\tturn on", "-0.1\tlights </s>"]
    path.write_text("\n".join([*lines, "", "\\end\\", ""]))
    return path


def new_name():
    return uuid.uuid4().hex


def tell(client, conversation, text="the sconce is broken", id="told", **options):
    turn = {"id": id, "text": text}
    return client.post(f"/v1/conversations/{conversation}/turns", json=turn, **options)


def sconce_or_scones(conversation, id="asked"):
    """A record that comes out as `scones`, unless its conversation has mentioned a sconce."""
    hypotheses = [
        {"text": "turn on scones", "score": -5.0},
        {"text": "turn on sconce", "score": -5.1},
    ]
    return {"id": id, "conversation": conversation, "hypotheses": hypotheses}


def remembers(client, conversation, **options):
    response = client.post("/v1/rescore", json=sconce_or_scones(conversation), **options)
    return response.raise_for_status().json()["text"] == "turn on sconce"


def metric(client, series, **options):
    lines = client.get("/metrics", **options).raise_for_status().text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(series))
