"""Training the prosody model."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from rescorer.acoustics.rate import TIMING, mean_durations, timing
from rescorer.errors import InputError, located
from rescorer.io.progress import progress
from rescorer.lm.corpus import Corpus, Fitting
from rescorer.lm.prosody import ratios
from rescorer.lm.prosody.groups import group_per_word, group_similar_words
from rescorer.lm.prosody.measures import (
    CUES,
    MEASURES,
    RECIPES,
    SILENCED_RATE,
    Layout,
    cue_of,
    cues_of,
)
from rescorer.lm.prosody.voice import listen

_FEWEST_TOKENS = 20  # that have a measure, for it to be fitted
_PAPER_EXPONENTS = {"timing": 0.99, "volume": 0.49, "pitch": 0.5}
_LEAST_EXPONENT = 0.05


def fit_prosody(job: Fitting) -> dict[str, Any] | None:
    """The fields of a `Prosody`."""
    recipe, cues = _options(job.settings)
    tokens, words = job.train.tokens, job.ngram.vocabulary.words
    if np.isnan(tokens.times).all():
        return None
    means = mean_durations(tokens, words)
    measures = _measure(job.train, means, cues)
    found = dict(zip(MEASURES, np.isfinite(measures).sum(axis=0), strict=True))
    found[SILENCED_RATE] = found["rate"]  # the two go together
    classes = {
        name: list(edges)
        for name, edges in RECIPES[recipe].items()
        if cue_of(name) in cues and found[name] >= _FEWEST_TOKENS
    }
    if not classes:
        return None
    layout = Layout.of(classes)
    rows = layout.rows(measures)
    counts = np.bincount(tokens.word, minlength=len(words))

    if recipe == "paper":
        groups = group_per_word(counts)
        log_ratios = ratios.frequency_ratios(layout, groups, tokens.word, np.hstack(rows))
        strengths = tuple(_PAPER_EXPONENTS[cue] for cue in cues_of(classes))
    else:
        groups, likeness = group_similar_words(job.ngram, counts)
        sample = ratios.Sample.of(job.ngram, groups, tokens, rows)
        log_ratios = ratios.likeliest_ratios(layout, sample, likeness)
        dev_rows = layout.rows(_measure(job.dev, means, cues))
        sample = ratios.Sample.of(job.ngram, groups, job.dev.tokens, dev_rows)
        exponents = ratios.best_exponents(layout, sample, log_ratios)
        helps = exponents >= _LEAST_EXPONENT
        classes = {
            name: classes[name] for name, kept in zip(layout.names, helps, strict=True) if kept
        }
        if not classes:
            return None
        log_ratios = (layout.by_row(exponents) * log_ratios)[layout.by_row(helps).ravel()]
        strengths = (1.0,) * len(cues_of(classes))
    return {
        "classes": classes,
        "groups": groups,
        "log_ratios": log_ratios.astype(np.float32),
        "mean_durations": means,
        "counts": counts.astype(np.int32),
        "strengths": strengths,
    }


def _options(settings: Mapping[str, Any]) -> tuple[str, set[str]]:
    recipe = settings.get("prosody_recipe", "default")
    if recipe not in tuple(RECIPES):
        raise InputError(f"unknown prosody_recipe {recipe!r}; use {' or '.join(RECIPES)}")
    listed = settings.get("prosody_cues", "timing,volume")
    cues = {cue.strip() for cue in (listed if isinstance(listed, list) else str(listed).split(","))}
    if unknown := cues - set(CUES):
        raise InputError(f"unknown prosody_cues {min(unknown)!r}; use some of {','.join(CUES)}")
    return recipe, cues


def _measure(corpus: Corpus, means: np.ndarray, cues: Collection[str]) -> np.ndarray:
    """[tokens, MEASURES], with each speaker's voice carried forward as it is in use."""
    measures = np.full((len(corpus.tokens.word), len(MEASURES)), np.nan, np.float32)
    measures[:, : len(TIMING)] = timing(corpus.tokens, means)
    if set(cues) == {"timing"}:
        return measures
    for conversation in progress(corpus.conversations, "listening", "conversations"):
        carried = None
        for index in conversation:
            record, span = corpus.records[index], slice(*corpus.bounds[index : index + 2])
            if record.words and (record.audio or record.volume):
                with located(record.read_from):
                    hearing = listen(record, carried, cues)
                if hearing:
                    carried = hearing.carried
                    measures[span, len(TIMING) :] = hearing.measures(corpus.tokens.times[span, 0])
    return measures
