import io
import json
import shutil
import subprocess
import sys
import time

import pytest

from rescorer.cli import main
from rescorer.formats import read_records
from rescorer.formats.lattices import read_lattice
from rescorer.formats.symbols import read_symbols
from tests.formats.paths import paths
from tests.service.toy import write_arpa

HYPOTHESES = [{"text": "turn off lights", "score": -10}, {"text": "Turn on\nlights", "score": -12}]
LISTS = json.dumps({"id": "u 1", "hypotheses": HYPOTHESES}) + '\n{"hypotheses": [{"text": ""}]}\n'
ARCHIVE = "u1\n0 1 1 0,10,1_1_1\n1 2 2 0,10,1_1\n1 2 3 0,5,1_1\n2\n\n"


@pytest.fixture
def rescore(tmp_path, monkeypatch, capsys):
    """Runs the command on `text`, in a folder that holds the toy model and its symbol table."""
    monkeypatch.chdir(tmp_path)
    write_arpa(tmp_path / "toy.arpa")
    (tmp_path / "words.txt").write_text("<eps> 0\nturn 1\non 2\noff 3\n")

    def run(text, options, name="in"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        defaults = ["--model", "toy.arpa", "--weights", "lm=1,words=0"]
        status = main(["rescore", name, *defaults, *options.split()])
        captured = capsys.readouterr()
        return captured.out if status == 0 else f"failed: {captured.err}"

    return run


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("text", "Turn on lights\n\n"),
        ("kaldi", "u_1 Turn on lights\n2\n"),
        ("trn", "Turn on lights (u_1)\n(2)\n"),
    ],
)
def test_one_line_for_each_record(rescore, format, expected):
    assert rescore(LISTS, f"--output-format {format}") == expected


def test_options_reach_each_record_unless_it_has_its_own(rescore):
    own = json.dumps({"hypotheses": HYPOTHESES, "weights": {"lm": 0}, "top": 2})
    first, _, last = map(json.loads, rescore(LISTS + own, "--top 1 --explain --mbr").splitlines())
    [best] = first["hypotheses"]
    assert (best["score"], len(best["tokens"])) == (pytest.approx(-15.684, abs=1e-3), 4)
    assert first["mbr_text"] == first["text"]
    assert (last["text"], len(last["hypotheses"])) == ("turn off lights", 2)


def test_a_kaldi_archive_becomes_ctm(rescore):
    options = "--format kaldi --symbols words.txt --frame-shift 0.03 --output-format ctm"
    lines = [line.split() for line in rescore(ARCHIVE, options).splitlines()]
    assert [line[:5] for line in lines] == [
        ["u1", "1", "0.000", "0.090", "turn"],
        ["u1", "1", "0.090", "0.060", "on"],
    ]
    assert float(lines[0][5]) == 1 > float(lines[1][5]) > 0.5
    assert " off " in rescore(ARCHIVE, f"{options} --scale 1")


def test_ctm_never_invents_times(rescore):
    assert "CTM needs word times" in rescore(LISTS, "-o out.ctm")


def test_azure_is_scored_as_spoken_and_returned_as_shown(rescore):
    entries = [{"Lexical": "turn off", "Display": "Off!"}, {"Lexical": "turn on", "Display": "On."}]
    result = json.loads(rescore(json.dumps({"NBest": entries}), "--format azure --explain"))
    assert result["text"] == "On."
    assert [token["word"] for token in result["hypotheses"][0]["tokens"]] == ["turn", "on", "</s>"]


def test_context_is_joined_by_id(rescore, tmp_path):
    (tmp_path / "context.jsonl").write_text('{"id": "u 1", "weights": {"lm": 0}}')
    assert rescore(LISTS, "--join context.jsonl --output-format text").startswith("turn off")


def test_a_late_failure_names_its_line_and_leaves_the_old_output(rescore, tmp_path):
    (tmp_path / "out").write_text("old")
    cyclic = json.dumps({"lattice": {"data": "J=0 S=0 E=0"}})
    message = rescore(LISTS + cyclic, "-o out --lattices rescored")
    assert message == "failed: rescorer: in, line 3: the lattice has a cycle\n"
    assert (tmp_path / "out").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out", "toy.arpa", "words.txt"}


def test_a_warning_is_shown_once(rescore, caplog):
    rescore('{"hypotheses": [{"text": "on"}], "timestmap": 1}\n' * 3, "--output-format text")
    assert caplog.text.count("timestmap") == 1


def test_standard_input_and_a_locale_that_is_not_utf8(rescore, monkeypatch):
    line = '{"hypotheses": [{"text": "café"}]}'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(line.encode())))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["rescore", "-", "--model", "toy.arpa", "--output-format", "text"]) == 0
    assert sys.stdout.buffer.getvalue() == "café\n".encode()


@pytest.mark.parametrize("option", ["--weights lm", "--weights lm=nan", "--beam -1", "--scale 0"])
def test_bad_options(rescore, capsys, option):
    with pytest.raises(SystemExit):
        rescore(LISTS, option)
    assert option.split()[0] in capsys.readouterr().err


@pytest.mark.parametrize("format", ["slf", "kaldi"])
def test_the_best_path_of_a_rescored_lattice_is_the_result(rescore, format):
    options = f"--format kaldi --symbols words.txt --lattices out --lattice-format {format}"
    result = json.loads(rescore(ARCHIVE, options))
    assert "lattice" not in result
    symbols = read_symbols("out.words.txt") if format == "kaldi" else None
    [record] = read_records("out", format, symbols=symbols)
    score, text = max((0.1 * a + lm, text) for text, a, lm in paths(read_lattice(record.lattice)))
    assert (record.id, text) == ("u1", "turn on")
    assert score == pytest.approx(result["hypotheses"][0]["score"], abs=1e-3)


