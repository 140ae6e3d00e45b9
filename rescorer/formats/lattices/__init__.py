"""Lattice text to `Lattice`, and back."""

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.formats.lattices import kaldi, slf
from rescorer.formats.lattices.graph import TextError
from rescorer.formats.lattices.write import export_lattice, write_lattice
from rescorer.formats.scan import with_plain_lines
from rescorer.io.files import open_binary
from rescorer.lattice import Lattice
from rescorer.records import LatticeSource

__all__ = ["export_lattice", "read_lattice", "write_lattice"]

_BLOCK_BYTES = 4 << 20


def read_lattice(source: LatticeSource) -> Lattice:
    """Parse `data`, or else the file at `path`. A caller that must not open files checks first."""
    if source.data is not None:
        name, text = "lattice", source.data.encode(errors="replace")
    elif source.path:
        name, text = source.path, _read_file(source.path)
    else:
        raise InputError("a lattice needs `data` or `path`")
    text = with_plain_lines(text)
    try:
        with np.errstate(all="ignore"):  # scores that overflow are refused afterwards
            if source.format == "kaldi":
                return kaldi.parse(text, source.symbols, source.frame_shift)
            return slf.parse(text)
    except TextError as error:
        line = text.count(b"\n", 0, error.position) + 1
        raise InputError(f"{name}, line {line}: {error}") from None
    except InputError as error:
        raise error if source.data is not None else type(error)(f"{name}: {error}") from None


def _read_file(path: str) -> bytes:
    blocks: list[bytes] = []
    size = 0
    with open_binary(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            size += len(block)
            limits.LATTICE_BYTES.check(size)
    return b"".join(blocks)
