"""What the record says of a pair, beyond its one transcript: what the adjustment weighs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rescorer.glossary.terms import Origin
from rescorer.kernels.compiled import kernel
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Ngram, Tables
from rescorer.proposals.candidates import Candidates
from rescorer.proposals.respelling.evidence import gain
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.judge import CIRCUMSTANCES, forest
from rescorer.proposals.respelling.rules import users_say, with_rules
from rescorer.proposals.respelling.survey import Pairs, Survey
from rescorer.records import Hypothesis
from rescorer.text.normalisation import normalise

_HOPELESS = -5.0  # log odds that no adjustment would bring to 0
_NEVER = -20.0
_MOST_RIVALS = 10
_MOST_DOUBT = 0.4  # recognizers differ too much in what a lower confidence means
_MOST_GAIN = 10.0


class Hopefuls(NamedTuple):
    """The pairs of one list that have a chance."""

    listed: Pairs
    places: list[int]
    circumstances: np.ndarray


def hopefuls(survey: Survey, candidates: Candidates, ngram: Ngram) -> Iterator[Hopefuls]:
    rivals, confidences = None, None
    own = None if ngram is general_english().ngram else ngram.tables
    for listed in survey.lists:
        if not len(listed.pairs):
            continue
        odds = forest(survey.manner).odds(listed.evidence)
        if listed.terms.has_details:
            odds += users_say(listed)
        if not (places := (odds > _HOPELESS).nonzero()[0].tolist()):
            continue
        if rivals is None:
            count = min(candidates.decoded, _MOST_RIVALS)
            rivals = [set(candidates.keys_of(at).tolist()) for at in range(1, count)]
            confidences = _confidences(candidates.hypotheses[0], len(survey.spans))
        rows = np.zeros((len(places), len(CIRCUMSTANCES)))
        rows[:, 0] = 1
        rows[:, 1] = [with_rules(odds.item(at), listed, at, survey.manner) for at in places]
        for row, at in zip(rows, places, strict=True) if rivals or confidences or own else ():
            start, stop, saying, head, tail, *_ = listed.pairs[at].item()
            term = listed.terms.keys_of(listed.near.sayings[saying]["form"])
            if confidences:
                row[2:4] = 1, min(1 - min(confidences[start + head : stop - tail]), _MOST_DOUBT)
            if rivals:
                heard, meant = survey.heard.keys[start + head : stop - tail].tolist(), term.tolist()
                agreeing = sum(words.issuperset(heard) for words in rivals)
                offered = any(one.issuperset(meant) and not one.issuperset(heard) for one in rivals)
                row[4:7] = 1, 1 - agreeing / len(rivals), offered
                if offered and listed.terms.origin == Origin.CONVERSATION:
                    row[1] = _NEVER  # the decoder has weighed it, and a prompt only settles ties
            if own:
                row[7] = _gain(own, survey.heard, start, stop, term)
        yield Hopefuls(listed, places, rows)


def _confidences(hypothesis: Hypothesis, count: int) -> list[float] | None:
    """By normalised word. None unless each has one that is a probability."""
    words = hypothesis.words
    if not words or not all(w.confidence is not None and 0 <= w.confidence <= 1 for w in words):
        return None
    by_word = [word.confidence or 0.0 for word in words for _ in normalise(word.word).split()]
    return by_word if len(by_word) == count and any(by_word) else None


@kernel
def _gain(tables: Tables, heard: Heard, start: int, stop: int, term: np.ndarray) -> float:
    return min(max(gain(tables, heard, start, stop, term) / _MOST_GAIN, -1.0), 1.0)
