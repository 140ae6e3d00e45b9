"""A synthetic house with many motion sensors, of which only some fire for any utterance."""

import numpy as np

REGIONS = 487
PER_PLACE, FIRING = 10, 5
WORDS = ("coffee", "cocoa")


def utterances(count, seed, places=48, stray=0, usual=1.0):
    """Each place has one of `WORDS`, said with chance `usual`. `stray` sensors fire elsewhere."""
    rng, sensors = np.random.default_rng(seed), np.random.default_rng(0).permutation(REGIONS)
    for _ in range(count):
        place, motion = rng.integers(places), np.zeros(REGIONS)
        motion[sensors[PER_PLACE * place + rng.permutation(PER_PLACE)[:FIRING]]] = 1
        motion[rng.integers(REGIONS, size=stray)] = 1
        word = WORDS[(place + (rng.random() >= usual)) % 2]
        yield {"text": f"i would like some {word}", "regions": motion.tolist()}


def wrong_choices(model, trials):
    hypotheses = [{"text": f"i would like some {word}", "score": 0} for word in WORDS]
    results = (model.rescore({"hypotheses": hypotheses, "regions": t["regions"]}) for t in trials)
    return sum(result.text != trial["text"] for result, trial in zip(results, trials, strict=True))
