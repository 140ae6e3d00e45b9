"""The commands' input: decoder output or a corpus, and what is joined to it."""

import argparse
import logging
from collections.abc import Iterator, Sequence

from rescorer.cli.numbers import number_from, positive_integer
from rescorer.cli.overwriting import guarding_attachments
from rescorer.formats import AUTO, FORMATS, format_names, read_records
from rescorer.formats.join import join_records
from rescorer.formats.layouts import LAYOUTS
from rescorer.formats.source import Trace
from rescorer.formats.symbols import read_symbols
from rescorer.records import Record

log = logging.getLogger(__name__)


def add_input_options(parser: argparse.ArgumentParser, metavar: str = "INPUT") -> None:
    parser.add_argument(
        "input", metavar=metavar, help="a file, a directory, or - for standard input"
    )
    add_reading_options(parser, "told from the input")


def add_reading_options(
    parser: argparse.ArgumentParser, default_format: str, picks_sources: bool = True
) -> None:
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--format",
        type=_format,
        metavar="F",
        help=f"one of {', '.join(FORMATS)} (default: {default_format})",
    )
    group.add_argument(
        "--join",
        action="append",
        default=[],
        metavar="FILE",
        help="add references and context, from a corpus with ids or from plain transcripts",
    )
    add_columns_option(group)
    if picks_sources:
        group.add_argument(
            "--source",
            action="append",
            metavar="NAME",
            help="keep only this recognizer's hypotheses; may be repeated",
        )
    group.add_argument("--symbols", metavar="FILE", help="Kaldi's words.txt")
    group.add_argument(
        "--frame-shift",
        type=number_from(1e-6, 10),
        metavar="SECONDS",
        help="the length of the decoder's frame",
    )
    group.add_argument(
        "--list-size",
        type=positive_integer,
        metavar="N",
        help="hypotheses for each utterance, where the format does not say (NeMo's beam size)",
    )
    group.add_argument(
        "--scale",
        type=number_from(1e-9),
        metavar="X",
        help="multiplies the decoder's scores (default: the record's, or the decoder's convention)",
    )


def add_columns_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--columns",
        type=_columns,
        metavar="FIELD=NAME,...",
        help="a table's own names for its columns, for example text=Utterance,timestamp=When",
    )


def _columns(text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in text.split(",")]
    if not all(field.strip() and name.strip() for field, _, name in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not like text=Utterance,timestamp=When")
    return {field.strip().lower(): name.strip() for field, _, name in pairs}


def add_layout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        metavar="L",
        help=f"of the corpus: one of {', '.join(LAYOUTS)} (default: told from each file)",
    )


def add_skipping_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skip-untranscribed",
        action="store_true",
        help="leave out the records whose reference is missing or blank",
    )


def _format(name: str) -> str:
    if name != AUTO and name not in FORMATS and name not in format_names():
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(format_names())}")
    return name


def read_input(args: argparse.Namespace, trace: Trace | None = None) -> Iterator[Record]:
    """The records, one at a time. Each names its file and line in `read_from`."""
    records = completed(read_decoded(args.input, args.format, args, trace), args.join, args)
    return guarding_attachments(records, args)


def read_decoded(
    path: str, format: str | None, args: argparse.Namespace, trace: Trace | None = None
) -> Iterator[Record]:
    return read_records(
        path,
        format,
        symbols=read_symbols(args.symbols) if args.symbols else None,
        frame_shift=args.frame_shift,
        list_size=args.list_size,
        scale=args.scale,
        trace=trace,
    )


def completed(
    records: Iterator[Record], joined: Sequence[str], args: argparse.Namespace
) -> Iterator[Record]:
    """With these files joined to them, and with only those that the options keep."""
    if getattr(args, "source", None):
        from rescorer.formats.recognizers import only_sources

        records = only_sources(records, args.source)
    for path in joined:
        records = join_records(records, path, args.columns)
    return _transcribed(records) if getattr(args, "skip_untranscribed", False) else records


def _transcribed(records: Iterator[Record]) -> Iterator[Record]:
    skipped = 0
    for record in records:
        if record.transcribed:
            yield record
        else:
            skipped += 1
    log.info("Left out %s records with no reference", f"{skipped:,}")
