"""Binary archives, packed here as Kaldi packs them, against the same lattices as text."""

import gzip
import io
import struct
import sys
from math import inf

import pytest

from rescorer import InputError
from rescorer.formats import read_body, read_corpus, read_records
from rescorer.formats.lattices import read_lattice
from tests.formats.paths import paths

SYMBOLS = {0: "<eps>", 1: "turn", 2: "on", 3: "off"}
TEXT = b"u1\n2 0 1 1,10,7_7_7\n0 1 2 0.5,10,7_7\n0 1 3 0,5.25,7_7\n1 0.5,0,\n\n"
# Each state's final costs, and its arcs as (target, word, graph, acoustic, frames).
STATES = [
    ((inf, inf), [(1, 2, 0.5, 10, 2), (1, 3, 0, 5.25, 2)]),
    ((0.5, 0), []),
    ((inf, inf), [(0, 1, 1, 10, 3)]),
]


def packed(key, states=STATES, start=2, arc_type=b"compactlattice44"):
    def run(frames):
        is_compact = arc_type.startswith(b"compact")
        return struct.pack(f"<{frames + 1}i", frames, *[7] * frames) if is_compact else b""

    data = key + b" " + struct.pack("<i", 2125659606)
    data += b"".join(struct.pack("<i", len(name)) + name for name in (b"vector", arc_type))
    data += struct.pack("<iiQqqq", 2, 0, 10, start, len(states), 0)
    for final, arcs in states:
        data += struct.pack("<ff", *final) + run(0) + struct.pack("<q", len(arcs))
        for target, word, graph, acoustic, frames in arcs:
            data += struct.pack("<iiff", word, word, graph, acoustic) + run(frames)
            data += struct.pack("<i", target)
    return data


def lattice(body, format="auto"):
    (record,) = read_body(body, format, symbols=SYMBOLS)
    assert record.id == "u1"
    return read_lattice(record.lattice)


def test_a_compact_lattice_is_the_same_as_its_text():
    binary, text = lattice(packed(b"u1")), lattice(TEXT)
    assert paths(binary) == paths(text) != {}
    assert binary.times.tolist() == text.times.tolist()


def test_a_plain_lattice_has_the_same_paths():
    assert paths(lattice(packed(b"u1", arc_type=b"lattice4"), "kaldi")) == paths(lattice(TEXT))


def test_a_decoding_directory_is_read_without_its_logs_and_scores(tmp_path):
    (tmp_path / "log").mkdir()
    for name in ("num_jobs", "wer_10_0.0", "log/decode.1.log"):
        (tmp_path / name).write_text("2\n")
    (tmp_path / "lat.2.gz").write_bytes(gzip.compress(packed(b"u1") + packed(b"u2", [], -1)))
    (tmp_path / "lat.10.gz").write_bytes(gzip.compress(packed(b"u3")))
    records = [(one.id, one.lattice is None) for one in read_records(tmp_path)]
    assert records == [("u1", False), ("u2", True), ("u3", False)]
    with pytest.raises(InputError, match="give --format kaldi"):
        list(read_corpus(tmp_path))


def test_it_is_known_on_standard_input(monkeypatch):
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(packed(b"u1") + packed(b"u2"))))
    monkeypatch.setattr(sys, "stdin", piped)
    assert [one.id for one in read_records("-")] == ["u1", "u2"]


def test_an_archive_that_is_cut_off_anywhere_is_refused():
    first, second = packed(b"u1"), packed(b"u2")
    for size in range(1, len(second)):
        with pytest.raises(InputError, match="body, lattice 2: "):
            list(read_body(first + second[:size], "kaldi"))


def test_another_kind_of_fst_is_refused():
    with pytest.raises(InputError, match="not a Kaldi lattice"):
        lattice(packed(b"u1", arc_type=b"standard"))
