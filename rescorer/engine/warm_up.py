"""Made-up records that together take every path that a request can take."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

_WORDS = [{"word": "turn", "start": 0.1, "end": 0.4}, {"word": "on", "start": 0.4, "end": 0.6}]
_MOMENT = {
    "conversation": "warm-up",
    "speaker": "a",
    "timestamp": "2026-01-05T07:30:00",
    "room": "kitchen",
    "volume": {"step": 0.01, "db": [-60.0, -20.0, -25.0, -30.0] * 25},
    "prompt": "shall I turn it on, zzz?",
    "phrases": ["turn on", "Ternon Zzz"],
    "explain": True,
    "mbr": True,
}
_HYPOTHESES = [{"text": "turn on", "score": -1, "words": _WORDS}, {"text": "turn zzz", "score": -2}]
_SOURCES = [_HYPOTHESES[0] | {"source": "a"}, {"text": "Turn it on.", "source": "b"}]
_SLF = "N=3 L=3\nI=0 t=0.1\nI=1 t=0.4\nI=2 t=0.6\nJ=0 S=0 E=1 W=turn a=-1\n" + (
    "J=1 S=1 E=2 W=on a=-1\nJ=2 S=1 E=2 W=off a=-2\n"
)
_KALDI = "0 1 turn 1,10,1_1_1\n1 2 on 1,10,1_1\n2\n"

Records = list[dict[str, Any]]

LATTICES: Records = [{"lattice": {"data": _SLF}}, {"lattice": {"format": "kaldi", "data": _KALDI}}]
SOURCES: Records = [{"hypotheses": _SOURCES}]
_RECORDS: Records = [
    {"id": 1, "hypotheses": _HYPOTHESES, **_MOMENT},
    {"id": 2, "hypotheses": _HYPOTHESES, **_MOMENT},
    {"hypotheses": [{"text": "Call zor vick."}], "phrases": ["Zorvik"]},
    {"id": 3, "hypotheses": _SOURCES, **_MOMENT},
    {"id": 4, "lattice": {"data": _SLF}, **_MOMENT},
    *LATTICES,
]


def warm_up(model: "Rescorer") -> None:
    examples = [_RECORDS[0] | part.example_context for part in model.lm.parts]
    for result in model.rescore_many([*_RECORDS, *examples]):
        model.remember(result.state, None, None, result.text)
