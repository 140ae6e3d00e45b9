"""Writing subtitles or plain text back, with only the edited words changed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rescorer.errors import InputError
from rescorer.formats.passages import aligned
from rescorer.formats.source import Trace
from rescorer.records import Record

SUBTITLES = ("srt", "vtt")


def check_subtitles(output_format: str, trace: Trace) -> None:
    if output_format in SUBTITLES and trace.format not in (None, output_format):
        raise InputError(
            f"{output_format} is written only from {output_format} input, whose cues it keeps; "
            f"this input is {trace.format}"
        )


def writes_back(output_format: str, trace: Trace) -> bool:
    """Whether the output is the input's own format. Subtitles can only be written so."""
    check_subtitles(output_format, trace)
    return output_format == trace.format and output_format in (*SUBTITLES, "text")


def next_passage(trace: Trace, text: str) -> str:
    """The input up to the end of its next record, with `text` as that record's words."""
    written = []
    while not (passage := trace.passages.popleft()).text:
        written.append(passage.before + passage.body)
    return "".join([*written, passage.with_text(text)])


def remainder(trace: Trace) -> str:
    """What follows the last record."""
    return "".join(passage.before + passage.body for passage in trace.passages)


def laid_out(text: str, segments: Sequence[Record], trace: Trace) -> Iterator[str]:
    """`text` in the place of another transcript of the same speech, whose reading left `trace`.

    Subtitles and plain text are written back. Anything else gets a line for each segment.
    """
    pieces = _cut_like(text, [one.hypotheses[0].text if one.hypotheses else "" for one in segments])
    for segment, piece in zip(segments, pieces, strict=True):
        if trace.passages:
            yield next_passage(trace, piece)
        elif piece:
            yield f"{_label(segment)}{' '.join(piece.split())}\n"
    yield remainder(trace)


def _label(segment: Record) -> str:
    name = "" if segment.speaker is None else " ".join(str(segment.speaker).split())
    return name and f"{'' if name[0].isalpha() else 'Speaker '}{name}: "


def _cut_like(text: str, segments: Sequence[str]) -> list[str]:
    """A piece for each segment. Words that no segment has go with the words before them."""
    from rescorer.text.normalisation import normalise  # brings Numba, so not at the top
    from rescorer.text.spans import word_spans

    spans = word_spans(text)
    theirs = [(at, word) for at, one in enumerate(segments) for word in normalise(one).split()]
    starts = [0]
    for ours, other in aligned([word for word, _, _ in spans], [word for _, word in theirs]):
        if ours is not None and other is not None and theirs[other][0] >= len(starts):
            start, end_before = spans[ours][1], spans[ours - 1][2] if ours else 0
            space = text.rfind(" ", end_before, start)  # an opening quote goes with its word
            starts += [start if space < 0 else space] * (theirs[other][0] + 1 - len(starts))
    starts += [len(text)] * (len(segments) + 1 - len(starts))
    return [text[start:end].strip() for start, end in pairwise(starts)]
