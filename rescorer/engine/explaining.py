"""Each word's log probability, and what each context added to it."""

from collections.abc import Iterator, Sequence

from rescorer.engine.scoring import Scored
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.prefix_tree import path_to
from rescorer.results import Token
from rescorer.text.normalisation import normalise_lines


def explained_tokens(
    scored: Scored, shown: Sequence[int], lm: LanguageModel
) -> Iterator[list[Token]]:
    """For each of these candidates. Those that begin alike share their first tokens."""
    tokens, leaves, logprob, unknown, predictions = scored.detail
    rows = zip(logprob.tolist(), unknown.tolist(), tokens.logprob.tolist(), strict=True)
    explained = [Token("</s>", total, oov, ngram, {}) for total, oov, ngram in rows]
    for name, gains in lm.contributions(tokens, predictions).items():
        for token, gain in zip(explained, gains.tolist(), strict=True):
            token.context[name] = gain
    parent = tokens.parent.tolist()
    texts = normalise_lines([scored.candidates.hypotheses[index].text for index in shown])
    for leaf, text in zip(leaves[shown].tolist(), texts.decode().split("\n"), strict=True):
        path = [explained[token] for token in path_to(leaf, parent)]
        for token, word in zip(path, text.split(), strict=False):
            token.word = word
        yield path
