"""`POST /v1/wer`."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from rescorer.evaluation.alignments import Normalisation, Rule
from rescorer.evaluation.wer import WordErrors, word_errors
from rescorer_service.api.parsing import read_as


class Pairs(Struct, forbid_unknown_fields=True):
    """Texts to compare, paired by position."""

    references: list[str]
    hypotheses: list[str]
    ids: list[str] | None = None
    speakers: list[str] | None = None
    rule: Rule = "edit-distance"
    normalisation: Normalisation | None = None
    language: str | None = None
    terms: list[str] | None = None
    fragments: bool = False
    cer: bool = False
    confusions: Annotated[int, Meta(ge=0, le=10_000)] = 0
    alignments: bool = False


def count_errors(body: bytes) -> WordErrors:
    pairs = read_as(Pairs, body)
    return word_errors(**structs.asdict(pairs), bounded=True)


def warm_up() -> None:
    """Compile the kernels that this route uses and a model does not."""
    for rule in (b"edit-distance", b"sclite"):
        count_errors(
            b'{"references": ["a"], "hypotheses": ["b"], "cer": true, "rule": "%b"}' % rule
        )
