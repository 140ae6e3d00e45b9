"""Writing subtitles or plain text back, with only the edited words changed."""

from rescorer.errors import InputError
from rescorer.formats.source import Trace

SUBTITLES = ("srt", "vtt")


def writes_back(output_format: str, trace: Trace) -> bool:
    """Whether the output is the input's own format. Subtitles can only be written so."""
    if output_format in SUBTITLES and trace.format not in (None, output_format):
        raise InputError(
            f"{output_format} is written only from {output_format} input, whose cues it keeps; "
            f"this input is {trace.format}"
        )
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
