"""`rescorer wer`: count word errors between two files, or two folders."""

import argparse
import logging

from rescorer.cli.numbers import positive_integer
from rescorer.errors import InputError
from rescorer.formats.layouts import LAYOUTS

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "references",
        metavar="REF",
        help="what was said: a file, - for standard input, or a folder with a transcript to a file",
    )
    parser.add_argument("hypotheses", metavar="HYP", help="what the recognizer wrote")
    parser.add_argument("--json", action="store_true", help="write one JSON object")
    parser.add_argument(
        "--whole", action="store_true", help="take each file as one transcript, whatever its lines"
    )
    for side in ("ref", "hyp"):
        parser.add_argument(
            f"--{side}-format",
            choices=LAYOUTS,
            metavar="F",
            help=f"one of {', '.join(LAYOUTS)} (default: told from the files)",
        )
    parser.add_argument(
        "--rule",
        choices=("edit-distance", "sclite"),
        help="sclite gives the counts of `sclite -D` (default: edit-distance)",
    )
    parser.add_argument(
        "--normalisation",
        choices=("standard", "whisper", "sclite", "none"),
        help="standard (the default) drops case and punctuation; whisper also evens out numbers, "
        "spellings and fillers; sclite is the default under its rule",
    )
    parser.add_argument(
        "--language", metavar="TAG", help="for whisper: any but English gets its basic rules"
    )
    parser.add_argument("--terms", metavar="FILE", help="also count errors on these terms")
    parser.add_argument(
        "-F", "--fragments", action="store_true", help="let th- match the; implies --rule sclite"
    )
    parser.add_argument(
        "--glm", metavar="FILE", help="NIST's rewriting rules; implies --rule sclite"
    )
    parser.add_argument("--cer", action="store_true", help="count character errors too")
    parser.add_argument("--by-speaker", action="store_true", help="add a row for each speaker")
    parser.add_argument("--utt2spk", metavar="FILE", help="Kaldi's speakers; implies --by-speaker")
    parser.add_argument("--alignments", action="store_true", help="show every alignment")
    parser.add_argument(
        "--confusions", type=positive_integer, metavar="N", help="list the N commonest errors"
    )


def run(args: argparse.Namespace) -> None:
    import msgspec

    from rescorer.evaluation.display import printable, word_error_sections
    from rescorer.evaluation.glm import Glm
    from rescorer.evaluation.pairing import pair
    from rescorer.evaluation.terms import read_terms
    from rescorer.evaluation.transcripts import DESCRIPTIONS, Transcripts
    from rescorer.evaluation.wer import word_errors
    from rescorer.formats.source import Source

    if args.references == args.hypotheses == "-":
        raise InputError("only one of REF and HYP can be standard input")
    references = Transcripts.open(args.references, args.ref_format)
    hypotheses = Transcripts.open(args.hypotheses, args.hyp_format)
    pairs = pair(references, hypotheses, args.whole)
    if args.utt2spk:
        pairs.name_speakers(Transcripts.open(args.utt2spk, "kaldi"))
    if args.glm:
        glm = Glm(Source(args.glm))
        pairs.references = glm.rewritten(pairs.references, "ref", str(references.layout))
        pairs.hypotheses = glm.rewritten(pairs.hypotheses, "hyp", str(hypotheses.layout))
    found = word_errors(
        pairs.references,
        pairs.hypotheses,
        rule=args.rule or ("sclite" if args.glm or args.fragments else "edit-distance"),
        normalisation=args.normalisation,
        language=args.language,
        terms=read_terms(args.terms) if args.terms else None,
        fragments=args.fragments,
        ids=pairs.ids,
        speakers=pairs.speakers if args.by_speaker or args.utt2spk else None,
        cer=args.cer,
        confusions=args.confusions or 0,
        alignments=args.alignments,
    )
    found.warnings[:0] = pairs.warnings()
    if args.json:
        report = msgspec.to_builtins(found) | {
            "formats": {"references": references.layout, "hypotheses": hypotheses.layout},
            "missing": pairs.missing,
            "extra": pairs.extra,
        }
        print(msgspec.json.encode(report).decode())
    else:
        print("\n\n".join(word_error_sections(found)))
        said, heard = (DESCRIPTIONS[str(side.layout)] for side in (references, hypotheses))
        print(f"Read: references as {said}, hypotheses as {heard}", flush=True)
    for warning in found.warnings:
        log.warning("warning: %s", printable(warning))
