"""Synthetic feedback, with a pattern that only fitting can learn."""

import random

_THINGS = {"red": "tea", "green": "rice", "blue": "soup", "black": "jam"}


def orders(count, seed=0, right_at=(0, 1, 2), prompted=True):
    """Lists of three orders. The right one is at one of `right_at`, and the prompt says which."""
    rng, records = random.Random(seed), []
    for number in range(count):
        menus, right = rng.sample(sorted(_THINGS), 3), rng.choice(right_at)
        texts = [f"some {_THINGS[menu]} for me" for menu in menus]
        hypotheses = [{"text": text, "score": -2.0 * at} for at, text in enumerate(texts)]
        record = {"id": f"{seed}-{number}", "hypotheses": hypotheses, "text": texts[right]}
        records.append(record | ({"prompt": f"the {menus[right]} menu"} if prompted else {}))
    return records
