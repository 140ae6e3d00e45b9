"""The peer: the plain FastAPI and KenLM service that an engineer would write in an afternoon."""

import math
import os

import kenlm
from fastapi import FastAPI
from pydantic import BaseModel


class Hypothesis(BaseModel):
    text: str
    score: float = 0.0


class Utterance(BaseModel):
    id: str | None = None
    hypotheses: list[Hypothesis]


def create_app() -> FastAPI:
    app, model = FastAPI(), kenlm.Model(os.environ["PEER_ARPA"])

    @app.post("/v1/rescore")
    def rescore(utterance: Utterance):
        ranked = []
        for one in utterance.hypotheses:
            lm = model.score(one.text.lower()) * math.log(10)
            ranked.append({"text": one.text, "score": one.score + 0.2 * lm, "lm": lm})
        ranked.sort(key=lambda one: -one["score"])
        return {"id": utterance.id, "text": ranked[0]["text"], "hypotheses": ranked}

    return app
