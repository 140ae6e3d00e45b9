"""First topics: documents clustered by the cosine of their tf-idf vectors."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rescorer.dbn.counting import UNLABELLED

_SHORTEST_STEM = 3
_LONGEST_ENDING = 4
_ENDINGS = 8


def lemmas(words: Sequence[str]) -> np.ndarray:
    """A number for each word, shared by words that differ only in a common ending.

    The endings are those that most often turn one of `words` into another, in any language.
    """
    known = set(words)
    cuts = range(1, _LONGEST_ENDING + 1)
    splits = [
        [
            (word[:-n], word[-n:])
            for n in cuts
            if word[:-n] in known and len(word) - n >= _SHORTEST_STEM
        ]
        for word in words
    ]
    found = Counter(ending for options in splits for _, ending in options)
    common = {ending for ending, _ in found.most_common(_ENDINGS)}
    lemma: dict[str, str] = {}
    for word, options in sorted(zip(words, splits, strict=True), key=lambda pair: len(pair[0])):
        lemma[word] = next((lemma[stem] for stem, ending in options if ending in common), word)
    return np.unique([lemma[word] for word in words], return_inverse=True)[1]


def cluster_documents(counts: sparse.csr_array, topics: int) -> np.ndarray:
    """A topic for each row of [documents, lemmas] counts.

    Only the half of a cluster that is closer to its centre is labelled.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and only trains

    vectors = _unit_tf_idf(counts)
    cosine = (vectors @ vectors.T).toarray()
    # Between unit vectors, squared distance is 2 - 2 cos. Ward's rule keeps clusters even.
    distance = np.sqrt(np.maximum(2 - 2 * cosine[np.triu_indices(len(cosine), 1)], 0))
    cluster = fcluster(linkage(distance, "ward"), topics, "maxclust")
    labels = np.full(len(cosine), UNLABELLED, np.int32)
    for topic, name in enumerate(np.unique(cluster)):
        members = np.flatnonzero(cluster == name)
        closest_first = members[np.argsort(-cosine[np.ix_(members, members)].sum(axis=1))]
        labels[closest_first[: (len(members) + 1) // 2]] = topic
    return labels


def _unit_tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    vectors = counts.astype(float)
    documents_with = np.bincount(vectors.indices)[vectors.indices]
    vectors.data = (1 + np.log(vectors.data)) * np.log(counts.shape[0] / documents_with)
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ vectors
