import argparse
import json
from collections.abc import Iterator, Mapping
from typing import Any

from rescorer.cli.inputs import add_columns_option
from rescorer.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", metavar="MODEL", help="as for --model (default: general English)")
    add("corpus", nargs="?", metavar="CORPUS", help="also show each context's gain on its words")
    add("--plot", metavar="FILE", help="draw CORPUS's perplexity against alpha (extra: plot)")
    add("--json", action="store_true", help="print JSON")
    add_columns_option(parser)


def run(args: argparse.Namespace) -> None:
    from rescorer.engine import Rescorer
    from rescorer.evaluation.inspection import check_plot, inspect_model, plot_alpha
    from rescorer.formats import read_corpus

    if args.plot:
        if not args.corpus:
            raise InputError("--plot needs a corpus: rescorer inspect MODEL CORPUS --plot FILE")
        check_plot(args.plot)
    corpus = read_corpus(args.corpus, columns=args.columns) if args.corpus else None
    report = inspect_model(Rescorer.load(args.model), corpus)
    if args.plot:
        plot_alpha(report["corpus"], args.plot)
    print(json.dumps(report) if args.json else "\n".join(_outline(report)))


def _outline(section: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """Nested values as indented lines. A table of numbers, or a list of words, takes one line."""
    for name, value in section.items():
        label = f"{indent}{name}:"
        if isinstance(value, Mapping) and not all(map(_is_number, value.values())):
            yield label
            yield from _outline(value, f"{indent}  ")
        elif isinstance(value, Mapping):
            entries = (f"{key} {number:g}" for key, number in value.items())
            yield f"{label} {', '.join(entries) or '-'}"
        elif isinstance(value, list) and any(" " in str(item) for item in value):
            yield label
            yield from (f"{indent}  {item}" for item in value)
        elif isinstance(value, list):
            yield f"{label} {', '.join(map(str, value)) or '-'}"
        else:
            yield f"{label} {value}"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
