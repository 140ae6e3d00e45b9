import json

import pytest

from rescorer.errors import InputError
from rescorer.formats import FORMATS, read_body, read_records
from rescorer.formats.decoders import archives
from rescorer.formats.lattices import read_lattice
from tests.formats.paths import paths


def read(format, *documents, **settings):
    texts = [one if isinstance(one, str) else json.dumps(one, indent=1) for one in documents]
    return list(read_body("\n".join(texts).encode(), format, **settings))


def scored(record):
    return [(one.text, one.score) for one in record.hypotheses]


def timed(hypothesis):
    return [(word.word, word.start, word.end) for word in hypothesis.words]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


VOSK = {
    "alternatives": [
        {"text": " on", "confidence": 3001, "result": [{"word": "on", "start": 7.2, "end": 7.5}]},
        {"text": "", "confidence": 3000},
    ]
}


def test_vosk_confidence_is_a_score_and_a_partial_result_is_marked():
    silence = {"alternatives": [{"text": "", "confidence": 1.0}]}
    early, heard, silent, single = read("vosk", {"partial": "o"}, VOSK, silence, {"text": "off"})
    assert (scored(early), early.partial, heard.partial) == ([("o", None)], True, False)
    assert scored(heard) == [("on", 3001), ("", 3000)]
    assert (timed(heard.hypotheses[0]), heard.offset) == ([("on", 7.2, 7.5)], 7.2)
    assert (scored(silent), scored(single)) == ([("", None)], [("off", None)])


def test_results_on_one_line_and_on_many_are_read_as_they_come():
    spread = json.dumps({"text": 'on "}]'}, indent=2)
    results = read_body(f'{{"text": ""}}\n{spread}{spread}\n{{"text": "off"}}\n{{'.encode(), "vosk")
    assert [next(results).hypotheses[0].text for _ in range(4)] == ["", 'on "}]', 'on "}]', "off"]
    with pytest.raises(InputError, match="line 8: not valid JSON"):
        next(results)


def test_files_give_ids_and_conversations_and_requests_do_not(tmp_path):
    line = json.dumps(VOSK) + "\n"
    write(tmp_path, {"call-10.json": line, "call-2.json": line * 2, ".hidden": "?"})
    first, second, third = read_records(tmp_path, "vosk")
    assert [first.id, second.id, third.id] == ["call-2-1", "call-2-2", "call-10"]
    assert first.conversation == second.conversation != third.conversation
    assert second.read_from.endswith("call-2.json, line 2")
    [posted] = read("vosk", VOSK)
    assert (posted.id, posted.conversation) == (None, None)


NBEST = {
    "words": "a-b-10 2\na-b-2 1 3\na-b-1 1 2\nc-1\n",
    "lm_cost": "a-b-1 1.5\na-b-2 2\na-b-10 3\nc-1 4\n",
    "ac_cost": "a-b-1 100\na-b-2 200\na-b-10 300\nc-1 400\n",
}


def test_kaldi_nbest_as_a_directory_or_one_body(tmp_path):
    write(tmp_path, {**NBEST, "ali": "a-b-1 5 5\n", "words.txt": "<eps> 0\nturn 1\non 2\noff 3\n"})
    posted = read("kaldi-nbest", *NBEST.values(), symbols={1: "turn", 2: "on", 3: "off"})
    for first, second in (read_records(tmp_path, "kaldi-nbest"), posted):
        assert (first.id, first.scale, second.hypotheses[0].text) == ("a-b", 0.1, "")
        assert [(one.text, one.acoustic, one.lm) for one in first.hypotheses] == [
            ("turn on", -100, -1.5),
            ("turn off", -200, -2),
            ("on", -300, -3),
        ]


def test_espnet_ranks_are_numbers_and_may_lack_an_utterance(tmp_path):
    ranks = {
        1: ("u1 ON\nu2 \n", "u1 tensor(-1.5)\nu2 0.0\n"),
        2: ("u1 OFF\n", "u1 tensor(-2.5, device='cuda:0')\n"),
        10: ("u1 OF\n", "u1 -1.2e1\n"),
    }
    for rank, (text, score) in ranks.items():
        write(tmp_path / f"output.1/{rank}best_recog", {"text": text, "score": score})
    first, second = read_records(tmp_path, "espnet")
    assert (first.id, scored(first)) == ("u1", [("ON", -1.5), ("OFF", -2.5), ("OF", -12)])
    assert scored(second) == [("", 0)]
    write(tmp_path, {"output.1/2best_recog/score": ""})
    with pytest.raises(InputError, match="text, line 1: 'u1' has no line"):
        list(read_records(tmp_path, "espnet"))


