"""The requests that /docs offers. Tests send each of them."""

from typing import Any

LIST: dict[str, Any] = {
    "id": "u1",
    "hypotheses": [
        {"text": "turn on the kitchen lice", "score": -10.0},
        {"text": "turn on the kitchen lights", "score": -10.4},
        {"text": "turn own the kitchen lights", "score": -10.9},
    ],
}

IN_CONTEXT = {
    "id": "turn-2",
    "conversation": "call-17",
    "speaker": "caller",
    "prompt": "What kind of food would you like?",
    "phrases": ["thai"],
    "hypotheses": [
        {"text": "tie food please", "score": -4.1},
        {"text": "thai food please", "score": -4.4},
    ],
    "explain": True,
}

LATTICE = {
    "id": "u3",
    "lattice": {
        "format": "slf",
        "data": "VERSION=1.0\nN=4 L=4\nI=0 t=0.0\nI=1 t=0.3\nI=2 t=0.5\nI=3 t=1.0\n"
        "J=0 S=0 E=1 W=turn a=-3.0\nJ=1 S=1 E=2 W=own a=-2.0\n"
        "J=2 S=1 E=2 W=on a=-2.2\nJ=3 S=2 E=3 W=lights a=-4.0\n",
    },
}

NAMES = {
    "hypotheses": [{"text": "Please call Catherine Myers about her zarelto."}],
    "phrases": ["Kathryn Meyers", "Xarelto"],
}

SOURCES = {
    "hypotheses": [
        {"text": "turn of the kitchen lights", "source": "first"},
        {"text": "turn off the kitchen lice", "source": "second"},
        {"text": "turn off a kitchen lights", "source": "third"},
    ]
}

RECORDS = {
    "An N-best list": LIST,
    "One transcript, and names to respell": NAMES,
    "Several recognizers": SOURCES,
    "In a conversation, explained": IN_CONTEXT,
    "A lattice": LATTICE,
}
BATCHES = {"Two good records and a bad one": [LIST, LATTICE, {"id": "empty", "hypotheses": []}]}
TURNS = {"What the agent said": {"id": "turn-1", "speaker": "agent", "text": "We have Thai food."}}
PAIRS = {
    "Two utterances": {
        "references": ["turn on the lights", "thank you"],
        "hypotheses": ["turn of the lights", "thank you"],
    }
}
