import gzip
import json

import pytest

from rescorer.errors import InputError
from rescorer.formats import read_corpus, read_records
from rescorer.formats.join import join_records
from rescorer.records import Record
from rescorer.timestamps import parse_timestamp

RECORDS = [{"id": "u1", "text": "turn on"}, {"id": "u2", "text": "turn off, please"}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        data = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", LINES),
        ("a.jsonl.gz", "\ufeff\n" + LINES.replace("\n", "\r\n\r\n")),
        ("a.txt", LINES),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", "".join(json.dumps(record, indent=2) for record in RECORDS)),
        ("a.csv", 'id,text\nu1,turn on\nu2,"turn off, please"\n'),
        ("a.CSV", "\ufeffMy corpus;\r\n;\r\nID; Text\r\nu1;turn on\r\n;\r\nu2;turn off, please"),
        ("a.tsv", 'Transcript\tutt_id\nturn on\tu1\n"turn off, please"\tu2\n'),
        ("a.txt", "id\ttext\nu1\tturn on\nid\ttext\nu2\tturn off, please\n"),
        ("text", "u1 turn on\nu2\tturn off, please\n"),
        ("a.txt", "turn on (u1)\nturn off, please (u2)\n"),
        (
            "a.ctm",
            ";; made up\nu1 A 0.5 0.2 on 0.9\nu1 A 0 0.5 turn\n"
            "u2 A 0 1 turn\nu2 A 1 1 off,\nu2 A 2 1 please\n",
        ),
    ],
)
def test_every_layout_gives_the_same_corpus(saved, name, text):
    found = [{"id": one.id, "text": one.reference} for one in read_corpus(saved(name, text))]
    assert found == RECORDS


@pytest.mark.parametrize(
    "lines",
    [
        ["[noise] turn on", "{breath} turn off"],
        ["text", "call mum"],
        ["text, call or write", "call mum"],
        ["w1 w2 w3", "w4 w2"],
        ["1 more time", "2 more times"],
        ["thanks (laughs)", "no (laughs)"],
    ],
)
def test_plain_text_is_not_taken_for_another_layout(saved, lines):
    assert [one.text for one in read_corpus(saved("a.txt", "\n\n".join(lines)))] == lines


def test_a_table_gives_context_and_names_unknown_columns_once(saved, caplog):
    rows = "text,Room,timestamp,mood,audio\n" + "on,hall,2026-03-22 07:30,good,a.wav\n" * 2
    path = saved("a.csv", rows)
    first, _ = read_corpus(path)
    assert (first.room, first.timestamp) == ("hall", "2026-03-22 07:30")
    assert first.audio.path == str(path.with_name("a.wav"))
    assert caplog.text.count("'mood'") == 1


def test_quotes_in_tsv_and_decimal_commas(saved):
    rows = 'text\toffset\n"on\t1,5\n"Off," I said\t2\n"a\t""b"""\t3\n'
    found = [(one.text, one.offset) for one in read_corpus(saved("a.tsv", rows))]
    assert found == [('"on', 1.5), ('"Off," I said', 2), ('a\t"b"', 3)]
    with pytest.raises(InputError, match="offset"):
        list(read_corpus(saved("a.tsv", "text\toffset\non\t1,234")))


