"""Options that several commands share."""

import argparse
from typing import TYPE_CHECKING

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


def load_model(args: argparse.Namespace) -> "Rescorer":
    from rescorer.engine import Rescorer

    return Rescorer.load(args.model, first_pass_lm=getattr(args, "first_pass_lm", None))
