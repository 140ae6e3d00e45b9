import argparse
import logging

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="what `train` or `tune` had as --out")
    parser.add_argument(
        "--to", type=int, metavar="N", help="restore DIR/replaced/N (default: the newest)"
    )


def run(args: argparse.Namespace) -> None:
    from rescorer.engine import Rescorer
    from rescorer.storage.folder import roll_back

    roll_back(args.folder, args.to)
    model = Rescorer.load(args.folder)
    words = len(model.lm.ngram.vocabulary)
    log.info("Restored model %s, of %s words, to %s", model.fingerprint, f"{words:,}", args.folder)
