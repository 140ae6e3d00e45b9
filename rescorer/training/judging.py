"""Candidates against their reference, with errors counted as the user will count them."""

from rescorer.errors import located
from rescorer.features.keys import split_keys
from rescorer.lm.corpus import reference_of
from rescorer.proposals.candidates import Candidates
from rescorer.records import Record
from rescorer.text.alignment import distances
from rescorer.text.normalisation import join_lines
from rescorer.text.styles import Style, in_style
from rescorer.tokens import Sentences
from rescorer.training.weight_fit import Judged


def judged_in(style: Style, record: Record, candidates: Candidates) -> Judged:
    judged = Judged.of(record, candidates)
    if style == "standard":
        return judged
    texts = [reference_of(record), *(one.shown for one in candidates.hypotheses)]
    with located(record.read_from):
        keys, bounds = split_keys(join_lines(in_style(texts, style, record.language)), len(texts))
    words = int(bounds[1])
    errors = distances(keys[:words], Sentences(keys[words:], bounds[1:] - words))
    return judged._replace(errors=errors, words=words)
