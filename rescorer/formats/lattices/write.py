"""Lattices as SLF or Kaldi text. Scores are written unscaled, as both formats expect."""

import re

import numpy as np

from rescorer.formats.conventions import KALDI_FRAME_SHIFT
from rescorer.formats.outputs import as_key
from rescorer.lattice import Lattice
from rescorer.limits import Limit
from rescorer.records import LatticeSource
from rescorer.text.normalisation import normalise

_FRAMES = Limit(200_000_000, "frames on the links of a lattice written for Kaldi")
# Kaldi spells out every frame of every link, so a few late times could ask for any amount of text.
_FRAMES_FREE, _FRAMES_A_LINK = 200_000, 300
_NEEDS_ESCAPE = re.compile(r"""[\x00- \\"]|^'""")


def write_lattice(
    lattice: Lattice,
    format: str,
    name: object = None,
    word_ids: dict[str, int] | None = None,
    frame_shift: float | None = None,
) -> str:
    """One lattice of an archive. For Kaldi, words that `word_ids` lacks are added to it."""
    key = as_key("utterance" if name is None else name)
    if format == "slf":
        return _slf(lattice, key)
    return _kaldi(lattice, key, {} if word_ids is None else word_ids, frame_shift)


def export_lattice(
    lattice: Lattice, format: str, name: object, original: LatticeSource
) -> LatticeSource:
    """A lattice for a result: complete in itself, with the word ids and frames of `original`."""
    if format == "slf":
        return LatticeSource("slf", write_lattice(lattice, format, name))
    word_ids = {word: number for number, word in (original.symbols or {}).items()}
    frame_shift = original.frame_shift or KALDI_FRAME_SHIFT
    data = write_lattice(lattice, format, name, word_ids, frame_shift)
    used = {word_ids[word]: word for word in lattice.labels if word in word_ids}
    return LatticeSource("kaldi", data, symbols={0: "<eps>"} | used, frame_shift=frame_shift)


def _slf(lattice: Lattice, key: str) -> str:
    header = (
        f"VERSION=1.0\nUTTERANCE={_escape(key)}\n"
        f"lmscale={1 / lattice.scale:.10g} wdpenalty={lattice.word_penalty / lattice.scale:.10g}\n"
        f"start=0 end={lattice.node_count - 1}\nN={lattice.node_count} L={len(lattice.source)}\n"
    )
    nodes = [
        f"I={node} t={time:.3f}\n" if time == time else f"I={node}\n"
        for node, time in enumerate(_node_times(lattice).tolist())
    ]
    words = [_escape(label) if label.strip() else "!NULL" for label in lattice.labels]
    lm = [""] * len(lattice.source)
    if lattice.lm is not None:
        lm = [f" l={score:.6f}" for score in lattice.lm.tolist()]
    links = [
        f"J={link} S={source} E={target} W={words[label]} a={acoustic:.6f}{lm[link]}\n"
        for link, (source, target, label, acoustic) in enumerate(_links(lattice))
    ]
    return "".join([header, *nodes, *links])


def _kaldi(lattice: Lattice, key: str, word_ids: dict[str, int], frame_shift: float | None) -> str:
    """A link keeps its length in frames, but each transition id is 1: alignments are not kept."""
    if new := [label for label in lattice.labels if label not in word_ids and normalise(label)]:
        first = max(word_ids.values(), default=0) + 1
        word_ids.update({word: first + index for index, word in enumerate(new)})
    ids = [word_ids.get(label, 0) for label in lattice.labels]
    frame = np.rint(_node_times(lattice) / (frame_shift or KALDI_FRAME_SHIFT))
    frame[0] = 0  # Kaldi counts frames from the start of the utterance
    lengths = np.nan_to_num(frame[lattice.target] - frame[lattice.source]).clip(0)
    _FRAMES.check(lengths.sum())
    most = _FRAMES_FREE + _FRAMES_A_LINK * len(lengths)
    Limit(most, "frames for a Kaldi lattice of this many links; ask for SLF").check(lengths.sum())
    frames = lengths.astype(int).tolist()
    graph = [0.0] * len(frames) if lattice.lm is None else (0.0 - lattice.lm).tolist()
    arcs = [
        f"{source} {target} {ids[label]} "
        f"{graph[link]:.6f},{0.0 - acoustic:.6f},{('1_' * frames[link])[:-1]}\n"
        for link, (source, target, label, acoustic) in enumerate(_links(lattice))
    ]
    return "".join([f"{key}\n", *arcs, f"{lattice.node_count - 1}\n\n"])


def _links(lattice: Lattice) -> "zip[tuple[int, int, int, float]]":
    source, target = lattice.source.tolist(), lattice.target.tolist()
    return zip(source, target, lattice.label.tolist(), lattice.acoustic.tolist(), strict=True)


def _node_times(lattice: Lattice) -> np.ndarray:
    time = np.full(lattice.node_count, np.nan)
    known = ~np.isnan(lattice.times).any(axis=1)
    time[lattice.target[known]] = lattice.times[known, 1]
    time[lattice.source[known]] = lattice.times[known, 0]
    return time


def _escape(word: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):03o}", word)