@pytest.mark.skipif(not shutil.which("lattice-to-nbest"), reason="needs Kaldi")
def test_kaldi_reads_our_lattices_and_we_read_its_lists(rescore):
    slf = "I=0 t=0\nI=1 t=0.3\nI=2 t=0.5\n"
    slf += "J=0 S=0 E=1 W=turn\nJ=1 S=1 E=2 W=on a=-1\nJ=2 S=1 E=2 W=off"
    rescore(slf, "--lattices out --lattice-format kaldi", "a.slf")
    for command in (
        "lattice-to-nbest --n=2 ark,t:out ark,t:best",
        "nbest-to-linear ark,t:best ark:/dev/null ark,t:hyps ark,t:lm_cost ark,t:ac_cost",
    ):
        subprocess.run(command.split(), check=True, capture_output=True)
    symbols = read_symbols("out.words.txt")
    best, _ = read_records("best", "kaldi", symbols=symbols)
    assert read_lattice(best.lattice).times.max() == 0.5
    [record] = read_records(".", "kaldi-nbest", symbols=symbols)
    found = [(one.text, one.acoustic) for one in record.hypotheses]
    assert (record.id, found) == ("a", [("turn on", -1), ("turn off", 0)])


def test_subtitles_and_text_are_written_back_as_their_endings_say(rescore, tmp_path):
    cues = "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Turn\r\non</i>\r\n\r\n"
    for text, ending in ((cues, "srt"), ("\nTurn  on\n\n\nlights", "txt")):
        rescore(text, f"-o out.{ending}", f"in.{ending}")
        assert (tmp_path / f"out.{ending}").read_bytes() == (tmp_path / f"in.{ending}").read_bytes()
    assert rescore(cues, "--output-format text") == "Turn on\n"
    assert "this input is jsonl" in rescore(LISTS, "-o out.srt")


@pytest.mark.parametrize("option", ["--lattices", "-o"])
def test_a_lattice_that_a_record_names_is_not_replaced(rescore, tmp_path, option):
    (tmp_path / "a.slf").write_text("J=0 S=0 E=1 W=on\n")
    records = LISTS + json.dumps({"lattice": {"path": "a.slf"}})
    assert "would replace an input" in rescore(records, f"{option} a.slf")
    assert (tmp_path / "a.slf").read_text() == "J=0 S=0 E=1 W=on\n"


def test_empty_input_leaves_an_earlier_output(rescore, tmp_path):
    (tmp_path / "out").write_text("old")
    assert "out was left as it was" in rescore("\n", "-o out")
    assert (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize("mode", [0o600, 0o664, None])
def test_output_has_the_mode_of_the_file_that_it_replaces(rescore, tmp_path, mode):
    (tmp_path / "new").touch()
    if mode:
        (tmp_path / "out").touch()
        (tmp_path / "out").chmod(mode)
    rescore(LISTS, "-o out")
    expected = mode or (tmp_path / "new").stat().st_mode & 0o777
    assert (tmp_path / "out").stat().st_mode & 0o777 == expected


def test_unfinished_output_is_private_and_is_removed_on_sigterm(tmp_path):
    write_arpa(tmp_path / "toy.arpa")
    command = [sys.executable, "-m", "rescorer", "rescore", "-", "--model", "toy.arpa", "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write(LISTS)
        process.stdin.flush()
        while not any(file.stat().st_size for file in tmp_path.glob(".out*")):
            assert process.poll() is None
            time.sleep(0.05)
        assert [file.stat().st_mode & 0o777 for file in tmp_path.glob(".out*")] == [0o600]
        process.terminate()
        assert process.wait() == 128 + 15
    assert [file.name for file in tmp_path.iterdir()] == ["toy.arpa"]


def test_a_late_time_does_not_buy_a_long_kaldi_lattice(rescore):
    late = {"data": "I=0 t=0\nI=1 t=1e6\nJ=0 S=0 E=1 W=on\n"}
    assert "ask for SLF" in rescore(json.dumps({"lattice": late, "return_lattice": "kaldi"}), "")


def test_a_tables_own_column_names_are_mapped(rescore, tmp_path):
    (tmp_path / "log.csv").write_text("Call ref;Heard at;timestamp\nu 1;07:30;x\n")
    options = ["--join", "log.csv", "--columns", "id=callref,timestamp=Heard_at"]
    assert "'07:30' has no date" in rescore(LISTS, " ".join(options))
    assert "no column holds `when`" in rescore(LISTS, "--join log.csv --columns when=x")


def test_a_services_transcript_goes_to_a_txt_file_as_text(rescore, tmp_path):
    job = {"jobName": "a", "results": {"transcripts": [{"transcript": "Turn on."}]}}
    assert rescore(json.dumps(job), "-o out.txt") == ""
    assert (tmp_path / "out.txt").read_text() == "Turn on.\n"


def test_results_can_be_written_again_into_kaldis_decoding_directory(rescore, tmp_path):
    (tmp_path / "decode").mkdir()
    for name, text in (("lat.1", ARCHIVE), ("num_jobs", "1\n"), ("hyp.trn", "old (u1)\n")):
        (tmp_path / "decode" / name).write_text(text)
    command = "rescore decode --model toy.arpa --symbols words.txt -o decode/"
    assert main(f"{command}hyp.trn".split()) == 0
    assert main(f"{command}lat.1".split()) == 1
    assert (tmp_path / "decode" / "hyp.trn").read_text().startswith("turn o")
