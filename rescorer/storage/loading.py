"""Opening whatever `--model` names."""

from pathlib import Path

from rescorer.columns.unigram import Unigram
from rescorer.columns.weights import GENERAL_TUNINGS, PARTS
from rescorer.errors import located
from rescorer.io.array_folder import file_checksum
from rescorer.io.files import FilePath, open_binary
from rescorer.lm.combined import LanguageModel
from rescorer.lm.memory import Memory
from rescorer.lm.part import Part
from rescorer.lm.prompt import Prompt
from rescorer.ngram.files.converted import converted, general_english
from rescorer.ngram.tables import Ngram
from rescorer.storage.folder import Stored, load

BUILTIN = "builtin"

_GENERAL_WORDS = 50_000
_SOLE_GATE = 30.0  # leaves a KenLM binary all the weight that the n-gram would have


def open_model(path: FilePath | None) -> Stored:
    """A model folder, an ARPA file, a KenLM or Sphinx binary, or the built-in model."""
    if path is None or (path == BUILTIN and not Path(BUILTIN).exists()):
        ngram, checksum = general_english()
        return Stored(untrained(ngram), (Unigram(),), GENERAL_TUNINGS, checksum)
    if Path(path).is_dir():
        return load(path)
    from rescorer.lm import kenlm

    with open_binary(path) as stream:
        head = stream.read(len(kenlm.MAGIC))
    if head != kenlm.MAGIC:
        ngram, checksum = converted(Path(path))
        return _given(untrained(ngram), checksum)
    with located(path):
        part, unigrams = kenlm.Kenlm.open(Path(path))
    return _given(untrained(unigrams, part), file_checksum(Path(path)))


def _given(lm: LanguageModel, checksum: str) -> Stored:
    """A large English model is weighed as the built-in one is, since its word frequencies may not
    be the user's. Against the decoder's own LM it keeps an even share: it was chosen for that."""
    if len(lm.ngram.vocabulary) < _GENERAL_WORDS or lm.language != "en":
        return Stored(lm, (), {}, checksum)
    tunings = {kind: tuning for kind, tuning in GENERAL_TUNINGS.items() if kind != PARTS}
    return Stored(lm, (Unigram(),), tunings, checksum)


def untrained(ngram: Ngram, outside: Part | None = None) -> LanguageModel:
    """A given LM, with the contexts that need no training."""
    parts: tuple[Part, ...] = (Memory(), Prompt())
    gates = {name: gate for part in parts for name, gate in part.default_gates.items()}
    if outside is None:
        return LanguageModel(ngram, parts, gates)
    gates = {name: [bias + _SOLE_GATE, *rest] for name, (bias, *rest) in gates.items()}
    return LanguageModel(ngram, (outside, *parts), {outside.name: [_SOLE_GATE], **gates})
