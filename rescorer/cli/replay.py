"""`eval`'s options for replaying a log as a profile's feedback."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rescorer.cli.inputs import completed, read_decoded, read_input
from rescorer.cli.options import load_model
from rescorer.errors import InputError

if TYPE_CHECKING:
    from rescorer.profiles import Profile
    from rescorer.records import Record


class Replayed(NamedTuple):
    profile: "Profile"  # after the whole log
    test: Sequence["Record"]
    curve: list[dict[str, float | None]]

    def table(self) -> str:
        from rescorer.evaluation.display import percent, table

        rows = (
            [f"{step['feedback']:,}", percent(step["wer"]), "yes" if step["fitted"] else "no"]
            for step in self.curve
        )
        header = ["feedback records", "WER", "fit in use"]
        note = "Below, `rescored` has the whole profile, and `compared` has none."
        return f"{table([header, *rows], left=0)}\n\n{note}"


def add_replay_options(parser: argparse.ArgumentParser) -> None:
    about = parser.add_argument_group("the learning curve of a profile")
    group = about.add_mutually_exclusive_group()
    group.add_argument(
        "--replay", action="store_true", help="learn from the input, and test on its last fifth"
    )
    group.add_argument(
        "--feedback", metavar="LOG", help="learn from these records, and test on the input"
    )


def replay(args: argparse.Namespace) -> Replayed | None:
    """None unless the options ask for it."""
    if not (args.replay or args.feedback):
        return None
    if args.url or args.compare:
        raise InputError("a profile is compared with the local --model; drop --url and --compare")
    from rescorer.io.progress import progress
    from rescorer.profiles import Profile, learning_curve
    from rescorer.profiles.replay import split_log

    test: Sequence[Record] = list(read_input(args))
    if args.replay:
        log, test = split_log(test)
    else:
        log = list(completed(read_decoded(args.feedback, "jsonl", args), (), args))
    steps, curve = learning_curve(Profile(load_model(args)), log, test, args.normalisation), []
    for feedback, wer, profile in progress(steps, "Replaying", "steps"):
        fitted = bool(profile.fit and profile.fit.tunings)
        curve.append({"feedback": feedback, "wer": wer, "fitted": fitted})
    return Replayed(profile, test, curve)
