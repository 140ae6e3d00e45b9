"""What a model has learned, and which words of a corpus each of its contexts helps or hurts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rescorer.engine import Rescorer
from rescorer.errors import InputError, import_extra
from rescorer.evaluation.perplexity import read_references
from rescorer.io.files import FilePath
from rescorer.io.progress import progress
from rescorer.lm.combined import mixtures_of
from rescorer.lm.extremes import extreme_words
from rescorer.lm.time_place.part import TimePlace
from rescorer.records import RecordLike, parse_record
from rescorer.tokens import UNKNOWN

ALPHAS = np.arange(1, 21) / 20
PLOT_FORMATS = (".png", ".svg", ".pdf")


def inspect_model(model: Rescorer, corpus: Iterable[RecordLike] | None = None) -> dict[str, Any]:
    """JSON values: the model's outline, each part's account of itself, and what a corpus shows."""
    words = model.lm.ngram.vocabulary.words
    report = {"model": model.describe()}
    report |= {part.name: told for part in model.lm.parts if (told := part.describe(words))}
    if corpus is not None:
        report["corpus"] = _on_corpus(model, corpus)
    return report


def plot_alpha(on_corpus: Mapping[str, Any], path: FilePath) -> None:
    """Roy et al.'s figure 3, from the `corpus` section of a report."""
    if "perplexity by alpha" not in on_corpus:
        raise InputError("nothing to plot: the model uses no time or place in this corpus")
    figure = import_extra("matplotlib.figure", "plot").Figure(layout="constrained")
    axes, curve = figure.subplots(), on_corpus["perplexity by alpha"]
    axes.plot(ALPHAS, list(curve.values()), marker="o", label="n-gram and tree, with one alpha")
    axes.axhline(on_corpus["perplexity"], color="grey", linestyle="--", label="the whole model")
    axes.set(xlabel="alpha, the weight of the n-gram", ylabel="perplexity")
    axes.legend()
    figure.savefig(path)


def check_plot(path: FilePath) -> None:
    """Refuse, before any long work, a plot that could not be drawn."""
    if Path(path).suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"{path}: name the plot {', '.join(PLOT_FORMATS)}")
    import_extra("matplotlib.figure", "plot")


def _on_corpus(model: Rescorer, corpus: Iterable[RecordLike]) -> dict[str, Any]:
    lm, words = model.lm, model.lm.ngram.vocabulary.words
    counts, ngram_logprob, by_alpha = np.zeros(len(words)), 0.0, np.zeros(len(ALPHAS))
    gains: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(words)))
    references = read_references(model, map(parse_record, corpus), {})
    for tokens, predictions in progress(references, "Scoring"):
        known = tokens.word != UNKNOWN
        np.add.at(counts, tokens.word[known], 1)
        ngram_logprob += tokens.logprob[known].sum()
        for name, added in lm.contributions(tokens, predictions).items():
            np.add.at(gains[name], tokens.word[known], added[known])
        trees = [one.probability for one in mixtures_of(predictions) if one.name == TimePlace.name]
        ngram = np.exp(tokens.logprob[known])
        tree = trees[0][known] if trees else ngram
        by_alpha += np.log(np.outer(ALPHAS, ngram) + np.outer(1 - ALPHAS, tree)).sum(axis=1)
    if not counts.any():
        raise InputError("the corpus is empty")

    def perplexity(logprob: float) -> float:
        return round(float(np.exp(-logprob / counts.sum())), 2)

    found = {
        "n-gram perplexity": perplexity(ngram_logprob),
        "perplexity": perplexity(ngram_logprob + sum(gain.sum() for gain in gains.values())),
        "words by context": {
            name: extreme_words(words, gain / counts.clip(1), counts)
            for name, gain in gains.items()
        },
    }
    if TimePlace.name in gains:
        curve = zip(ALPHAS, map(perplexity, by_alpha), strict=True)
        found["perplexity by alpha"] = {f"{alpha:.2f}": value for alpha, value in curve}
    return found
