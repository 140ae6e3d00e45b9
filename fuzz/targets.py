"""What is fuzzed. Each target reads its input, then uses the result as the product would."""

import io
import json
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np

from rescorer.acoustics.audio import decode_audio, example_audio
from rescorer.errors import InputError
from rescorer.features.keys import encode
from rescorer.formats import AUTO, FORMATS, read_body
from rescorer.formats.decoders import subtitles
from rescorer.formats.lattices import export_lattice, read_lattice
from rescorer.formats.recordings import as_one
from rescorer.formats.rewriting import next_passage, remainder
from rescorer.formats.source import Source, Trace
from rescorer.ngram.files import sphinx
from rescorer.ngram.files.arpa import read_arpa
from rescorer.ngram.prefix_tree import chains
from rescorer.ngram.tables import Ngram
from rescorer.records import Audio, LatticeSource
from rescorer.tokens import NO_TIMES
from tests.context.test_recordings import recorded
from tests.formats.paths import check_invariants
from tests.formats.test_kaldi_binary import packed
from tests.formats.test_transcripts import TRANSCRIPTS

_NUMBERS = "inf -inf nan 1e308 -1e308 1e-320 -99 0 2147483644 2147483647 4294967296"
_ARPA = (
    b"\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-99\t<s>\t-0.3\n-1\t</s>\n"
    b"-1\tturn\t-0.2\n-1\ton\t-0.1\n-1.5\toff\n\n\\2-grams:\n-0.2\t<s> turn\t-0.1\n"
    b"-0.3\tturn on\n-0.1\ton </s>\n\n\\3-grams:\n-0.1\t<s> turn on\n\n\\end\\\n"
)
_SLF = [
    b"U=a lmscale=12 wdpenalty=-1 base=10\nN=3 L=3\nI=0 t=0\nI=1 t=0.4\nI=2 time=0.9\n"
    b'J=0 S=0 E=1 W=turn a=-10 l=-1\nJ=1 S=1 E=2 W="o n" a=-2e1 r=-1\n'
    b"J=2 START=1 E=2 W=\\164 n=-3\n",
    b"start=2 end=0\nI=0 t=0.6 W=!SENT_END\nI=1 t=0.2 W=turn v=1\nI=2 t=0 W=!SENT_START\n"
    b"J=0 S=2 E=1 p=0.5\nJ=1 S=1 E=0 p=1\n",
    b"J=0 S=0 E=1 W=on\nJ=1 S=0 E=2 W=</s>\nJ=2 S=3 E=2\n",
]
_KALDI = [
    b"u1\n0 1 1 1,10,1_1_1\n1 2 2 1.5,1e1,1_1\n1 3 3\n2 0.5,0,\n3\n\n",
    b"0 1 7 turn 1,2\n1 2 8 0\n2 3 9 on 0,1\n3 Infinity,Infinity\n2\n",
]
_WORD = {"word": "on", "start": 0, "end": 1}
_TIMED = {"word": "on", "startTime": "0s", "endTime": {"seconds": 1}, "Offset": "1", "Duration": 2}
_ITEM = {"content": "on", "start_time": "0", "end_time": "1"}
_HEARD = {"transcript": "on", "words": [_WORD]}
_CUES = [
    b"1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>turn\r\non</i>\r\n\r\n0:03 --> 0:04\r\n7",
    b"WEBVTT\n\na\n00:01.000 --> 00:02.000\n<v Ann>on &amp; <00:01.500>off\n\nNOTE on\n",
]
_DECODERS = {
    "jsonl": {"id": 1, "hypotheses": [{"words": [_WORD]}], "timestamp": "2026-03-22 07:30"},
    "slf": (_SLF[0] * 2).decode(),
    "kaldi": (_KALDI[0] * 2).decode(),
    "kaldi-nbest": "u-1 1 2\nu-2 1\nu-1 1.5\nu-2 2\nu-1 10\nu-2 20\n",
    "nemo": "on\t-1\noff\t-2\non\t-1\n\t-3\n",
    "vosk": {"alternatives": [{"text": "on", "confidence": 30, "result": [_WORD]}]},
    "transformers": {"text": ["on"], "sequences": [[0, 1, 2]], "sequences_scores": [-1]},
    "ctranslate2": {"sequences": [["on"]], "scores": [-1], "length_penalty": 1},
    "pyctcdecode": [["on", None, [["on", [0, 1]]], -1, -2]],
    "google": {"results": [{"alternatives": [{"transcript": "on", "words": [_TIMED]}]}]},
    "aws": {"results": {"segments": [{"alternatives": [{"transcript": "on", "items": [_ITEM]}]}]}},
    "azure": {"Offset": 1, "NBest": [{"Lexical": "on", "Words": [_TIMED]}]},
    "deepgram": {"type": "Results", "is_final": False, "channel": {"alternatives": [_HEARD]}},
    "srt": _CUES[0].decode(),
    "vtt": _CUES[1].decode(),
    "text": "[00:01.000 --> 00:02.000] [SPEAKER_00]: on\n\noff",
    "kaldi-text": "u_1 on\nu_2\n",
    "trn": "on (u1)\n",
    "ctm": "u A 0.5 0.25 on 0.9\nu B 1.0 1.0 off\n",
}
_SEEDS = [*_DECODERS.items(), *((name.split()[0], body) for name, body in TRANSCRIPTS.items())]
_FORMATS = [*FORMATS, AUTO]
_SYMBOLS = {number: f"word{number}" for number in range(100)}
_QUANTA = np.linspace(-90_000, 0, 1 << 16, dtype="<f4").tobytes()


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
    dictionary: str


