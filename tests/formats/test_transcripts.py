"""The readers of single transcripts, on synthetic files in their makers' layouts."""

import io
import json
import sys

import pytest

from rescorer.errors import InputError
from rescorer.formats import read_body, read_records
from rescorer.formats.recognizers import side_by_side
from rescorer.formats.recordings import as_one, by_recording
from rescorer.formats.source import Trace

SAID = [("Hello,", 0.5, 1.0), ("Ann.", 1.0, 1.5), ("Hi.", 3.0, 3.5)]
WHO = [0, 0, 1]
TEXT = "Hello, Ann. Hi."


def words(spell):
    return [spell(*word, who) for word, who in zip(SAID, WHO, strict=True)]


def segments(spell, **second):
    listed = words(spell)
    return [
        {"id": 0, "start": 0.5, "end": 1.5, "text": " Hello, Ann.", "words": listed[:2]},
        {"id": 1, "start": 3.0, "end": 3.5, "text": " Hi.", "words": listed[2:], **second},
    ]


def whisper_word(word, start, end, _):
    return {"word": f" {word}", "start": start, "end": end, "probability": 0.5}


def token(text, start, end, p=0.5):
    return {"text": text, "offsets": {"from": 1000 * start, "to": 1000 * end}, "p": p}


def aws_items(word, start, end, who):
    times = {"start_time": str(start), "end_time": str(end), "speaker_label": f"spk_{who}"}
    said = {"confidence": "0.5", "content": word[:-1]}
    mark = {"type": "punctuation", "alternatives": [{"confidence": "0.0", "content": word[-1]}]}
    return [{"type": "pronunciation", "alternatives": [said], **times}, mark]


def deepgram_word(word, start, end, who):
    spelled = {"word": word[:-1].lower(), "punctuated_word": word}
    return {**spelled, "start": start, "end": end, "confidence": 0.5, "speaker": who}


def assembly_word(word, start, end, who):
    times = {"start": 1000 * start, "end": 1000 * end}
    return {"text": word, **times, "confidence": 0.5, "speaker": "AB"[who]}


CPP_TOKENS = [
    [token("[_BEG_]", 0, 0), token(" Hel", 0.5, 0.7, 0.25), token("lo", 0.7, 1, 0.75)],
    [token(",", 1, 1, 0.1), token(" Ann", 1, 1.5), token(".", 1.5, 2), token("[_TT_75]", 2, 2)],
]
TRANSCRIPTS = {
    "whisper": {"text": TEXT, "segments": segments(whisper_word), "language": "en"},
    "whisper faster": segments(whisper_word),
    "whisper faster, with tuples": segments(lambda word, start, end, _: [start, end, word, 0.5]),
    "whisper x": {
        "segments": segments(
            lambda word, start, end, _: {"word": word, "start": start, "end": end, "score": 0.5},
            speaker="SPEAKER_01",
        )
    },
    "whisper-cpp": {
        "result": {"language": "en"},
        "transcription": [
            {**token(" Hello, Ann.", 0.5, 2), "tokens": CPP_TOKENS[0] + CPP_TOKENS[1]},
            {**token(" Hi.", 3, 3.5), "tokens": [token(" Hi", 3, 3.5), token(".", 3.5, 4)]},
        ],
    },
    "deepgram": {
        "metadata": {"request_id": "1"},
        "results": {
            "channels": [{"alternatives": [{"transcript": TEXT, "words": words(deepgram_word)}]}]
        },
    },
    "assemblyai": {"id": "1", "status": "completed", "text": TEXT, "words": words(assembly_word)},
    "aws": {
        "results": {
            "transcripts": [{"transcript": TEXT}],
            "items": [item for pair in words(aws_items) for item in pair],
        }
    },
}


def read(*documents, format=None):
    texts = [one if isinstance(one, str) else json.dumps(one) for one in documents]
    return list(read_body("\n".join(texts).encode(), format))


def heard(records):
    return [(one.hypotheses[0].text, one.offset, one.speaker) for one in records]


