"""The one spelling under which words are merged, matched and compared. See docs/text.md."""

from collections.abc import Callable, Iterable, Sequence

from rescorer.text.marks import settle_marks
from rescorer.text.odd_lines import odd_lines
from rescorer.text.plain import is_plain
from rescorer.text.remembered import remembered
from rescorer.text.words import words_in

_MANY_TEXTS = 100  # For fewer, finding the odd ones is not worth compiling a kernel.
_PAUSES = bytes.maketrans(b'?;"', b"   ")


def normalise(text: str) -> str:
    """Lower case and Unicode NFKC, singly spaced, with only what is spoken or changes the meaning.

    So `'cause`, `mm-hmm`, `7:30`, `-5`, `$50` and `c++` stay whole, and `40,000` is `40000`. Each
    character of Chinese, Japanese or Thai is a word.
    """
    if text.isascii() and text.replace(" ", "").isalnum():
        return " ".join(text.lower().split())
    return " ".join(filter(None, map(_normal_stretch, settle_marks(text).split())))


@remembered
def _normal_stretch(stretch: str) -> str:
    return " ".join(words_in(stretch))


def normalise_lines(texts: Sequence[str]) -> bytes:
    """UTF-8 of the normalised texts, one to a line. Runs of spaces may remain."""
    return rewritten_lines(texts, lambda at: normalise(texts[at]), numbers_too=False)


def rewritten_lines(
    texts: Sequence[str], rewrite: Callable[[int], str], numbers_too: bool
) -> bytes:
    """As `normalise_lines`, but a text that is not plain is `rewrite` of its index.

    With `numbers_too`, so is one that may hold a number. Others may be as well.
    """
    lines = join_lines(texts)
    is_many = len(texts) >= _MANY_TEXTS
    if not numbers_too:
        is_done = is_plain(lines) or (not is_many and is_plain(lines := unpunctuated(lines)))
        if is_done and lines.count(b"\n") == len(texts) - 1:
            return lines.lower()
    if is_many:
        odd = odd_lines(lines, len(texts), numbers_too)
        if 8 * len(odd) > len(texts):
            odd = odd_lines(lines := unpunctuated(lines), len(texts), numbers_too)
        if len(odd) < len(texts):
            pieces: list[bytes] = []
            done = 0
            for at, start, end in odd.tolist():
                pieces += lines[done:start].lower(), rewrite(at).encode(errors="replace")
                done = end
            return b"".join([*pieces, lines[done:].lower()])
    return join_lines(map(rewrite, range(len(texts))))


def join_lines(texts: Iterable[str]) -> bytes:
    return "\n".join(texts).encode("utf-8", "replace")


def unpunctuated(lines: bytes) -> bytes:
    """With spaces for the commonest marks. If that leaves the lines plain, it is all they need."""
    spaced = lines.translate(_PAUSES) + b" "
    for mark in (b",", b".", b"!"):
        if mark in spaced:
            spaced = spaced.replace(mark + b" ", b"  ").replace(mark + b"\n", b" \n")
    return spaced