def test_a_long_recording_in_ctm_becomes_a_conversation(saved):
    text = "call A 1.0 0.5 hello\ncall A 1.6 0.4 there\ncall A 70.0 1 bye\ncall B 3.0 1 hi\n"
    turns = list(read_corpus(saved("a.ctm", text)))
    assert [(one.reference, one.offset) for one in turns] == [
        ("hello there", 1),
        ("hi", 3),
        ("bye", 70),
    ]
    assert (turns[0].words[1].start, turns[0].words[1].end) == (0.6, 1)
    assert turns[0].speaker == turns[2].speaker != turns[1].speaker


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "made by a tool\n\n\\data\\\nngram 1=3\n", "ARPA"),
        ("a.txt", ("on\n" * 5000 + "été").encode("latin-1"), "line 5001: not UTF-8"),
        ("a.txt", "on".encode("utf-16-le"), "UTF-8"),
        ("a.jsonl", LINES + '\n{"text": 3}', r"a\.jsonl, line 4: .*text"),
        ("a.jsonl", '{"text": "on\n' + LINES, "line 1: not valid JSON"),
        ("a.json", '[\n{"text": "on"},\n{"text": }]', "line 3: not valid JSON"),
        ("a.json", '[\n{"text": "on"},\n{"room": [3]}]', "item 2: .*room"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", "words,room\non,hall\n", "column named `text`"),
        ("a.csv", "text,room\non,hall\non, please,hall\n", "line 3: 3 cells"),
        ("a.csv", 'text,room\n"on,hall\noff,hall\n', "line 2: unbalanced quotes"),
        ("a.csv", "text,timestamp\non,01/02/2026 07:30\n", "line 2: .*more than one date"),
        ("a.txt", "u1|Turn on|turn on\nu2|Off|off\n", "column named `text`"),
        ("a.txt", "call\twhen\twords\n1\t07:30\ton\n", "column named `text`"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nTurn on\n", "subtitles"),
        ("a.txt", "# exported today\n" + LINES, "line 1: not valid JSON"),
        ("wav.scp", "u1 a.wav\nu2 b.wav\n", "holds no words"),
        ("a.csv", "text,timestamp\non,22/03/2026\noff,03/22/2026\n", "line 3: .*another order"),
        ("a.csv", "text,timestamp\non,07:30\n", "line 2: .*has no date"),
        ("a.ctm", "u1 A 0,5 0,2 on\n", "line 1: expected CTM"),
    ],
)
def test_bad_corpus(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus(saved(name, text)))


def test_records_stream_and_their_paths_are_relative_to_the_file(saved):
    path = saved("a.jsonl", '{"lattice": {"path": "a.slf"}, "audio": {"path": "/a.wav"}}\noops\n')
    records = read_records(path, scale=0.5, frame_shift=0.03)
    first = next(records)
    assert (first.lattice.path, first.audio.path) == (str(path.with_name("a.slf")), "/a.wav")
    assert (first.scale, first.lattice.frame_shift) == (0.5, 0.03)
    with pytest.raises(InputError, match="line 2"):
        next(records)


def test_joining_fills_only_what_is_missing_and_says_what_was_left(saved, caplog):
    path = saved("a.csv", "id,room,speaker\n1,hall,a\n2,hall,a\n")
    known, unknown = join_records([Record(id=1, speaker="b"), Record(id="x")], path)
    assert (known.room, known.speaker, known.text, unknown.room) == ("hall", "b", None, None)
    assert "first 'x'" in caplog.text
    assert "first '2'" in caplog.text


def test_a_file_without_ids_is_joined_by_position(saved):
    path = saved("manifest.json", '{"text": "on"}\n{"text": "off"}\n')
    assert [one.text for one in join_records([Record(), Record()], path)] == ["on", "off"]
    for count in (1, 3):
        with pytest.raises(InputError, match="no ids"):
            list(join_records([Record()] * count, path))


@pytest.mark.parametrize(("text", "message"), [("a on\na off", "twice"), ("b on", "none of its")])
def test_bad_join(saved, text, message):
    with pytest.raises(InputError, match=message):
        list(join_records([Record(id="a")], saved("text", text)))


def test_a_table_whose_id_column_has_another_name_is_not_joined_by_position(saved):
    with pytest.raises(InputError, match="--columns id=NAME"):
        list(join_records([Record(id="a"), Record(id="b")], saved("a.csv", "file,text\nb,x\na,y")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text", "ann-a turn on\nann-b turn off\n"),
        (
            "a.txt",
            "a 1 0.0 1 turn\na 1 1.0 1 on\nb 1 0.0 1 turn\nb 1 1.0 1 off".replace(" ", "\t"),
        ),
        ("segments.txt", "turn on\nturn off\n"),
        ("a.txt", "u1 turn on\nu1 turn off\nu2 turn on\n"),
        ("a.txt", "audio/a.wav\tturn on\naudio/b.wav\tturn off\n"),
        ("a.txt", "rec A ann 3.0 4.5 turn off\nrec B bob 0.0 2.5 <o,f0,male> turn on\n"),
    ],
)
def test_ids_and_times_are_not_learned_as_words(saved, name, text):
    assert [one.reference for one in read_corpus(saved(name, text))][:2] == ["turn on", "turn off"]


