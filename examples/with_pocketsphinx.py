"""Decode audio with PocketSphinx, and post its lattice, the audio and the time to the service.

python -m examples.with_pocketsphinx examples/speech.flac
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pocketsphinx import Decoder

from examples.recording import SAMPLE_RATE, Decode, main


def load_decoder() -> Decode:
    return partial(decode, Decoder(samprate=SAMPLE_RATE, loglevel="FATAL"))


def decode(decoder: Decoder, samples: np.ndarray) -> tuple[str, dict[str, Any]]:
    decoder.start_utt()
    decoder.process_raw((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()
    best, lattice = decoder.hyp(), decoder.get_lattice()
    text = best.hypstr if best else ""
    if lattice is None:
        return text, {"hypotheses": [{"text": text}]}
    with TemporaryDirectory() as folder:  # PocketSphinx writes lattices only to files
        path = Path(folder, "lattice.slf")
        lattice.write_htk(str(path))
        return text, {"lattice": {"format": "slf", "data": path.read_text(encoding="utf-8")}}


if __name__ == "__main__":
    main(load_decoder, __doc__)
