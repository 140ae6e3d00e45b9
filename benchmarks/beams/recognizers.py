"""Whisper through CTranslate2 in int8, and wav2vec2 with a CTC beam search and no LM."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from examples.recording import SAMPLE_RATE
from rescorer.records import Hypothesis

Decode = Callable[[np.ndarray, str], list[Hypothesis]]  # of samples and a language

_BEAMS, _CTC_BEAMS = 5, 10
_MOST_TOKENS = 200
_UNLIKELY_LETTER = -8.0


@cache
def load(name: str, folder: Path) -> Decode:
    import transformers

    if name == "wav2vec2":
        source = "facebook/wav2vec2-base-960h"
        network = transformers.Wav2Vec2ForCTC.from_pretrained(source)
        return partial(_wav2vec2, network, transformers.Wav2Vec2Processor.from_pretrained(source))
    import ctranslate2

    source, converted = f"openai/{name}", folder / name
    if not converted.exists():
        converter = ctranslate2.converters.TransformersConverter(source)
        converter.convert(str(converted), quantization="int8")
    model = ctranslate2.models.Whisper(str(converted), compute_type="int8", intra_threads=1)
    return partial(_whisper, model, transformers.WhisperProcessor.from_pretrained(source))


def _whisper(model: Any, processor: Any, samples: np.ndarray, language: str) -> list[Hypothesis]:
    from ctranslate2 import StorageView

    heard = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    prompt = ["<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>", "<|notimestamps|>"]
    [result] = model.generate(
        StorageView.from_array(np.ascontiguousarray(heard)),
        [prompt],
        beam_size=_BEAMS,
        num_hypotheses=_BEAMS,
        max_length=_MOST_TOKENS,
        return_scores=True,
    )
    # The search ranks by, and reports, the mean for each token.
    return [
        Hypothesis(processor.decode(tokens, skip_special_tokens=True).strip(), mean * len(tokens))
        for tokens, mean in zip(result.sequences_ids, result.scores, strict=True)
    ]


def _wav2vec2(network: Any, processor: Any, samples: np.ndarray, _: str) -> list[Hypothesis]:
    import torch

    heard = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
    with torch.inference_mode():
        frames = network(heard).logits[0].log_softmax(-1).numpy()
    letters = processor.tokenizer.convert_ids_to_tokens(range(frames.shape[1]))
    return [
        Hypothesis(" ".join("".join(letters[at] for at in prefix).split("|")).strip(), score)
        for prefix, score in _ctc_beams(frames)
    ]


def _ctc_beams(frames: np.ndarray) -> list[tuple[tuple[int, ...], float]]:
    """Prefix beam search. Letter 0 is the blank."""
    # For each prefix: the log probability of its paths that end in a blank, and of the others.
    beams: dict[tuple[int, ...], list[float]] = {(): [0.0, -np.inf]}
    for frame in frames:
        grown: dict[tuple[int, ...], list[float]] = defaultdict(lambda: [-np.inf, -np.inf])
        for letter in np.flatnonzero(frame > _UNLIKELY_LETTER).tolist():
            for prefix, (blank, other) in beams.items():
                either, longer = np.logaddexp(blank, other), (*prefix, letter)
                if letter == 0:
                    steps = [(prefix, 0, either)]
                elif prefix[-1:] == (letter,):
                    steps = [(prefix, 1, other), (longer, 1, blank)]
                else:
                    steps = [(longer, 1, either)]
                for to, ending, before in steps:
                    grown[to][ending] = np.logaddexp(grown[to][ending], before + frame[letter])
        beams = dict(sorted(grown.items(), key=lambda one: -np.logaddexp(*one[1]))[:_CTC_BEAMS])
    totals = [(prefix, float(np.logaddexp(*ends))) for prefix, ends in beams.items()]
    return [(prefix, total) for prefix, total in totals if np.isfinite(total)]
