"""The timing of the words just read, as rows of an embedding table. Row 0 means unknown.

Only measures that are known before a token are used, so none gives away that a sentence goes on.
"""

import numpy as np

from rescorer.acoustics.rate import timing
from rescorer.lm.prosody.measures import Layout
from rescorer.tokens import Tokens

_LAYOUT = Layout.of(
    {
        "rate": np.geomspace(0.25, 4.5, 15).tolist(),
        "duration": np.geomspace(0.04, 2.5, 15).tolist(),
        "earlier pause": np.geomspace(0.025, 1.6, 7).tolist(),
        "time into utterance": np.geomspace(0.2, 20, 15).tolist(),
    }
)
PROSODY_FEATURES = len(_LAYOUT.names)
PROSODY_ROWS = 1 + int(_LAYOUT.first[-1])


def prosody_rows(tokens: Tokens, mean_durations: np.ndarray) -> np.ndarray:
    """[tokens, PROSODY_FEATURES]. Tokens with the same parent have the same rows."""
    known_before, _ = _LAYOUT.rows(timing(tokens, mean_durations))
    return (known_before + 1).astype(np.uint8)
