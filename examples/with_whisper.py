"""Decode up to 30 s of audio with Whisper, and post its beams, the audio and the time.

python -m examples.with_whisper examples/speech.flac    (needs the `pretrained` extra)
"""

from functools import partial
from typing import Any

import numpy as np
from transformers import GenerationMixin, WhisperForConditionalGeneration, WhisperProcessor

from examples.recording import SAMPLE_RATE, Decode, main

MODEL = "openai/whisper-tiny"
BEAMS = 8
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


def load_decoder() -> Decode:
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)
    return partial(decode, model, WhisperProcessor.from_pretrained(MODEL))


def decode(model: Any, processor: Any, samples: np.ndarray) -> tuple[str, dict[str, Any]]:
    if len(samples) > 30 * SAMPLE_RATE:
        raise SystemExit("Whisper hears 30 s at a time: cut the audio into utterances")
    features = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    prompt = processor.tokenizer(["".join(PROMPT)], add_special_tokens=False, return_tensors="pt")
    # Whisper's own `generate` keeps only the winner of a search. The general one keeps every beam.
    output: Any = GenerationMixin.generate(
        model,
        features,
        decoder_input_ids=prompt.input_ids,
        num_beams=BEAMS,
        num_return_sequences=BEAMS,
        max_length=160,
        output_scores=True,
        return_dict_in_generate=True,
    )
    decoded = processor.batch_decode(
        output.sequences, skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    texts = [text.strip() for text in decoded]
    # The search reports a mean for each token, and Rescorer wants the sum.
    sums = output.sequences_scores * (output.beam_indices >= 0).sum(dim=1)
    hypotheses = [
        {"text": text, "score": score} for text, score in zip(texts, sums.tolist(), strict=True)
    ]
    # The sums may put another beam first. `ordered` says that the first is still Whisper's choice.
    return texts[0], {"hypotheses": hypotheses, "ordered": True}


if __name__ == "__main__":
    main(load_decoder, __doc__)
