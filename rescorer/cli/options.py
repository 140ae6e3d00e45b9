"""Options that several commands share."""

import argparse
from typing import TYPE_CHECKING

from rescorer.cli.numbers import positive_integer

if TYPE_CHECKING:
    from rescorer.engine import Rescorer


def add_model_options(parser: argparse.ArgumentParser, first_pass_lm: bool = True) -> None:
    parser.add_argument(
        "--model",
        metavar="M",
        help="a model folder, an ARPA file, or a KenLM or Sphinx binary (default: general English)",
    )
    if first_pass_lm:
        parser.add_argument(
            "--first-pass-lm",
            metavar="FILE",
            help="the decoder's own LM, to take out of its LM or graph scores exactly",
        )


def add_glossary_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("names and terms, for every record (each may be repeated)")
    group.add_argument(
        "--phrases",
        action="append",
        metavar="FILE",
        help="a phrase to a line, a table, or contacts as CSV or vCard",
    )
    group.add_argument(
        "--document", action="append", metavar="FILE", help="a plain text to find terms in"
    )


def add_pretrained_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pretrained",
        metavar="NAME_OR_DIR",
        help="add a causal LM from Hugging Face or a folder as a score (extra: pretrained)",
    )


def add_normalisation_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--normalisation",
        choices=("standard", "whisper"),
        help="how errors are counted: whisper evens out numbers, spellings and fillers "
        "(default: standard)",
    )


def add_parallel_options(parser: argparse.ArgumentParser) -> None:
    """`rescorer.jobs.spread` takes their values."""
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs",
        type=positive_integer,
        default=1,
        metavar="N",
        help="processes to use; the results are the same (default: 1)",
    )
    where.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="a Dask scheduler, whose workers see the model and any audio at the same paths",
    )


def load_model(args: argparse.Namespace) -> "Rescorer":
    from rescorer.engine import Rescorer

    model = Rescorer.load(args.model, first_pass_lm=getattr(args, "first_pass_lm", None))
    return with_glossary(model, args)


def with_glossary(model: "Rescorer", args: argparse.Namespace) -> "Rescorer":
    phrases, documents = (getattr(args, name, None) or () for name in ("phrases", "document"))
    if not (phrases or documents):
        return model
    from rescorer.glossary.files import read_glossary

    return model.with_phrases(read_glossary(phrases, documents))
