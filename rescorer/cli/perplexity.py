import argparse
import json

from rescorer.cli.inputs import add_columns_option, add_layout_option
from rescorer.cli.options import add_model_options, add_parallel_options, load_model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="records or transcripts, in any layout")
    add_layout_option(parser)
    add_columns_option(parser)
    add_model_options(parser, first_pass_lm=False)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_parallel_options(parser)


def run(args: argparse.Namespace) -> None:
    from rescorer.evaluation.perplexity import perplexity
    from rescorer.formats import read_corpus

    found = perplexity(
        load_model(args),
        read_corpus(args.corpus, args.layout, columns=args.columns),
        args.jobs,
        args.cluster,
    )
    if args.json:
        print(
            json.dumps({"perplexity": found.perplexity, "tokens": found.tokens, "oov": found.oov})
        )
    else:
        print(
            f"Perplexity {found.perplexity:.2f} over {found.tokens:,} tokens, "
            f"leaving out {found.oov:,} unknown words"
        )
