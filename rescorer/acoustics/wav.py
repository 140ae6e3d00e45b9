"""WAV that was written as it was recorded, so that its header understates its length."""

import io
import re
import struct
from typing import IO, Any

_MOST_CHUNKS = 64
_TAG = re.compile(rb"ID3|TAG|APETAG|RIFF")  # what programs append to a whole file
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


def with_true_length(file: IO[bytes]) -> IO[bytes] | None:
    """A view of the file whose samples run to its end. None if its header needs no mending."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if (head := file.read(12))[:4] != b"RIFF" or head[8:] != b"WAVE":
        return None
    for _ in range(_MOST_CHUNKS):
        if len(chunk := file.read(8)) < 8:
            return None
        name, length = struct.unpack("<4sI", chunk)
        begin = file.tell()
        file.seek(begin + length + length % 2)
        if name == b"data":
            if not _is_samples(file.read(8), size - file.tell()):
                return None
            return io.BufferedReader(_Mended(file, {4: size - 8, begin - 4: size - begin}))
    return None


def _is_samples(start: bytes, bytes_left: int) -> bool:
    if len(start) < 8 or _TAG.match(start):
        return False
    return not (_CHUNK_NAME.match(start) and int.from_bytes(start[4:], "little") <= bytes_left)


class _Mended(io.RawIOBase):
    """A file with other 32-bit lengths at some positions."""

    def __init__(self, file: IO[bytes], lengths: dict[int, int]) -> None:
        self._file = file
        self._bytes = {
            position + index: byte
            for position, length in lengths.items()
            for index, byte in enumerate(struct.pack("<I", min(length, 2**32 - 1)))
        }
        file.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        begin, piece = self._file.tell(), self._file.read(len(buffer))
        buffer[: len(piece)] = piece
        for position, byte in self._bytes.items():
            if begin <= position < begin + len(piece):
                buffer[position - begin] = byte
        return len(piece)