def timed(records):
    listed = (word for one in records for word in one.hypotheses[0].words)
    return [(word.word.strip(",."), word.start, word.end, word.confidence) for word in listed]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_each_gives_the_same_turns_times_and_confidences(name, indent, tmp_path):
    (tmp_path / "call.json").write_text(json.dumps(TRANSCRIPTS[name], indent=indent))
    trace = Trace()
    first, second = records = list(read_records(tmp_path / "call.json", trace=trace))
    assert trace.format == name.split()[0]
    assert [turn[:2] for turn in heard(records)] == [("Hello, Ann.", 0.5), ("Hi.", 3)]
    assert timed(records) == [("Hello", 0.5, 1, 0.5), ("Ann", 1, 1.5, 0.5), ("Hi", 3, 3.5, 0.5)]
    assert (first.speaker != second.speaker) == (name.endswith(("x", "gram", "ai", "aws")))
    assert by_recording(records) == {"call": records}
    whole = as_one(read(TRANSCRIPTS[name]))
    assert (whole.hypotheses[0].text, timed([whole])) == (TEXT, timed(records))


def test_openai_lists_words_apart_from_segments_and_names_the_language():
    listed = words(lambda word, start, end, _: {"word": word[:-1], "start": start, "end": end})
    bare = [{"start": one["start"], "text": one["text"]} for one in segments(whisper_word)]
    verbose = {"language": "german", "duration": 4, "text": TEXT, "words": listed}
    first, second = read({**verbose, "segments": bare})
    assert (first.language, timed([second])) == ("de", [("Hi", 3, 3.5, None)])
    assert len(timed(read(verbose))) == 3
    assert heard(read({"text": TEXT, "usage": {}})) == [(TEXT, None, None)]


def test_openai_token_probabilities_become_word_confidences():
    tokens = [("Hi", 0), (",", -9), (" A", 0), ("nn", -999)]
    logprobs = [{"token": text, "logprob": logprob} for text, logprob in tokens]
    records = read({"text": "Hi, Ann", "logprobs": logprobs})
    assert timed(records) == [("Hi", None, None, 1), ("Ann", None, None, 0.5)]


def test_a_word_without_a_speaker_does_not_end_a_turn():
    listed = [deepgram_word("a.", at, at, who) for at, who in enumerate([None, 0, None, 0, 1])]
    records = read({"results": {"channels": [{"alternatives": [{"words": listed}]}]}})
    assert heard(records) == [("a. a. a. a.", 0, 0), ("a.", 4, 1)]


def test_words_without_times_or_with_times_reversed_are_kept():
    listed = '[{"word": "$5"}, {"word": "a", "start": NaN}, {"word": "b", "start": 2, "end": 1}]'
    records = read(f'{{"segments": [{{"text": "$5 a b", "words": {listed}}}]}}')
    assert timed(records) == [("$5", None, None, None), ("a", None, None, None), ("b", 2, 2, None)]


def test_a_segment_for_each_word_is_one_record():
    chunks = [{"text": f" {word}", "timestamp": [start, end]} for word, start, end in SAID]
    pieces = [token("", 0, 0.5), token(" Hel", 0.5, 0.7), token("lo,", 0.7, 1)]
    pieces += [token(f" {word}", start, end) for word, start, end in SAID[1:]]
    for document in ({"text": TEXT, "chunks": chunks}, {"transcription": pieces}):
        records = read(document)
        assert heard(records) == [(TEXT, 0.5, None)]
        assert timed(records)[0][:3] == ("Hello", 0.5, 1)


def test_whisper_cpp_tokens_may_split_a_letter():
    segment = {**token(" caf\xe9 noir", 0, 2), "tokens": [token(" caf@", 0, 1), token("#", 1, 1)]}
    segment["tokens"].append(token(" noir", 1, 2))
    body = json.dumps({"transcription": [segment]}, ensure_ascii=False).encode()
    records = list(read_body(body.replace(b"@", b"\xc3").replace(b"#", b"\xa9")))
    assert timed(records) == [("café", 0, 1, 0.5), ("noir", 1, 2, 0.5)]


