import argparse
import json
import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from rescorer.cli import inputs
from rescorer.cli.numbers import positive_integer
from rescorer.cli.options import add_normalisation_option, add_pretrained_option
from rescorer.errors import InputError, located
from rescorer.formats import read_corpus
from rescorer.io.files import open_text
from rescorer.records import Record, parse_json

log = logging.getLogger(__name__)

_SWITCHES = ("corrections", "neural", "pretrained")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="records or transcripts, in any layout")
    add("--out", required=True, metavar="DIR", help="where to save the model")
    add("--dev", metavar="DEV", help="held-out data to choose on (default: a tenth of the corpus)")
    add("--order", type=positive_integer, default=3, metavar="N", help="of the n-gram (default: 3)")
    add("--smoothing", choices=("kneser-ney", "witten-bell"), default="kneser-ney")
    add(
        "--min-count",
        type=positive_integer,
        default=1,
        metavar="N",
        help="treat rarer words as unknown (default: keep every word)",
    )
    add("--base", metavar="FILE", help="a model to adapt, or `builtin` for general English")
    add(
        "--context",
        default="auto",
        metavar="LIST",
        help="auto (the default: whatever helps), none, or some of time,place,prosody,topic,memory",
    )
    add("--region-rooms", metavar="FILE", help="a JSON object from region to room")
    add("--no-reranker", action="store_true", help="do not learn from the decoder's past output")
    add(
        "--corrections",
        action="store_true",
        help="learn the decoder's confusions, and allow results that it never proposed",
    )
    add("--neural", action="store_true", help="also train a small recurrent LM (extra: neural)")
    add_normalisation_option(parser)
    add_pretrained_option(parser)
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of one context model; see docs/models",
    )
    inputs.add_layout_option(parser)
    inputs.add_skipping_option(parser)
    inputs.add_reading_options(parser, "a corpus, and not a decoder's own output")
    add(
        "--dev-join",
        action="append",
        metavar="FILE",
        help="as --join, for DEV (default: the same files)",
    )


def run(args: argparse.Namespace) -> None:
    from rescorer.io.progress import progress
    from rescorer.storage.folder import check_destination
    from rescorer.training.train import train

    if args.format and args.layout:
        raise InputError("--format names a decoder and --layout a corpus; give one or the other")
    if args.dev and Path(args.dev).resolve() in (Path(path).resolve() for path in args.corpus):
        log.warning("warning: --dev is also the corpus, so every gain below is overstated")
    check_destination(args.out)
    settings = dict(args.set)
    settings |= {name: value for name in _SWITCHES if (value := vars(args)[name])}
    if args.no_reranker:
        settings["reranker"] = False
    if args.region_rooms:
        with open_text(args.region_rooms) as stream, located(args.region_rooms):
            settings["region_rooms"] = parse_json(stream.read())
    model = train(
        progress(_read(args.corpus, args.join, args), "Reading"),
        _read([args.dev], args.dev_join or args.join, args) if args.dev else None,
        order=args.order,
        smoothing=args.smoothing,
        context=args.context,
        base=args.base,
        min_count=args.min_count,
        settings=settings,
        normalisation=args.normalisation or "standard",
    )
    model.save(args.out)
    log.info("Saved %s", args.out)


def _read(paths: list[str], joined: list[str], args: argparse.Namespace) -> Iterator[Record]:
    def read(path: str) -> Iterator[Record]:
        if args.format:
            return inputs.read_decoded(path, args.format, args)
        return read_corpus(path, args.layout, columns=args.columns)

    return inputs.completed(chain.from_iterable(map(read, paths)), joined, args)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
