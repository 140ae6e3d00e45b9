"""From proposals to candidates: joining independent edits, and merging equal texts."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec.structs import replace

from rescorer.features.keys import encode
from rescorer.proposals.candidates import Candidates, Edit, Lead, Proposal
from rescorer.proposals.editing import Editor
from rescorer.tokens import Sentences


def with_proposals(candidates: Candidates, proposals: Sequence[Proposal]) -> Candidates:
    """The decoder's `candidates`, followed by each new text that the proposals make.

    A proposal with no odds makes a text of its own. Those with odds make one text of their
    source, and one of each such text, with the best edits that fit.
    """
    count = len(candidates.hypotheses)
    offered, leads = _offers(proposals, count)
    if not offered:
        return candidates
    sources = {proposal.source for proposal in offered}
    editors = {source: Editor(candidates.hypotheses[source]) for source in sources}
    edited = [editors[proposal.source].edited(proposal.edits) for proposal in offered]
    sentences, places = _merged(candidates.sentences, encode([new.text for new, _ in edited]))

    hypotheses, kept, changes = list(candidates.hypotheses), [], {}
    for proposal, place, (new, made) in zip(offered, places[count:], edited, strict=True):
        if place == len(hypotheses):
            hypotheses.append(new)
            kept.append(proposal)
            changes[place] = made
        elif place == proposal.source and proposal.odds is not None:  # only capitals have changed
            written = {"text": new.text, "display": new.display, "words": new.words}
            hypotheses[place], changes[place] = replace(hypotheses[place], **written), made
    scored_as = np.array([*range(count), *[proposal.source for proposal in kept]])
    unjudged = places[: len(places) - len(leads)]
    return candidates._replace(
        hypotheses=hypotheses,
        sentences=sentences,
        scores={name: column[scored_as] for name, column in candidates.scores.items()},
        proposals=kept,
        changes=changes,
        leads=[
            Lead(places[at], places[over], odds, places[at] in unjudged)
            for at, over, odds, _ in leads
            if places[at] != places[over]
        ],
    )


def _offers(proposals: Sequence[Proposal], count: int) -> tuple[list[Proposal], list[Lead]]:
    """One proposal for each text to make, and a lead for each of the last, which have judged
    edits. Leads number these texts from `count`, after the decoder's."""
    offered, judged, leads = [], defaultdict(list), []
    for proposal in proposals:
        if proposal.odds is None:
            offered.append(proposal)
        elif proposal.odds > 0:
            judged[proposal.source].append(proposal)
    unedited = [(source, Proposal(source, (), "")) for source in judged]
    for at, base in [*unedited, *enumerate(offered, count)] if judged else ():
        free = [one for one in judged.get(base.source, ()) if _apart(one.edits, base.edits)]
        if chosen := _best_together(free):
            odds = sum(map(_odds, chosen))
            edits = tuple(sorted([*base.edits, *(edit for one in chosen for edit in one.edits)]))
            leads.append(Lead(count + len(offered), at, odds))
            if not base.edits:
                base = base._replace(origin=max(chosen, key=_odds).origin, odds=odds)
            offered.append(base._replace(edits=edits))
    return offered, leads


def _best_together(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Those that do not overlap and have the highest odds in all, in the order of the text."""
    by_end = sorted(proposals, key=lambda proposal: _reach(proposal.edits)[1])
    ends = [_reach(proposal.edits)[1] for proposal in by_end]
    best, earlier = [0.0], []  # best[n]: from the first n; earlier[i]: how many end before i
    for at, proposal in enumerate(by_end):
        earlier.append(bisect_right(ends, _reach(proposal.edits)[0], 0, at))
        best.append(max(best[-1], best[earlier[-1]] + _odds(proposal)))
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


def _odds(proposal: Proposal) -> float:
    return proposal.odds or 0.0


def _merged(old: Sentences, new: Sentences) -> tuple[Sentences, list[int]]:
    """The `old`, and the `new` that differ from all before; and where each of both now stands."""
    texts, offered = _as_bytes(old), _as_bytes(new)
    place_of, places = {text: at for at, text in enumerate(texts)}, list(range(len(texts)))
    for text in offered:
        places.append(place_of.setdefault(text, len(texts)))
        if places[-1] == len(texts):
            texts.append(text)
    bounds = np.array([0, *accumulate(map(len, texts))]) // old.keys.itemsize
    return Sentences(np.frombuffer(bytearray().join(texts), np.int64), bounds), places


def _as_bytes(sentences: Sentences) -> list[bytes]:
    keys, bounds = sentences.keys.tobytes(), sentences.bounds * sentences.keys.itemsize
    return [keys[begin:end] for begin, end in pairwise(bounds.tolist())]
