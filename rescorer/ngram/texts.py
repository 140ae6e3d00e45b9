"""What an n-gram alone thinks of whole texts, finished or not."""

import numpy as np

from rescorer.ngram.prefix_tree import path_sums, prefix_tree
from rescorer.ngram.sentences import sentence_logprobs
from rescorer.ngram.tables import Tables
from rescorer.tokens import Sentences


def text_logprobs(tables: Tables, sentences: Sentences, ended: bool) -> np.ndarray:
    """With the sentence end only if they have `ended`."""
    if ended:
        return sentence_logprobs(tables, *sentences)
    tokens, leaves = prefix_tree(tables, *sentences)
    return path_sums(tokens.logprob, tokens.parent, leaves) - tokens.logprob[leaves]
