"""Grouping regions into areas, so that one split can weigh many sensors.

A split on one region hears one sensor, which may well be quiet while its neighbours are active.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage

_MOST_REGIONS = 2000  # the busiest; clustering takes memory in the square of this
_MOST_AREAS = 128
_DIMENSIONS = 64
_HALF_BELIEVED = 20  # words heard in a region


def find_areas(active: sparse.csr_array, words: sparse.csr_array) -> list[list[int]]:
    """Nested groups of regions in which the same words are said, from halves of the house down.

    `active` is [records, regions] and `words` is [records, words]. Regions that are active
    together hear the same records, so neighbours end up together too.
    """
    heard = (active.T @ words).toarray()
    sizes = heard.sum(axis=1)
    regions = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_REGIONS)]
    if len(regions) < 3:
        return []
    heard, sizes = heard[regions], sizes[regions, None]
    usual = heard.sum(axis=0) / sizes.sum()
    surplus = (heard - sizes * usual) / (sizes + _HALF_BELIEVED) / np.sqrt(usual + 1e-9)
    directions, strengths, _ = np.linalg.svd(surplus, full_matrices=False)
    groups = [[region] for region in regions.tolist()]
    for one, other, *_ in linkage((directions * strengths)[:, :_DIMENSIONS], "ward").astype(int):
        groups.append(groups[one] + groups[other])
    last_formed = groups[-1 - _MOST_AREAS : -1]  # the very last is the whole
    return [sorted(group) for group in last_formed if len(group) > 1]
