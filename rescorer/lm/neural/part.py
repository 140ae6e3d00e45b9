"""The recurrent network as a part of the language model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
import numpy as np

from rescorer.errors import import_extra
from rescorer.lm.neural.cues import SOURCES, Earlier
from rescorer.lm.neural.inputs import Conversations, Inputs, seconds_spoken
from rescorer.lm.neural.network import Network, plan_steps
from rescorer.lm.neural.prosody import PROSODY_ROWS
from rescorer.lm.part import Mixture, Moment, Part, Prediction
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Corpus, Fitting

# These bound the training time, whatever the size of the corpus.
_TRAINING_TOKENS = 6_000_000  # in all passes together
_DEV_TOKENS = 100_000

_MOST_TOKENS = 100_000  # in one record; each takes some kilobytes
_LARGEST_CELL = np.float32(1000)  # so that a carried state fits float16

_NO_PROSODY = np.zeros((0, 0), np.uint8)
_CARRIED = msgspec.msgpack.Decoder(tuple[Earlier, bytes])


@dataclass(frozen=True, kw_only=True)
class Neural(Part):
    name: ClassVar[str] = "neural"
    settings: ClassVar[tuple[str, ...]] = ("neural",)

    inputs: Inputs
    network: Network

    def __post_init__(self) -> None:
        if len(self.inputs.symbols) != len(self.network.embeddings):
            raise ValueError("the network does not fit its vocabulary")
        if (len(self.network.cues), len(self.network.prosody)) != (
            len(self.inputs.cues),
            PROSODY_ROWS,
        ):
            raise ValueError("the network does not fit its contexts")

    @classmethod
    def fit(cls, job: "Fitting") -> "Neural | None":
        if not job.settings.get("neural"):
            return None
        import_extra("torch", "neural")
        from rescorer.lm.neural.examples import Examples
        from rescorer.lm.neural.learning import learn

        remembering = "memory" in job.contexts
        train = _sample(job.train, remembering, _TRAINING_TOKENS)
        dev = _sample(job.dev, remembering, _DEV_TOKENS)
        if not train or not dev:
            return None
        inputs = Inputs.fit(job, train)
        examples = Examples.of(job.train, train, inputs), Examples.of(job.dev, dev, inputs)
        return cls(inputs=inputs, network=learn(*examples, inputs.symbols.cuts, _TRAINING_TOKENS))

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        if len(tokens.word) > _MOST_TOKENS:
            warning = f"the neural model was not used: over {_MOST_TOKENS:,} tokens"
            return Prediction((), (), warnings=[warning])
        inputs, network, symbols = self.inputs, self.network, self.inputs.symbols
        earlier, initial = self._recall(moment.carried.get(self.name))
        cues = inputs.cue_weights(moment.record, earlier)
        symbol = symbols.of_word.take(tokens.word)
        plan = plan_steps(tokens.parent, symbol, symbols.end)
        prosody = inputs.prosody(tokens).take(plan.predicted, axis=0)
        is_timed = inputs.timed and bool(prosody.any())
        states = network.states(plan, prosody if is_timed else _NO_PROSODY, cues, initial)
        probability, entropy = network.probabilities(states, plan, symbol, symbols)
        probability *= symbols.share.take(tokens.word)

        def carry(leaf: int) -> bytes:
            state = np.maximum(np.minimum(states[plan.step[leaf]], _LARGEST_CELL), -_LARGEST_CELL)
            now = earlier.followed_by(moment.record, seconds_spoken(tokens, leaf))
            return msgspec.msgpack.encode((now, state.astype("<f2").tobytes()))

        used = [self.name, *map(inputs.cue_uses.__getitem__, cues)]
        used += ["memory"] * bool(earlier.speakers) + ["prosody"] * is_timed
        evidence = np.empty((len(symbol), 2))
        evidence[:, 0], evidence[:, 1] = entropy, plan.previous.take(plan.step) == symbols.rare
        mixture = Mixture(self.name, probability, evidence)
        return Prediction([mixture], list(dict.fromkeys(used)), carry if inputs.remembers else None)

    @property
    def reads(self) -> Sequence[str]:
        read = {SOURCES[cue.source].field for cue in self.inputs.cues}
        return sorted(read | {"conversation"} if self.inputs.remembers else read)

    @property
    def timed(self) -> bool:  # type: ignore[override]
        return self.inputs.timed

    @property
    def span(self) -> int:
        return 3

    def describe(self, words: Sequence[str]) -> dict[str, Any]:
        return {
            "units": self.network.state_size // 2,
            "parameters": sum(getattr(self.network, one.name).size for one in fields(Network)),
            "words": int(np.count_nonzero(self.inputs.symbols.of_word > self.inputs.symbols.end)),
            "cues": sorted({cue.source for cue in self.inputs.cues}),
            "word_times": self.inputs.timed,
            "earlier_turns": self.inputs.remembers,
        }

    def _recall(self, carried: bytes | None) -> tuple[Earlier, np.ndarray]:
        if carried is None:
            return Earlier(), np.zeros(self.network.state_size, np.float32)
        earlier, state = _CARRIED.decode(carried)
        return earlier, np.frombuffer(state, "<f2")


def _sample(corpus: "Corpus", remembering: bool, most_tokens: int) -> Conversations:
    """Random conversations, up to `most_tokens`. Unless remembering, each record stands alone."""
    lengths = np.diff(corpus.bounds).tolist()
    groups = corpus.conversations if remembering else [[index] for index in range(len(lengths))]
    chosen: list[list[int]] = []
    for group in np.random.default_rng(0).permutation(len(groups)):
        chosen.append([])
        for index in groups[group]:
            chosen[-1].append(index)
            most_tokens -= lengths[index]
            if most_tokens <= 0:
                return chosen
    return chosen
