"""Two trials: combining within one decoder's list, and what speaking rate and pauses give."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.combining import SIX, only, wer
from benchmarks.harness import Figure, records
from rescorer import Rescorer
from rescorer.acoustics.word_times import lend_times
from rescorer.combination.ballot import Row, ballot_of
from rescorer.combination.chances import chances_of
from rescorer.combination.evidence import FEATURES, evidence_of
from rescorer.combination.judge import odds_of
from rescorer.combination.path import best_path
from rescorer.combination.writing import written
from rescorer.records import Hypothesis, Record
from rescorer.training.train import train
from rescorer.training.tune import tune

TIMED = ("amazon", "google", "speechmatics", "kaldi")


def measure(shared: Path) -> Iterator[Figure]:
    yield from within_one_list(shared)
    yield from rate_and_pauses(shared)


def within_one_list(shared: Path) -> Iterator[Figure]:
    """On dev. Each hypothesis votes with its confidence after rescoring with tuned weights."""
    for corpus in ("librispeech-nbest", "dstc2"):
        model = tune(Rescorer.load(), records(shared, corpus, "train")[:1500])
        dev = records(shared, corpus, "dev")
        results, voted, judged = list(model.rescore_many(dev)), [], []
        for record, result in zip(dev, results, strict=True):
            total = sum(one.confidence for one in result.hypotheses)
            count = len(result.hypotheses)
            rows = [
                Row(Hypothesis(one.text), at, count * max(one.confidence / total, 1e-4))
                for at, one in enumerate(result.hypotheses)
            ]
            ballot, moment = ballot_of(rows, None), model.moment(record)
            by_judge = chances_of(ballot, odds_of(ballot, moment, model.lm, None))
            by_vote = evidence_of(ballot, moment, None).features[:, FEATURES.index("even")]
            for texts, chances in ((voted, by_vote.astype(float)), (judged, by_judge)):
                path = best_path(ballot, chances, list(range(count)))
                texts.append(written(ballot, path, 0)[0].text)
        ours = f"{wer(dev, voted):.2f} / {wer(dev, judged):.2f}"
        what = f"{corpus} dev, words recombined by vote / by the judge: WER, %"
        yield Figure(what, ours, f"whole hypotheses, {wer(dev, results):.2f}")


def rate_and_pauses(shared: Path) -> Iterator[Figure]:
    training, dev, test = (records(shared, "earnings21", one) for one in ("train", "dev", "test"))
    general = Rescorer.load()
    rates = (_rate(general, some) for some in (only(test, SIX), _untimed(test)))
    yield Figure("Combined, with times in the judge: WER, %", *(f"{rate:.2f}" for rate in rates))

    timed = train(_with_times(training), _with_times(dev), context="prosody", base="builtin")
    plain = timed.without("prosody")
    rates = (_rate(model, only(test, TIMED)) for model in (timed, plain))
    yield Figure("Four combined, with `prosody` in the LM: WER, %", *(f"{x:.2f}" for x in rates))
    lists = [_as_lists(some) for some in (dev, test)]
    rates = (_rate(tune(model, lists[0]), lists[1]) for model in (timed, plain))
    yield Figure("Four as one list, with `prosody` in the LM: WER, %", *(f"{x:.2f}" for x in rates))


def _rate(model: Rescorer, some: Sequence[Record]) -> float:
    return wer(some, list(model.rescore_many(some)))


def _untimed(some: Sequence[Record]) -> list[Record]:
    def untimed(one: Hypothesis) -> Hypothesis:
        return replace(one, words=[replace(w, start=None, end=None) for w in one.words or ()])

    return [replace(record, hypotheses=list(map(untimed, record.hypotheses))) for record in some]


def _with_times(some: Sequence[Record]) -> list[Record]:
    """The references have no times, so they borrow those of Kaldi's words."""
    return [
        replace(record, hypotheses=None, words=lend_times(donor, [record.text])[0])
        for record in only(some, ["kaldi"])
        if (donor := record.hypotheses[0].words)
    ]


def _as_lists(some: Sequence[Record]) -> list[Record]:
    """With equal scores, so that the language model alone chooses among whole transcripts."""
    return [
        replace(one, hypotheses=[replace(h, source=None, score=0.0) for h in one.hypotheses[::-1]])
        for one in only(some, TIMED)
    ]
