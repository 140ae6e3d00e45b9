"""The `rescorer` command. Each subcommand is a module with `configure(parser)` and `run(args)`.

Those modules import the library inside `run`, so that `--help` is instant.
"""

import argparse
import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import NoReturn

from rescorer.cli.signals import exiting_on_signals
from rescorer.errors import InputError

COMMANDS = {
    "serve": ("rescorer.cli.serve", "run the HTTP service"),
    "rescore": (
        "rescorer.cli.rescore",
        "rerank lists and lattices, and mend the names in a transcript",
    ),
    "combine": ("rescorer.cli.combine", "combine several recognizers' transcripts word by word"),
    "train": ("rescorer.cli.train", "train a model on transcripts or decoder logs"),
    "tune": ("rescorer.cli.tune", "fit the score weights for least word error rate"),
    "rollback": ("rescorer.cli.rollback", "restore the model that train or tune replaced"),
    "eval": ("rescorer.cli.eval", "measure what rescoring gains, and whether it is significant"),
    "wer": ("rescorer.cli.wer", "count word errors between references and hypotheses"),
    "perplexity": ("rescorer.cli.perplexity", "measure how well a model predicts a corpus"),
    "inspect": ("rescorer.cli.inspect", "show what a model has learned"),
    "export": ("rescorer.cli.export", "write a model's n-gram as ARPA"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="rescorer", description="A second pass for speech recognizers.")
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"rescorer {version('rescorer')}")
        return 0
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:
            command = import_module(module_name)
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    args = parser.parse_args(arguments or ["--help"])

    atexit.register(gc.freeze)  # spares a last, slow collection of Numba's objects
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rescorer").setLevel(logging.INFO)
    try:
        with nullcontext() if arguments[0] == "serve" else exiting_on_signals():
            return args.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except (InputError, OSError) as error:
        print(f"rescorer: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
