"""Records of several recognizers: making them from each one's own output, and picking some out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from rescorer.errors import InputError
from rescorer.formats.recordings import by_recording, joined, plain_name
from rescorer.records import Hypothesis, Record
from rescorer.text.normalisation import normalise

_LOOK_AHEAD = 1_000  # records, within which a source that was asked for must turn up
_SHARE_OF_BEST = 0.4  # of the pairs of words that any matching has in common
_LEAST_IN_COMMON, _ENOUGH_PAIRS = 0.05, 50
_MOST_NAMED = 10

Recordings = dict[str, list[Record]]


def only_sources(records: Iterable[Record], names: Sequence[str]) -> Iterator[Record]:
    """With those recognizers' hypotheses alone. Where a record has none, they heard nothing."""
    seen: dict[str | None, None] = {}
    waiting: list[Record] = []
    for record in records:
        if record.hypotheses:
            seen |= dict.fromkeys(one.source for one in record.hypotheses)
            kept = [one for one in record.hypotheses if one.source in names]
            record = replace(record, hypotheses=kept or [Hypothesis("", source=names[0])])
        waiting.append(record)
        if not seen or seen.keys() >= set(names):
            yield from waiting
            waiting.clear()
        elif len(waiting) == _LOOK_AHEAD:
            break
    if missing := [name for name in names if name not in seen]:
        found = ", ".join(list(filter(None, seen))[:_MOST_NAMED])
        hint = f"there are {found}" if found else "none has a `source`"
        raise InputError(f"no hypothesis has the source {missing[0]!r}; {hint}")


def side_by_side(outputs: Mapping[str, Iterable[Record]], may_be_one: bool) -> list[Record]:
    """One record for each utterance or recording, with every recognizer's hypotheses.

    They are matched by the finest names under which their words agree: ids or file names, those
    up to the first dot, or conversations. If `may_be_one`, each output may be a single recording.
    """
    named = {
        source: by_recording(one for one in records if not one.partial)
        for source, records in outputs.items()
    }
    keys: list[Callable[[str, Record], str]] = [
        lambda name, _: name,
        lambda name, _: plain_name(name),
        lambda name, record: plain_name(str(record.conversation or name)),
        lambda name, record: "",
    ]
    groupings = [{source: _regrouped(own, key) for source, own in named.items()} for key in keys]
    shared = [_pairs_in_common(grouping) for grouping in groupings]
    level = next(at for at, count in enumerate(shared) if count >= _SHARE_OF_BEST * max(shared))
    while level < len(keys) - 1 and not _all_meet(groupings[level]):
        level += 1
    if level == len(keys) - 1 and not may_be_one:
        examples = (f"{source} has {next(iter(own))!r}" for source, own in named.items() if own)
        raise InputError(f"the same recording needs the same name in each: {', '.join(examples)}")
    grouping = groupings[level]
    names = dict.fromkeys(name for own in grouping.values() for name in own)
    return [_together(name, {at: own.get(name) for at, own in grouping.items()}) for name in names]


def _regrouped(recordings: Recordings, key: Callable[[str, Record], str]) -> Recordings:
    regrouped: Recordings = defaultdict(list)
    for name, records in recordings.items():
        regrouped[key(name, records[0])] += records
    return dict(regrouped)


def _all_meet(grouping: Mapping[str, Recordings]) -> bool:
    """Whether each output shares a name with another. An empty one has no say."""
    outputs = list(filter(None, grouping.values()))
    holders = Counter(name for own in outputs for name in own)
    return len(outputs) < 2 or all(any(holders[name] > 1 for name in own) for own in outputs)


def _pairs_in_common(grouping: Mapping[str, Recordings]) -> int:
    names = {name for own in grouping.values() for name in own}
    total = 0
    for name in names:
        pairs = [_word_pairs(own.get(name, ())) for own in grouping.values()]
        total += sum(map(len, pairs)) - len(set().union(*pairs))
    return total


def _word_pairs(records: Sequence[Record]) -> set[tuple[str, str]]:
    texts = (record.hypotheses[0].text for record in records if record.hypotheses)
    return {pair for text in texts for pair in pairwise(normalise(text).split())}


def _together(name: str, heard: Mapping[str, list[Record] | None]) -> Record:
    wholes = {source: joined(records) for source, records in heard.items() if records}
    hypotheses = [one for source, whole in wholes.items() for one in _own_list(whole, source)]
    warnings = [warning for whole in wholes.values() for warning in whole.warnings]
    warnings += [f"{source} has no transcript of it" for source in heard if source not in wholes]
    pairs = {source: _word_pairs([whole]) for source, whole in wholes.items()}
    for source, own in pairs.items():
        others = set().union(*(some for other, some in pairs.items() if other != source))
        fewer = min(len(own), len(others))
        if fewer >= _ENOUGH_PAIRS and len(own & others) < _LEAST_IN_COMMON * fewer:
            warnings.append(f"{source} shares hardly a word with the rest; is it the same audio?")
        elif not own and len(others) >= _ENOUGH_PAIRS:
            warnings.append(f"the transcript from {source} is empty, or nearly")
    first = next(iter(wholes.values()))
    return replace(
        first,
        id=name or None,
        hypotheses=hypotheses,
        lattice=None,
        scale=None,
        ordered=False,
        text=first.text if len(next(filter(None, heard.values()))) == 1 else None,
        language=next(filter(None, (whole.language for whole in wholes.values())), None),
        warnings=list(dict.fromkeys(warnings)),
    )


def _own_list(record: Record, source: str) -> list[Hypothesis]:
    """The record's `scale` and `ordered` go into its scores, since each source has its own."""
    scale = record.scale or 1.0

    def scaled(score: float | None) -> float | None:
        return None if score is None or record.ordered else scale * score

    return [
        replace(one, source=source, score=scaled(one.score), acoustic=scaled(one.acoustic))
        for one in record.hypotheses or [Hypothesis("")]
    ]
