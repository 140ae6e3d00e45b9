"""`rescorer combine`: one transcript from several recognizers' files for the same audio."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from rescorer.cli.inputs import add_reading_options, completed, read_decoded
from rescorer.cli.numbers import positive_integer
from rescorer.cli.options import (
    add_glossary_options,
    add_model_options,
    add_parallel_options,
    load_model,
)
from rescorer.cli.overwriting import refuse_emptying, refuse_overwriting
from rescorer.cli.results import output_format, results_of
from rescorer.errors import InputError
from rescorer.formats.outputs import OUTPUTS, as_key
from rescorer.formats.rewriting import SUBTITLES, check_subtitles, laid_out
from rescorer.formats.source import Trace
from rescorer.io.files import open_output
from rescorer.records import Hypothesis, Record


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="+", metavar="FILE", help="each recognizer's own file or folder"
    )
    parser.add_argument(
        "--names",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B,...",
        help="the recognizers' names, as a trained model knows them (default: from the paths)",
    )
    add_reading_options(parser, "told from each input", picks_sources=False)
    add_model_options(parser)
    add_glossary_options(parser)
    add_parallel_options(parser)
    group = parser.add_argument_group("writing the results")
    group.add_argument("-o", "--out", metavar="OUT", help="default: standard output")
    group.add_argument(
        "--output-format",
        choices=[*OUTPUTS, "records"],
        metavar="F",
        help=f"one of {', '.join(OUTPUTS)}; or records, which are not combined yet, for `train`, "
        "`tune` and `eval` (default: jsonl, or as OUT's ending says)",
    )
    group.add_argument(
        "--like",
        metavar="FILE",
        help="write the text in this input's cues, lines or speakers' turns",
    )
    group.add_argument(
        "--top", type=positive_integer, default=1, metavar="N", help="hypotheses in each result"
    )


def run(args: argparse.Namespace) -> None:
    import msgspec

    from rescorer.formats.recognizers import side_by_side

    if len(args.input) < 2:
        raise InputError("give the files of two or more recognizers; `rescore` combines records")
    if (written_as := output_format(args, for_txt="text")) in SUBTITLES and not args.like:
        raise InputError(f"{args.out}: name the input whose cues it is to keep, with --like FILE")
    if args.like and (args.output_format or written_as not in ("jsonl", "text", *SUBTITLES)):
        raise InputError("--like chooses the output's format, so it cannot be given another")
    refuse_overwriting(args, args.out)
    outputs = {
        name: _with_lists(read_decoded(path, args.format, args), args)
        for name, path in zip(_names(args.input, args.names), args.input, strict=True)
    }
    are_files = not any(Path(path).is_dir() for path in args.input)
    records = side_by_side(outputs, may_be_one=are_files)
    if not records:
        refuse_emptying(args.out)
    if args.like and len(records) > 1:
        raise InputError(f"--like is for one recording, and the inputs hold {len(records):,}")
    if len(records) == 1 and records[0].id is None:
        records[0].id = Path(args.input[0]).name.partition(".")[0]
    joined = completed(iter(records), args.join, args)
    with open_output(args.out) as output:
        if written_as == "records":
            for record in joined:
                print(msgspec.json.encode(replace(record, read_from=None)).decode(), file=output)
            return
        for result in results_of((replace(one, top=args.top) for one in joined), args):
            if args.like:
                output.writelines(_like(args, written_as, result.text))
            else:
                output.write(OUTPUTS[written_as](result, as_key(result.id)))


def _like(args: argparse.Namespace, written_as: str, text: str) -> Iterator[str]:
    trace = Trace()
    segments = list(read_decoded(args.like, args.format, args, trace))
    if not segments:
        raise InputError(f"{args.like}: it has no words, so gives no layout")
    check_subtitles(written_as, trace)
    return laid_out(text, segments, trace)


def _names(paths: Sequence[str], given: list[str] | None) -> list[str]:
    """The first part of the paths in which they all differ."""
    if given is not None:
        if len(given) != len(paths) or len(set(filter(None, given))) != len(paths):
            raise InputError(f"--names needs {len(paths)} different names, one for each input")
        return given
    places = [Path(path).absolute() for path in paths]
    stems = [Path(place.name.removesuffix(".gz")).stem for place in places]
    for names in (
        [stem.rpartition(".")[2] for stem in stems],
        [place.parent.name for place in places],
        [place.name for place in places],
        [str(place.resolve()) for place in places],
    ):
        if len(set(names)) == len(names):
            return names
    raise InputError("one input is given twice")


def _with_lists(records: Iterable[Record], args: argparse.Namespace) -> Iterator[Record]:
    """A lattice takes part through its best texts."""
    model = cache(lambda: load_model(args))
    for record in records:
        if record.lattice and not record.hypotheses:
            best = model().rescore(record).hypotheses
            texts = [Hypothesis(one.text, one.score, words=one.words) for one in best]
            record = replace(record, hypotheses=texts, scale=None)
        yield record
