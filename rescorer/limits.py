"""How much one record may hold. Each limit is far above what decoders produce."""

from typing import NamedTuple

from rescorer.errors import LimitError


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise LimitError(f"{amount:,.0f} is over the limit of {self.most:,} {self.unit}")


HYPOTHESES = Limit(10_000, "hypotheses in a list")
WORDS = Limit(500_000, "words in all the hypotheses of a record")
SOURCES = Limit(40, "recognizers to combine in a record")
PHRASES = Limit(10_000, "phrases in a record")
PHRASE_WORDS = Limit(100, "words in a phrase")
PHRASE_CHARACTERS = Limit(1_000, "characters in a phrase")
SOUNDS_LIKE = Limit(20, "`sounds_like` spellings of a phrase")
PHRASE_MATCHES = Limit(1_000_000, "occurrences of phrases in a record")
PHRASES_NAMED = Limit(5_000_000, "characters in the phrases that the hypotheses of a record match")
GLOSSARY = Limit(1_000_000, "phrases in a glossary")
DOCUMENT_CHARACTERS = Limit(20_000_000, "characters in a glossary's documents")
LINKS = Limit(5_000_000, "links in a lattice")
LATTICE_BYTES = Limit(500_000_000, "bytes in a lattice file")
SEARCH_ARCS = Limit(30_000_000, "arcs in a lattice search; use a narrower beam")
PATHS = Limit(1_000, "paths from a lattice")
AUDIO_SECONDS = Limit(1_800, "seconds of audio in a record")
AUDIO_SAMPLES = Limit(200_000_000, "audio samples in a record, counting every channel")
PRETRAINED_TOKENS = Limit(50_000, "tokens of a record for the pretrained model")
ORDER = Limit(16, "for the order of an n-gram model")
ALIGNMENT = Limit(20_000_000_000, "pairs of words to compare in an alignment")
SCLITE_ALIGNMENT = Limit(1_000_000_000, "pairs of words to compare under sclite's rule")
NESTING = Limit(100, "alternations inside one another")
WER_PAIRS = Limit(100_000, "pairs of texts in a request for error rates")
WER_CHARACTERS = Limit(10_000_000, "characters in a request for error rates")
ORACLE = Limit(1_000_000_000, "links times reference words in a lattice oracle")