def test_a_named_layout_overrules_the_guess(saved):
    path = saved("a.txt", "r2d2 is here\nc3po is not\n")
    assert next(read_corpus(path)).text == "is here"
    assert next(read_corpus(path, "plain")).text == "r2d2 is here"


def test_a_kaldi_data_directory_gives_speakers_and_spoken_order(saved, tmp_path):
    saved("text", "ann-1 turn off\nbob-1 turn on\n")
    saved("wav.scp", "call call.wav\n")
    saved("segments", "ann-1 call 3.5 4\r\nbob-1 call 0 2\r\n")
    utt2spk = saved("utt2spk", "ann-1 ann\nbob-1 bob\n")
    found = [(one.text, one.speaker, one.conversation, one.offset) for one in read_corpus(tmp_path)]
    assert found == [("turn on", "bob", "call", 0), ("turn off", "ann", "call", 3.5)]
    [joined] = join_records([Record(id="ann-1")], utt2spk)
    assert (joined.speaker, joined.text) == ("ann", None)


def test_a_directory_stands_for_its_files(saved, tmp_path):
    saved("day-10.txt", "turn off\n")
    saved("day-2.csv", "text,room\nturn on,hall\n")
    assert [one.text for one in read_corpus(tmp_path)] == ["turn on", "turn off"]


def test_database_nulls_are_missing_values_and_dotted_dates_put_the_day_first(saved):
    [record] = read_corpus(
        saved("a.csv", "text,room,speaker,timestamp\non,NULL,\\N,01.04.2026 7:30")
    )
    assert (record.room, record.speaker) == (None, None)
    assert parse_timestamp(record.timestamp).isoformat() == "2026-04-01T07:30:00"


@pytest.mark.parametrize(
    "dates", [("01/04/2026 21:00", "22/04/2026 07:30"), ("4/1/2026 9:00 PM", "4/22/2026 7:30 AM")]
)
def test_one_clear_date_settles_the_order_for_the_whole_table(saved, dates):
    rows = "text,timestamp\na,\nb,{0}\nc,\nd,{1}\ne,{0}\n".format(*dates)
    records = list(read_corpus(saved("a.csv", rows)))
    found = [f"{parse_timestamp(one.timestamp):%b %d %H}" for one in records if one.timestamp]
    assert [one.text for one in records] == list("abcde")
    assert found == ["Apr 01 21", "Apr 22 07", "Apr 01 21"]


def test_plain_text_is_the_reference_of_a_whole_recording(saved):
    segments = read_records(saved("call.txt", "turn on\nthe lice\n"))
    (whole,) = join_records(segments, saved("ref.txt", "Ann: Turn\nAnn: on the\nBob: lights\n"))
    assert (whole.hypotheses[0].text, whole.text) == ("turn on the lice", "Turn on the lights")


def test_a_folder_of_plain_texts_is_joined_by_file_name(saved, tmp_path):
    for folder, ending, words in (("heard", ".wav.txt", "lice"), ("said", ".txt", "lights")):
        (tmp_path / folder).mkdir()
        saved(f"{folder}/a{ending}", f"turn on\nthe {words}\n")
        saved(f"{folder}/b{ending}", f"{words} off\n")
    joined = join_records(read_records(tmp_path / "heard"), tmp_path / "said")
    assert [(one.hypotheses[0].text, one.text) for one in joined] == [
        ("turn on the lice", "turn on the lights"),
        ("lice off", "lights off"),
    ]


def test_plain_lines_go_with_lists_by_position_unless_they_begin_with_ids(saved):
    def references(text):
        lists = [Record(id="ann"), Record(id="bob")]
        return [one.text for one in join_records(lists, saved("ref.txt", text))]

    assert references("turn on\nturn off\n") == ["turn on", "turn off"]
    assert references("bob turn on\ncy turn off\n") == [None, "turn on"]


def test_a_row_of_sums_is_no_record_but_the_word_may_be_said(saved):
    table = saved("a.csv", "id,text,offset\nu1,Total,1\nTotal,,1\n")
    assert [(one.id, one.text) for one in read_corpus(table)] == [("u1", "Total")]
