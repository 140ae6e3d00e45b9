"""`rescorer eval`: measure what rescoring gains on records that have references."""

import argparse
import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rescorer.cli.inputs import add_input_options, add_skipping_option, read_input
from rescorer.cli.options import (
    add_glossary_options,
    add_model_options,
    add_normalisation_option,
    add_parallel_options,
    load_model,
    with_glossary,
)
from rescorer.cli.overwriting import refuse_overwriting
from rescorer.cli.replay import Replayed, add_replay_options, replay
from rescorer.errors import InputError

if TYPE_CHECKING:
    from rescorer.evaluation.findings import Evaluation
    from rescorer.evaluation.outcomes import Outcome

log = logging.getLogger(__name__)

BELOW_THRESHOLD = 3  # 1 is bad input, and 2 a bad command line


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add_skipping_option(parser)
    add_model_options(parser)
    add_glossary_options(parser)
    parser.add_argument(
        "--url", help="evaluate this running service instead; its key goes in RESCORER_API_KEY"
    )
    parser.add_argument(
        "--compare", metavar="M", help="the model to beat: its files, or a running service's URL"
    )
    add_normalisation_option(parser)
    parser.add_argument(
        "--terms", metavar="FILE", help="count errors on these terms (default: on the phrases)"
    )
    parser.add_argument("--json", action="store_true", help="write one JSON object")
    parser.add_argument("--html", metavar="FILE", help="also write a self-contained report")
    parser.add_argument(
        "--no-ablation", action="store_true", help="skip the extra pass that each context costs"
    )
    gates = parser.add_argument_group(f"exiting with status {BELOW_THRESHOLD}, for CI")
    gates.add_argument(
        "--max-wer", type=_rate, metavar="X", help="if the rescored WER is above X: 0.25 or 25%%"
    )
    gates.add_argument(
        "--require-gain",
        action="store_true",
        help="unless the gain is significant, over the first pass and over --compare",
    )
    add_replay_options(parser)
    add_parallel_options(parser)


def run(args: argparse.Namespace) -> int:
    import msgspec

    from rescorer.evaluation.display import printable
    from rescorer.evaluation.report import html, tables
    from rescorer.evaluation.summary import summarise
    from rescorer.io.files import open_output

    _check(args)
    with open_output(args.html) if args.html else nullcontext() as report:  # fails before the work
        replayed = replay(args)
        outcomes = _outcomes(args, replayed)
        found = summarise(outcomes, args.normalisation)
        if report:
            report.write(html.render(found, outcomes, _subject(args)))
    for warning in found.warnings:
        log.warning("warning: %s", printable(warning))
    if args.json:
        curve = {"learning_curve": replayed.curve} if replayed else {}
        print(msgspec.json.encode(msgspec.to_builtins(found) | curve).decode())
    else:
        if replayed:
            print(replayed.table(), end="\n\n")
        print("\n\n".join(tables.text_sections(found)), flush=True)
    failures = list(_failures(found, args))
    for failure in failures:
        log.error("failed: %s", failure)
    return BELOW_THRESHOLD if failures else 0


def _check(args: argparse.Namespace) -> None:
    if args.url and (args.model or args.first_pass_lm):
        raise InputError("--url evaluates the service's own model; add a local one with --compare")
    if args.url and (args.phrases or args.document):
        raise InputError("--url evaluates the service's own glossary; give the files to `serve`")
    if args.cluster and (args.url or _is_url(args.compare)):
        raise InputError("a service is called from this machine; use --jobs in place of --cluster")
    if args.html == "-":
        raise InputError("--html needs a file name")
    refuse_overwriting(args, args.html)


def _outcomes(args: argparse.Namespace, replayed: Replayed | None) -> list["Outcome"]:
    from rescorer.engine import Rescorer
    from rescorer.evaluation.remote import Service
    from rescorer.evaluation.terms import read_terms
    from rescorer.evaluation.trials import Trial, walk
    from rescorer.io.progress import progress
    from rescorer.jobs import spread

    listed = [args.terms] if args.terms else args.phrases
    terms = tuple(term for path in listed for term in read_terms(path)) if listed else None
    records = iter(replayed.test) if replayed else read_input(args)
    with ExitStack() as cleanup:

        def service(url: str) -> Service:
            nonlocal records
            opened = cleanup.enter_context(closing(Service(url)))
            records = opened.noting_conversations(records)
            return opened

        rival: Service | Rescorer | None = None
        if _is_url(args.compare):
            rival = service(args.compare)
        elif args.compare:
            rival = with_glossary(
                Rescorer.load(args.compare, first_pass_lm=args.first_pass_lm), args
            )
        if replayed:
            trial = Trial(replayed.profile.model, replayed.profile.shared)
        elif args.url:
            trial = Trial(service(args.url), rival)
        else:
            model = load_model(args)
            trial = Trial(model, rival)
            if not args.no_ablation:
                trial = Trial(model, rival, model.contexts, [one.name for one in model.columns])
        trial = trial._replace(
            normalisation=args.normalisation or "standard", terms=terms, explained=bool(args.html)
        )
        return list(progress(spread(walk, trial, records, args.jobs, args.cluster), "evaluating"))


def _is_url(model: str | None) -> bool:
    return model is not None and model.lower().startswith(("http://", "https://"))


def _subject(args: argparse.Namespace) -> str:
    def name(path: str) -> str:
        return path if _is_url(path) else Path(path).resolve().name

    model = args.url or (name(args.model) if args.model else "the built-in model")
    rival = f", compared with {name(args.compare)}" if args.compare else ""
    return f"{model} on {'standard input' if args.input == '-' else name(args.input)}{rival}"


def _failures(found: "Evaluation", args: argparse.Namespace) -> Iterator[str]:
    if args.max_wer is not None and round(found.rescored.wer or 0, 12) > args.max_wer:
        yield f"the WER of {found.rescored.wer:.2%} is above --max-wer, {args.max_wer:.2%}"
    if args.require_gain:
        for test in (found, found.compared):
            if test and not (test.gain.significant and test.gain.absolute > 0):
                yield f"--require-gain: {test.verdict}"
        if args.url and found.compared and found.compared.gain.absolute < 0:
            yield "the service was on trial; to gate a new model, give --model NEW --compare URL"


def _rate(text: str) -> float:
    try:
        rate = float(text.removesuffix("%"))
    except ValueError:
        rate = math.nan
    if not 0 <= rate < (math.inf if text.endswith("%") else 1):
        raise argparse.ArgumentTypeError(f"write {text!r} as a fraction, 0.25, or as 25%")
    return round(rate / 100, 12) if text.endswith("%") else rate
