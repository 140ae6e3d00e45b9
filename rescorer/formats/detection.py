"""Telling a recognizer's format from a file's name and its first lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from rescorer.errors import InputError
from rescorer.formats import ctm
from rescorer.formats.decoders import kaldi_binary
from rescorer.formats.json_values import parse_output
from rescorer.formats.layouts import HEAD_LINES, begin_with_ids, evident_layout, has_cues
from rescorer.formats.source import Lines, Source, visible_files
from rescorer.io.files import file_ending
from rescorer.io.pipes import Replay

_OWN_ENDING = ("slf", "srt", "vtt", "ctm", "trn")
_MEDIA = {"wav", "flac", "mp3", "m4a", "mp4", "ogg", "opus", "webm", "aac", "mkv", "mov", "sph"}
_FULLEST_FIRST = ("json", "vtt", "srt", "txt", "tsv")  # Whisper writes all five for a recording
_JSON_START = re.compile(r"""[\s\[]*+(\{\s*+["'}]|\]|$)|\[\s*+\[[\s\[]*+"|\["[^"]*",""")
_SLF_FIELD = re.compile(r"(VERSION|UTTERANCE|N|NODES|I|J)=\S")
_KALDI_ARC = re.compile(r"\d+\s+\d+\s+\S+\s+(\S+\s+)?[-+.\de]+,[-+.\de]+(,[\d_]*)?$")
_KALDI_JOB = re.compile(r"lat\.\d+(\.gz)?")
_NEMO_BEAM = re.compile(r'[^\t]*\t"?-?\d[-+.,\deE]*"?')

# The first row that has one of its groups of keys in the JSON, all of them, names the format.
_BY_KEYS = {
    "jsonl": ["hypotheses", "lattice"],
    "whisper-cpp": ["transcription"],
    "assemblyai": ["audiourl", "audioduration", "status id", "words utterances"],
    "azure": ["nbest", "recognitionstatus", "recognizedphrases", "combinedphrases"],
    "deepgram": ["channel", "channelindex", "transactionkey", "type requestid", "errcode"],
    "aws": ["jobname", "transcriptevent", "ispartial", "transcriptionjob"],
    "whisper": ["segments", "chunks", "start end text", "text usage", "text logprobs"],
    "ctranslate2": ["sequences scores", "text scores", "sequencesids"],
    "transformers": ["sequencesscores", "beamindices", "sequences text"],
    "pyctcdecode": ["logitscore"],
    "nemo": ["nbesthypotheses", "ysequence"],
    "vosk": ["alternatives", "result text", "partialresult"],
    "google": ["totalbilledtime", "speecheventtype", "name metadata", "name done", "response"],
}
# The same, for the keys under `results` or `Transcript`.
_BY_INNER_KEYS = {"channels": "deepgram"} | dict.fromkeys(
    ("transcripts", "items", "segments", "results"), "aws"
)


def format_of_folder(folder: Path) -> str | None:
    """Of a decoder that writes a directory. None if it is a directory of files to read alone."""
    files = visible_files(folder)
    if any(file.parent.name == "1best_recog" for file in files):
        return "espnet"
    costs = {"ac_cost", "acwt"} & {file.name.partition(".")[0] for file in files}
    return "kaldi-nbest" if costs else None


def kaldi_archives(folder: Path) -> list[Path]:
    """The lattices, if it is Kaldi's decoding directory. That also holds logs and scores."""
    files = visible_files(folder) if (folder / "num_jobs").is_file() else []
    return [file for file in files if file.parent == folder and _KALDI_JOB.fullmatch(file.name)]


def files_to_read(source: Source, format: str | None) -> list[Source]:
    """Without recordings, and with one file where a transcript was saved in several formats."""
    if not (source.path and source.path.is_dir()):
        return [source]
    if archives := kaldi_archives(source.path):
        return source.among(archives)
    wanted = ("txt" if format == "text" else format, *_FULLEST_FIRST)
    versions: dict[object, list[Path]] = {}
    for path in visible_files(source.path):
        if (ending := file_ending(path)) not in _MEDIA:
            name = Path(str(path).removesuffix(".gz")).with_suffix("")
            versions.setdefault(name if ending in _FULLEST_FIRST else (path,), []).append(path)
    if not versions:
        raise InputError(f"{source}: the directory is empty, or holds only recordings")
    return source.among(
        [
            min(paths, key=lambda path: wanted.index(file_ending(path))) if paths[1:] else paths[0]
            for paths in versions.values()
        ]
    )


@contextmanager
def detected(source: Source) -> Iterator[tuple[Source, str | None]]:
    """The source, still to be read from its start, and its format. None if it is empty."""
    if source.is_stored:
        yield source, _format(source)
        return
    with source.open() as pipe:
        replay = Replay(pipe)
        source = replace(source, replay=replay)
        format = _format(source)
        replay.recording = False
        yield source, format


def _format(source: Source) -> str | None:
    """Where nothing else fits it is `jsonl`, whose reader then says what is wrong."""
    if source.ending in _OWN_ENDING:
        return source.ending
    with source.open() as stream:
        if kaldi_binary.is_binary(stream.readline(kaldi_binary.HEAD_BYTES)):
            return "kaldi"
    lines = (pair for pair in source.lines(errors="replace") if not pair[1].isspace())
    if not (head := list(islice(lines, 1))):
        return None
    first = head[0][1].strip()
    if first == "{" or _JSON_START.match(first[:200]):
        with suppress(InputError):
            return _json_format(source, chain(head, lines))
        return "jsonl"
    return _text_format(source, [*head, *islice(lines, HEAD_LINES)])


def _json_format(source: Source, lines: Lines) -> str:
    _, text = next(source.json_texts(lines))
    fields = _first_object(text)
    if fields is None:
        return "pyctcdecode" if re.match(r"\[\s*\[", text) else "jsonl"
    for format, groups in _BY_KEYS.items():
        if any(fields.keys() >= set(group.split()) for group in groups):
            return format
    if inner := fields.get("results", fields.get("transcript")):
        keys = _first_object(inner) or {}
        known = (format for key, format in _BY_INNER_KEYS.items() if key in keys)
        return next(known, "google" if "results" in fields else "jsonl")
    if fields.keys() == {"partial"}:
        return "vosk"
    if fields.keys() >= {"text", "words", "duration"}:
        return "whisper"
    # A text alone is Vosk's result or OpenAI's, but in a file of records it is a reference.
    is_result = source.ending == "json" or "\n" in text
    return "vosk" if fields.keys() == {"text"} and is_result else "jsonl"


def _first_object(text: Any) -> dict[str, msgspec.Raw] | None:
    """The fields of an object, or of an array's first item, under names as `Output` has them."""
    shape: Any = dict[str, msgspec.Raw] | list[msgspec.Raw]
    try:
        value = msgspec.json.decode(text, type=shape)
        if isinstance(value, list):
            value = msgspec.json.decode(value[0], type=dict[str, msgspec.Raw])
    except (msgspec.ValidationError, IndexError, RecursionError):
        return None
    except msgspec.DecodeError:
        try:
            return _first_object(msgspec.json.encode(parse_output(text, nan_is_null=True)))
        except UnicodeError:
            return None
    return {name.lower().replace("_", ""): item for name, item in value.items()}


def _text_format(source: Source, head: list[tuple[int, str]]) -> str:
    lines = [line.strip() for _, line in head]
    if lines[0].startswith("WEBVTT"):
        return "vtt"
    if has_cues(lines):
        return "srt"
    if any(map(_SLF_FIELD.match, lines)) and "=" in lines[-1]:
        return "slf"
    if any(map(_KALDI_ARC.match, lines[:10])):
        return "kaldi"
    if 2 * sum(bool(_NEMO_BEAM.fullmatch(line.rstrip())) for _, line in head) > len(head):
        return "nemo"
    if all(ctm.fits(line) for line in lines if not line.startswith(ctm.COMMENT)):
        return "ctm"
    if source.ending != "txt" and source.stem != "text":
        return "jsonl"
    if evident_layout(source, head) == "trn":
        return "trn"
    return "kaldi-text" if lines[0][0].isalnum() and begin_with_ids(source, lines) else "text"
