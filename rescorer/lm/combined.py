"""The n-gram and the context parts as one normalised distribution.

First the parts that scale act on the n-gram. Then the parts that are distributions are mixed in,
word by word, each with a weight of exp(gate . features) against the n-gram's 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rescorer.features.keys import NO_KEYS
from rescorer.kernels.compiled import kernel
from rescorer.lm.part import GroupScaling, Mixture, Moment, Part, Prediction, WordScaling
from rescorer.lm.scaling import Scaler
from rescorer.ngram.language import model_language
from rescorer.ngram.tables import Ngram
from rescorer.tokens import NO_PARENT, UNKNOWN, Tokens

CERTAINTY_FEATURES = 6
_NO_EVIDENCE = np.zeros((0, 0))
_LEAST_PROBABILITY = 1e-300

Predictions = dict[str, Prediction]  # by part name


@dataclass(frozen=True)
class LanguageModel:
    ngram: Ngram
    parts: tuple[Part, ...] = ()
    # By mixture name: a bias, then weights on its evidence, then on the n-gram's certainty.
    # A shorter list leaves the later features out, and a mixture with no gate is not used.
    gates: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @cached_property
    def language(self) -> str | None:
        """A primary tag such as `en`, if it is known."""
        return model_language(self.ngram.vocabulary, self.ngram.unigram)

    @cached_property
    def timed(self) -> bool:
        return any(part.timed for part in self.parts)

    @cached_property
    def span(self) -> int:
        return max((part.span for part in self.parts), default=0)

    def predict(self, tokens: Tokens, moment: Moment) -> Predictions:
        return {
            part.name: prediction
            for part in self.parts
            if (prediction := part.predict(tokens, moment)) is not None
        }

    def logprobs(
        self, tokens: Tokens, predictions: Predictions, learned: np.ndarray | None = None
    ) -> np.ndarray:
        """The natural-log probability of each token. Pass `learned_words`, if you have them."""
        if not predictions:
            return tokens.logprob
        learned = self.learned_words(tokens, predictions) if learned is None else learned
        share = 1 / (1 + len(learned))  # the unknown word's probability is split with them, evenly
        sums = _unmixed(self.scaled(tokens, predictions), tokens.word, share)
        certainty = _NO_EVIDENCE
        for name, probability, evidence, keys in mixtures_of(predictions):
            if (gate := self._gate_arrays.get(name)) is None:
                continue
            if share < 1 and keys is None:
                probability = np.where(tokens.word == UNKNOWN, share, 1) * probability
            evidence = _NO_EVIDENCE if evidence is None else evidence
            if certainty is _NO_EVIDENCE and len(gate) > 1 + evidence.shape[1]:
                certainty = self.certainty(tokens)
            _mix_in(sums, probability, gate, evidence, certainty)
        return _log_ratio(sums)

    def scaled(self, tokens: Tokens, predictions: Predictions) -> np.ndarray:
        """The probability of each token before any mixing."""
        by_word, by_group = [], None
        for prediction in predictions.values():
            for effect in prediction.effects:
                if isinstance(effect, WordScaling):
                    by_word.append(effect)
                elif isinstance(effect, GroupScaling):
                    by_group = effect
        if not by_word and by_group is None:
            return np.exp(tokens.logprob)
        return self._scaler.probabilities(tokens, by_word, by_group)

    def certainty(self, tokens: Tokens) -> np.ndarray:
        """How much the n-gram knows after each token's history: [tokens, CERTAINTY_FEATURES]."""
        ngram = self.ngram
        known = ngram.tables.states, ngram.state_length, ngram.successors.first
        return _certainty(*known, tokens.history, tokens.parent)

    def contributions(self, tokens: Tokens, predictions: Predictions) -> dict[str, np.ndarray]:
        """What each part adds to each token's log probability, when they join in turn."""
        added, joined, before = {}, {}, tokens.logprob
        for name, prediction in predictions.items():
            if not prediction.effects:
                continue
            joined[name] = prediction
            after = self.logprobs(tokens, joined)
            added[name], before = after - before, after
        return added

    def learned_words(self, tokens: Tokens, predictions: Predictions) -> np.ndarray:
        """The keys that the parts know and the vocabulary lacks; none if no token is unknown."""
        if not predictions or not tokens.has_unknown:
            return NO_KEYS
        known = NO_KEYS
        for mixture in mixtures_of(predictions):
            if mixture.keys is not None and len(mixture.keys):
                known = np.concatenate((known, mixture.keys)) if len(known) else mixture.keys
        return self.ngram.vocabulary.lacking(known)

    @cached_property
    def _scaler(self) -> Scaler:
        return Scaler(self.ngram)

    @cached_property
    def _gate_arrays(self) -> dict[str, np.ndarray]:
        return {name: np.array(gate, float) for name, gate in self.gates.items()}


def mixtures_of(predictions: Predictions) -> list[Mixture]:
    return [
        effect
        for prediction in predictions.values()
        for effect in prediction.effects
        if isinstance(effect, Mixture)
    ]


@kernel
def _certainty(
    states: np.ndarray,
    state_length: np.ndarray,
    first: np.ndarray,
    history: np.ndarray,
    parent: np.ndarray,
) -> np.ndarray:
    features = np.empty((len(history), CERTAINTY_FEATURES))
    for token, state in enumerate(history):
        last_word = state
        while state_length[last_word] > 1:
            last_word = states[last_word].shorter
        features[token, 0] = parent[token] == NO_PARENT
        features[token, 1] = state_length[state] > 1
        for column, known in ((2, state), (4, last_word)):
            features[token, column] = max(states[known].backoff, -5)
            features[token, column + 1] = np.log(np.float32(1 + first[known + 1] - first[known]))
    return features


@kernel
def _unmixed(probability: np.ndarray, word: np.ndarray, unknown_share: float) -> np.ndarray:
    """For each token, the weighted sum of its probabilities so far, and the sum of the weights."""
    sums = np.ones((len(word), 2))
    for token in range(len(word)):
        sums[token, 0] = probability[token] * (unknown_share if word[token] == UNKNOWN else 1)
    return sums


@kernel
def _mix_in(
    sums: np.ndarray,
    probability: np.ndarray,
    gate: np.ndarray,
    evidence: np.ndarray,
    certainty: np.ndarray,
) -> None:
    own, last_logit, weight = evidence.shape[1], 0.0, 1.0
    for token in range(len(sums)):
        if np.isnan(probability[token]):
            continue
        logit = gate[0]
        for feature in range(min(len(gate) - 1, own + CERTAINTY_FEATURES)):
            value = evidence[token, feature] if feature < own else certainty[token, feature - own]
            logit += gate[feature + 1] * value
        if logit != last_logit:
            last_logit, weight = logit, np.exp(min(logit, 50.0))
        sums[token, 0] += weight * probability[token]
        sums[token, 1] += weight


@kernel
def _log_ratio(sums: np.ndarray) -> np.ndarray:
    logprob = np.empty(len(sums))
    for token in range(len(sums)):
        logprob[token] = np.log(max(sums[token, 0] / sums[token, 1], _LEAST_PROBABILITY))
    return logprob
