"""The language in which a corpus's numbers are said."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.ngram.files.converted import general_english
from rescorer.records import Record
from rescorer.text.language_tags import claimed
from rescorer.text.normalisation import normalise
from rescorer.text.scripts import has_unspaced, unspaced_language
from rescorer.tokens import UNKNOWN

_COMMON_ENGLISH = frozenset(("the", "and", "you", "that", "it", "this", "with", "what", "please"))
_KNOWN_KINDS, _KNOWN = 0.6, 0.75  # shares of the distinct words, and of all, that English has


def language_of(sample: Sequence[Record]) -> str | None:
    """The commonest tag, else what the words show. "und" is any other: its numerals stay."""
    if tags := Counter(record.language for record in sample if claimed(record.language)):
        return tags.most_common(1)[0][0]
    text = normalise(" ".join(record.reference or "" for record in sample)[:30_000])
    words = text.split()
    if 2 * sum(map(has_unspaced, words)) > len(words):
        return unspaced_language(text)
    if 20 * sum(map(_COMMON_ENGLISH.__contains__, words)) > len(words):
        return "en"
    if not any(word.lstrip("$€£-")[:1].isdecimal() for word in words):
        return None  # not worth loading a model to find out
    counts = Counter(word for word in words if len(word) > 2 and not any(map(str.isdecimal, word)))
    known = general_english().ngram.vocabulary.ids(keys_of(list(counts))) != UNKNOWN
    times = np.array(list(counts.values()))
    is_english = known.sum() >= _KNOWN_KINDS * len(known) or known @ times >= _KNOWN * times.sum()
    return "en" if is_english else "und"
