"""Rescoring for the commands that write results, and choosing the format that they write."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from functools import partial

from rescorer.cli.options import load_model
from rescorer.formats.rewriting import SUBTITLES
from rescorer.io.files import file_ending
from rescorer.records import Record
from rescorer.results import Result, warning_kind

log = logging.getLogger(__name__)

_MOST_WARNINGS = 20


def output_format(args: argparse.Namespace, for_txt: str) -> str:
    """As `--output-format` says, or else the ending of `--out`."""
    endings = {name: name for name in ("trn", "ctm", *SUBTITLES)} | {"txt": for_txt}
    return args.output_format or endings.get(file_ending(args.out or ""), "jsonl")


def results_of(
    records: Iterable[Record], args: argparse.Namespace, read_ahead: bool = True
) -> Iterable[Result]:
    """With progress and warnings on standard error."""
    from rescorer.engine import Rescorer
    from rescorer.jobs import spread

    walk = partial(Rescorer.rescore_many, read_ahead=read_ahead)
    results = spread(walk, load_model(args), records, args.jobs, args.cluster)
    if sys.stderr.isatty() and (args.out or not sys.stdout.isatty()):
        from rescorer.io.progress import progress

        return _reporting_warnings(progress(results, "Rescoring"))
    return _reporting_warnings(results)


def _reporting_warnings(results: Iterable[Result]) -> Iterator[Result]:
    """Each warning is shown for the first result that has it."""
    shown: set[str] = set()
    number = 0
    for number, result in enumerate(results, 1):
        for warning in result.warnings:
            if len(shown) < _MOST_WARNINGS and (kind := warning_kind(warning)) not in shown:
                shown.add(kind)
                log.warning("warning: record %r: %s", result.id or number, warning)
                if len(shown) == _MOST_WARNINGS:
                    log.warning("warning: any more are only in the JSON results")
        yield result
    if not number:
        log.warning("warning: the input holds no utterance")
