"""A glossary from the files that `--phrases` and `--document` name."""

import logging
from collections.abc import Iterable

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.formats.glossaries import read_phrases
from rescorer.glossary.glossary import Glossary
from rescorer.io.files import FilePath, open_text

log = logging.getLogger(__name__)


def read_glossary(phrases: Iterable[FilePath] = (), documents: Iterable[FilePath] = ()) -> Glossary:
    """Each file of phrases is a list of its own. The documents' terms make one more."""
    glossary = Glossary()
    for path in phrases:
        listed = read_phrases(path)
        if not listed:
            log.warning("warning: %s holds no phrase", path)
        with located(path):
            glossary += Glossary.of(listed)
    return glossary + Glossary.of(documents=[_plain_text(path) for path in documents])


def _plain_text(path: FilePath) -> str:
    with open_text(path) as stream:
        text = stream.read(limits.DOCUMENT_CHARACTERS.most + 1)
    with located(path):
        limits.DOCUMENT_CHARACTERS.check(len(text))
        if text.startswith(("%PDF-", "{\\rtf")) or "\0" in text:
            raise InputError("a document must be plain UTF-8 text; save it as that")
    return text
