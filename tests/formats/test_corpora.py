import gzip
import json

import pytest

from rescorer.errors import InputError
from rescorer.formats import read_corpus, read_records
from rescorer.formats.join import join_records
from rescorer.records import Record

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
        ("a.json", '[\n{"text": "on"},\n{"room": 3}]', "item 2: .*room"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", "words,room\non,hall\n", "column named `text`"),
        ("a.csv", "text,room\non,hall\non, please,hall\n", "line 3: 3 cells"),
        ("a.csv", 'text,room\n"on,hall\noff,hall\n', "line 2: unbalanced quotes"),
        ("a.csv", "text,timestamp\non,01/02/2026 07:30\n", "line 2: .*more than one date"),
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
