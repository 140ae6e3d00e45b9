"""A bigram small enough to check by hand, and ways to use it."""

import math

LN10 = math.log(10)
UNIGRAMS = {
    "<unk>": -2, "<s>": -99, "</s>": -1, "turn": -1, "on": -1, "off": -1.5,
    "lights": -1, "sconce": -3, "scones": -3,
}  # fmt: skip
BIGRAMS = {"<s> turn": -0.2, "turn on": -0.3, "lights </s>": -0.1}
PLAIN = {"first_pass": 1, "first_pass_lm": 0, "lm": 1, "words": 0, "oov": 0}


def arpa(*levels):
    levels = levels or (UNIGRAMS, BIGRAMS)
    lines = ["\\data\\", *(f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))]
    for order, level in enumerate(levels, 1):
        lines += ["", f"\\{order}-grams:"]
        for words, value in level.items():
            logprob, *backoff = value if isinstance(value, tuple) else (value,)
            lines.append("\t".join([str(logprob), words, *map(str, backoff)]))
    return "\n".join([*lines, "", "\\end\\", ""])


def nbest(*hypotheses, **fields):
    """A record from (text, score) pairs."""
    return {"hypotheses": [{"text": text, "score": score} for text, score in hypotheses], **fields}


def texts(result):
    return [hypothesis.text for hypothesis in result.hypotheses]
