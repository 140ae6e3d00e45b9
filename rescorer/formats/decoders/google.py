"""Google Speech-to-Text v1 and v2. Only the first alternative has a confidence, so rank serves."""

from collections.abc import Iterator, Sequence

from rescorer.errors import InputError
from rescorer.formats.decoders.common import (
    Fields,
    Output,
    Utterance,
    as_records,
    documents,
    nothing_heard,
    ranked,
    read_score,
)
from rescorer.formats.decoders.turns import commonest, timed_word, turns, voice
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Duration(Output):
    seconds: float = 0
    nanos: float = 0


_Time = _Duration | str | float | None


class _Word(Output):
    word: str
    start_time: _Time = None  # v1
    end_time: _Time = None
    start_offset: _Time = None  # v2
    end_offset: _Time = None
    confidence: float = 0  # protobuf writes 0 and "" for what is not set
    speaker_tag: int = 0
    speaker_label: str = ""


class _Alternative(Output):
    transcript: str = ""
    words: tuple[_Word, ...] = ()


class _Result(Output):
    alternatives: tuple[_Alternative, ...] = ()
    channel_tag: Name | None = None
    is_final: bool | None = None
    stability: float = 0  # set on a stream's interim results only
    result_end_time: _Time = None
    result_end_offset: _Time = None
    language_code: str = ""

    @property
    def is_interim(self) -> bool:
        return self.is_final is False or bool(self.stability and not self.is_final)


class _Status(Output):
    code: Name | None = None


class _Response(Output):
    results: "list[_Result] | dict[str, _Response] | None" = None  # by file, for a v2 batch
    inline_result: "_Response | None" = None
    transcript: "_Response | None" = None
    error: _Status | None = None
    name: str | None = None  # of a long-running operation
    response: "_Response | None" = None
    total_billed_time: _Time = None
    metadata: dict | None = None
    speech_event_type: Name | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, document in documents(source, _Response):
        response = _unwrapped(document, place)
        results = response.results if isinstance(response.results, list) else []
        streamed = response.speech_event_type is not None or any(
            result.is_final or result.is_interim for result in results
        )
        billed = response.total_billed_time is not None or response.metadata
        if response is document and response.results is None and not (streamed or billed):
            raise InputError(f"{place}: not Google's output: it has no `results`")
        finals = _finals([result for result in results if not result.is_interim], place)
        for fields in finals or ([] if streamed else [nothing_heard()]):
            yield place, fields
        # A stream's interim results are the steady and the unsteady part of one text.
        interim = [it for result in results if result.is_interim for it in result.alternatives[:1]]
        if interim:
            text = "".join(one.transcript for one in interim).strip()
            speaker = results[-1].channel_tag or None
            yield place, {"hypotheses": [{"text": text}], "speaker": speaker, "partial": True}


def _unwrapped(response: _Response, place: str) -> _Response:
    """The part that holds the results, in an operation or a batch."""
    if response.error and response.error.code:
        raise InputError(f"{place}: Google sent an error, with code {response.error.code!s:.40}")
    if response.name and not response.response and response.results is None:
        raise InputError(f"{place}: no transcript in this file: the operation had not finished")
    inner = response.response or response.inline_result or response.transcript
    if isinstance(response.results, dict):
        if len(response.results) > 1:
            raise InputError(f"{place}: this batch has several recordings; save each apart")
        inner = next(iter(response.results.values()), _Response())
        if not (inner.inline_result or inner.transcript or (inner.error and inner.error.code)):
            raise InputError(
                f"{place}: no transcript in this file: the batch wrote it to Cloud Storage"
            )
    return _unwrapped(inner, place) if inner else response


def _finals(results: list[_Result], place: str) -> list[Fields]:
    # With diarization, the last result repeats every word, and only there do they have speakers.
    speakers = {
        (word.word, *_times(word, place)): word.speaker_label or word.speaker_tag
        for result in results
        for one in result.alternatives[:1]
        for word in one.words
        if word.speaker_label or word.speaker_tag
    }
    several = len({result.channel_tag for result in results}) > 1
    timed: list[tuple[float, Fields]] = []
    for result in results:
        if not any(one.transcript.strip() for one in result.alternatives):
            continue
        hypotheses = ranked([_hypothesis(one, place) for one in result.alternatives])
        words = hypotheses[0]["words"] or []
        who = [speakers.get((word["word"], word["start"], word["end"])) for word in words]
        channel = result.channel_tag or None if several or not any(who) else None
        offset, speaker = words[0]["start"] if words else None, voice(channel, commonest(who))
        found: list[Fields] = [{"hypotheses": hypotheses, "offset": offset, "speaker": speaker}]
        if len(hypotheses) == 1 and len(set(who)) > 1:
            found = turns(hypotheses[0]["text"], words, who, channel)
        end = _seconds(result.result_end_time or result.result_end_offset, place)
        for fields in found:
            fields["language"] = result.language_code or None
            timed.append((fields["offset"] if words else end, fields))
    if several:  # each channel's results come together
        timed.sort(key=lambda pair: pair[0])
    return [fields for _, fields in timed]


def _hypothesis(alternative: _Alternative, place: str) -> Fields:
    text = alternative.transcript.strip()
    words = [
        timed_word(word.word, *_times(word, place), word.confidence or None)
        for word in _own_words(alternative.words, text)
    ]
    known = any(word["end"] for word in words)
    return {"text": text, "words": words if known else None}


def _own_words(listed: Sequence[_Word], text: str) -> Sequence[_Word]:
    """Without those of earlier results, which diarization lists again."""
    if " " in text or text.isascii():
        return listed[max(0, len(listed) - len(text.split())) :]
    return listed


def _times(word: _Word, place: str) -> tuple[float, float]:
    start, end = word.start_time or word.start_offset, word.end_time or word.end_offset
    return _seconds(start, place), _seconds(end, place)


def _seconds(time: _Time, place: str) -> float:
    if isinstance(time, _Duration):
        return round(time.seconds + time.nanos / 1e9, 6)
    if isinstance(time, str):
        return read_score(time.removesuffix("s"), place)
    return time or 0.0  # protobuf leaves out a zero