def _use(ngram: Ngram) -> None:
    words = ngram.vocabulary.words[:12]
    sentences = encode(["turn on off zzz", " ".join(words), " ".join(reversed(words))])
    assert np.isfinite(chains(ngram.tables, *sentences, NO_TIMES).logprob).all()


def _arpa(data: bytes) -> None:
    _use(read_arpa(io.BytesIO(data)))


def _tables_at(order: int) -> tuple[int, int]:
    """Where the quantisation tables begin after the magic, and how many there are."""
    return 1 + 4 * order + 4, max(2 * order - 3, 0)


def _sphinx(data: bytes) -> None:
    """The input leaves out the tables, which would be nearly all of it."""
    begin, count = _tables_at(min(data[0], 5) if data else 0)
    _use(sphinx.parse_sphinx(sphinx.MAGIC + data[:begin] + _QUANTA * count + data[begin:]))


def _sphinx_seeds() -> list[bytes]:
    from pocketsphinx import NGramModel

    with TemporaryDirectory() as folder:
        arpa, binary = Path(folder, "toy.lm"), Path(folder, "toy.lm.bin")
        arpa.write_bytes(_ARPA)
        NGramModel.readfile(str(arpa)).write(str(binary), NGramModel.str_to_type("bin"))
        data = binary.read_bytes().removeprefix(sphinx.MAGIC)
    begin, count = _tables_at(3)
    unigrams_only = struct.pack("<BI" + "ffI" * 2 + "I5s", 1, 1, -1, 0, 0, 0, 0, 0, 5, b"</s>")
    return [data[:begin] + data[begin + count * len(_QUANTA) :], unigrams_only]


def _lattice(format: Literal["slf", "kaldi"], data: bytes) -> None:
    source = LatticeSource(format, data.decode(errors="replace"), symbols=_SYMBOLS)
    lattice = read_lattice(source)
    check_invariants(lattice)
    again = read_lattice(export_lattice(lattice, format, "u", source))
    assert len(again.source) >= len(lattice.source)


def _decoders(data: bytes) -> None:
    """The first byte picks the format, or leaves it to be told."""
    format = _FORMATS[data[0] % len(_FORMATS) if data else 0]
    records = list(read_body(data[1:], format, symbols=_SYMBOLS, frame_shift=0.02))
    with suppress(InputError):  # a seed may hold several utterances
        as_one(records)


def _decoder_seeds() -> list[bytes]:
    return [bytes([_FORMATS.index("kaldi")]) + packed(b"u1")] + [
        bytes([_FORMATS.index(named)])
        + (body if isinstance(body, str) else json.dumps(body, indent=0)).encode()
        for format, body in _SEEDS
        for named in ((format,) if isinstance(body, str) else (format, AUTO))
    ]


def _subtitles(data: bytes) -> None:
    """Written back unedited, the file is the same. Edited, no cue gains or loses its times."""
    trace = Trace()
    texts = [one.hypotheses[0].text for one in subtitles.read(Source("body", data, trace=trace))]
    passages = list(trace.passages)
    assert (
        "".join([*(next_passage(trace, text) for text in texts), remainder(trace)]) == data.decode()
    )
    for passage in passages:
        assert passage.with_text(f"a {passage.text[2:]} b").startswith(passage.before)


def _audio(data: bytes) -> None:
    assert np.isfinite(decode_audio(Audio(data, start=0.01, end=1)).samples).all()


def _audio_seeds() -> list[bytes]:
    wav = example_audio()["base64"][:2000]
    return [wav, wav[:40] + bytes(4) + wav[44:], recorded("webm", "libopus")[:4000]]


TARGETS = {
    "arpa": Target(
        _arpa, lambda: [_ARPA], rf"{_NUMBERS} \data\ \end\ \1-grams: \4-grams: ngram <unk> <s> ON"
    ),
    "sphinx": Target(_sphinx, _sphinx_seeds, "<s> </s> <unk> ON"),
    "slf": Target(
        partial(_lattice, "slf"),
        lambda: _SLF,
        f"{_NUMBERS} I= J= S= E= W= a= l= n= r= p= t= L= N= start= end= base= tscale= acscale= "
        "prscale= acoustic= !NULL !SENT_START </s> \\012",
    ),
    "kaldi": Target(
        partial(_lattice, "kaldi"), lambda: _KALDI, f"{_NUMBERS} Infinity <eps> 0,0, _1"
    ),
    "decoders": Target(_decoders, _decoder_seeds, f"{_NUMBERS} null true [] {{}} \\ud800"),
    "subtitles": Target(
        _subtitles, lambda: _CUES, "--> NOTE WEBVTT <v <rt> </rt> &lt; &#0; &nbsp;"
    ),
    "audio": Target(_audio, _audio_seeds, "RIFF WAVE data LIST fLaC ftyp OggS"),
}
