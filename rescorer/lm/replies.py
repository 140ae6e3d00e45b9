"""What usually answers a prompt.

Training prompts are clustered by their words and word pairs. A new prompt brings up the replies
to its nearest cluster, as if they had just been heard.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner
from rescorer.kernels.hashing import ABSENT, get, index_keys
from rescorer.lm.cache import cache_mixtures
from rescorer.lm.part import Moment, Part, Prediction, prompt_keys
from rescorer.lm.state import CERTAIN, HEARD
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

_LEAST_PROMPTS, _MOST_PROMPTS = 50, 50_000
_PROMPTS_A_CLUSTER, _MOST_CLUSTERS = 500, 128
_LEAST_CUE_COUNT, _MOST_CUES = 3, 5_000
_MOST_REPLY_WORDS = 4_000  # in each cluster


@dataclass(frozen=True, kw_only=True)
class Replies(Part):
    name: ClassVar[str] = "replies"
    quick_to_fit: ClassVar[bool] = True

    cues: np.ndarray  # table from a word or pair to its row of `centres`
    centres: np.ndarray  # float32 [cues, clusters], each cluster of length 1
    replies: np.ndarray  # HEARD rows; cluster c has `bounds[c]:bounds[c + 1]`
    bounds: np.ndarray

    @classmethod
    def fit(cls, job: "Fitting") -> "Replies | None":
        prompted = [index for index, record in enumerate(job.train.records) if record.prompt]
        if "memory" not in job.contexts or len(prompted) < _LEAST_PROMPTS:
            return None
        chosen = np.random.default_rng(0).permutation(prompted)[:_MOST_PROMPTS]
        prompts = (prompt_keys(job.train.records[index], job.ngram) for index in chosen)
        cues = [np.unique(_cues(keys)) for keys in prompts]
        distinct, counts = np.unique(np.concatenate(cues), return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CUES]
        kept = distinct[commonest[counts[commonest] >= _LEAST_CUE_COUNT]]
        if not len(kept):
            return None
        table = index_keys(kept, np.arange(len(kept)))
        row_of = {cue: row for row, cue in enumerate(kept.tolist())}
        rows = [tuple(row_of[cue] for cue in one.tolist() if cue in row_of) for one in cues]
        centres = _cluster(rows, len(kept))

        nearest = np.array([_likeness(table, centres, one).argmax() for one in cues])
        groups = []
        for cluster in range(centres.shape[1]):
            spans = job.train.bounds[chosen[nearest == cluster, None] + [0, 1]]
            spans = spans[np.diff(spans)[:, 0].cumsum() <= _MOST_REPLY_WORDS]
            groups.append([key for begin, end in spans for key in job.train.tokens.key[begin:end]])
        replies = np.zeros(sum(map(len, groups)), HEARD)
        replies["key"], replies["weight"] = [key for group in groups for key in group], CERTAIN
        bounds = np.cumsum([0, *map(len, groups)])
        return cls(cues=table, centres=centres, replies=replies, bounds=bounds)

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        if not moment.record.prompt:
            return None
        likeness = _likeness(self.cues, self.centres, _cues(moment.prompt_keys))
        cluster = likeness.argmax()
        replies = self.replies[self.bounds[cluster] : self.bounds[cluster + 1]]
        if likeness[cluster] <= 0 or not len(replies):
            return None
        return Prediction(cache_mixtures(self.name, replies, tokens, 3, inf), ("prompt",))

    @property
    def reads(self) -> Sequence[str]:
        return ("prompt",)

    @property
    def span(self) -> int:
        return 2


def _cluster(rows: list[tuple[int, ...]], cue_count: int) -> np.ndarray:
    from scipy.sparse import csr_array
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    bounds = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    held = (np.ones(bounds[-1]), np.fromiter(chain(*rows), np.int32), bounds)
    vectors = normalize(csr_array(held, shape=(len(rows), cue_count)))
    count = min(max(len(rows) // _PROMPTS_A_CLUSTER, 4), _MOST_CLUSTERS, len(set(rows)))
    centres = KMeans(count, n_init=2, random_state=0).fit(vectors).cluster_centers_
    return np.ascontiguousarray(normalize(centres).T, np.float32)


def _cues(keys: np.ndarray) -> np.ndarray:
    """The words and word pairs."""
    cues = np.empty(2 * len(keys), np.int64)
    _fill_cues(keys, cues)
    return cues


def _likeness(table: np.ndarray, centres: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """To each cluster. A cue counts once, however often it comes."""
    likeness = np.zeros(centres.shape[1], np.float32)
    _add_centres(table, centres, cues, np.zeros(len(centres), bool), likeness)
    return likeness


@inner
def _fill_cues(keys: np.ndarray, cues: np.ndarray) -> None:
    for index in range(len(keys)):
        cues[2 * index] = keys[index]
        cues[2 * index + 1] = combine(keys[index - 1] if index else 1, keys[index])


@inner
def _add_centres(
    table: np.ndarray, centres: np.ndarray, cues: np.ndarray, added: np.ndarray, sums: np.ndarray
) -> None:
    for index in range(len(cues)):
        row = get(table, cues[index])
        if row != ABSENT and not added[row]:
            added[row] = True
            for cluster in range(len(sums)):
                sums[cluster] += centres[row, cluster]
