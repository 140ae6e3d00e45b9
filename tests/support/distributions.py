"""Next-word distributions, read through the public interface."""

import math


def next_word_total(model, prefix, extra=("zzz",), state=None, times=None, **context):
    """The summed probability of every word, `</s>` and `extra` after `prefix`, from `explain`."""
    words = [*model.lm.ngram.vocabulary.words[3:], *extra]
    hypotheses = [{"text": " ".join(prefix)}, *({"text": " ".join([*prefix, w])} for w in words)]
    for hypothesis in hypotheses if times else ():
        spans = zip(hypothesis["text"].split(), times, strict=False)
        hypothesis["words"] = [{"word": w, "start": start, "end": end} for w, (start, end) in spans]
    result = model.rescore({"hypotheses": hypotheses, "explain": True, **context}, state)
    assert len(result.hypotheses) == len(hypotheses)
    return sum(math.exp(one.tokens[len(prefix)].logprob) for one in result.hypotheses)
