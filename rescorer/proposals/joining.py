"""From proposals to candidates: joining independent edits, and merging equal texts."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from rescorer.features.keys import Sentences, encode
from rescorer.proposals.candidates import Candidates, Edit, Lead, Proposal
from rescorer.proposals.editing import Editor


def with_proposals(candidates: Candidates, proposals: Sequence[Proposal]) -> Candidates:
    """The decoder's `candidates`, followed by each new text that the proposals make.

    A proposal with no odds makes a text of its own. Those with odds make one text of their
    source, and one of each such text, with the best edits that fit.
    """
    plain = [proposal for proposal in proposals if proposal.odds is None]
    judged = defaultdict(list)
    for proposal in proposals:
        if proposal.odds is not None and proposal.odds > 0:
            judged[proposal.source].append(proposal)
    count = len(candidates.hypotheses)
    offered, leads = list(plain), []
    if judged:
        unedited = [(source, Proposal(source, (), "")) for source in judged]
        for at, base in [*unedited, *enumerate(plain, count)]:
            free = [one for one in judged.get(base.source, ()) if _apart(one.edits, base.edits)]
            if chosen := best_together(free):
                leads.append(Lead(count + len(offered), at, sum(one.odds or 0 for one in chosen)))
                offered.append(_joined(base, chosen))
    return _added(candidates, offered, leads) if offered else candidates


def best_together(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Those that do not overlap and have the highest odds in all, in the order of the text."""
    by_end = sorted(proposals, key=lambda proposal: _reach(proposal.edits)[1])
    ends = [_reach(proposal.edits)[1] for proposal in by_end]
    best, earlier = [0.0], []  # best[n]: from the first n; earlier[i]: how many end before i
    for at, proposal in enumerate(by_end):
        earlier.append(bisect_right(ends, _reach(proposal.edits)[0], 0, at))
        best.append(max(best[-1], best[earlier[-1]] + (proposal.odds or 0)))
    chosen, count = [], len(by_end)
    while count:
        if best[count] > best[count - 1]:
            chosen.append(by_end[count - 1])
            count = earlier[count - 1]
        else:
            count -= 1
    return chosen[::-1]


def _reach(edits: Sequence[Edit]) -> tuple[float, float]:
    """An insertion takes up room on both sides, so that nothing else is put beside it."""
    first, last = edits[0], edits[-1]
    return first.start - (first.start == first.stop) / 2, last.stop + (last.start == last.stop) / 2


def _apart(first: Sequence[Edit], second: Sequence[Edit]) -> bool:
    (start, stop), others = _reach(first), (_reach([edit]) for edit in second)
    return all(stop <= begin or end <= start for begin, end in others)


def _joined(base: Proposal, judged: list[Proposal]) -> Proposal:
    edits = tuple(sorted([*base.edits, *(edit for one in judged for edit in one.edits)]))
    if base.edits:
        return base._replace(edits=edits)
    surest = max(judged, key=lambda proposal: proposal.odds or 0)
    return Proposal(base.source, edits, surest.origin, (), sum(one.odds or 0 for one in judged))


def _added(candidates: Candidates, offered: list[Proposal], leads: list[Lead]) -> Candidates:
    editor = cache(lambda source: Editor(candidates.hypotheses[source]))
    edited = [editor(proposal.source).edited(proposal.edits) for proposal in offered]
    keys, bounds = encode([hypothesis.text for hypothesis, _ in edited])
    count = len(candidates.hypotheses)
    place_of = {candidates.keys_of(at).tobytes(): at for at in range(count)}
    places, kept, texts = list(range(count)), list[int](), [candidates.sentences.keys]
    for index, (begin, end) in enumerate(zip(bounds.tolist(), bounds[1:].tolist(), strict=False)):
        places.append(place_of.setdefault(keys[begin:end].tobytes(), count + len(kept)))
        if places[-1] == count + len(kept):
            kept.append(index)
            texts.append(keys[begin:end])
    hypotheses, recased = list(candidates.hypotheses), {}
    for proposal, place, (new, changes) in zip(offered, places[count:], edited, strict=True):
        if place == proposal.source and proposal.odds is not None:  # only capitals have changed
            written = {"text": new.text, "display": new.display, "words": new.words}
            hypotheses[place], recased[place] = replace(hypotheses[place], **written), changes
    old_bounds = candidates.sentences.bounds
    new_bounds = old_bounds[-1] + np.cumsum([len(text) for text in texts[1:]], dtype=np.int64)
    sources = [*range(count), *(offered[index].source for index in kept)]
    unjudged = set(places[: len(places) - len(leads)])
    return candidates._replace(
        recased=recased,
        hypotheses=hypotheses + [edited[index][0] for index in kept],
        sentences=Sentences(np.concatenate(texts), np.append(old_bounds, new_bounds)),
        scores={name: column[sources] for name, column in candidates.scores.items()},
        proposals=[offered[index] for index in kept],
        changes=[edited[index][1] for index in kept],
        leads=[
            Lead(places[at], places[over], odds, places[at] in unjudged)
            for at, over, odds, _ in leads
            if places[at] != places[over]
        ],
    )
