"""Beams of subword tokens, whose scores are divided by a power of their length."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from msgspec import Meta

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields

LengthPenalty = Annotated[float, Meta(ge=-10, le=10)]

_SPECIAL_TOKEN = re.compile(r"<\|[^<>|]*\|>|</?s>|<pad>")
_TOKENS_PER_WORD = 1.3
_ONE_TEXT = (
    "all the beams are one text; Whisper's own `generate` repeats its winner, "
    "so call `GenerationMixin.generate`"
)

# Byte-level BPE writes the printable bytes as themselves, and the rest as letters from U+0100.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {
    0x100 + index: byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}


def as_text(beam: str | Sequence[str]) -> str:
    """Decoded text as it is, or byte-level or SentencePiece tokens joined into text."""
    text = "".join(beam)
    if not isinstance(beam, str):
        if "▁" in text:
            text = text.replace("▁", " ")
        else:
            with suppress(UnicodeEncodeError):  # then the tokens are not byte-level
                spelled = unicodedata.normalize("NFC", text).translate(_BYTE_OF)
                text = spelled.encode("latin-1").decode(errors="replace")
    return " ".join(_SPECIAL_TOKEN.sub(" ", text).split())


def summed_beams(
    texts: Sequence[str],
    scores: Sequence[float] | None,
    lengths: Sequence[int] | None,
    penalty: float,
    place: str,
) -> Fields:
    """A record whose scores are sums again. `lengths` count the generated tokens."""
    warnings = [_ONE_TEXT] if len(texts) > 1 and len(set(texts)) == 1 else []
    if not scores:
        return {"hypotheses": [{"text": text} for text in texts], "warnings": warnings}
    if len(scores) != len(texts) or (lengths and len(lengths) != len(texts)):
        raise InputError(f"{place}: the texts, scores and token ids differ in number")
    # The search ranked by score over length, which the sums need not follow.
    fields: Fields = {"ordered": list(scores) == sorted(scores, reverse=True), "warnings": warnings}
    if not lengths and penalty:
        # One factor for the whole list, so that a guess does not change the decoder's order.
        usual = 1 + _TOKENS_PER_WORD * sum(len(text.split()) for text in texts) / len(texts)
        fields["scale"] = usual**penalty
        warnings.append("no token ids came with the scores, so their scale is an estimate")
    fields["hypotheses"] = [
        {"text": text, "score": score * max(length, 1) ** penalty}
        for text, score, length in zip(texts, scores, lengths or [1] * len(texts), strict=True)
    ]
    return fields
