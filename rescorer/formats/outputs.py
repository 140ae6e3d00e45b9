"""Results as the lines that other tools read."""

from collections.abc import Callable

from rescorer.errors import InputError
from rescorer.results import Result


def as_key(name: object) -> str:
    """An id as one field of a line."""
    return "_".join(str(name).split()) or "_"


def _json_line(result: Result, key: str) -> str:
    return f"{result.to_json().decode()}\n"


def _plain_line(result: Result, key: str) -> str:
    return f"{one_line(result)}\n"


def _kaldi_line(result: Result, key: str) -> str:
    return f"{key} {one_line(result)}".rstrip() + "\n"


def _trn_line(result: Result, key: str) -> str:
    return f"{one_line(result)} ({key})\n".lstrip()


def _ctm_lines(result: Result, key: str) -> str:
    from rescorer.text.normalisation import normalise  # brings Numba, so not at the top

    words = result.hypotheses[0].words if result.hypotheses else None
    spoken = [word for word in words or [] if normalise(word.word)]
    if normalise(result.text) and all(word.start is None for word in spoken):
        raise InputError(f"CTM needs word times, and the decoder gave none for {key!r}")
    lines, end = [], 0.0
    for word in spoken:  # one that lacks times stands at the end of the word before
        start = end if word.start is None else word.start
        end = start if word.end is None else max(start, word.end)
        confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
        lines.append(f"{key} 1 {start:.3f} {end - start:.3f} {as_key(word.word)}{confidence}\n")
    return "".join(lines)


def one_line(result: Result) -> str:
    return " ".join((result.text if result.mbr_text is None else result.mbr_text).split())


# Each takes a result and the key to write for it, and returns whole lines.
OUTPUTS: dict[str, Callable[[Result, str], str]] = {
    "jsonl": _json_line,
    "text": _plain_line,
    "kaldi": _kaldi_line,
    "trn": _trn_line,
    "ctm": _ctm_lines,
}
