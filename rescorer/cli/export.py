import argparse

from rescorer.cli.options import add_model_options, load_model
from rescorer.cli.overwriting import refuse_overwriting
from rescorer.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser, first_pass_lm=False)
    parser.add_argument("-o", "--output", metavar="FILE", help="gzipped if it ends in .gz")


def run(args: argparse.Namespace) -> None:
    from rescorer.io.files import open_output
    from rescorer.ngram.files.arpa_writing import write_arpa

    refuse_overwriting(args, args.output)
    lm = load_model(args).lm
    if any(part.essential for part in lm.parts):
        raise InputError(f"{args.model}: a KenLM binary cannot list its n-grams; use its ARPA")
    with open_output(args.output) as output:
        write_arpa(lm.ngram, output)
