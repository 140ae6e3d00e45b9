"""Writing a phrase that was heard right in the glossary's own capitals."""

from collections.abc import Iterator

from rescorer.glossary import Glossary
from rescorer.glossary.rarity import RARE, UNCOMMON, UNHEARD
from rescorer.glossary.terms import Origin, Terms
from rescorer.proposals.candidates import Candidates, Edit
from rescorer.proposals.respelling.heard import is_in_one_case
from rescorer.records import Record
from rescorer.text.spans import Span, word_spans
from rescorer.tokens import Sentences

_MOST_CANDIDATES, _MOST_SPELLINGS = 20, 100


def recasings(
    candidates: Candidates, glossary: Glossary, record: Record, english: bool
) -> Iterator[tuple[int, Edit]]:
    """Each with the one of the decoder's candidates that it changes."""
    keys, bounds = candidates.sentences
    sentences, offered = Sentences(keys, bounds[: _MOST_CANDIDATES + 1]), ""
    spans: dict[int, list[Span]] = {}
    spellings = (record.hypotheses or [])[:_MOST_SPELLINGS]
    for terms in glossary.lists:
        for at, start, stop, form, inflected in terms.exact.find(sentences).tolist():
            if terms.written[form].islower() or terms.boosts[form] < 0:
                continue
            offered = offered or "\n".join(one.text for one in spellings)
            term, text = terms.as_written(form), candidates.hypotheses[at].text
            if not _is_meant(terms, form, not is_in_one_case(offered), english):
                continue
            if at not in spans:
                spans[at] = word_spans(text)
            written = text[spans[at][start].start : spans[at][stop - 1].end]
            ending = written[len(term) :] if inflected else ""
            if written.startswith(term) or written.lower() != (term + ending).lower():
                continue
            is_offered = len(spellings) > 1 and offered.count(term) > text.count(term)
            has_capitals = not (written[1:].islower() or text.isupper())
            if _is_meant(terms, form, is_offered or has_capitals, english):
                yield at, Edit(start, stop, term + ending.lower(), f"is written “{term}”")


def _is_meant(terms: Terms, form: int, taken_for_name: bool, english: bool) -> bool:
    """Whether these words are the name, and no ordinary words: slack is not always Slack."""
    rarest = terms.rarest.item(form)
    if taken_for_name and terms.origin == Origin.LISTED:
        return rarest < UNCOMMON
    if " " in terms.normal[form]:
        return rarest < RARE
    return english and rarest <= UNHEARD and terms.origin == Origin.LISTED
