"""Which language an n-gram is for."""

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.text.language_tags import claimed, primary
from rescorer.tokens import UNKNOWN

_ENGLISH_WORDS = ["the", "and", "of", "you", "that", "with", "it", "this", "is", "what"]
_LEAST_ENGLISH_SHARE = 0.03  # of all probability; in running English these words have 0.15


def model_language(vocabulary: Vocabulary, unigram: np.ndarray) -> str | None:
    """The language of its training text. For another tool's model: English, or not known."""
    if vocabulary.language:
        return primary(vocabulary.language)
    words = vocabulary.ids(keys_of(_ENGLISH_WORDS))
    return "en" if unigram[words[words != UNKNOWN]].sum() >= _LEAST_ENGLISH_SHARE else None


def is_another(language: str | None, tag: str | None) -> bool:
    """Whether a record's `tag` is known not to be a model's `language`."""
    if not (tag := claimed(tag)) or not language:
        return False
    spoken = primary(tag)
    if "en" in (language, spoken):
        return language != spoken
    return len(language) == len(spoken) == 2 and language != spoken  # `cmn` may be `zh`
