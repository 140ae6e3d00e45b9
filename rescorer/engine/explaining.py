"""Each word's log probability, and what each context added to it."""

from collections.abc import Iterator, Sequence

from rescorer.engine.scoring import Scored
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.prefix_tree import path_to
from rescorer.results import Token
from rescorer.text.normalisation import normalise_lines
from rescorer.text.scripts import has_unspaced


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
    spoken = scored.candidates.spoken
    for index, text in zip(shown, texts.decode().split("\n"), strict=True):
        path = [explained[token] for token in path_to(leaves.item(index), parent)]
        if spoken:
            yield list(_by_written_word(path, text.split(), spoken.forms[index]))
            continue
        for token, word in zip(path, text.split(), strict=False):
            token.word = word
        yield path


def _by_written_word(path: list[Token], words: list[str], forms: list[str]) -> Iterator[Token]:
    """The tokens that are said for one written word make one. Joined characters are one already."""
    done = 0
    for word, form in zip(words, forms, strict=True):
        said = path[done : done + len(form.split())]
        done += len(said)
        if said:
            name = form if has_unspaced(form) and form.startswith(word) else word
            yield Token(
                name,
                sum(token.logprob for token in said),
                any(token.oov for token in said),
                sum(token.ngram for token in said),
                {part: sum(token.context[part] for token in said) for part in said[0].context},
                None if form == name else form,
            )
    yield from path[done:]