def test_nemo_lists_by_stated_size_or_by_their_scores():
    beams = "on\t-1\n\t-2\nnan\t-0.5\noff\t-3\n"
    expected = [[("on", -1), ("", -2)], [("nan", -0.5), ("off", -3)]]
    stated, guessed = read("nemo", beams, list_size=2), read("nemo", beams)
    assert list(map(scored, stated)) == list(map(scored, guessed)) == expected
    assert not stated[0].warnings
    assert "lists of 2" in guessed[0].warnings[0]
    with pytest.raises(InputError, match="whole lists of 3"):
        read("nemo", beams, list_size=3)


def test_ctranslate2_scores_become_sums_over_tokens():
    sequences = [["ĠCaf", "Ã©", "."], ["ĠCoffee", "<|0.52|>"]]
    result = {"sequences": sequences, "sequences_ids": [[1, 2, 3], [4, 5]], "scores": [-0.5, -1]}
    [record] = read("ctranslate2", [result])
    assert scored(record) == [("Café.", -1.5), ("Coffee", -2)]
    [record] = read("ctranslate2", {**result, "length_penalty": 0})
    assert scored(record) == [("Café.", -0.5), ("Coffee", -1)]


def test_transformers_counts_neither_prompt_nor_padding():
    prompt, end = [50258, 50259, 50359, 50363], 50257
    beams = {
        "sequences": [[*prompt, 11, 12, end], [*prompt, 13, end, end]],
        "text": [" Turn on", " Turn<|endoftext|>"],
        "sequences_scores": [-0.5, -1],
    }
    for extra in ({}, {"beam_indices": [[0, 0, 0], [0, 1, -1]]}):
        assert scored(read("transformers", beams | extra)[0]) == [("Turn on", -1.5), ("Turn", -2)]
    batch = {name: values * 2 for name, values in beams.items()}
    assert [len(record.hypotheses) for record in read("transformers", batch)] == [2, 2]


def test_without_token_ids_the_order_is_kept_and_the_guess_is_owned_up_to():
    [record] = read("transformers", {"sequences": ["a b c d", "a"], "sequences_scores": [-1, -1.1]})
    assert scored(record) == [("a b c d", -1), ("a", -1.1)]
    assert record.scale > 1
    assert "estimate" in record.warnings[0]


@pytest.mark.parametrize(
    "beams",
    [
        [["on", None, [["on", [5, 10]]], -2.0, -3.5]],
        [[["on", [["on", [5, 10]]], -2.0, -3.5]]],
        [{"text": "on", "text_frames": [["on", [5, 10]]], "logit_score": -2, "lm_score": -3.5}],
        {
            "text": ["on"],
            "logit_score": [-2],
            "lm_score": [-3.5],
            "word_offsets": [[{"word": "on", "start_offset": 5, "end_offset": 10}]],
        },
    ],
)
def test_pyctcdecode_lm_score_is_the_total(beams):
    [best] = read("pyctcdecode", beams, frame_shift=0.02)[0].hypotheses
    assert (best.score, best.acoustic, best.lm) == (-3.5, -2, -1.5)
    assert timed(best) == [("on", 0.1, 0.2)]
    assert read("pyctcdecode", beams)[0].hypotheses[0].words is None


@pytest.mark.parametrize(
    "times",
    [
        {"startTime": "0s", "endTime": "1.300s"},
        {"endOffset": "1.300s"},
        {"start_time": {}, "end_time": {"seconds": "1", "nanos": 300_000_000}},
    ],
)
def test_google_gives_ranks_and_times_for_the_first_only(times):
    words = [{"word": "earlier", **times}, {"word": "on", **times}]
    first = {"transcript": " on", "confidence": 0.9, "words": words}
    results = [
        {"alternatives": [{"transcript": "o"}], "stability": 0.01},
        {"alternatives": [first, {"transcript": " off"}]},
        {"alternatives": [{"words": words}]},
    ]
    record, interim = read("google", {"results": results})
    assert (scored(interim), interim.partial) == ([("o", None)], True)
    assert scored(record) == [("on", None), ("off", None)]
    assert (timed(record.hypotheses[0]), record.hypotheses[1].words) == ([("on", 0, 1.3)], None)


