"""What the record says of a pair, beyond its one transcript: what the adjustment weighs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rescorer.glossary.terms import Origin, Terms
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Ngram
from rescorer.proposals.candidates import Candidates
from rescorer.proposals.respelling.evidence import describe_terms
from rescorer.proposals.respelling.heard import Heard, is_in_one_case, score_in_context
from rescorer.proposals.respelling.judge import CIRCUMSTANCES, forest
from rescorer.proposals.respelling.pairs import as_rows
from rescorer.proposals.respelling.rules import users_say, with_english_rules
from rescorer.proposals.respelling.survey import ENGLISH, Survey
from rescorer.records import Hypothesis
from rescorer.text.normalisation import normalise

_HOPELESS = -5.0  # log odds that no adjustment would bring to 0
_NEVER = -20.0
_MOST_RIVALS = 10
_MOST_DOUBT = 0.4  # recognizers differ too much in what a lower confidence means
_MOST_GAIN = 10.0
_BIAS, _ODDS, _CONFIDENT, _DOUBT, _RIVALLED, _DISSENT, _OFFERED, _GAIN = range(len(CIRCUMSTANCES))


class Hopefuls(NamedTuple):
    """The pairs of one list that have a chance."""

    terms: Terms
    pairs: np.ndarray
    circumstances: np.ndarray  # a row for each


def least_odds(weights: np.ndarray) -> float:
    """The trees' odds at and below which these weights cannot accept a pair."""
    favours = np.maximum(weights, 0)
    most = weights[_BIAS] + favours[_CONFIDENT] + _MOST_DOUBT * favours[_DOUBT]
    most += favours[_RIVALLED:_GAIN].sum() + abs(weights[_GAIN])
    return float(-most / weights[_ODDS]) if weights[_ODDS] > 0 else _NEVER


def hopefuls(
    survey: Survey, candidates: Candidates, ngram: Ngram, least: float = _NEVER
) -> Iterator[Hopefuls]:
    """Those whose odds, by the trees and the rules, are above `least`."""
    for terms, pairs in survey.lists:
        odds = forest(survey.manner).odds(as_rows(pairs))
        if terms.has_details:
            odds += users_say(pairs, terms)
        ruled = {at: one for at, one in enumerate(odds.tolist()) if one > _HOPELESS}
        if survey.manner == ENGLISH:
            cased = not is_in_one_case(survey.heard.text)
            ruled = {at: with_english_rules(x, pairs[at], terms, cased) for at, x in ruled.items()}
        if places := [at for at, one in ruled.items() if one > least]:
            found = Hopefuls(terms, pairs.take(places), np.zeros((len(places), len(CIRCUMSTANCES))))
            found.circumstances[:, _BIAS] = 1
            found.circumstances[:, _ODDS] = [ruled[at] for at in places]
            _add_doubt(found, candidates.hypotheses[0], len(survey.heard.words))
            _add_rivals(found, candidates)
            if ngram is not general_english().ngram:
                _add_gain(found, survey.heard, ngram)
            yield found


def _differing(pairs: np.ndarray) -> Iterator[slice]:
    """The heard words in which each pair's sides differ."""
    for start, stop, head, tail in pairs[["start", "stop", "head", "tail"]].tolist():
        yield slice(start + head, stop - tail)


def _add_doubt(found: Hopefuls, hypothesis: Hypothesis, count: int) -> None:
    """Only if each of the `count` normalised words has a confidence that is a probability."""
    words = hypothesis.words
    if not words or not all(w.confidence is not None and 0 <= w.confidence <= 1 for w in words):
        return
    by_word = [word.confidence or 0.0 for word in words for _ in normalise(word.word).split()]
    if len(by_word) == count and any(by_word):
        for row, words_heard in zip(found.circumstances, _differing(found.pairs), strict=True):
            row[_CONFIDENT], row[_DOUBT] = 1, min(1 - min(by_word[words_heard]), _MOST_DOUBT)


def _add_rivals(found: Hopefuls, candidates: Candidates) -> None:
    if (count := min(candidates.decoded, _MOST_RIVALS)) < 2:
        return
    first, *others = (candidates.keys_of(at).tolist() for at in range(count))
    rivals, forms = list(map(set, others)), found.pairs["form"].tolist()
    for row, words, form in zip(found.circumstances, _differing(found.pairs), forms, strict=True):
        meant = found.terms.keys_of(form).tolist()
        dissenting = [one for one in rivals if not one.issuperset(first[words])]
        offered = any(one.issuperset(meant) for one in dissenting)
        row[_RIVALLED], row[_DISSENT], row[_OFFERED] = 1, len(dissenting) / len(rivals), offered
        if offered and found.terms.origin == Origin.CONVERSATION:
            row[_ODDS] = _NEVER  # the decoder has weighed it, and a prompt only settles ties


def _add_gain(found: Hopefuls, heard: Heard, ngram: Ngram) -> None:
    facts, pairs = heard.facts.copy(), found.pairs.copy()
    score_in_context(ngram.tables, facts)
    describe_terms(pairs, ngram.tables, facts, found.terms)
    found.circumstances[:, _GAIN] = (pairs["gain"] / _MOST_GAIN).clip(-1, 1)
