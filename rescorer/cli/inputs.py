"""The input of `rescore`, `tune` and `eval`: decoder output, and what is joined to it."""

import argparse
from collections.abc import Callable, Iterator

from rescorer.cli.parallel import positive_integer
from rescorer.formats import FORMATS, read_records
from rescorer.formats.join import join_records
from rescorer.formats.symbols import read_symbols
from rescorer.records import LARGEST, Record


def add_input_options(parser: argparse.ArgumentParser, metavar: str = "INPUT") -> None:
    parser.add_argument(
        "input", metavar=metavar, help="a file, a directory, or - for standard input"
    )
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--format",
        choices=FORMATS,
        metavar="F",
        help=f"one of {', '.join(FORMATS)} (default: jsonl, or slf for a .slf file)",
    )
    group.add_argument(
        "--join",
        action="append",
        default=[],
        metavar="FILE",
        help="add references and context by id, from JSON Lines, CSV, TSV, Kaldi text, TRN or CTM",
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


def read_input(args: argparse.Namespace) -> Iterator[Record]:
    """The records, one at a time. Each names its file and line in `read_from`."""
    named_slf = args.input.lower().removesuffix(".gz").endswith(".slf")
    records = read_records(
        args.input,
        args.format or ("slf" if named_slf else "jsonl"),
        symbols=read_symbols(args.symbols) if args.symbols else None,
        frame_shift=args.frame_shift,
        list_size=args.list_size,
        scale=args.scale,
    )
    for path in args.join:
        records = join_records(records, path)
    return records


def number_from(least: float, most: float = LARGEST) -> Callable[[str], float]:
    """An option type for numbers in a range, which keeps out NaN and infinity too."""

    def number(text: str) -> float:
        if not least <= float(text) <= most:
            raise argparse.ArgumentTypeError(f"{text!r} is not between {least:g} and {most:g}")
        return float(text)

    return number