def test_google_v2_batch_results_and_errors():
    transcript = {"results": [{"alternatives": [{"transcript": "on"}]}]}
    file = {"inlineResult": {"transcript": transcript}}
    [record] = read("google", {"response": {"results": {"gs://b/a.wav": file}}})
    assert scored(record) == [("on", None)]
    with pytest.raises(InputError, match="several recordings"):
        read("google", {"results": {"gs://b/a.wav": file, "gs://b/b.wav": file}})
    with pytest.raises(InputError, match="error, with code 403"):
        read("google", {"error": {"code": 403, "message": "no"}})


def test_files_of_one_name_in_different_folders_get_different_ids(tmp_path):
    write(tmp_path, {"ann/a.json": json.dumps(VOSK), "bob/a.json": json.dumps(VOSK)})
    assert [record.id for record in read_records(tmp_path, "vosk")] == ["ann/a", "bob/a"]


def test_a_printed_python_dict_is_named_as_such():
    with pytest.raises(InputError, match="single quotes"):
        read("vosk", str(VOSK))


def test_aws_reads_segments_whose_numbers_are_strings():
    items = [{"content": "On", "start_time": "1.5", "end_time": "2"}, {"content": "."}]
    alternatives = [{"transcript": "On.", "items": items}, {"transcript": "Off."}]
    segment = {"start_time": "1.5", "alternatives": alternatives}
    [record] = read("aws", {"results": {"items": [], "segments": [segment]}})
    assert (scored(record), record.offset) == ([("On.", None), ("Off.", None)], 1.5)
    assert timed(record.hypotheses[0]) == [("On", 1.5, 2)]


def test_azure_keeps_its_order_and_both_spellings():
    words = [{"Word": "two", "Offset": "5000000", "Duration": 2500000}]
    entries = [
        {"Confidence": 0.90, "Lexical": "two", "Display": "2.", "Words": words},
        {"Confidence": 0.92, "Lexical": "too", "Display": "too", "Words": None},
    ]
    heard, silent = read("azure", [{"NBest": entries}, {"RecognitionStatus": "NoMatch"}])
    assert scored(heard) == [("two", None), ("too", None)]
    assert (heard.hypotheses[0].display, timed(heard.hypotheses[0])) == ("2.", [("two", 0.5, 0.75)])
    assert (scored(silent), "NoMatch" in silent.warnings[0]) == ([("", None)], True)


def test_azure_batch_phrases_come_in_spoken_order():
    phrases = [
        {"offset": "PT9S", "offsetInTicks": 9e7, "speaker": 1, "nBest": [{"lexical": "bye"}]},
        {"offset": "PT1S", "offsetInTicks": 1e7, "speaker": 2, "nBest": [{"lexical": "hi"}]},
    ]
    records = read("azure", {"recognizedPhrases": phrases})
    assert [(one.offset, one.speaker) for one in records] == [(1, 2), (9, 1)]


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_archives_are_cut_into_lattices(monkeypatch, block, newline):
    monkeypatch.setattr(archives, "_BLOCK_BYTES", block)
    sphinx = "# Lattice generated by PocketSphinx\n#\nVERSION=1.0\nI=0 W=a\nI=1\nJ=0 S=0 E=1\n"
    text = f"\ufeffU=data/u1.mfc\nJ=0 S=0 E=1 W=on\n# links\n\nJ=1 S=0 E=1 W=off\n{sphinx}"
    first, second = read("slf", text.replace("\n", newline))
    assert (first.id, second.read_from) == ("u1", "body, line 6")
    assert [path[0] for path in paths(read_lattice(first.lattice))] == ["off", "on"]
    assert read_lattice(second.lattice).scale == 1 / 9.5

    text = "u1 \n0 1 1\n\n1 2 1\n2\n\n\nempty\n\n17\n0 1 1\n1\n\n"
    records = read("kaldi", text.replace("\n", newline), symbols={1: "on"})
    assert [record.id for record in records] == ["u1", "empty", "17"]
    assert paths(read_lattice(records[0].lattice)) == [("on on", 0, 0)]
    assert scored(records[1]) == [("", None)]


