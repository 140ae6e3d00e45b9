"""A pair: a stretch of heard words, a term that sounds like it, and what the judge is told."""

import numpy as np

# In the order of the judge's columns. With 1 or -1, more of it may only raise or only lower the
# odds. "Heard" and "term" are the words in which the two sides differ.
EVIDENCE = {
    "by_sound": -1,  # this and the next are edit distances
    "by_letter": -1,
    "cost": -1,  # both, for each phone
    "differing_cost": -1,  # both, for each phone of the differing words
    "term_phones": 1,
    "shared_phones": 1,
    "extra_phones": 0,  # heard beyond the term's
    "heard_words": 0,
    "term_words": 0,
    "common_beginning": 0,  # this and the next are shares of the letters
    "common_end": 0,
    "lead": 1,  # in cost, over the stretch's other term
    "lead_over_others": 1,  # over other terms for overlapping stretches
    "lead_over_itself": 1,  # over this term for overlapping stretches
    "log_size": -1,  # of the list
    "is_part": -1,  # the term is one word of a listed name
    "from_document": -1,
    "term_times": 1,  # that the term is in the text
    "heard_times": 0,  # that the rarest heard word is
    "list_in_text": 1,  # the share of the list that is
    "heard_listed": -1,  # the share of the heard words that are listed
    "case": 1,  # 1 with a capital, -1 without one, 0 where case says nothing
    "has_pause": -1,
    # The rest are 0 for other languages than English.
    "fit": -1,  # the log probability of the heard words in their context
    "gain": 1,  # in the text's log probability, with the term in their place
    "rarest_heard": -1,  # this and the next two are commonness
    "commonest_heard": 0,
    "rarest_of_term": 0,
    "heard_is_unknown": 1,  # a heard word is in no dictionary
    "term_is_known": 0,
    "rare_words_listed": 1,  # the log odds that the text's other rare words are listed
    "heard_in_print": -1,  # this and the next are the rarest word's frequency in written English
    "term_in_print": 0,
}

# The stretch is the words [start, stop). The two sides share `head` words at the start and `tail`
# at the end. `saying` and `given` are the saying's `number` and `given`; see glossary/near.py.
_PLACE = ("start", "stop", "head", "tail", "keeps_ending", "form", "saying", "given")
PAIR = np.dtype([*((name, "f4") for name in EVIDENCE), *((name, "i4") for name in _PLACE)])


def as_rows(pairs: np.ndarray) -> np.ndarray:
    """The same memory as float32 rows. Only the first columns, the evidence, mean anything."""
    return np.ndarray((len(pairs), PAIR.itemsize // 4), np.float32, pairs)
