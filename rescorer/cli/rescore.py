"""`rescorer rescore`: one result for each record, in input order."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from rescorer import limits
from rescorer.cli.inputs import add_input_options, read_input
from rescorer.cli.numbers import number_from, positive_integer
from rescorer.cli.options import (
    add_glossary_options,
    add_model_options,
    add_parallel_options,
)
from rescorer.cli.overwriting import refuse_emptying, refuse_overwriting
from rescorer.cli.results import output_format, results_of
from rescorer.errors import InputError, located
from rescorer.formats.outputs import OUTPUTS, as_key, one_line
from rescorer.formats.rewriting import SUBTITLES, next_passage, remainder, writes_back
from rescorer.formats.source import Source, Trace
from rescorer.io.files import open_output
from rescorer.records import LARGEST, Record

# What a file named *.txt gets, by the input's format. Records, lattices and scored lists get JSON.
_FOR_TXT = {"kaldi-text": "kaldi"} | dict.fromkeys(
    (
        *("whisper", "faster-whisper", "whisperx", "openai", "whisper-cpp", "text", *SUBTITLES),
        *("deepgram", "assemblyai", "aws", "azure", "google"),
    ),
    "text",
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add_model_options(parser)
    add_glossary_options(parser)
    add_parallel_options(parser)

    group = parser.add_argument_group("rescoring (a record's own field overrides each)")
    group.add_argument(
        "--weights", type=_weights, metavar="NAME=X,...", help="for example lm=0.5,words=-0.2"
    )
    group.add_argument(
        "--top",
        type=positive_integer,
        metavar="N",
        help="hypotheses in each result (default: all of a list, 10 of a lattice)",
    )
    group.add_argument("--explain", action="store_true", help="add each word's log probability")
    group.add_argument(
        "--beam", type=number_from(0), metavar="X", help="for lattices; 0 prunes nothing"
    )
    group.add_argument(
        "--mbr",
        action="store_true",
        help="add the minimum-Bayes-risk text, which text, kaldi and trn output then hold",
    )

    group = parser.add_argument_group("writing the results")
    group.add_argument("-o", "--out", metavar="OUT", help="default: standard output")
    group.add_argument(
        "--output-format",
        choices=[*OUTPUTS, *SUBTITLES],
        metavar="F",
        help=f"one of {', '.join([*OUTPUTS, *SUBTITLES])}; subtitles and plain text are written "
        "back with only the edited words changed (default: jsonl, or as OUT's ending says)",
    )
    group.add_argument("--lattices", metavar="FILE", help="write the rescored lattices here")
    group.add_argument(
        "--lattice-format",
        choices=("slf", "kaldi"),
        help="default: kaldi for Kaldi input, else slf; kaldi also writes FILE.words.txt",
    )


def run(args: argparse.Namespace) -> None:
    limits.HYPOTHESES.check(args.top or 1)
    if args.lattice_format and not args.lattices:
        raise InputError("--lattice-format needs --lattices FILE")
    trace = Trace()
    records = _with_options(read_input(args, trace), args)
    first = list(islice(records, 1))  # which shows the input's format
    written_as = output_format(args, _FOR_TXT.get(trace.format or "", "jsonl"))
    lattice_format = args.lattice_format or ("kaldi" if trace.format == "kaldi" else "slf")
    if args.mbr and written_as == "ctm":
        raise InputError("the minimum-Bayes-risk text has no word times, which CTM needs")
    if written_as in SUBTITLES and Path(args.input).is_dir():
        raise InputError(f"{args.input}: subtitles are written back one file at a time")
    symbols = f"{args.lattices}.words.txt" if args.lattices and lattice_format == "kaldi" else None
    refuse_overwriting(args, args.out, args.lattices, symbols)
    if not first:
        refuse_emptying(args.out, args.lattices)
    back = writes_back(written_as, trace) and not Path(args.input).is_dir()

    from rescorer.kernels.beside import compiling_beside

    with compiling_beside("rescore"), ExitStack() as files:
        output = files.enter_context(open_output(args.out))
        add_lattice = None
        if args.lattices:
            from rescorer.formats.lattices.archive import open_archive

            archive = open_archive(args.lattices, lattice_format, args.symbols, args.frame_shift)
            add_lattice = files.enter_context(archive)
        # A live decoder may wait for each result before it sends the next record.
        is_live = not Source(args.input).is_stored
        results = results_of(chain(first, records), args, read_ahead=not is_live)
        for number, result in enumerate(results, 1):
            key = as_key(number if result.id is None else result.id)
            if add_lattice and result.lattice:
                with located(f"utterance {key}"):
                    add_lattice(result.lattice, key)
                result.lattice = None
            if back:
                output.write(next_passage(trace, one_line(result)))
            else:
                output.write(OUTPUTS[written_as](result, key))
                trace.passages.clear()
            if is_live:
                output.flush()
        if back:
            output.write(remainder(trace))


def _with_options(records: Iterable[Record], args: argparse.Namespace) -> Iterator[Record]:
    for record in records:
        if args.weights:
            record.weights = args.weights | (record.weights or {})
        record.top = record.top or args.top
        record.explain |= args.explain
        record.mbr |= args.mbr
        record.beam = args.beam if record.beam is None else record.beam
        if args.lattices:
            record.return_lattice = "slf"  # it keeps words and times; the archive converts it
        yield record


def _weights(text: str) -> dict[str, float]:
    pairs = [item.partition("=") for item in text.split(",")]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not like lm=0.5,words=-0.2")
    return {name.strip(): number_from(-LARGEST)(value) for name, _, value in pairs}
