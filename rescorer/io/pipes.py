"""Reading the start of a pipe twice."""

import io
from typing import IO, Any


class Replay:
    """Each `open` starts from the beginning, for as long as `recording` has been true."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.recording = True
        self._stream: Any = stream
        self._seen = bytearray()

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self))

    def read(self, position: int, most: int) -> bytes:
        """What has arrived, without waiting for `most` bytes."""
        if position < len(self._seen):
            return bytes(self._seen[position : position + most])
        fresh = self._stream.read1(most)
        if self.recording:
            self._seen += fresh
        return fresh


class _Reader(io.RawIOBase):
    def __init__(self, replay: Replay) -> None:
        self._replay, self._position = replay, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._replay.read(self._position, len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
