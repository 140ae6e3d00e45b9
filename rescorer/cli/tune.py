import argparse
import logging

from rescorer.cli.inputs import add_input_options, add_skipping_option, read_input
from rescorer.cli.options import (
    add_glossary_options,
    add_model_options,
    add_normalisation_option,
    add_parallel_options,
    add_pretrained_option,
    load_model,
)

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser, "DEV")
    add_skipping_option(parser)
    add_model_options(parser)
    add_glossary_options(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="where to save the model")
    add_normalisation_option(parser)
    add_pretrained_option(parser)
    add_parallel_options(parser)


def run(args: argparse.Namespace) -> None:
    from rescorer.columns.pretrained.column import Pretrained
    from rescorer.storage.folder import check_destination
    from rescorer.training.tune import tune

    check_destination(args.out)
    model = load_model(args)
    if args.pretrained:
        model = model.with_column(Pretrained.open(args.pretrained))
    tuned = tune(model, read_input(args), args.jobs, args.cluster, args.normalisation or "standard")
    tuned.save(args.out)
    log.info("Saved %s", args.out)
