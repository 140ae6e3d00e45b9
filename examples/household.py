"""Write a synthetic household's speech, in which words follow the hour, the room and the voice.

    python -m examples.household FOLDER

Nothing here was spoken by anyone: the sentences come from templates, the sound is a buzz, and the
recognizer's mistakes are drawn from a short list.
"""

import argparse
import json
import wave
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

# The hours in which each scene may take place, its room, and what is wanted there.
SCENES = [
    ((6, 10), "kitchen", ["coffee", "coffee", "toast", "juice", "cereal"]),
    ((6, 9), "bedroom", ["socks", "coffee", "daylight", "clothes"]),
    ((11, 14), "kitchen", ["soup", "bread", "salad", "juice"]),
    ((10, 18), "living room", ["music", "blocks", "crayons", "tea"]),
    ((17, 20), "kitchen", ["rice", "pasta", "salad", "sauce"]),
    ((18, 21), "bathroom", ["soap", "bubbles", "towels", "toothpaste"]),
    ((20, 25), "bedroom", ["cocoa", "cocoa", "stories", "blankets", "quiet"]),
]
REQUESTS = ["i would like some {}", "is there any {} left", "we need more {}", "here is your {}"]
SMALL_TALK = ["what time is it", "thank you", "i will be right there", "did you hear that"]
# A raised voice leads into "stop", and a lowered one into "stay".
PLEA, LEAD_IN_DB = "i said would you please {}", {"stop": 9.0, "stay": -14.0}
SOUND_ALIKES = [("coffee", "cocoa"), ("soup", "soap"), ("socks", "blocks"), ("stop", "stay")]

ROOMS = ["kitchen", "bedroom", "living room", "bathroom"]
REGIONS_PER_ROOM = 3
REGION_ROOMS = {str(i): ROOMS[i // REGIONS_PER_ROOM] for i in range(len(ROOMS) * REGIONS_PER_ROOM)}

STEP, SAMPLE_RATE = 0.05, 16_000
SILENCE_DB, SPEECH_DB = -60.0, -24.0
_MARGIN_STEPS = 6
_TURNS_IN_A_SCENE = 6

Json = dict[str, Any]


def speech(days: range) -> Iterator[Json]:
    """Records for these days of the year. A day always gives the same ones."""
    for day in days:
        rng = np.random.default_rng(day)
        for number, (hours, room, things) in enumerate(SCENES):
            began = datetime(2026, 1, 1) + timedelta(days=day, hours=rng.uniform(*hours))
            for turn in range(_TURNS_IN_A_SCENE):
                text = _sentence(things, rng)
                words = timed_words(text)
                levels = level_track(words, LEAD_IN_DB.get(words[-1]["word"], 0.0), rng)
                regions = np.zeros(len(REGION_ROOMS), int)
                regions[ROOMS.index(room) * REGIONS_PER_ROOM + rng.integers(REGIONS_PER_ROOM)] = 1
                yield {
                    "id": f"day{day}-{number}-{turn}",
                    "conversation": f"day{day}-{number}",
                    "speaker": "ab"[turn % 2],
                    "timestamp": (began + timedelta(seconds=20 * turn)).isoformat("T", "seconds"),
                    "room": room,
                    "regions": regions.tolist(),
                    "volume": {"step": STEP, "db": levels.round(1).tolist()},
                    "text": text,
                    "words": words,
                    "hypotheses": _misheard(text, rng),
                }


def timed_words(text: str) -> list[Json]:
    spellings = text.split()
    edges = STEP * np.cumsum([_MARGIN_STEPS, *(2 + len(word) for word in spellings)])
    return [
        {"word": word, "start": round(start, 2), "end": round(end, 2)}
        for word, start, end in zip(spellings, edges.tolist(), edges[1:].tolist(), strict=False)
    ]


def level_track(words: Sequence[Json], lead_in_db: float, rng: np.random.Generator) -> np.ndarray:
    """Decibels every STEP. The last word but one is louder by `lead_in_db`."""
    levels = np.full(round(words[-1]["end"] / STEP) + _MARGIN_STEPS, SILENCE_DB)
    for word in words:
        level = SPEECH_DB + (lead_in_db if word is words[-2] else 0)
        levels[round(word["start"] / STEP) : round(word["end"] / STEP)] = level
    return levels + rng.normal(0, 2, len(levels))


def write_buzz(path: Path, levels: np.ndarray) -> None:
    """A WAV file that follows a level track."""
    amplitude = np.repeat(10 ** (levels / 20), round(STEP * SAMPLE_RATE))
    buzz = np.sqrt(2) * np.sin(2 * np.pi * 200 * np.arange(len(amplitude)) / SAMPLE_RATE)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((amplitude * buzz * 32767).astype("<i2").tobytes())


def write_household(folder: Path) -> None:
    """A corpus, and requests that differ only in their time and place, or only in their audio."""
    folder.mkdir(parents=True, exist_ok=True)
    drinks = [{"text": REQUESTS[0].format(drink), "score": -5.0} for drink in ("cocoa", "coffee")]
    pleas = [
        {"text": text, "score": -5.0, "words": timed_words(text)}
        for text in map(PLEA.format, LEAD_IN_DB)
    ]
    for name, word in (("raised", "stop"), ("lowered", "stay")):
        levels = level_track(
            timed_words(PLEA.format(word)), LEAD_IN_DB[word], np.random.default_rng(0)
        )
        write_buzz(folder / f"{name}.wav", levels)
    requests = [
        {
            "id": "morning",
            "timestamp": "2026-06-01T07:30:00",
            "room": "kitchen",
            "hypotheses": drinks,
        },
        {
            "id": "night",
            "timestamp": "2026-06-01T21:00:00",
            "room": "bedroom",
            "hypotheses": drinks,
        },
        {"id": "raised", "audio": {"path": "raised.wav"}, "hypotheses": pleas},
        {"id": "lowered", "audio": {"path": "lowered.wav"}, "hypotheses": pleas},
    ]
    splits = {"train": range(40), "dev": range(40, 50), "test": range(50, 60)}
    files = {name: speech(days) for name, days in splits.items()} | {"requests": iter(requests)}
    for name, records in files.items():
        lines = "".join(f"{json.dumps(record)}\n" for record in records)
        (folder / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    (folder / "region-rooms.json").write_text(json.dumps(REGION_ROOMS), encoding="utf-8")


def _sentence(things: Sequence[str], rng: np.random.Generator) -> str:
    kind = rng.random()
    if kind < 0.15:
        return str(rng.choice(SMALL_TALK))
    if kind < 0.3:
        return PLEA.format(rng.choice(list(LEAD_IN_DB)))
    return str(rng.choice(REQUESTS)).format(rng.choice(things))


def _misheard(text: str, rng: np.random.Generator) -> list[Json]:
    """The sentence and what sounds like it, with scores that only lean toward the truth."""
    rivals = [
        text.replace(said, heard)
        for pair in SOUND_ALIKES
        for said, heard in (pair, pair[::-1])
        if said in text.split()
    ]
    scores = rng.normal(-5, 0.5, 1 + len(rivals)) + np.append(0.2, np.zeros(len(rivals)))
    return [
        {"text": one, "score": round(score, 2), "words": timed_words(one)}
        for score, one in sorted(zip(scores.tolist(), [text, *rivals], strict=True), reverse=True)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    write_household(parser.parse_args().folder)