def test_channels_are_cut_at_pauses_and_come_in_spoken_order():
    left, right = (
        words(lambda *word: deepgram_word(*word[:3], None)),
        deepgram_word("Yes.", 2, 2.5, None),
    )
    channels = [
        {"alternatives": [{"transcript": text, "words": listed}]}
        for text, listed in ((TEXT, left), ("Yes.", [right]), ("", []))
    ]
    expected = [("Hello, Ann.", 0.5, 0), ("Yes.", 2, 1), ("Hi.", 3, 0)]
    assert heard(read({"results": {"channels": channels}})) == expected

    def items(*said):
        found = [item for word in said for item in aws_items(*word, 0)]
        return [{**item, "speaker_label": None} for item in found]

    sides = [items(*SAID), items(("Yes.", 2, 2.5))]
    channels = [{"channel_label": at, "items": side} for at, side in enumerate(sides)]
    job = {"transcripts": [{"transcript": "?"}], "channel_labels": {"channels": channels}}
    assert heard(read({"results": job})) == expected


def test_turns_keep_a_script_without_spaces_and_opening_marks():
    listed = [assembly_word(word, at, at + 1, at // 2) for at, word in enumerate("你好再见")]
    for text, turns in (("你好。再见", ["你好。", "再见"]), ("你好 ¿再见", ["你好", "¿再见"])):
        records = read({"id": "1", "status": "completed", "text": text, "words": listed})
        assert [turn[0] for turn in heard(records)] == turns


def stream(final):
    result = {"alternatives": [{"transcript": "turn on"}]}
    return {
        "vosk": {"text": "turn on", "result": []} if final else {"partial": "turn on"},
        "google": {"results": [{**result, "isFinal": final}]},
        "aws": {"Transcript": {"Results": [{**result, "IsPartial": not final}]}},
        "deepgram": {"type": "Results", "channel": result, "is_final": final},
    }


@pytest.mark.parametrize("format", stream(True))
def test_partial_results_count_in_requests_and_not_in_files(format, tmp_path):
    early, final = stream(False)[format], stream(True)[format]
    record = as_one(read(early))
    assert (record.hypotheses[0].text, record.partial) == ("turn on", True)
    assert not as_one(read(early, final, early)).partial
    (tmp_path / "log").write_text("\n".join(map(json.dumps, [early, final, early])))
    assert [(one.id, one.partial) for one in read_records(tmp_path / "log")] == [("log", False)]


def test_a_streams_other_messages_are_passed_over():
    ended = {"type": "UtteranceEnd", "channel": [0, 1]}
    turn = {"type": "TurnInfo", "event": "EndOfTurn", "transcript": "Hi.", "words": []}
    records = read({"type": "Metadata", "request_id": "1"}, ended, turn)
    assert heard(records) == [("Hi.", None, None)]


@pytest.mark.parametrize(
    ("format", "document", "cause"),
    [
        ("assemblyai", {"id": "1", "status": "processing", "text": None}, "'processing'"),
        ("deepgram", {"request_id": "1"}, "no transcript"),
        ("deepgram", {"err_code": "Bad Request"}, "sent an error"),
        ("aws", {"TranscriptionJob": {}}, "TranscriptFileUri"),
        ("openai", {"error": {"message": "no"}}, "sent an error"),
        ("whisper", {"segments": [{"start": 0}]}, "segment 1: it has no `text`"),
        ("whisper-cpp", {"text": "on"}, "transcription"),
        ("srt", "turn on", "no subtitles"),
        ("srt", "1\n00:00:01,000 -> 00:00:02,000\non", "line 2: expected times"),
    ],
)
def test_what_holds_no_transcript_is_not_taken_for_silence(format, document, cause):
    with pytest.raises(InputError, match=cause):
        read(document, format=format)


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.txt", "[Music] Turn on.\n", "text"),
        ("a.txt", "[1] Turn on, please.\n", "text"),
        ("a.txt", "[00:01] Turn on.\n[00:02] Turn off.\n", "text"),
        ("a.tsv", '"on"\t"-1E0"\n', "nemo"),
        ("a.txt", "u_1 turn on\nu_2 turn off\n", "kaldi-text"),
        ("a.txt", "turn on (u1)\nturn off (u2)\n", "trn"),
        ("a.txt", "u1 1 0.5 0.25 on 0.9\n", "ctm"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nOn\n", "srt"),
        ("a.txt", '{\n  "text" : "on"\n}\n', "vosk"),
        ("a.txt", "u1\n0 1 on 1,2,1_1\n1\n", "kaldi"),
        ("a.lat", "# made up\nVERSION=1.0\nJ=0 S=0 E=1 W=on\n", "slf"),
        ("a.tsv", "on\t-1\noff\t-2\n", "nemo"),
        ("a.json", '{"text": "on"}', "vosk"),
        ("a.json", '[["on", null, [], -1, -1]]', "pyctcdecode"),
        ("a.json", '{"sequences": [["on"]], "scores": [-1]}', "ctranslate2"),
        ("a.json", '{"text": ["on"], "sequences": [[1, 2]]}', "transformers"),
        ("a.json", '[{"hypotheses": [], "segments": 1}]', "jsonl"),
        ("a.jsonl", '{"text": "a reference"}', "jsonl"),
        ("a.jsonl", '{"id": 1, "text": "a reference", "words": []}', "jsonl"),
    ],
)
def test_the_content_shows_the_format(name, text, format, tmp_path):
    (tmp_path / name).write_text(f"\ufeff\n{text}", newline="\r\n")
    trace = Trace()
    assert list(read_records(tmp_path / name, trace=trace))
    assert trace.format == format


def test_standard_input_is_told_and_then_read_whole(monkeypatch):
    lines = "".join(json.dumps(stream(True)["google"]) + "\n" for _ in range(500))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert len(list(read_records("-"))) == 500


def test_a_folder_gives_each_recording_once(tmp_path):
    files = {
        "call.json": json.dumps(TRANSCRIPTS["whisper"]),
        "call.srt": "1\n00:00:01,000 --> 00:00:02,000\nOn\n",
        "call.txt": TEXT,
        "call.wav": "\0",
        ".ipynb_checkpoints/call-checkpoint.json": json.dumps(TRANSCRIPTS["whisper"]),
        "__MACOSX/call.json": "\0",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [record.id for record in read_records(tmp_path)] == ["call-1", "call-2"]
    assert heard(read_records(tmp_path, "srt")) == [("On", 1, None)]
    (tmp_path / "names.txt").write_text("Ann\n")
    with pytest.raises(InputError, match=r"names\.txt: it looks like text"):
        list(read_records(tmp_path))


def test_ctm_gives_a_record_for_each_channel():
    first, second = read("c A 2.0 0.5 on\nc A 1.0 0.5 turn 0.25\nc B 1.0 1.0 yes NA\n")
    assert (first.id, second.id, first.hypotheses[0].text) == ("c-A", "c-B", "turn on")
    assert timed([first]) == [("turn", 1, 1.5, 0.25), ("on", 2, 2.5, None)]


def test_the_first_fast_transcriptions_count_milliseconds():
    phrase = {"text": "Hi.", "offset": 720, "duration": 480}
    (record,) = read({"combinedPhrases": [], "phrases": [phrase | {"words": [phrase]}]})
    (word,) = record.hypotheses[0].words
    assert (record.offset, word.start, word.end) == (0.72, 0.72, 1.2)


def test_chunks_may_be_sentences_without_spaces_or_letters():
    def chunks(*texts, **more):
        listed = [{"text": text, "timestamp": [at, None], **more} for at, text in enumerate(texts)]
        return read({"text": "".join(texts), "chunks": listed})

    records = chunks("请打电话给张晓雯。", "好。", language="chinese")
    assert [(one.offset, one.language) for one in records] == [(0, "zh"), (1, "zh")]
    (spelled,) = chunks(*"GO ON")
    assert (spelled.hypotheses[0].text, spelled.hypotheses[0].words) == ("GO ON", None)


def test_segments_without_spaces_are_joined_without_one():
    joined = as_one(read([{"start": 0, "end": 1, "text": it} for it in ("你好。", "再见", "OK")]))
    assert joined.hypotheses[0].text == "你好。再见 OK"


def test_an_empty_transcript_beside_a_long_one_draws_a_warning():
    long = read({"segments": [{"text": " ".join(f"word{number}" for number in range(60))}]})
    (record,) = side_by_side({"a": long, "b": read({"segments": [{"text": ""}]})}, may_be_one=True)
    assert record.warnings == ["the transcript from b is empty, or nearly"]