@pytest.mark.parametrize(
    ("format", "body", "message"),
    [
        ("vosk", '{"text": ""}\n{"results": []}', "line 2: not Vosk's"),
        ("vosk", '{"alternatives": [{"text": "a", "confidence": 1e300}]}', "score"),
        ("vosk", '{"alternatives": [{"text": "a", "confidence": NaN}]}', "finite"),
        ("google", VOSK, "not Google's"),
        ("aws", {"results": {"items": []}}, "no transcript from Amazon"),
        ("azure", {"RecognitionStatus": "Success"}, "no `NBest`"),
        ("transformers", {"sequences": [[1, 2]]}, "batch_decode"),
        ("ctranslate2", {"sequences": [["a"]], "scores": [-1, -2]}, "differ in number"),
        ("pyctcdecode", "3", "line 1: not pyctcdecode's"),
        ("nemo", "on\t-1\noff -2", "line 2: expected a text, a tab"),
        ("nemo", "a\t-1\nb\t-2\nc\t-1\nd\t-1\ne\t-3", "--list-size"),
        ("kaldi-nbest", "u-1 on\nu-1 2.5", "needs words, a graph cost and an acoustic cost"),
        ("kaldi", "u1 \0B\4", "binary"),
        ("espnet", "u1 ON", "directory"),
        ("sphinx", "", "choose from jsonl"),
    ],
)
def test_bad_output(format, body, message):
    with pytest.raises(InputError, match=message):
        read(format, body)


@pytest.mark.parametrize("format", FORMATS)
def test_a_request_never_reads_a_file_that_shares_its_label(format, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"body/one": "\0B", "body/1best_recog/text": "\0B"}))
    if format == "espnet":
        with pytest.raises(InputError, match="output is a directory"):
            read(format, "")
    else:
        assert read(format, "") == []


def test_a_decoder_that_ranks_by_score_over_length_keeps_its_choice(tmp_path):
    write(tmp_path / "1best_recog", {"text": "u turn the tap off\n", "score": "u -3.6\n"})
    write(tmp_path / "2best_recog", {"text": "u turn the\n", "score": "u -3.2\n"})
    texts, means = ["turn the tap off", "turn the"], [-0.9, -1.6]
    listed = [{"text": texts[0], "score": -3.6}, {"text": texts[1], "score": -3.2}]
    for [record] in (
        read_records(tmp_path),
        read("nemo", "turn the tap off\t-3.6\nturn the\t-3.2", list_size=2),
        read(None, [{"n_best_hypotheses": listed}]),
        read(None, {"text": texts, "sequences_scores": means, "beam_indices": [[0] * 4, [0] * 2]}),
        read(
            None,
            {"sequences": [["turn", "Ġthe", "Ġtap", "Ġoff"], ["turn", "Ġthe"]], "scores": means},
        ),
    ):
        assert (scored(record), record.ordered) == (
            list(zip(texts, [-3.6, -3.2], strict=True)),
            True,
        )


@pytest.mark.parametrize(
    "last", ["no\t-0.1\nshut the blinds\t-1", "no\t-0.1\nlock the garage\t-0.05"]
)
def test_a_short_nemo_list_is_not_filled_from_the_next(last):
    with pytest.raises(InputError, match="line 4: another utterance"):
        read("nemo", f"what time is it\t-1\nwhat time was it\t-2\n{last}", list_size=2)


def test_a_transducers_lists_are_told_by_their_texts():
    records = read("nemo", "shut the blinds\t-3\nshut the\t-2\nwhat time is it\t-4\nwhat time\t-3")
    assert [one.hypotheses[0].text for one in records] == ["shut the blinds", "what time is it"]


def test_nemo_marks_its_lists_in_json():
    lists = [
        [{"text": "no", "score": -1}],
        [{"text": "a", "score": -2}, {"text": "b", "score": -3}],
    ]
    assert [len(record.hypotheses) for record in read("nemo", lists)] == [1, 2]


def test_beams_that_are_all_one_text_draw_a_warning():
    beams = {"text": ["On."] * 2, "sequences_scores": [-1, -1], "beam_indices": [[0], [2]]}
    assert "GenerationMixin.generate" in read("transformers", beams)[0].warnings[0]


def test_an_empty_alternative_after_the_first_is_a_placeholder():
    listed = {"alternatives": [{"transcript": "on"}, {"transcript": ""}]}
    for format, document in {
        "azure": {"NBest": [{"Lexical": "on"}, {"Lexical": "", "Confidence": 0}]},
        "google": {"results": [listed]},
        "aws": {"results": {"segments": [listed]}},
        "deepgram": {"results": {"channels": [listed]}},
    }.items():
        assert scored(read(format, document)[0]) == [("on", None)]


