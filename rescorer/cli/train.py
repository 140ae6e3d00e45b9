import argparse
import json
import logging
from itertools import chain
from typing import Any

from rescorer.cli.options import add_pretrained_option
from rescorer.cli.parallel import positive_integer

log = logging.getLogger(__name__)

_SWITCHES = ("corrections", "neural", "pretrained")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="records, plain text, CSV, TSV or CTM")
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
    add_pretrained_option(parser)
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of one context model; see docs/models",
    )


def run(args: argparse.Namespace) -> None:
    from rescorer.errors import located
    from rescorer.files import open_text
    from rescorer.formats import read_corpus
    from rescorer.progress import progress
    from rescorer.records import parse_json
    from rescorer.storage.folder import check_destination
    from rescorer.training.train import train

    check_destination(args.out)
    settings = dict(args.set)
    settings |= {name: value for name in _SWITCHES if (value := vars(args)[name])}
    if args.no_reranker:
        settings["reranker"] = False
    if args.region_rooms:
        with open_text(args.region_rooms) as stream, located(args.region_rooms):
            settings["region_rooms"] = parse_json(stream.read())
    model = train(
        progress(chain.from_iterable(map(read_corpus, args.corpus)), "Reading"),
        read_corpus(args.dev) if args.dev else None,
        order=args.order,
        smoothing=args.smoothing,
        context=args.context,
        base=args.base,
        min_count=args.min_count,
        settings=settings,
    )
    model.save(args.out)
    log.info("Saved %s", args.out)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
