"""When the language model has no standing to judge a record."""

from collections.abc import Mapping

import numpy as np

from rescorer.columns.weights import LM_COLUMNS
from rescorer.engine.scoring import Scored
from rescorer.kernels.compiled import kernel
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.language import is_another
from rescorer.ngram.tables import Ngram
from rescorer.tokens import NO_PARENT, UNKNOWN

OF_ONE_LANGUAGE = (*LM_COLUMNS, "old_lm", "first_pass_lm", "reranker", "pretrained")

_UNKNOWN_SHARE = 0.4  # of the words of every hypothesis
_STRANGE_SHARE = 0.6  # of the words of the decoder's choice, that are unknown or rare
_RARE = 1e-5
_HINT = "is the model for another language, or for word pieces?"


def why_left_out(scored: Scored, lm: LanguageModel) -> str | None:
    """A warning, if the model is for another language or knows too few of the words."""
    moment, scores = scored.reading.moment, scored.candidates.scores
    if (tag := moment.record.language) and is_another(lm.language, tag):
        return f"the language model is not for the language {tag[:40]!r}, so it was left out"
    text = scored.candidates.hypotheses[0].text
    has_pieces = "▁" in text or "Ġ" in text or " ##" in text or "@@ " in text
    if has_pieces and lm.language == "en" and _is_of_words(moment.ngram):
        return "the text is in word pieces, so the language model was left out; join them first"
    if not _is_mostly_unknown(scores):
        return None
    rate = scores["oov"].sum() / scores["words"].sum()
    return f"{rate:.0%} of the words are unknown to the language model, so it was left out; {_HINT}"


def why_doubted(scored: Scored, lm: LanguageModel) -> str | None:
    """A warning, if the decoder's choice does not look like the words of an English model.

    It may yet be a name, so memory and the prompt keep their say.
    """
    moment, detail = scored.reading.moment, scored.detail
    if lm.language != "en":
        return None
    tokens = detail.tokens.word, detail.tokens.parent, detail.unknown
    if moment.record.language or not _is_strange(*tokens, detail.leaves, moment.ngram.unigram):
        return None
    text = scored.candidates.hypotheses[0].text
    if text.isascii() and text.istitle():  # a name, which the guard keeps in any case
        return None
    return (
        "few of the words are common English, so the language model changed none; "
        "give `language` if it is another"
    )


def _is_mostly_unknown(scores: Mapping[str, np.ndarray]) -> bool:
    unknown = scores["oov"].item(0)
    if unknown < 2 or unknown < _UNKNOWN_SHARE * scores["words"][0] + 0.5:  # could be two names
        return False
    return bool((scores["oov"] >= _UNKNOWN_SHARE * scores["words"]).all())


def _is_of_words(ngram: Ngram) -> bool:
    """A model of English word pieces has much of "ing"."""
    [ending] = ngram.vocabulary.ids(ngram.vocabulary.wording.encode(["ing"]).keys)
    return bool(ending == UNKNOWN or ngram.unigram[ending] < 10 * _RARE)


@kernel
def _is_strange(
    word: np.ndarray,
    parent: np.ndarray,
    unknown: np.ndarray,
    leaves: np.ndarray,
    unigram: np.ndarray,
) -> bool:
    """Whether the first text is mostly rare words with an unknown one, or several and all rare."""
    words = rare = unknowns = 0
    token = parent[leaves[0]]
    while token != NO_PARENT:
        words += 1
        unknowns += unknown[token]
        rare += unknown[token] or (word[token] != UNKNOWN and unigram[word[token]] < _RARE)
        token = parent[token]
    return rare >= _STRANGE_SHARE * words if unknowns else 1 < words == rare
