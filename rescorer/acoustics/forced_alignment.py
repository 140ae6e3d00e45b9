"""Word times for a decoder that gives none: PocketSphinx aligns its words to the audio."""

import operator
import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from pocketsphinx import Decoder

from rescorer.acoustics.audio import decode_audio
from rescorer.records import Audio, Word

LONGEST_SECONDS = 60  # PocketSphinx holds the interpreter's lock while it works

_RATE, _FRAMES_PER_SECOND = 16_000, 100
_MOST_WORDS_PER_SECOND = 15
_MOST_GUESSED_WORDS = 10_000  # before the dictionary is loaded afresh
_LONGEST_GUESS = 30  # phones
# Rough sounds for words that the dictionary lacks. They only have to hold the word's place.
_SOUNDS = dict(
    entry.split("=")
    for entry in (  # noqa: SIM905
        "ch=CH,sh=SH,th=TH,ph=F,ng=NG,ck=K,ee=IY,ea=IY,oo=UW,ou=AW,ai=EY,ay=EY,er=ER,a=AE,b=B,"
        "c=K,d=D,e=EH,f=F,g=G,h=HH,i=IH,j=JH,k=K,l=L,m=M,n=N,o=AA,p=P,q=K,r=R,s=S,t=T,u=AH,v=V,"
        "w=W,x=K S,y=IY,z=Z,0=OW,1=W AH N,2=T UW,3=TH R IY,4=F AO R,5=F AY V,6=S IH K S,"
        "7=S EH V AH N,8=EY T,9=N AY N"
    ).split(",")
)
_SPELLING = re.compile("|".join(_SOUNDS))
_VARIANT = re.compile(r"\(\d+\)$")
_GUESS_MARK = "guess:"

_lock = threading.Lock()
run_aligner: Callable[..., Any] = operator.call  # a server may swap in another process


def align_words(audio: Audio, words: list[str]) -> list[Word] | None:
    """The times of normalised English words. None if they cannot be found in the audio."""
    sound = decode_audio(audio)
    if not 0 < len(words) <= _MOST_WORDS_PER_SECOND * sound.seconds:
        return None
    if sound.seconds > LONGEST_SECONDS or not sound.samples.any():
        return None
    samples = sound._replace(samples=sound.samples / np.abs(sound.samples).max()).resampled(_RATE)
    pcm = (samples.clip(-2, 2) * 16_000).astype(np.int16).tobytes()
    with _lock:
        return run_aligner(_align, pcm, words)


def _align(pcm: bytes, words: list[str]) -> list[Word] | None:
    if _aligner().guessed > _MOST_GUESSED_WORDS:
        _aligner.cache_clear()
    return _aligner().align(pcm, words)


class _Aligner:
    def __init__(self) -> None:
        self._decoder = Decoder(lm=None, samprate=_RATE, bestpath=False, loglevel="FATAL")
        self.guessed = 0

    def align(self, pcm: bytes, words: list[str]) -> list[Word] | None:
        decoder = self._decoder
        unlisted = [not (word.isascii() and decoder.lookup_word(word)) for word in words]
        if sum(unlisted) > (len(words) + 1) // 2:  # not English
            return None
        entries = [self._guess(w) if lacks else w for w, lacks in zip(words, unlisted, strict=True)]
        decoder.set_align_text(" ".join(entries))
        decoder.reinit_feat()  # or the noise estimate of one caller's audio reaches the next
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()
        spoken = set(entries)
        found = [part for part in decoder.seg() or () if _VARIANT.sub("", part.word) in spoken]
        if len(found) != len(words):
            return None
        return [
            Word(word, at.start_frame / _FRAMES_PER_SECOND, (at.end_frame + 1) / _FRAMES_PER_SECOND)
            for word, at in zip(words, found, strict=True)
        ]

    def _guess(self, word: str) -> str:
        """A dictionary entry that sounds roughly like the word."""
        letters = _SPELLING.findall(re.sub(r"([^aeiou\d])\1", r"\1", word))[:_LONGEST_GUESS]
        entry = _GUESS_MARK + "-".join(letters)
        if not self._decoder.lookup_word(entry):
            self._decoder.add_word(
                entry, " ".join(map(_SOUNDS.__getitem__, letters)) or "AH", False
            )
            self.guessed += 1
        return entry


@cache
def _aligner() -> _Aligner:
    return _Aligner()
