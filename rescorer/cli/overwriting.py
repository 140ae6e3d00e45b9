"""Keeping a command from destroying what it reads, or what an earlier run wrote."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from rescorer.errors import InputError
from rescorer.formats.detection import kaldi_archives
from rescorer.formats.source import visible_files
from rescorer.records import Record

_READ = (
    "input",
    "symbols",
    "model",
    "first_pass_lm",
    "compare",
    "join",
    "phrases",
    "document",
    "terms",
    "feedback",
    "like",
)
_WRITTEN = ("out", "lattices", "html")


def refuse_overwriting(args: argparse.Namespace, *outputs: str | None) -> None:
    """Raise if an output is one of the command's inputs, or another of its outputs."""
    named = [Path(output) for output in outputs if output and output != "-"]
    if len({path.resolve() for path in named}) < len(named):
        raise InputError(f"{named[0]}: two outputs cannot go to one file")
    for output in filter(Path.is_file, named):
        if any(file.is_file() and file.samefile(output) for file in _files_read(args)):
            raise _replacing(output)


def refuse_emptying(*outputs: str | None) -> None:
    """For input with no utterance, which is more often a failed step than an empty job."""
    for output in map(Path, filter(None, outputs)):
        if output.is_file() and output.stat().st_size:
            raise InputError(f"the input holds no utterance, so {output} was left as it was")


def guarding_attachments(records: Iterator[Record], args: argparse.Namespace) -> Iterator[Record]:
    """Raises at a record whose lattice or audio is an output. Outputs are replaced last."""
    named = (Path(output) for name in _WRITTEN if (output := getattr(args, name, None)))
    outputs = list(filter(Path.is_file, named))

    def checked(record: Record) -> Record:
        for attachment in (record.lattice, record.audio):
            if attachment and attachment.path and (file := Path(attachment.path)).is_file():
                for output in filter(file.samefile, outputs):
                    raise _replacing(output)
        return record

    return map(checked, records) if outputs else records


def _replacing(output: Path) -> InputError:
    return InputError(f"{output}: writing it would replace an input; choose another name")


def _files_read(args: argparse.Namespace) -> Iterator[Path]:
    from rescorer.storage.folder import FILE_PATTERNS, MANIFEST

    given = filter(None, map(vars(args).get, _READ))
    for path in (Path(one) for it in given for one in (it if isinstance(it, list) else [it])):
        yield path
        if (path / MANIFEST).is_file():
            yield from (file for pattern in FILE_PATTERNS for file in path.rglob(pattern))
        elif path.is_dir():
            files = visible_files(path)
            espnet = [file for file in files if file.parent.name.endswith("best_recog")]
            yield from espnet or kaldi_archives(path) or files  # those two leave the rest unread