def test_azure_channels_are_speakers_and_display_words_have_times():
    shown = [{"displayText": "Hi.", "offsetInTicks": 1e7, "durationInTicks": 5e6}]
    batch = [
        {"channel": 0, "offsetInTicks": 9e7, "nBest": [{"lexical": "bye"}]},
        {"channel": 1, "offsetInTicks": 1e7, "nBest": [{"display": "Hi.", "displayWords": shown}]},
    ]
    said = [{"text": "Hi.", "offsetMilliseconds": 1000, "durationMilliseconds": 500}]
    fast = [
        {"channel": 0, "offsetMilliseconds": 9000, "text": "bye"},
        {"channel": 1, **said[0], "words": said},
    ]
    for document in ({"recognizedPhrases": batch}, {"combinedPhrases": [], "phrases": fast}):
        first, second = read(None, document)
        assert (first.speaker, second.speaker, second.offset) == (1, 0, 9)
        assert timed(first.hypotheses[0]) == [("Hi.", 1, 1.5)]
    [simple] = read(None, {"RecognitionStatus": "Success", "DisplayText": "On."})
    assert scored(simple) == [("On.", None)]


def test_aws_lists_take_the_speaker_of_their_stretch():
    stretches = [{"start_time": f"{at}.0", "speaker_label": f"spk_{at}"} for at in (0, 5)]
    segments = [{"start_time": at, "alternatives": [{"transcript": "on"}]} for at in ("6", "1")]
    job = {"results": {"segments": segments, "speaker_labels": {"segments": stretches}}}
    assert [record.speaker for record in read("aws", job)] == ["spk_0", "spk_5"]


def test_google_speakers_come_from_the_last_result_and_channels_are_interleaved():
    def result(texts, start, tags=(0, 0), **more):
        words = [
            {"word": word, "startTime": f"{at}s", "endTime": f"{at + 1}s", "speakerTag": tag}
            for at, (word, tag) in enumerate(zip(texts.split(), tags, strict=False), start)
        ]
        return {
            "alternatives": [{"transcript": "" if any(tags) else texts, "words": words}],
            **more,
        }

    def turns(*results):
        return [(one.hypotheses[0].text, one.speaker) for one in read(None, {"results": results})]

    assert turns(result("a b", 0), result("a b", 0, (1, 2))) == [("a", 1), ("b", 2)]
    sides = result("a", 0, channelTag=1), result("c", 9, channelTag=1), result("b", 3, channelTag=2)
    assert turns(*sides) == [("a", 1), ("b", 2), ("c", 1)]


@pytest.mark.parametrize(
    "silence",
    [
        {"totalBilledTime": "1s"},
        {"total_billed_time": "1s", "results": []},
        {"results": [{"alternatives": [{}], "resultEndTime": "1s"}]},
        {"name": "1", "done": True, "response": {"@type": "LongRunningRecognizeResponse"}},
    ],
)
def test_google_silence_is_one_empty_record(silence):
    assert list(map(scored, read(None, silence))) == [[("", None)]]


@pytest.mark.parametrize(
    "document",
    [
        {"name": "1", "metadata": {"progressPercent": 10}},
        {"results": {"gs://b/a.wav": {"uri": "gs://b/a.json", "metadata": {"requestId": "1"}}}},
    ],
)
def test_a_google_file_without_its_transcript_is_refused(document):
    with pytest.raises(InputError, match="no transcript in this file"):
        read(None, document)


def test_a_cut_off_espnet_score_is_refused(tmp_path):
    write(tmp_path / "1best_recog", {"text": "u on\n", "score": "u tensor(-3"})
    with pytest.raises(InputError, match="cut off"):
        list(read_records(tmp_path))


def test_the_archives_that_kaldis_rnnlm_script_leaves(tmp_path):
    costs = {"lmwt.nolm": 1, "lmwt.withlm": 2, "lmwt.lmonly": 3, "acwt": 4}
    files = costs | {"words": 7, "words_text": "on", "temp/text": "on"}
    for job in "12":
        write(
            tmp_path / f"archives.{job}", {name: f"u{job}-1 {it}\n" for name, it in files.items()}
        )
    assert [record.id for record in read_records(tmp_path)] == ["u1", "u2"]
    [best] = next(read_records(tmp_path / "archives.1")).hypotheses
    assert (best.text, best.lm, best.acoustic) == ("on", -2, -4)


@pytest.mark.parametrize("start", ["", '{"text": ""}\n'])
def test_a_decimal_comma_is_named(start):
    with pytest.raises(InputError, match="decimal comma"):
        read("vosk", start + '{"alternatives": [{"confidence" : 7,25, "text": "on"}]}')
