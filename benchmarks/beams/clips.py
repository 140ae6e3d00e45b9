"""The sounds that the recognizers hear. Dev and test share no recording, name or foreign text."""

import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import records
from examples.recording import SAMPLE_RATE, read_samples
from rescorer.records import Record

Clip = tuple[Record, np.ndarray]

_VOICES = ("slt", "rms", "awb", "kal16")
_MOST_WORDS = 30  # of a recorded clip

_NAMES = {
    "Call {}.|Send a message to {}.|I have a meeting with {} tomorrow.|This is {} speaking.": (
        "Siobhan Keane,Priya Raman,Tobias Lindqvist,Mateo Quiroga,Ingrid Halvorsen,Kwame Boateng,"
        "Yuki Tanabe,Dmitri Sokolov,Farida Haddad,Niamh Brophy,Rajesh Kulkarni,Elodie Marchand,"
        "Bogdan Ionescu,Keisha Whitlock,Anders Nygaard,Thandiwe Moyo,Luca Ferrante,Mei Ling Chau,"
        "Oskar Wojcik,Zainab Qureshi,Declan Roark,Marisol Ybarra,Henrik Dahl,Chidi Nwosu,"
        "Gwen Pritchard,Tariq Mansour,Brenna Kowalski,Sanjay Mehta,Colette Dubois,Emeka Obi,"
        "Karen Miller,Peter Hall,Susan Wright,Mark Reed,Laura Green,Tom Baker"
    ),
    "I need a refill of {}.|She takes {} twice a day.|The doctor stopped my {} last week.": (
        "metformin,Lipitor,lisinopril,Ozempic,warfarin,Zoloft,gabapentin,Humira,amlodipine,"
        "Prozac,omeprazole,Keppra,losartan,Januvia,prednisone,Lexapro,tramadol,Symbicort"
    ),
    "Open {} on my laptop.|We moved everything to {}.|Is {} down again?": (
        "Kubernetes,Spotify,GitHub,Postgres,Figma,Zendesk,YouTube,Dropbox,Shopify,WhatsApp,"
        "Jira,Instagram,Twilio,Gmail,Airbnb,TikTok,Salesforce,LinkedIn"
    ),
    "Navigate to {}.|What is the weather in {}?|Book a train to {} on Friday.": (
        "Ljubljana,Poughkeepsie,Utrecht,Albuquerque,Tromso,Kissimmee,Mombasa,Schenectady,"
        "Bilbao,Yakima,Tallinn,Nagoya,Leicester,Tucson,Cordoba,Boise,Austin,Dayton"
    ),
}
# Each with the range of its number.
_NUMBERS = (
    ("That costs ${}.", 2, 300),
    ("Set a timer for {} minutes.", 2, 90),
    ("My order number is {}.", 100, 999),
    ("Sales rose by {}% last year.", 2, 80),
    ("She was born in {}.", 1950, 1999),
    ("Take {} milligrams at night.", 5, 500),
    ("We are in room {}.", 11, 99),
    ("The train leaves at {}:30.", 1, 12),
    ("It is due on May {}th.", 4, 20),
    ("No, I said {}.", 13, 19),
)
_FOREIGN = {
    "de": "Ja gerne|Nein danke|Wo ist der Bahnhof|Ich bin müde|Das war gut|Mach das Licht an|"
    "Wie spät ist es|Bis morgen",
    "es": "Sí por favor|No lo sé|Dónde está el hotel|Hasta mañana|Me gusta el pan|Son las dos|"
    "Pon la radio|Una mesa para dos",
    "fr": "Merci beaucoup|Pas de problème|Il fait beau|Je suis là|Un café s'il vous plaît|"
    "On y va|Quelle heure est-il|Bonne nuit",
    "it": "Va bene|Come stai|A domani|Non lo so|Ho fame|Dove sei|Grazie mille|Sono a casa",
    "nl": "Dank je wel|Het is warm|Ik ben thuis|Tot morgen|Wat is dat|Doe de deur open|"
    "Dat is goed|Hoe laat is het",
}


def clips(shared: Path, sound: str, split: str) -> Iterator[Clip]:
    half = slice(("dev", "test").index(split), None, 2)
    if sound == "read":
        return _recorded(records(shared, "librispeech-audio", split), 30, 45)
    if sound == "hard":
        return _recorded(records(shared, "pocketsphinx", "nbest100")[half], 30, _MOST_WORDS)
    if sound == "languages":
        return _foreign(half)
    chance = random.Random(f"{sound} {split}")
    if sound == "noise":
        return _noise(np.random.default_rng(chance.getrandbits(32)))
    return _spoken(_with_names(half, chance) if sound == "names" else _with_numbers(chance))


def _recorded(spoken: list[Record], count: int, most_words: int) -> Iterator[Clip]:
    for one in [one for one in spoken if len(one.reference.split()) <= most_words][:count]:
        record = Record(one.id, text=one.text, conversation=one.conversation)
        yield record, read_samples(one.audio.path)


def _with_names(half: slice, chance: random.Random) -> Iterator[str]:
    for frames, names in _NAMES.items():
        for name in names.split(",")[half]:
            yield chance.choice(frames.split("|")).format(name)


def _with_numbers(chance: random.Random) -> Iterator[str]:
    for frame, least, most in _NUMBERS * 2:
        yield frame.format(chance.randint(least, most))


def _spoken(texts: Iterator[str]) -> Iterator[Clip]:
    for index, text in enumerate(texts):
        voice = _VOICES[index % len(_VOICES)]
        yield Record(index, text=text), _said("flite", "-voice", voice, "-t", text, "-o")


def _foreign(half: slice) -> Iterator[Clip]:
    for language, texts in _FOREIGN.items():
        for text in texts.split("|")[half]:
            samples = _said("espeak-ng", "-v", language, "-s", "140", text, "-w")
            yield Record(text, text=text, language=language), samples


def _said(*command: str) -> np.ndarray:
    """The sound that a synthesizer writes to the file named by its last argument."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, f"{folder}/said.wav"], check=True)
        return read_samples(f"{folder}/said.wav")


def _noise(chance: np.random.Generator) -> Iterator[Clip]:
    """Hiss, rumble and hum, from next to silence to loud."""
    for level in (1e-5, 3e-3, 0.1):
        time = np.arange(chance.integers(SAMPLE_RATE, 4 * SAMPLE_RATE)) / SAMPLE_RATE
        hiss = chance.standard_normal(len(time))
        rumble = np.convolve(hiss, np.ones(100) / 10, "same")
        hum = np.sin(2 * np.pi * chance.uniform(50, 400) * time) + hiss / 10
        for name, samples in (("hiss", hiss), ("rumble", rumble), ("hum", hum)):
            yield Record(f"{name} {level}", text=""), (level * samples).astype(np.float32)
