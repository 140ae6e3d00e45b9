"""GPT-2 as a column on every fifth LibriSpeech list: word errors, and speed beside a plain loop."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.harness import Figure, race, records, wer
from rescorer import Rescorer
from rescorer.columns.pretrained.column import Pretrained, as_prose
from rescorer.records import Record
from rescorer.training.tune import tune

NAME = "openai-community/gpt2"
_TIMED = 60  # of the test lists, since the peer is slow


class PlainLoop:
    """One padded batch for each list, in float32 and with no context."""

    def __init__(self) -> None:
        self.network = AutoModelForCausalLM.from_pretrained(NAME).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.tokenizer.pad_token = self.tokenizer.eos_token

    @torch.inference_mode()
    def scores(self, record: Record) -> Sequence[float]:
        opening = self.tokenizer.bos_token
        texts = [opening + as_prose([one.text]) for one in record.hypotheses or ()]
        batch = self.tokenizer(texts, padding=True, return_tensors="pt")
        logprobs = self.network(**batch, use_cache=False).logits[:, :-1].log_softmax(dim=2)
        chosen = logprobs.gather(2, batch.input_ids[:, 1:, None])[..., 0]
        return (chosen * batch.attention_mask[:, 1:]).sum(dim=1).tolist()


def measure(shared: Path) -> Iterator[Figure]:
    torch.set_num_threads(1)
    dev, test = (records(shared, "librispeech-nbest", split)[::5] for split in ("dev", "test"))
    general = Rescorer.load()
    model = tune(general.with_column(Pretrained.open(NAME)), dev)
    results = list(model.rescore_many(test))
    without = wer(test, tune(general, dev).rescore_many(test))
    yield Figure(
        "Every fifth LibriSpeech test list, GPT-2: WER",
        f"{wer(test, results):.2%}",
        f"{without:.2%} without GPT-2",
    )

    timed, plain = test[:: len(test) // _TIMED], PlainLoop()
    ours, theirs = race(
        lambda: list(model.rescore_many(timed)), lambda: list(map(plain.scores, timed)), rounds=1
    )
    yield Figure(
        f"Time for a list, in a file of {len(timed)}, on one thread",
        f"{ours / len(timed):.3f} s ({theirs / ours:.1f}x)",
        f"{theirs / len(timed):.3f} s, batched `transformers` loop",
    )
