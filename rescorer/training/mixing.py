"""Fitting the parts together on dev, and dropping those that do not help."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rescorer.engine import Rescorer
from rescorer.io.progress import progress
from rescorer.lm.combined import LanguageModel
from rescorer.lm.corpus import Corpus
from rescorer.lm.part import Mixture, Moment, Part, Prediction
from rescorer.lm.state import State
from rescorer.ngram.tables import Ngram
from rescorer.tokens import UNKNOWN, Tokens
from rescorer.training.gates import Expert, Gates, fit_gates, mixed_logprobs
from rescorer.training.lists import is_clear_gain

log = logging.getLogger(__name__)

_MOST_TOKENS = 60_000  # more would slow the fit and not change it
_LONGEST_CONVERSATION = 600  # turns; the rest adds little
_BLOCK_TURNS = 100  # gains are compared across conversations, and stretches of long ones
_STEPS = (0.5, 0.2)  # of each strength, in each round of the search
_SMALLEST_STEP = 0.03


@dataclass(frozen=True)
class _Fitted:
    """A part, and what it predicts for each dev utterance."""

    part: Part
    predictions: list[Prediction | None]
    experts: dict[str, Expert]


def combine(
    ngram: Ngram, parts: Sequence[Part], dev: Corpus, keep: Collection[str]
) -> LanguageModel:
    """The parts named in `keep` stay whatever they gain."""
    trial = _Trial(LanguageModel(ngram, tuple(parts)), dev)
    fitted = {part.name: trial.run(part) for part in progress(parts, "Scoring dev", "parts")}
    # A part that needs no training stays as it is, if dev never calls on it.
    idle = [name for name, one in fitted.items() if not any(one.predictions)]
    resting = [fitted.pop(name).part for name in idle]
    resting = [part for part in resting if part.default_gates]

    gates, _ = trial.fit(fitted, {})
    for step in _STEPS:
        for name in progress(list(fitted), "Fitting strengths", "parts"):
            fitted[name] = trial.with_best_strengths(fitted, name, gates, step)
        gates, logprob = trial.fit(fitted, gates)

    while True:
        gains = {name: logprob - trial.fit(_without(fitted, name), gates)[1] for name in fitted}
        useless = [
            name
            for name, one in fitted.items()
            if name not in keep and not one.part.essential and not trial.helps(one, gains[name])
        ]
        if not useless:
            break
        worst = min(useless, key=lambda name: gains[name].sum())
        log.info("  %-12s dropped: no clear gain on dev", worst)
        del fitted[worst]
        gates, logprob = trial.fit(fitted, gates)
    for name, gain in gains.items():
        log.info(
            "  %-12s %+.1f%% perplexity, beside the others", name, 100 * np.expm1(-gain.mean())
        )
    before, after = (np.exp(-values.mean()) for values in (trial.ngram_logprob, logprob))
    log.info("Dev perplexity: %.2f from the n-gram alone, %.2f in all", before, after)

    kept = {part.name: part for part in [*resting, *(one.part for one in fitted.values())]}
    defaults = {name: gate for part in resting for name, gate in part.default_gates.items()}
    return LanguageModel(
        ngram, tuple(kept[p.name] for p in parts if p.name in kept), defaults | gates
    )


def _without(fitted: dict[str, _Fitted], name: str) -> dict[str, _Fitted]:
    return {other: one for other, one in fitted.items() if other != name}


class _Trial:
    """Dev utterances, each in its moment, on which parts are tried. Unknown words do not count."""

    def __init__(self, lm: LanguageModel, dev: Corpus) -> None:
        self._lm = lm
        self._utterances, self._moments, blocks = zip(*_read(Rescorer(lm), dev), strict=True)
        tokens = Tokens(*map(np.concatenate, zip(*self._utterances, strict=True)))
        self._bounds = np.cumsum([0, *(len(one.word) for one in self._utterances)])
        self._known = tokens.word != UNKNOWN
        self._block = np.repeat(blocks, np.diff(self._bounds))[self._known]
        self._certainty = lm.certainty(tokens)
        self.ngram_logprob = tokens.logprob[self._known]

    def run(self, part: Part) -> _Fitted:
        made = map(part.predict, self._utterances, self._moments)
        predictions = [one and one._replace(carry=None) for one in made]  # frees what it holds
        experts: dict[str, Expert] = {}
        for begin, end, prediction in zip(
            self._bounds, self._bounds[1:], predictions, strict=False
        ):
            for effect in prediction.effects if prediction else ():
                if isinstance(effect, Mixture):
                    if effect.name not in experts:
                        experts[effect.name] = self._blank_expert(effect)
                    probability, features = experts[effect.name]
                    probability[begin:end] = effect.probability
                    if effect.evidence is not None:
                        features[begin:end, : effect.evidence.shape[1]] = effect.evidence
        known = {name: Expert(p[self._known], f[self._known]) for name, (p, f) in experts.items()}
        active = {name: one for name, one in known.items() if not np.isnan(one.probability).all()}
        return _Fitted(part, predictions, active)

    def fit(self, fitted: dict[str, _Fitted], start: Gates) -> tuple[Gates, np.ndarray]:
        """The best gates for these parts, and each token's log probability under them."""
        base, experts = self._gather(fitted)
        gates = fit_gates(base, experts, start)
        return gates, mixed_logprobs(base, experts, gates)

    def with_best_strengths(
        self, fitted: dict[str, _Fitted], name: str, gates: Gates, step: float
    ) -> _Fitted:
        """Move each strength in turn to the top of a parabola through three trials."""

        def likelihood(one: _Fitted) -> float:
            return mixed_logprobs(*self._gather(fitted | {name: one}), gates).sum()

        def attempt(strengths: np.ndarray) -> tuple[float, _Fitted]:
            one = self.run(replace(fitted[name].part, strengths=tuple(strengths.tolist())))
            return likelihood(one), one

        if not fitted[name].part.strengths:
            return fitted[name]
        best = likelihood(fitted[name]), fitted[name]
        for axis in np.eye(len(fitted[name].part.strengths)):
            centre = np.array(best[1].part.strengths)
            width = max(step * (centre @ axis), _SMALLEST_STEP)
            moves = [0.0, width, -width if centre @ axis >= width else 2 * width]
            tried = [best, *(attempt(centre + move * axis) for move in moves[1:])]
            curve, slope, _ = np.polyfit(moves, [value for value, _ in tried], 2)
            peak = -slope / (2 * curve) if curve < 0 else np.sign(slope) * np.inf
            if abs(peak) > width / 4:
                tried.append(
                    attempt((centre + np.clip(peak, -3 * width, 3 * width) * axis).clip(0))
                )
            best = max(tried, key=lambda trial: trial[0])
        return best[1]

    def helps(self, fitted: _Fitted, gain: np.ndarray) -> bool:
        """Whether the gain exceeds what fitting its numbers would give, and its own noise."""
        numbers = len(fitted.part.strengths)
        numbers += sum(1 + expert.features.shape[1] for expert in fitted.experts.values())
        return gain.sum() > max(numbers, 1) and is_clear_gain(np.bincount(self._block, gain))

    def _gather(self, fitted: dict[str, _Fitted]) -> tuple[np.ndarray, dict[str, Expert]]:
        base = [
            self._lm.scaled(
                tokens, {n: p for n, one in fitted.items() if (p := one.predictions[at])}
            )
            for at, tokens in enumerate(self._utterances)
        ]
        experts = {name: expert for one in fitted.values() for name, expert in one.experts.items()}
        return np.concatenate(base)[self._known], experts

    def _blank_expert(self, mixture: Mixture) -> Expert:
        count = len(self._known)
        features = np.zeros((count, 0))
        if mixture.evidence is not None:
            features = np.hstack([np.zeros((count, mixture.evidence.shape[1])), self._certainty])
        return Expert(np.full(count, np.nan), features)


def _read(model: Rescorer, dev: Corpus) -> Iterator[tuple[Tokens, Moment, int]]:
    """Dev utterances, by whole conversations in a fixed random order, each with a block number."""
    block, size = -1, 0
    for number in np.random.default_rng(0).permutation(len(dev.conversations)):
        state: State | None = None
        for turn, index in enumerate(dev.conversations[number][:_LONGEST_CONVERSATION]):
            block += turn % _BLOCK_TURNS == 0
            record = dev.records[index]
            moment = model.moment(record, state)
            tokens, _, after = model.read(record, state)
            # In service, memory holds the decoder's mistakes too, and must be trusted accordingly.
            state = model.rescore(record, state).state if record.hypotheses else after
            size += len(tokens.word)
            yield tokens, moment, block
        if size > _MOST_TOKENS:
            return
