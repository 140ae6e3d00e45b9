"""Subtitles and plain text: reading their words, and writing them back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.formats import read_records
from rescorer.formats.rewriting import laid_out, next_passage, remainder
from rescorer.formats.source import Trace

SRT = (
    "\ufeff1\r\n00:00:01,500 --> 00:00:02,000 X1:10\r\n"
    "{\\an8}Take <i>lip it\r\nor</i>,  daily.\r\n\r\n"
    "2\r\n00:00:03,000 --> 00:00:04,000\r\n\r\n"
    "3\r\n01:00:05,000 --> 01:00:06,000\r\n[SPEAKER_01]: 42\r\n\r\n\r\n"
)
VTT = (
    "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
    "opening\n00:01.500 --> 00:02.000 align:start\n"
    "<v.loud Ann Lee>Call a tea &amp; <00:01.900>tea\n\n"
    "NOTE a tea is not speech\n\n2\n00:03.000 --> 00:04.000\n \n1 &lt; 2"
)


def rewrite(tmp_path, name, content, change):
    (tmp_path / name).write_bytes(content.encode())
    trace = Trace()
    records = list(read_records(tmp_path / name, trace=trace))
    written = [next_passage(trace, change(record.hypotheses[0].text)) for record in records]
    heard = [(one.hypotheses[0].text, one.offset, one.speaker) for one in records]
    return heard, "".join(written) + remainder(trace)


def test_srt_keeps_its_tags_spacing_and_line_ends(tmp_path):
    heard, written = rewrite(tmp_path, "a.srt", SRT, lambda it: it.replace("lip it or", "Lipitor"))
    assert heard == [("Take lip it or, daily.", 1.5, None), ("42", 3605, "SPEAKER_01")]
    assert written == SRT.replace("lip it\r\nor</i>,  ", "Lipitor</i>,\r\n")


def test_webvtt_escapes_what_is_written_and_leaves_notes_alone(tmp_path):
    heard, written = rewrite(tmp_path, "a.vtt", VTT, lambda it: it.replace("a tea", "<A&T>"))
    assert heard == [("Call a tea & tea", 1.5, "Ann Lee"), ("1 < 2", 3, None)]
    assert written == VTT.replace("Call a tea", "Call &lt;A&amp;T&gt;")


def test_plain_text_keeps_its_layout(tmp_path):
    text = "\n  Ask\tCatherine,  please.\r\n\n[00:03.000 --> 00:04.000]  找凯瑟林吧"
    fixed = lambda it: it.replace("Catherine", "Kathryn").replace("林", "琳")  # noqa: E731
    heard, written = rewrite(tmp_path, "a.txt", text, fixed)
    assert heard == [("Ask Catherine, please.", None, None), ("找凯瑟林吧", 3, None)]
    assert written == fixed(text)


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n7\n2\n00:00:03,000 --> 00:00:04,000\nOn off\n",
        "0:00:01.0-->0:00:02.0\n7\n\n0:00:03.0-->0:00:04.0\nOn\noff",
        "A title\n\n1\n\n00:00:01,000 --> 00:00:02,000\n\n7\n\n2\n\n"
        "00:00:03,000 --> 00:00:04,000\nOn\n\noff",
    ],
)
def test_untidy_srt_loses_no_words(tmp_path, text):
    heard, written = rewrite(tmp_path, "a.srt", text, str)
    assert (heard, written) == ([("7", 1, None), ("On off", 3, None)], text)


WORDS = st.lists(
    st.sampled_from(["a", "lip", "it,", "R&D", "<5", "-->", "é"]), min_size=1, max_size=6
)


@given(
    old=WORDS, new=WORDS, gaps=st.lists(st.sampled_from([" ", "\n", " <b>", "</b>\n"]), min_size=6)
)
def test_what_is_written_reads_back_as_the_new_text(tmp_path_factory, old, new, gaps):
    folder = tmp_path_factory.getbasetemp()
    escaped = (word.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for word in old)
    cue = "00:01.000 --> 00:02.000\n" + "".join(map(str.__add__, escaped, gaps)).rstrip()
    content = f"WEBVTT\n\n{cue}\n\n{cue}\n"
    _, written = rewrite(folder, "a.vtt", content, lambda _: " ".join(new))
    heard, _ = rewrite(folder, "a.vtt", written, str)
    assert heard == [(" ".join(new), 1, None)] * 2
    assert (written.count("b>"), written.count("\n\n")) == (content.count("b>"), 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Catherine Lee: Ask Catherine.\n\nbob: Yes.\n"),
        ("a.txt", "Catherine Lee  0:03\nAsk Catherine.\n\nbob  1:00:07\nYes.\n"),
        ("a.txt", "Catherine Lee (00:03):\nAsk Catherine.\nbob (00:07): Yes.\n"),
        (
            "a.vtt",
            "WEBVTT\n\n1\n00:01.000 --> 00:02.000\nCatherine Lee: Ask Catherine.\n\n"
            "2\n00:03.000 --> 00:04.000\nbob: Yes.\n",
        ),
    ],
)
def test_a_speakers_name_is_not_speech(tmp_path, name, text):
    heard, written = rewrite(tmp_path, name, text, lambda it: it.replace("Catherine", "Kathryn"))
    assert [(said, who) for said, _, who in heard] == [
        ("Ask Catherine.", "Catherine Lee"),
        ("Yes.", "bob"),
    ]
    assert written == text.replace("Ask Catherine", "Ask Kathryn")


def test_a_colon_in_a_few_lines_is_speech(tmp_path):
    heard, _ = rewrite(tmp_path, "a.txt", "Speaker 1: Listen.\nFirst: wash.\nAt 7:30\nDry.\n", str)
    assert [said for said, _, _ in heard] == ["Listen.", "First: wash.", "At 7:30", "Dry."]


def test_webvtt_may_have_any_character_reference_and_an_open_reading(tmp_path):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nJos&eacute; R&Dx; <ruby>雨<rt>あめ</ruby> on\n"
    heard, written = rewrite(tmp_path, "a.vtt", text, lambda it: it.replace("on", "off"))
    assert heard == [("José R&Dx; 雨 on", 1, None)]
    assert written == text.replace(" on", " off")


def test_another_transcript_takes_the_cues_of_this_one(tmp_path):
    cue = "{0}\n00:00:0{0},000 --> 00:00:0{0},900\n{1}\n\n".format
    (tmp_path / "a.srt").write_text(cue(1, "SEND THE PORT") + cue(2, "UM") + cue(3, "GO ANNA"))
    trace = Trace()
    segments = list(read_records(tmp_path / "a.srt", trace=trace))
    written = "".join(laid_out('So send the report now. Um. "Go, Anna."', segments, trace))
    assert written == cue(1, "So send the report now.") + cue(2, "Um.") + cue(3, '"Go, Anna."')
